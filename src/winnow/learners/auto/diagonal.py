"""The first-order lanes. For one output, all that they know of a feature fills one cache line."""

import math
from typing import NamedTuple

import numpy as np

from winnow._jit import Array, Struct, compiled, inlined, scratch
from winnow._jit.vectors import Vector, load, minimum, rough_exp2, rough_rsqrt, splat, store, total
from winnow.learners.auto.lanes import SPARE, Diagonal, constants
from winnow.learners.base import aligned_zeros, lengthened, with_outputs

# The spare lane of a feature's first line holds 1/scale, and its number among the columns (from 1; 0 for none).
INVERSE_SCALE, COLUMN = SPARE, 8 + SPARE


class _Constants(NamedTuple):
    """Those of `Diagonal` as vectors, which stay in registers for a whole row. `live` is 0 in the spare lane."""

    prior: Vector
    newton: Vector
    adaptive: Vector
    forgetting: Vector
    wear: Vector
    odds: Vector
    live: Vector
    sharpness: Vector


class DiagonalLanes(Struct):
    """Each feature has a mean θ and a precision V in each lane, moved by the steps of a diagonal Bayesian filter.

    In a Euclidean lane the weight is θ. In an entropic lane it is θ·min(1, odds·e^(θ²V/2)/√V): the mean under a prior
    that most features are irrelevant, which like Winnow's weight stays near 0 and then grows exponentially.
    """

    table: Array  # (1 + features, outputs, θ and V of 8 lanes); the intercept comes first.
    constants: Array = scratch()
    #: The row in hand: its features' rows in the table, and their scaled values.
    slots: Array = scratch()
    z: Array = scratch()
    count: int = scratch(default=0)
    #: The variance of the noise, which evidence is measured against.
    noise: float = 1.0

    @classmethod
    def start(cls, lanes: tuple[Diagonal, ...]) -> "DiagonalLanes":
        prior, odds = constants(lanes, "prior", 1.0), constants(lanes, "odds")
        rates = [constants(lanes, field) for field in ("newton", "adaptive", "forgetting", "wear")]
        odds = np.where(odds < 0, odds + np.log2(prior) / 2, 60.0)
        table = np.array([prior, *rates, odds, np.arange(8) != SPARE], np.float32)
        return cls(aligned_zeros((1, 1, 16), np.float32), table, np.zeros(1, np.uint32), np.zeros(1, np.float32))

    def grow(self, width: int, outputs: int) -> None:
        if outputs > self.table.shape[1]:
            notes = self.table[:, 0, SPARE::8].copy()
            self.table = with_outputs(self.table, outputs, axis=1)
            self.table[:, 1, SPARE::8], self.table[:, 0, SPARE::8] = 0.0, notes
        self.table = lengthened(self.table, width + 1)
        if len(self.z) <= width:  # Pages that no row reaches are never touched, so these cost next to nothing.
            self.slots, self.z = np.empty(2 * width + 1, np.uint32), np.empty(2 * width + 1, np.float32)

    def vectors(self) -> _Constants:
        c = self.constants
        rates = load(c, 0, 8), load(c, 8, 8), load(c, 16, 8), load(c, 24, 8), load(c, 32, 8)
        return _Constants(*rates, load(c, 40, 8), load(c, 48, 8), splat(c, 1 / (2 * math.log(2)) / self.noise, 8))

    def sums(self, c: int, first: int, last: int) -> tuple[Vector, Vector]:
        """The activation of some of the row's features, and its variance."""
        activation = variance = splat(self.z, 0.0, 8)
        table, lanes, slots, scaled = self.table, self.vectors(), self.slots[first:last], self.z[first:last]
        for k in range(len(slots)):
            theta, precision = _read(table, _line(table, slots[k], c), lanes)
            z, root = scaled[k], rough_rsqrt(precision)
            open_z = _gate(theta, precision, root, lanes) * z
            activation += open_z * theta
            variance += open_z * z * _rate(root, lanes)
        return activation, variance

    def update(self, c: int, step: Vector, curvature: Vector) -> None:
        table, lanes = self.table, self.vectors()
        curvature = curvature * lanes.live
        for k in range(self.count):
            line, z = _line(table, self.slots[k], c), self.z[k]
            theta, precision = _read(table, line, lanes)
            held_back = theta - theta * _gate(theta, precision, rough_rsqrt(precision), lanes)
            gained, earned = curvature * (z * z), load(table, line + 8, 8)
            move = _rate(rough_rsqrt(precision + gained), lanes) * (step * z - gained * held_back)
            store(table, line, load(table, line, 8) + move)
            store(table, line + 8, earned + (gained + lanes.wear * (z * z) - lanes.forgetting * earned))

    def rescale(self, row: int, shift: float, ratio: float) -> None:
        """Keep the evidence about a feature whose old value is `shift` + `ratio`·new, under the prior in new units."""
        table, lanes, ratio = self.table, self.vectors(), min(ratio, 1e6)
        dilution = 1 / max(ratio, 0.5) ** 2
        for c in range(table.shape[1]):
            line = _line(table, row, c)
            theta, precision = _read(table, line, lanes)
            weight = theta * _gate(theta, precision, rough_rsqrt(precision), lanes)
            store(table, 16 * c, load(table, 16 * c, 8) + weight * shift)
            earned = load(table, line + 8, 8) * lanes.live * dilution
            kept = theta * precision * (ratio * dilution) / (earned + lanes.prior)
            store(table, line, load(table, line, 8) * (1 - lanes.live) + kept)
            store(table, line + 8, load(table, line + 8, 8) * (1 - lanes.live) + earned)

    def blend(self, shares: Array) -> Array:
        """The lanes' weights (rows of the table, outputs), summed with these shares of the 8 lanes."""
        weights = np.empty(self.table.shape[:2])
        _blend(self, shares.astype(np.float32), weights.reshape(-1))
        return weights


@inlined
def _line(table: Array, row: int, c: int) -> int:
    return (np.int64(row) * table.shape[1] + c) * 16


@inlined
def _read(table: Array, line: int, lanes: _Constants) -> tuple[Vector, Vector]:
    return load(table, line, 8) * lanes.live, load(table, line + 8, 8) + lanes.prior


@inlined
def _rate(root: Vector, lanes: _Constants) -> Vector:
    return root * (lanes.newton * root + lanes.adaptive)


@inlined
def _gate(theta: Vector, precision: Vector, root: Vector, lanes: _Constants) -> Vector:
    return minimum(root * rough_exp2(minimum(theta * theta * (precision * lanes.sharpness) + lanes.odds, 60.0)), 1.0)


@compiled
def _blend(diagonal: DiagonalLanes, shares: Array, weights: Array) -> None:
    lanes = diagonal.vectors()
    for i in range(len(weights)):
        theta, precision = _read(diagonal.table, 16 * i, lanes)
        weights[i] = total(theta * _gate(theta, precision, rough_rsqrt(precision), lanes) * load(shares, 0, 8))
