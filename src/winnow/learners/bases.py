"""Small orthonormal bases, as the rows of an array."""

import math

import numpy as np

from winnow._jit import Array, compiled, dot, four_dots, inlined, shared
from winnow.learners.arrays import aligned_zeros


def straightened(rows: Array) -> Array:
    """A Newton step towards orthonormal rows, which keeps rounding from building up."""
    return (1.5 * np.eye(len(rows)) - 0.5 * (rows @ rows.T)) @ rows


def strongest(A: Array, count: int) -> Array:
    """Nearly the span of the top `count` eigenvectors of a positive semidefinite matrix, in a sixth of the time.

    It is that of a Cholesky factor that takes the largest pivots first, after a step of subspace iteration.
    """
    A, rows, spare = A / (A.trace() + 1e-300), aligned_zeros((count, len(A))), np.empty(len(A))
    _pivoted_factor(A, rows, A.diagonal().copy())
    _orthonormalise(rows, spare)
    _orthonormalise(rows := rows @ A, spare)
    return rows


@compiled
def _pivoted_factor(A: Array, rows: Array, left: Array) -> None:
    for i in range(len(rows)):
        row, pivot = rows[i], 0
        for j in range(len(left)):
            pivot = j if left[j] > left[pivot] else pivot
        if not left[pivot] > 1e-15:
            return
        assign_multiple(row, 1.0, A[pivot], len(row))
        for earlier in range(i):
            add_multiple(row, -rows[earlier, pivot], rows[earlier], len(row))
        scale = 1 / math.sqrt(left[pivot])
        for j in range(len(row)):
            row[j] *= scale
            left[j] -= row[j] * row[j]
        left[pivot] = 0.0


@compiled
def _orthonormalise(rows: Array, spare: Array) -> None:
    axis = 0
    for i in range(len(rows)):
        axis = orthonormalise_row(rows, i, rows.shape[1], axis, spare)


@shared
def orthonormalise_row(rows: Array, i: int, size: int, axis: int, spare: Array) -> int:
    """Make row i a unit vector orthogonal to those before it. Returns the next `axis`.

    If nothing is left of it, any direction will do: the coordinate axes from `axis` up to `size` are tried.
    """
    row = rows[i]
    norm = orthogonalise(row, rows, i, spare)
    while not norm > 1e-28 and axis < size:
        for j in range(len(row)):
            row[j] = j == axis
        norm, axis = orthogonalise(row, rows, i, spare), axis + 1
    assign_multiple(row, 1 / math.sqrt(norm), row, len(row))
    return axis


@inlined
def add_multiple(target: Array, factor: float, source: Array, length: int) -> None:
    for i in range(length):
        target[i] += factor * source[i]


@inlined
def assign_multiple(target: Array, factor: float, source: Array, length: int) -> None:
    for i in range(length):
        target[i] = factor * source[i]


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
