"""Small pieces of linear algebra that the experts and the mixer share."""

import numpy as np

from winnow._jit import Array, shared
from winnow._jit.vectors import load, store
from winnow.learners.bases import strongest
from winnow.matrices import eigendecomposition


def principal_rows(A: Array, count: int, roughly: bool = False) -> tuple[Array, Array]:
    """The `count` largest eigenvalues of AᵀA, or all that are positive, and their eigenvectors as rows.

    If `roughly`, those of narrow rows are sought only within the span that `strongest` gives. For wide rows that would
    cost accuracy, and save little of the whole time.
    """
    wide = len(A) < A.shape[1]
    gram = A @ A.T if wide else A.T @ A
    if roughly and not wide and len(gram) > 2 * count:
        span = strongest(gram, count * 4 // 3)
        values, vectors = eigendecomposition(span @ gram @ span.T)
        vectors = vectors @ span
    else:
        values, vectors = eigendecomposition(gram)
    count = int(np.count_nonzero(values[:count] > 1e-14 * values[0]))
    values, vectors = values[:count], np.ascontiguousarray(vectors[:count])
    return values, vectors @ A / np.sqrt(values)[:, None] if wide else vectors


#: The width of a system for `eliminate`. Its last column is the right-hand side.
SYSTEM = 16


@shared
def eliminate(A: Array, size: int) -> None:
    """Gaussian elimination on a positive definite system, of which it reads the upper triangle. That becomes U = D·Lᵀ.

    Row `size` receives the reciprocals of the pivots, D⁻¹.
    """
    for k in range(size):
        A[size, k] = 1e-15 * A[k, k]
    for k in range(size):
        pivot, inverse = load(A[k], 0, 16), 1 / max(A[k, k], A[size, k])
        for i in range(k + 1, size):
            store(A[i], 0, load(A[i], 0, 16) - pivot * (A[k, i] * inverse))
        A[size, k] = inverse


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
