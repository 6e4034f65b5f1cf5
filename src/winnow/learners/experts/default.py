"""The default rule: three ways to blend, and ML-Poly to weigh those."""

import math

import numpy as np

from winnow._jit import Array, Struct, dot, four_dots, larger, scratch
from winnow.learners.arrays import pad_fields, padded
from winnow.learners.experts.charges import OwnLoss
from winnow.learners.experts.panel import Panel, empty
from winnow.learners.experts.polynomial import Polynomial, Usual

# The rounds that "recent" means, and those that the filter's covariance remembers.
_MEMORY = 64
_WINDOW = 8
# The filter expects a weight to stray from 1/n by about this many times 1/n.
_STRAY = 2.0
# A forecast this many usual steps from the last target is a broken feed, unless all are about as far.
_WILD = 1000.0


class Filter(Struct):
    """A Kalman filter for drifting weights that sum to 1 and may be negative, which lets shared errors cancel.

    Its covariance is c·I − Σggᵀ over the gains g of the last few rounds. Dropping an old gain is the process noise,
    and a round costs O(n).
    """

    tilts: Array  # The weights, less the `level` that makes the awake ones sum to 1.
    gains: Array
    usual: Usual
    spread: Array = scratch()  # The forecasts less their mean.
    direction: Array = scratch()
    noise: float = 0.0
    rounds: int = 0
    prediction: float = scratch(default=0.0)
    level: float = scratch(default=0.0)

    @classmethod
    def start(cls) -> "Filter":
        return cls(empty(), np.zeros((_WINDOW, 0)), Usual.start(), empty(), empty())

    def blend(self, panel: Panel) -> float:
        x, awake, spread = panel.x, panel.awake[: panel.size], self.spread[: panel.size]
        mean = dot(awake, x) / panel.count
        for i in range(len(spread)):
            spread[i] = awake[i] * (x[i] - mean)
        self.prediction = mean + dot(spread, self.tilts)
        self.level = (1 - dot(awake, self.tilts)) / panel.count
        return self.prediction

    def learn(self, panel: Panel, y: float, weight: float) -> None:
        spread, direction, error = self.spread[: panel.size], self.direction, y - self.prediction
        prior = _STRAY**2 / (panel.count * (panel.count + 1))
        novelty = prior * dot(spread, spread)
        if not (0 < error * error < np.inf and 0 < novelty < np.inf):
            return
        usual = self.usual.after(error * error)
        self.rounds += 1
        self.noise += (error * error - self.noise) / min(self.rounds, _MEMORY)
        noise = self.noise / weight  # With this round's error in it, an outlier moves little,
        self.noise = min(self.noise, _MEMORY * usual)  # and it is not remembered.
        for i in range(len(spread)):
            direction[i] = prior * spread[i]
        for j in range(0, _WINDOW, 4):
            a, b, c, d = self.gains[j], self.gains[j + 1], self.gains[j + 2], self.gains[j + 3]
            p, q, r, s = four_dots(spread, a, b, c, d)
            for i in range(len(spread)):
                direction[i] -= (p * a[i] + q * b[i]) + (r * c[i] + s * d[i])
        # The first term keeps the covariance positive after rounding, or when sleepers have changed the prior.
        variance = (
            max(dot(spread, direction), dot(direction[: len(spread)], direction) / prior) + 1e-6 * novelty + noise
        )
        step, unit, gain = error / variance, 1 / math.sqrt(variance), self.gains[self.rounds % _WINDOW]
        for i in range(len(spread)):
            self.tilts[i] += step * direction[i]
            gain[i] = unit * direction[i]

    def grow(self, width: int) -> None:
        pad_fields(self, "tilts spread direction", width)
        self.gains = padded(self.gains, _WINDOW, width)


class Stack(Struct):
    """ML-Poly over a steady ML-Poly, a forgetful one and the filter. It does about as well as the best of them."""

    steady: Polynomial
    forgetful: Polynomial
    filter: Filter
    top: Polynomial
    blends: Panel
    steps: Usual
    step: float = 0.0  # The target's usual step, or 0 until it has moved,
    last: float = math.nan  # and its last value.

    @classmethod
    def start(cls, charge: OwnLoss) -> "Stack":
        steady, forgetful, top = (Polynomial.start(0.0, memory, True) for memory in (np.inf, _MEMORY, np.inf))
        top.grow(3)
        return cls(steady, forgetful, Filter.start(), top, Panel.start(charge, size=3), Usual.start())

    def blend(self, panel: Panel) -> float:
        if self.step:
            self.bench(panel)
        x = self.blends.x
        x[0], x[1], x[2] = self.steady.blend(panel), self.forgetful.blend(panel), self.filter.blend(panel)
        return self.top.blend(self.blends)

    def bench(self, panel: Panel) -> None:
        """Put wild forecasts to sleep. Even a tiny weight on one would wreck the blend."""
        x, last, farthest = panel.x, self.last, 0.0
        for i in range(panel.size):
            farthest = larger(farthest, abs(x[i] - last))
        if farthest <= _WILD * self.step:
            return
        nearest, panel.settled = x[0], False
        for i in range(panel.size):
            nearest = x[i] if abs(x[i] - last) < abs(nearest - last) else nearest
        for i in range(panel.size):
            if abs(x[i] - last) > _WILD * max(self.step, abs(nearest - last)):
                panel.count -= int(panel.awake[i])
                x[i], panel.awake[i] = nearest, 0.0

    def share(self, i: int) -> float:
        top, filtered = self.top, self.filter.level + self.filter.tilts[i]
        return top.share(0) * self.steady.share(i) + top.share(1) * self.forgetful.share(i) + top.share(2) * filtered

    def learn(self, panel: Panel, y: float, weight: float) -> None:
        if abs(y - self.last) > 0:
            self.step = self.steps.after(abs(y - self.last))
        self.last = y
        self.steady.learn(panel, y, weight)
        self.forgetful.learn(panel, y, weight)
        self.filter.learn(panel, y, weight)
        self.top.learn(self.blends, y, weight)

    def grow(self, width: int) -> None:
        for rule in (self.steady, self.forgetful, self.filter):
            rule.grow(width)
