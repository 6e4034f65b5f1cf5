"""Small pieces of linear algebra that the experts and the mixer share."""

import math

import numpy as np

from winnow._jit import Array, shared
from winnow.matrices import eigendecomposition


def principal_rows(A: Array, count: int) -> tuple[Array, Array]:
    """The `count` largest eigenvalues of AᵀA, or all that are positive, and their eigenvectors as rows."""
    wide = len(A) < A.shape[1]
    values, vectors = eigendecomposition(A @ A.T if wide else A.T @ A)
    count = int(np.count_nonzero(values[:count] > 1e-14 * values[0]))
    values, vectors = values[:count], np.ascontiguousarray(vectors[:count])
    return values, vectors @ A / np.sqrt(values)[:, None] if wide else vectors


@shared
def forward_solve(A: Array, b: Array, size: int) -> None:
    """Overwrite the lower triangle of the leading block of A with its Cholesky factor L, and b with L⁻¹b.

    The diagonal is left holding the reciprocals of L's.
    """
    for i in range(size):
        for j in range(i + 1):
            rest = A[i, j]
            for k in range(j):
                rest -= A[i, k] * A[j, k]
            A[i, j] = rest * A[j, j] if j < i else 1 / math.sqrt(max(rest, 1e-15 * A[i, i]))
        for k in range(i):
            b[i] -= A[i, k] * b[k]
        b[i] *= A[i, i]


@shared
def products(table: Array, slots: Array, values: Array, out: Array) -> None:
    """out = xᵀ·table, for the x with these non-zeros. Taking four of them at a time saves traffic on `out`."""
    for i in range(len(out)):
        out[i] = 0.0
    whole = len(slots) // 4 * 4
    for s in range(0, whole, 4):
        a, b, c, d = table[slots[s]], table[slots[s + 1]], table[slots[s + 2]], table[slots[s + 3]]
        p, q, r, u = values[s], values[s + 1], values[s + 2], values[s + 3]
        for i in range(len(out)):
            out[i] += p * a[i] + q * b[i] + r * c[i] + u * d[i]
    for s in range(whole, len(slots)):
        a, p = table[slots[s]], values[s]
        for i in range(len(out)):
            out[i] += p * a[i]
