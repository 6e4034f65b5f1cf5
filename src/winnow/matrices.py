"""Symmetric and Hermitian matrices as mixtures of dyads: spectral functions, relative entropy and the Bayes rule.

Functions take real or complex arrays, and stacks of them along leading axes unless they say otherwise.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from winnow._jit import Array, add, compiled, larger, prefetch
from winnow.errors import DataError, RowError

#: Eigenvalues below this share of the largest count as zero.
RANK_TOLERANCE = 1e-12
#: An instance may differ from its adjoint by this share of its largest entry, as after arithmetic in float32.
SYMMETRY_TOLERANCE = 1e-5
_AHEAD = 1024  # Entries.


def adjoint(A: Any) -> Array:
    """The conjugate transpose."""
    return np.swapaxes(A, -1, -2).conj()


def decompose(A: Any) -> tuple[Array, Array]:
    """The eigenvalues in rising order, and the eigenvectors as columns. Only the lower triangle is read."""
    values, vectors = np.linalg.eigh(A)
    return values, vectors


def recompose(values: Any, vectors: Array) -> Array:
    """The matrix with these eigenvalues, and with the columns of `vectors` for eigenvectors."""
    return (vectors * np.asarray(values)[..., None, :]) @ adjoint(vectors)


def spectral(function: Callable[[Array], Any], A: Any) -> Array:
    """Decompose A, apply a function to its eigenvalues, and recompose.

    >>> spectral(np.sqrt, [[5.0, 4.0], [4.0, 5.0]]).round(12)
    array([[2., 1.],
           [1., 2.]])
    """
    values, vectors = decompose(A)
    return recompose(function(values), vectors)


def expm(A: Any) -> Array:
    """The matrix exponential."""
    return spectral(np.exp, A)


def logm(A: Any) -> Array:
    """The logarithm of a positive definite matrix."""

    def log(values: Array) -> Array:
        if not (values > 0).all():
            raise DataError(f"The logarithm needs positive eigenvalues, but one is {values.min():g}.")
        return np.log(values)

    return spectral(log, A)


def unit(v: Any) -> Array:
    """Vectors along the last axis scaled to length 1, however large or small they are. Zero stays zero."""
    v = np.asarray(v)
    peak = np.abs(v).max(axis=-1, keepdims=True, initial=0)
    v = v / np.where(peak > 0, peak, 1.0)
    return v / np.maximum(np.linalg.norm(v, axis=-1, keepdims=True), 1.0)


def dyad(v: Any) -> Array:
    """uuᵀ for the unit vector u along v: the projection onto that direction."""
    u = unit(v)
    return u[..., :, None] * u[..., None, :].conj()


def mixture(weights: Any, directions: Any) -> Array:
    """Σ weights[i]·dyad(directions[i]), which is a density matrix if the weights are probabilities."""
    return recompose(weights, np.swapaxes(unit(directions), -1, -2))


def eigendecomposition(W: Any) -> tuple[Array, Array]:
    """The weights, largest first, and the orthogonal directions (as rows) of which W is the `mixture`."""
    values, vectors = decompose(W)
    return values[..., ::-1], np.swapaxes(vectors, -1, -2)[..., ::-1, :]


def dot(W: Any, X: Any) -> Array:
    """tr(WX), the dot product of two Hermitian matrices."""
    return np.einsum("...ij,...ji->...", W, X).real


def variance(W: Any, direction: Any) -> Array:
    """uᵀWu for the unit vector u along `direction`."""
    u = unit(direction)
    return (u.conj()[..., None, :] @ W @ u[..., :, None])[..., 0, 0].real


def measure(W: Any, instrument: Any) -> tuple[Array, Array]:
    """The outcomes of a measurement, which are the instrument's eigenvalues, and their probabilities in the state W.

    The mean outcome is `dot(W, instrument)`. A repeated eigenvalue is listed once for each of its directions.
    """
    outcomes, directions = eigendecomposition(instrument)
    return outcomes, np.maximum(variance(np.asarray(W)[..., None, :, :], directions), 0.0)


def relative_entropy(U: Any, W: Any, tolerance: float = RANK_TOLERANCE) -> Any:
    """The quantum relative entropy tr(U(log U − log W)) + tr W − tr U. It is infinite if U leaves the range of W."""
    (u, _), (w, vectors) = _semidefinite(U, tolerance), _semidefinite(W, tolerance)
    along = np.einsum("...ij,...ij->...j", vectors.conj(), U @ vectors).real
    total = np.sum(u * _log_plus(u) - along * _log_plus(w) + w - u, axis=-1)
    outside = np.sum(along * (w == 0), axis=-1) > tolerance * np.sum(u, axis=-1)
    return np.where(outside, np.inf, np.maximum(total, 0.0))[()]


def commutative_product(A: Any, B: Any, tolerance: float = RANK_TOLERANCE) -> Array:
    """A ⊙ B = exp(log A + log B) for two positive semidefinite matrices, on the intersection of their ranges.

    The result jumps with the ranks. Eigenvalues below `tolerance` times the largest count as zero.
    """
    logs, vectors = _log_product(A, B, tolerance)
    return recompose(np.exp(logs), vectors)


class Posterior(NamedTuple):
    evidence: float
    posterior: Array


def bayes_rule(prior: Any, likelihood: Any, tolerance: float = RANK_TOLERANCE) -> Posterior:
    """The evidence z = tr(prior ⊙ likelihood) and the posterior (prior ⊙ likelihood)/z, for one pair of matrices.

    Either may be singular, as in `commutative_product`. If they commute it is the ordinary rule, and in general
    z ≤ tr(prior·likelihood) (Warmuth and Kuzmin 2010).

    >>> evidence, posterior = bayes_rule(np.diag([0.5, 0.5]), np.diag([0.6, 0.2]))
    >>> round(evidence, 12), posterior.diagonal().round(12)
    (0.4, array([0.75, 0.25]))
    """
    logs, vectors = _log_product(prior, likelihood, tolerance)
    if not len(logs):
        raise DataError("The ranges of the prior and the likelihood meet only at 0, so there is no posterior.")
    log_evidence = np.logaddexp.reduce(logs)
    return Posterior(float(np.exp(log_evidence)), recompose(np.exp(logs - log_evidence), vectors))


def _log_product(A: Any, B: Any, tolerance: float) -> tuple[Array, Array]:
    """The logarithms of the positive eigenvalues of A ⊙ B, and their eigenvectors."""
    (a, of_a), (b, of_b) = _semidefinite(A, tolerance), _semidefinite(B, tolerance)
    _, sines, directions = np.linalg.svd(adjoint(np.hstack([of_a[:, a == 0], of_b[:, b == 0]])))
    common = adjoint(directions[np.count_nonzero(sines**2 > tolerance) :])
    logs, vectors = decompose(
        adjoint(common) @ (recompose(_log_plus(a), of_a) + recompose(_log_plus(b), of_b)) @ common
    )
    return logs, common @ vectors


def _semidefinite(A: Any, tolerance: float) -> tuple[Array, Array]:
    """As `decompose`, with exact zeros for the eigenvalues that only rounding keeps from it."""
    values, vectors = decompose(A)
    peak = np.abs(values).max(axis=-1, keepdims=True)
    if not (values >= -SYMMETRY_TOLERANCE * peak).all():
        raise DataError(f"Expected a positive semidefinite matrix, but an eigenvalue is {values.min():g}.")
    return np.where(values > tolerance * peak, values, 0.0), vectors


def _log_plus(values: Array) -> Array:
    return np.log(np.where(values > 0, values, 1.0))


def check_instances(X: Array) -> None:
    """Raise a `RowError` for the first of a stack (T, n, n) that is not square, finite, and symmetric or Hermitian."""
    count, m, n = X.shape
    if m != n:
        raise RowError(0, f"the matrix is {m} × {n}, not square")
    suspect = np.ones(count, bool)
    if X.dtype == np.float64:
        _probe(np.ascontiguousarray(X), 1 + np.sin(np.arange(n)) ** 2, np.empty((2, n)), suspect)
    rows, step = np.flatnonzero(suspect), max(2**16 // (n * n), 1)
    for start in range(0, len(rows), step):
        block = X[rows[start : start + step]]
        with np.errstate(all="ignore"):
            peak, gap = np.abs(block).max(axis=(1, 2)), np.abs(block - adjoint(block)).max(axis=(1, 2))
        if (bad := np.flatnonzero(~(np.isfinite(peak) & (gap <= SYMMETRY_TOLERANCE * peak)))).size:
            kind = "Hermitian" if np.iscomplexobj(X) else "symmetric"
            cause = f"the matrix is not {kind}" if np.isfinite(peak[bad[0]]) else "an entry is NaN or infinity"
            raise RowError(rows[start + bad[0]], cause)


@compiled
def _probe(X: Array, r: Array, products: Array, suspect: Array) -> None:
    """Clear the matrices with Xr = Xᵀr. Unlike a comparison with the transpose, this reads memory once and in order."""
    right, left = products[0], products[1]
    for t in range(len(X)):
        peak = 0.0
        for j in range(len(r)):
            left[j] = 0.0
        for i in range(len(r)):
            row, r_i, total = X[t, i], r[i], 0.0
            for j in range(0, len(r), 8):
                prefetch(row, j + _AHEAD)
            for j in range(len(r)):
                total = add(total, row[j] * r[j])
                left[j] += r_i * row[j]
                peak = larger(peak, abs(row[j]))
            right[i] = total
        gap = 0.0
        for j in range(len(r)):
            gap += abs(right[j] - left[j])
        suspect[t] = not gap < SYMMETRY_TOLERANCE * peak
