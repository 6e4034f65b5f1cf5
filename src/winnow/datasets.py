"""Seeded streams on which the choice of geometry matters, each with a known best answer.

Every function returns `X, y`. With `return_comparator=True` it returns `X, y, comparator`, where
the comparator made the labels and can be passed to `winnow.certify`. Class labels are -1 and 1.
"""

import numpy as np

from winnow.errors import SettingError
from winnow.limits import require_memory

__all__ = ["disjunction", "hadamard", "hidden_subspace", "high_rank_family", "majority"]

Seed = int | np.random.Generator | None
Stream = tuple[np.ndarray, ...]


def hadamard(n: int = 64, rotated: bool = False, *, return_comparator: bool = False) -> Stream:
    """The n orthogonal rows of Sylvester's matrix of signs, labelled by its second column.

    Gradient descent predicts 0 every time and its squared errors sum to n, while those of
    exponentiated gradient sum to at most 2 ln n. Rotating the rows onto the axes leaves gradient
    descent unchanged, but makes the comparator dense and takes the other's advantage away.

    >>> X, y = hadamard(4)
    >>> y
    array([ 1., -1.,  1., -1.])
    """
    if n < 2 or n & (n - 1):
        raise SettingError(f"n must be a power of two, at least 2, not {n}.")
    X = np.ones((1, 1))
    while len(X) < n:
        X = np.block([[X, X], [X, -X]])
    y, comparator = X[:, 1].copy(), np.eye(1, n, 1)[0]
    if rotated:
        X, comparator = np.sqrt(n) * np.eye(n), y / np.sqrt(n)
    return (X, y, comparator) if return_comparator else (X, y)


def disjunction(
    rows: int = 1000, n: int = 200, k: int = 3, *, seed: Seed = 0, return_comparator: bool = False
) -> Stream:
    """Rows of n bits, positive when any of k hidden bits is on. The comparator marks those bits.

    A positive row has just one of them on, and every other bit is a fair coin. The Perceptron's
    mistakes then grow in proportion to n, and Winnow's to k ln n.
    """
    rng = _generator(seed, rows, n, k)
    relevant = rng.choice(n, k, replace=False)
    y = rng.choice([-1, 1], rows)
    X = rng.integers(2, size=(rows, n), dtype=np.uint8).astype(float)
    X[:, relevant] = 0.0
    X[np.arange(rows), rng.choice(relevant, rows)] = y > 0
    comparator = np.bincount(relevant, minlength=n).astype(float)
    return (X, y, comparator) if return_comparator else (X, y)


def majority(rows: int = 1000, n: int = 200, k: int = 3, *, seed: Seed = 0, return_comparator: bool = False) -> Stream:
    """Rows of n random signs, labelled by the vote of k hidden ones, for odd k.

    The comparator puts 1/k on each voter, so it lies in the simplex and has margin 1/k.
    """
    rng = _generator(seed, rows, n, k)
    if k % 2 == 0:
        raise SettingError(f"k must be odd, so that no vote is tied, not {k}.")
    comparator = np.bincount(rng.choice(n, k, replace=False), minlength=n) / k
    X = 2.0 * rng.integers(2, size=(rows, n), dtype=np.uint8) - 1.0
    y = np.where(X @ comparator > 0, 1, -1)
    return (X, y, comparator) if return_comparator else (X, y)


def hidden_subspace(
    rows: int = 1000,
    n: int = 64,
    k: int = 2,
    noise: float = 0.0,
    *,
    seed: Seed = 0,
    return_comparator: bool = False,
) -> Stream:
    """Unit rows with at least half their squared length in a hidden subspace, or else none.

    Each label is flipped with probability `noise`. The comparator is an orthonormal basis B of
    the subspace, of shape (k, n). It stands for the projection BᵀB, which may be too large to hold.
    """
    rng = _generator(seed, rows, n, k)
    if k == n or not 0 <= noise <= 1:
        raise SettingError(f"k must be below n and noise in [0, 1], not k={k} and noise={noise}.")
    basis = np.linalg.qr(rng.standard_normal((n, k))).Q.T.copy()
    y = rng.choice([-1, 1], rows)
    shares = np.where(y > 0, rng.uniform(0.5, 1.0, rows), 0.0)
    inside = np.sqrt(shares)[:, None] * _unit_rows(rng, rows, k)
    X = rng.standard_normal((rows, n))
    for x, share, coordinates in zip(X, shares, inside, strict=True):  # No second array as big.
        x -= (basis @ x) @ basis
        x *= np.sqrt((1 - share) / (x @ x))
        x += coordinates @ basis
    y[rng.random(rows) < noise] *= -1
    return (X, y, basis) if return_comparator else (X, y)


def high_rank_family(
    rows: int = 500,
    n: int = 16,
    k: int = 2,
    *,
    rotated: bool = True,
    seed: Seed = 0,
    return_comparator: bool = False,
) -> Stream:
    """Projections of rank about n/2, of shape (rows, n, n), on which Matrix Winnow is far ahead.

    In a hidden basis, the first k × k block is a random dyad on positive rows and zero on negative
    ones, and the rest of the diagonal is fair coins. The comparator is the n × n projection onto
    that block, and its levels are (1, 0). With `rotated=False` the basis is the standard one.
    """
    rng = _generator(seed, rows, n, k)
    require_memory(8 * rows * n * n, f"{rows:,} matrices of order {n:,}", "Lower rows or n.")
    rotation = np.linalg.qr(rng.standard_normal((n, n))).Q
    hidden, rest = np.hsplit(rotation if rotated else np.eye(n), [k])
    y = rng.choice([-1, 1], rows)
    signals = (y > 0)[:, None] * _unit_rows(rng, rows, k) @ hidden.T
    X = np.empty((rows, n, n))
    for t, signal in enumerate(signals):
        factor = np.column_stack([signal, rest[:, rng.random(n - k) < 0.5]])
        X[t] = factor @ factor.T
    return (X, y, hidden @ hidden.T) if return_comparator else (X, y)


def _generator(seed: Seed, rows: int, n: int, k: int) -> np.random.Generator:
    """The source of randomness for a stream, once its sizes are known to make sense."""
    if rows < 0 or not 1 <= k <= n:
        raise SettingError(f"A stream needs rows ≥ 0 and 1 ≤ k ≤ n, not {rows=}, {n=} and {k=}.")
    return np.random.default_rng(seed)


def _unit_rows(rng: np.random.Generator, rows: int, n: int) -> np.ndarray:
    directions = rng.standard_normal((rows, n))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)
