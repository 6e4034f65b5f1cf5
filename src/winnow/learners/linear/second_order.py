"""Second-order learning: a weight vector with its inverse Hessian P, which is a Gaussian belief about the weights."""

import dataclasses
from typing import Any, ClassVar, Self

import numpy as np

from winnow._jit import Array, Struct, scratch
from winnow._jit.vectors import Vector, fold, load, splat, store, tile
from winnow.learners.base import aligned_zeros, with_outputs


class Belief(Struct):
    """For each output, `lanes` beliefs side by side, with P = U·D·Uᵀ kept as its factors (Bierman 1977).

    U is unit upper triangular and D is a positive diagonal, so rounding cannot make P indefinite. Every array has the
    lanes innermost. U is packed by columns, each padded to whole vectors of `width` numbers.
    """

    size: int
    mean: Array  # (outputs, coordinates, lanes)
    diagonal: Array
    factor: Array  # (outputs, packed entries, lanes)
    x: Array = scratch()  # (coordinates, lanes): the instance,
    projected: Array = scratch()  # Uᵀx,
    gain: Array = scratch()  # and P·x.

    lanes: ClassVar[int] = 1
    width: ClassVar[int] = 8
    dtype: ClassVar[Any] = np.float64

    @classmethod
    def start(cls, variances: Array, outputs: int = 1) -> Self:
        """Zero weights that are independent, with these variances (coordinates, lanes)."""
        size, group = len(variances), cls.width // cls.lanes
        starts = np.r_[0, np.cumsum((np.arange(size) // group + 1) * group)]  # Of the columns of U.
        padded = -(-size // group) * group
        mean, diagonal, factor = (
            aligned_zeros((outputs, n, cls.lanes), cls.dtype) for n in (padded, padded, starts[-1])
        )
        diagonal[:, :size], factor[:, starts[:-1] + np.arange(size)] = variances, 1.0
        return cls(size, mean, diagonal, factor, *(aligned_zeros((padded, cls.lanes), cls.dtype) for _ in range(3)))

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
        factor, x, position = self.factor[c], self.x, 0
        result = splat(x, 0.0, self.lanes)
        for j in range(self.size):
            column = splat(x, 0.0, self.width)
            for i in range(0, (j + 1) * self.lanes, self.width):
                column += load(factor, position, self.width) * load(x, i, self.width)
                position += self.width
            f = fold(column, self.lanes)
            store(self.projected, j * self.lanes, f)
            result += f * f * load(self.diagonal[c], j * self.lanes, self.lanes)
        return result

    def update(self, c: int, step: Vector, precision: Vector) -> None:
        """Move the weights by `step`·P·x, then add `precision`·xxᵀ to the inverse of P."""
        factor, diagonal, gain, position = self.factor[c], self.diagonal[c], self.gain, 0
        for i in range(0, gain.size, self.width):
            store(gain, i, splat(gain, 0.0, self.width))
        before = inverse = splat(gain, 1.0, self.lanes)
        for j in range(self.size):
            f, d = load(self.projected, j * self.lanes, self.lanes), load(diagonal, j * self.lanes, self.lanes)
            pull, push = tile(precision * f * inverse, self.width), tile(d * f, self.width)
            after = before + precision * f * d * f
            inverse = 1.0 / after
            store(diagonal, j * self.lanes, d * before * inverse)
            before = after
            for i in range(0, (j + 1) * self.lanes, self.width):
                u, k = load(factor, position, self.width), load(gain, i, self.width)
                store(factor, position, u - pull * k)
                store(gain, i, k + push * u)
                position += self.width
        mean, steps = self.mean[c], tile(step, self.width)
        for i in range(0, gain.size, self.width):
            store(mean, i, load(mean, i, self.width) + steps * load(gain, i, self.width))
