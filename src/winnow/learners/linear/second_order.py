"""Second-order learning: a weight vector with its inverse Hessian P, which is a Gaussian belief about the weights."""

import dataclasses
from typing import Any, ClassVar, Self

import numpy as np

from winnow._jit import Array, Struct, inlined, scratch
from winnow._jit.vectors import Vector, fold, fold_four, join, load, quarters, splat, store, tile
from winnow.learners.arrays import aligned_zeros, with_outputs


@inlined
def entry(i: Any, j: Any) -> Any:
    """Where row i of column j is in a packed factor. It is made of 4 × 4 blocks, and both are ordered by column."""
    return 8 * (j // 4) * (j // 4 + 1) + 16 * (i // 4) + 4 * (j % 4) + i % 4


class Belief(Struct):
    """For each output, `lanes` beliefs side by side, with P = U·D·Uᵀ kept as its factors (Bierman 1977).

    U is unit upper triangular and D is a positive diagonal, so rounding cannot make P indefinite. Every array has the
    lanes innermost. A vector of `width` numbers holds four coordinates, and the loops take four columns of U at once.
    """

    size: int = scratch()
    mean: Array  # (outputs, coordinates, lanes)
    diagonal: Array
    factor: Array  # (outputs, packed entries, lanes)
    x: Array = scratch()  # (coordinates, lanes): the instance,
    projected: Array = scratch()  # Uᵀx,
    gain: Array = scratch()  # and P·x.

    lanes: ClassVar[int] = 1
    width: ClassVar[int] = 4
    dtype: ClassVar[Any] = np.float64

    @classmethod
    def start(cls, variances: Array, outputs: int = 1) -> Self:
        """Zero weights that are independent, with these variances (coordinates, lanes)."""
        size = len(variances)
        padded = np.arange(-(-size // 4) * 4)
        lengths = len(padded), len(padded), entry(0, len(padded))
        mean, diagonal, factor = (aligned_zeros((outputs, n, cls.lanes), cls.dtype) for n in lengths)
        diagonal[:, :size], factor[:, entry(padded, padded)] = variances, 1.0
        return cls(size, mean, diagonal, factor, *(aligned_zeros(mean.shape[1:], cls.dtype) for _ in range(3)))

    def extended(self, variances: Array) -> Self:
        """With further coordinates, as `start` makes them."""
        size = self.size
        longer = self.start(np.concatenate([self.diagonal[0, :size], variances]), len(self.mean))
        longer.mean[:, :size], longer.diagonal[:, :size] = self.mean[:, :size], self.diagonal[:, :size]
        longer.factor[:, : self.factor.shape[1]] = self.factor
        return self.replace(**{field.name: getattr(longer, field.name) for field in dataclasses.fields(Belief)})

    def with_outputs(self, outputs: int, fresh: Self) -> Self:
        """With further outputs, each a copy of `fresh`."""
        names = ("mean", "diagonal", "factor")
        return self.replace(**{n: with_outputs(getattr(self, n), outputs, getattr(fresh, n)) for n in names})

    def set(self, j: int, value: float) -> None:
        """Set coordinate j of the instance."""
        store(self.x, j * self.lanes, splat(self.x, value, self.lanes))

    def activation(self, c: int) -> Vector:
        mean, x = self.mean[c], self.x
        result = splat(x, 0.0, self.width)
        for i in range(0, x.size, self.width):
            result += load(mean, i, self.width) * load(x, i, self.width)
        return fold(result, self.lanes)

    def variance(self, c: int) -> Vector:
        """xᵀPx. It must come before `update`."""
        factor, x, width, position = self.factor[c], self.x, self.width, 0
        result = zero = splat(x, 0.0, self.width)
        for j in range(0, x.size, width):
            first = second = third = fourth = zero
            for i in range(0, j + 1, width):
                along = load(x, i, self.width)
                first += load(factor, position, self.width) * along
                second += load(factor, position + width, self.width) * along
                third += load(factor, position + 2 * width, self.width) * along
                fourth += load(factor, position + 3 * width, self.width) * along
                position += 4 * width
            f = fold_four(first, second, third, fourth)
            store(self.projected, j, f)
            result += f * f * load(self.diagonal[c], j, self.width)
        return fold(result, self.lanes)

    def update(self, c: int, step: Vector, precision: Vector) -> None:
        """Move the weights by `step`·P·x, then add `precision`·xxᵀ to the inverse of P."""
        factor, diagonal, gain, width, position = self.factor[c], self.diagonal[c], self.gain, self.width, 0
        precisions, steps, so_far = tile(precision, self.width), tile(step, self.width), splat(gain, 1.0, self.lanes)
        for j in range(0, gain.size, width):
            f, d = load(self.projected, j, self.width), load(diagonal, j, self.width)
            before, after, so_far = _running_sums(so_far, precisions * f * (d * f))
            store(diagonal, j, d * (before / after))
            store(gain, j, splat(gain, 0.0, self.width))
            pulls, pushes = quarters(precisions * f / before), quarters(d * f)
            for i in range(0, j + 1, width):
                k = load(gain, i, self.width)
                for column in range(4):
                    u = load(factor, position, self.width)
                    store(factor, position, u - tile(pulls[column], self.width) * k)
                    k += tile(pushes[column], self.width) * u
                    position += width
                store(gain, i, k)
        mean = self.mean[c]
        for i in range(0, gain.size, width):
            store(mean, i, load(mean, i, self.width) + steps * load(gain, i, self.width))


@inlined
def _running_sums(start: Vector, terms: Vector) -> tuple[Vector, Vector, Vector]:
    """Add the quarters of `terms` to `start` in turn. Gives the sums before each, those after each, and the last."""
    a, b, c, d = quarters(terms)
    first, second = start + a, start + (a + b)
    third, fourth = second + c, second + (c + d)
    return join(join(start, first), join(second, third)), join(join(first, second), join(third, fourth)), fourth
