"""Small orthonormal bases, as the rows of an array."""

import math

import numpy as np

from winnow._jit import Array, add_multiple, assign_multiple, compiled, dot, four_dots, inlined, shared
from winnow.learners.arrays import aligned_zeros


def straightened(rows: Array) -> Array:
    """A Newton step towards orthonormal rows, which keeps rounding from building up."""
    return (1.5 * np.eye(len(rows)) - 0.5 * (rows @ rows.T)) @ rows


def strongest(A: Array, count: int) -> Array:
    """Nearly the span of the top `count` eigenvectors of a positive semidefinite matrix, with no decomposition.

    It is that of a Cholesky factor that takes the largest pivots first, after a step of subspace iteration.
    """
    A, rows, spare = A / (A.trace() + 1e-300), aligned_zeros((count, len(A))), np.empty(len(A))
    _pivoted_factor(A, rows, A.diagonal().copy())
    _orthonormalise(rows, A, spare)
    _orthonormalise(rows := rows @ A, A, spare)
    return rows


@compiled
def _pivoted_factor(A: Array, rows: Array, left: Array) -> None:
    for i in range(len(rows)):
        row, pivot = rows[i], 0
        for j in range(len(left)):
            pivot = j if left[j] > left[pivot] else pivot
        if not left[pivot] > 1e-100:
            return
        assign_multiple(row, 1.0, A[pivot], len(row))
        for earlier in range(i):
            add_multiple(row, -rows[earlier, pivot], rows[earlier], len(row))
        scale = 1 / math.sqrt(left[pivot])
        for j in range(len(row)):
            row[j] *= scale
            rest = left[j] - row[j] * row[j]
            left[j] = rest if rest > 1e-15 * A[j, j] else 0.0  # Less is only rounding.
        left[pivot] = 0.0


@compiled
def _orthonormalise(rows: Array, A: Array, spare: Array) -> None:
    axis = 0
    for i in range(len(rows)):
        axis = orthonormalise_row(rows, i, A, axis, spare)


@shared
def orthonormalise_row(rows: Array, i: int, A: Array, axis: int, spare: Array) -> int:
    """Make row i, which is in the range of A, a unit vector orthogonal to those before it. Returns the next `axis`.

    A has trace 1. If only rounding is left of the row, any direction will do: the axes from `axis` on are tried.
    """
    row = rows[i]
    norm = orthogonalise(row, rows, i, spare)
    if not (norm > 1e-28 or (norm > 1e-150 and _has_variance(row, A))):
        norm = 0.0
    while not norm and axis < len(A):
        for j in range(len(row)):
            row[j] = j == axis
        norm, axis = orthogonalise(row, rows, i, spare), axis + 1
        norm *= norm > 1e-28
    assign_multiple(row, 1 / math.sqrt(norm), row, len(row))
    return axis


@shared
def _has_variance(x: Array, A: Array) -> bool:
    """Whether xᵀAx is more than its own rounding, as it is for small columns beside a huge one."""
    variance = size = 0.0
    for j in range(len(A)):
        variance, size = variance + x[j] * dot(x, A[j]), size + x[j] * x[j] * A[j, j]
    return variance > 1e-10 * size


@inlined
def squared_distance(x: Array, square: float, basis: Array, spare: Array) -> float:
    """From x, which has this squared norm and may be overwritten, to the span of the basis."""
    rest = square
    for i in range(len(basis)):
        rest -= dot(basis[i], x) ** 2
    return rest if rest > 1e-6 * square else orthogonalise(x, basis, len(basis), spare)


@shared
def orthogonalise(x: Array, basis: Array, count: int, coordinates: Array) -> float:
    """Move the part of x along the first rows of `basis` into `coordinates`. Returns the squared norm of the rest."""
    for i in range(len(coordinates)):
        coordinates[i] = 0.0
    before = dot(x, x)
    for _ in range(2):
        for i in range(0, count - 3, 4):
            a, b, c, d = basis[i], basis[i + 1], basis[i + 2], basis[i + 3]
            p, q, r, s = parts = four_dots(x, a, b, c, d)
            for j in range(4):
                coordinates[i + j] += parts[j]
            for j in range(len(x)):
                x[j] -= (p * a[j] + q * b[j]) + (r * c[j] + s * d[j])
        for i in range(count // 4 * 4, count):
            along = dot(basis[i], x)
            coordinates[i] += along
            add_multiple(x, -along, basis[i], len(x))
        after = dot(x, x)
        # What is left after much cancellation is not orthogonal yet. If it cancels again, it was only rounding.
        if not after <= before / 256:
            return after
        before = after
    return 0.0
