"""Second-order learning: a weight vector with its inverse Hessian P, which is a Gaussian belief about the weights."""

from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, Struct, scratch
from winnow._jit.vectors import Vector, fold, load, splat, store, tile
from winnow.learners.base import aligned_zeros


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
    def start(cls, outputs: int, variances: Array) -> Any:
        """Zero weights that are independent, with these variances (coordinates, lanes)."""
        size = len(variances)
        padded, starts = _layout(size, cls.width // cls.lanes)
        mean, diagonal, factor = (aligned_zeros((outputs, n, cls.lanes), cls.dtype) for n in (padded, padded, starts[-1]))
        diagonal[:, :size], factor[:, starts[:-1] + np.arange(size)] = variances, 1.0
        return cls(size, mean, diagonal, factor, *(aligned_zeros((padded, cls.lanes), cls.dtype) for _ in range(3)))

    def extended(self, variances: Array) -> Any:
        """With further coordinates, as `start` makes them."""
        size = self.size
        longer = self.start(len(self.mean), np.concatenate([self.diagonal[0, :size], variances]))
        longer.mean[:, :size], longer.diagonal[:, :size] = self.mean[:, :size], self.diagonal[:, :size]
        longer.factor[:, : self.factor.shape[1]] = self.factor
        return longer

    def _triangle(self) -> tuple[Array, Array, Array]:
        columns, rows = np.tril_indices(self.size)
        return rows, columns, _layout(self.size, self.width // self.lanes)[1][columns] + rows

    def root(self) -> Array:
        """U·√D, as (outputs, lanes, size, size)."""
        rows, columns, packed = self._triangle()
        U = np.zeros((len(self.mean), self.lanes, self.size, self.size))
        U[..., rows, columns] = self.factor[:, packed].swapaxes(1, 2)
        return U * np.sqrt(self.diagonal[:, : self.size].swapaxes(1, 2))[:, :, None]

    def with_root(self, mean: Array, root: Array) -> Any:
        """A belief with this mean (outputs, size, lanes) and P = root·rootᵀ. `root` may be wider than it is tall."""
        size = mean.shape[1]
        triangular = np.linalg.qr(root[..., ::-1, :].swapaxes(-1, -2), "r").swapaxes(-1, -2)[..., ::-1, ::-1]
        pivots = np.diagonal(triangular, axis1=-2, axis2=-1)
        belief = self.start(len(mean), np.zeros((size, self.lanes)))
        rows, columns, packed = belief._triangle()
        belief.mean[:, :size], belief.diagonal[:, :size] = mean, np.square(pivots).swapaxes(1, 2)
        belief.factor[:, packed] = (triangular / pivots[:, :, None])[..., rows, columns].swapaxes(1, 2)
        return belief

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


def _layout(size: int, group: int) -> tuple[int, Array]:
    """The coordinates padded to whole groups, and where each column of U starts (and the last one ends)."""
    lengths = (np.arange(size) // group + 1) * group
    return -(-size // group) * group, np.concatenate([[0], np.cumsum(lengths)]).astype(int)
