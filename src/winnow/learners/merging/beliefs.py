"""Gaussian beliefs merge by Bayes' rule: what each copy added to the precision, and to precision × mean, adds up."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from winnow._jit import Array
from winnow.learners.linear.second_order import Belief, entry

# The workers are idle during a merge, and LAPACK lets go of the interpreter.
_THREADS = 2


def pool(belief: Belief, copies: Sequence[Belief], drifted: Array | None = None) -> None:
    """It is exact unless the weights drift. Then `drifted` is what D would have grown to with no rows to learn from."""
    from scipy.linalg import solve_triangular

    n, surplus = belief.size, len(copies) - 1
    i, j = np.triu_indices(n)
    packed = entry(i, j)

    def root(factor: Array, diagonal: Array) -> Array:
        """The upper triangular S with P = S·Sᵀ."""
        S = np.zeros((n, n))
        S[i, j] = factor[packed]
        return S * np.sqrt(diagonal[:n], dtype=float)

    def pool_one(own: tuple[int, slice, int]) -> None:
        # In these coordinates the common past has unit precision, however badly the features are scaled.
        past = root(belief.factor[own], (belief.diagonal if drifted is None else drifted)[own])
        mean, precision, pull = belief.mean[own][:n], np.zeros((n, n)), np.zeros(n)
        for copy in copies:
            sides = np.column_stack([past, copy.mean[own][:n] - mean])
            R = solve_triangular(root(copy.factor[own], copy.diagonal[own]), sides, check_finite=False)
            precision += R[:, :n].T @ R[:, :n]
            pull += R[:, :n].T @ R[:, n]
        if drifted is None:
            precision -= surplus * np.eye(n)
        else:  # Along a direction that the copies have forgotten, they are averaged.
            values, V = np.linalg.eigh(precision)
            values = np.maximum(np.maximum(values - surplus, values / len(copies)), 1e-12 * values[-1])
            precision = (V * values) @ V.T
        L = np.linalg.cholesky(precision)
        S = solve_triangular(L, past.T, lower=True).T
        mean += S @ solve_triangular(L, pull, lower=True)
        belief.factor[own][packed], belief.diagonal[own][:n] = (S / S.diagonal())[i, j], S.diagonal() ** 2

    with ThreadPoolExecutor(_THREADS) as threads:
        list(threads.map(pool_one, (np.s_[c, :, lane] for c, lane in np.ndindex(len(belief.mean), belief.lanes))))
