"""The first-order lanes. For one output, all that they know of a feature fills one cache line."""

import math
from typing import NamedTuple

import numpy as np

from winnow._jit import Array, Struct, compiled, inlined, scratch
from winnow._jit.vectors import (
    Vector,
    fold,
    join,
    load,
    minimum,
    part,
    rough_exp2,
    rough_rsqrt,
    splat,
    store,
    tile,
    total,
)
from winnow.learners.arrays import aligned_zeros, lengthened, with_outputs
from winnow.learners.auto.lanes import SPARE, Diagonal, constants

# The spare lane of a feature's first line holds 1/scale, and its number among the columns (from 1; 0 for none).
INVERSE_SCALE, COLUMN = SPARE, 8 + SPARE


class _Constants(NamedTuple):
    """Those of `Diagonal`, twice over, since the loops take two features at once. `live` is 0 in the spare lane."""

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
        table = np.tile(np.array([prior, *rates, odds, np.arange(8) != SPARE], np.float32), 2)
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
        rates = load(c, 0, 16), load(c, 16, 16), load(c, 32, 16), load(c, 48, 16), load(c, 64, 16)
        return _Constants(*rates, load(c, 80, 16), load(c, 96, 16), splat(c, 1 / (2 * math.log(2)) / self.noise, 16))

    def pair(self, c: int, k: int, last: int) -> tuple[int, int, Vector]:
        """The lines and the values of entry k of the row and the next. A lone last entry is paired with itself."""
        first, second = np.uint64(k), np.uint64(min(k + 1, last - 1))
        z = join(splat(self.z, self.z[first], 8), splat(self.z, self.z[second], 8))
        return _line(self.table, self.slots[first], c), _line(self.table, self.slots[second], c), z

    def sums(self, c: int, first: int, last: int) -> tuple[Vector, Vector]:
        """The activation of some of the row's features, and its variance."""
        activation = variance = latest = latest_variance = splat(self.z, 0.0, 16)
        lanes = self.vectors()
        for k in range(first, last, 2):
            activation, variance = activation + latest, variance + latest_variance
            a, b, z = self.pair(c, k, last)
            theta, precision = _read(_halves(self.table, a, b), lanes)
            root = rough_rsqrt(precision)
            open_z = _gate(theta, precision, root, lanes) * z
            latest, latest_variance = open_z * theta, open_z * (z * _rate(root, lanes))
        once = 0.5 if (last - first) & 1 else 1.0
        return fold(activation + latest * once, 8), fold(variance + latest_variance * once, 8)

    def unseen_variance(self) -> Vector:
        """What a new feature of size 1 adds to the variance."""
        lanes = self.vectors()
        root = rough_rsqrt(lanes.prior)
        return tile(_gate(root * 0, lanes.prior, root, lanes) * _rate(root, lanes), 8)

    def update(self, c: int, step: Vector, curvature: Vector) -> None:
        table, lanes, count = self.table, self.vectors(), self.count
        step, curvature = tile(step, 16), tile(curvature, 16) * lanes.live
        for k in range(0, count, 2):
            a, b, z = self.pair(c, k, count)
            means, earned = stored = _halves(table, a, b)
            theta, precision = _read(stored, lanes)
            held_back = theta - theta * _gate(theta, precision, rough_rsqrt(precision), lanes)
            gained = curvature * (z * z)
            means += _rate(rough_rsqrt(precision + gained), lanes) * (step * z - gained * held_back)
            earned += gained + lanes.wear * (z * z) - lanes.forgetting * earned
            store(table, a, join(part(means, 0, 8), part(earned, 0, 8)))
            store(table, b, join(part(means, 8, 8), part(earned, 8, 8)))

    def weights(self, line: int) -> Vector:
        lanes = self.vectors()
        theta, precision = _read(_halves(self.table, line, line), lanes)
        return tile(theta * _gate(theta, precision, rough_rsqrt(precision), lanes), 8)

    def rescale(self, row: int, shift: float, ratio: float) -> None:
        """Keep the evidence about a feature whose old value is `shift` + `ratio`·new, under the prior in new units."""
        table, lanes, ratio = self.table, self.vectors(), min(ratio, 1e6)
        dilution, live, prior = 1 / max(ratio, 0.5) ** 2, tile(lanes.live, 8), tile(lanes.prior, 8)
        for c in range(table.shape[1]):
            line = _line(table, row, c)
            means, earned = load(table, line, 8), load(table, line + 8, 8)
            store(table, 16 * c, load(table, 16 * c, 8) + self.weights(line) * shift)
            diluted = earned * live * dilution
            kept = means * live * (earned + prior) * (ratio * dilution) / (diluted + prior)
            store(table, line, join(means * (1 - live) + kept, earned * (1 - live) + diluted))

    def blend(self, shares: Array) -> Array:
        """The lanes' weights (rows of the table, outputs), summed with these shares of the 8 lanes."""
        weights = np.empty(self.table.shape[:2])
        _blend(self, shares.astype(np.float32), weights.reshape(-1))
        return weights


@inlined
def _line(table: Array, row: int, c: int) -> int:
    return (np.int64(row) * table.shape[1] + c) * 16


@inlined
def _halves(table: Array, a: int, b: int) -> tuple[Vector, Vector]:
    """The first halves of two lines, and their second halves."""
    first, second = load(table, a, 16), load(table, b, 16)
    return join(part(first, 0, 8), part(second, 0, 8)), join(part(first, 8, 8), part(second, 8, 8))


@inlined
def _read(halves: tuple[Vector, Vector], lanes: _Constants) -> tuple[Vector, Vector]:
    """θ and V."""
    return halves[0] * lanes.live, halves[1] + lanes.prior


@inlined
def _rate(root: Vector, lanes: _Constants) -> Vector:
    return root * (lanes.newton * root + lanes.adaptive)


@inlined
def _gate(theta: Vector, precision: Vector, root: Vector, lanes: _Constants) -> Vector:
    return minimum(root * rough_exp2(minimum(theta * theta * (precision * lanes.sharpness) + lanes.odds, 60.0)), 1.0)


@compiled
def _blend(diagonal: DiagonalLanes, shares: Array, weights: Array) -> None:
    for i in range(len(weights)):
        weights[i] = total(diagonal.weights(16 * i) * load(shares, 0, 8))
