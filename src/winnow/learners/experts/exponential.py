"""Exponential weights: Hedge, fixed share, AdaHedge, EG and Weighted Majority."""

import math

import numpy as np

from winnow._jit import Array, Struct, dot, exp, larger, log, scratch, shared
from winnow.geometry import Simplex
from winnow.learners.arrays import pad_fields
from winnow.learners.experts.panel import Panel, empty

# A tuned rate is infinite until the experts' losses differ. This stands for that, and leaves 0·η = 0.
_UNBOUNDED = 1e300


@shared
def switching_cost(n: int, share: float) -> float:
    """What a round adds to the divergence of a comparator that switches as often as the share expects."""
    return share * (math.log(max(n, 2) / share) + 1) if share else 0.0


class Exponential(Struct):
    """w = softmax(η·R) over the awake experts, where R is each one's lead over the mix loss.

    Measuring from the mix loss keeps the total weight of the awake experts, so a sleeper neither gains nor loses.
    """

    geometry: Simplex
    leads: Array
    w: Array = scratch()
    rate: float = scratch()  # A constant, or 0 to tune it:
    by_gap: bool = scratch()  # from the mixability gap, as AdaHedge does, or else from the ranges of the losses.
    switching: float = scratch()
    gap: float = 0.0  # Γ
    largest: float = 0.0  # The largest curvature so far,
    total: float = 0.0  # and their sum.
    rounds: int = 0
    ceiling: float = _UNBOUNDED  # A tuned rate never rises.
    # Of the round in hand.
    eta: float = scratch(default=0.0)
    top: float = scratch(default=0.0)
    mass: float = scratch(default=0.0)
    prediction: float = scratch(default=0.0)

    @classmethod
    def start(cls, rate: float | None, by_gap: bool = False, switching: float = 0.0) -> "Exponential":
        return cls(Simplex(), empty(), empty(), rate or 0.0, by_gap, switching)

    def weigh(self, panel: Panel) -> None:
        """Set `w` to exp(η·(R − top)), and `mass` to its sum."""
        leads, awake, w, eta = self.leads, panel.awake, self.w, self.eta
        top = -np.inf
        for i in range(panel.size):
            top = larger(top, leads[i] if awake[i] else -np.inf)
        for i in range(panel.size):
            w[i] = exp(eta * (leads[i] - top) if awake[i] else -np.inf)
        self.top, self.mass = top, dot(w[: panel.size], awake)

    def blend(self, panel: Panel) -> float:
        if not panel.settled:
            radius = math.log(max(panel.size, 2))
            radius += self.rounds * switching_cost(panel.size, self.switching)
            tuned = radius / self.gap if self.by_gap else math.sqrt(radius / (self.largest + self.total))
            self.eta = self.rate if self.rate else min(tuned, self.ceiling)
            self.weigh(panel)
        self.prediction = dot(self.w[: panel.size], panel.x) / self.mass
        return self.prediction

    def share(self, i: int) -> float:
        return self.w[i] / self.mass

    def learn(self, panel: Panel, y: float, weight: float) -> None:
        panel.bill(self.prediction, y, weight)
        charges, leads, awake = panel.charges[: panel.size], self.leads, panel.awake
        curvature = self.geometry.curvature(charges, leads)
        if not curvature < np.inf:
            return
        self.largest, self.total = max(self.largest, curvature), self.total + curvature
        self.rounds += 1
        if self.switching:
            self.ceiling = self.eta
        least = -np.inf
        for i in range(len(charges)):
            least = larger(least, -charges[i])
        for i in range(len(charges)):  # A huge charge that all share would round the leads away.
            charges[i] += least
            leads[i] -= awake[i] * charges[i]
        top, mass, expected = self.top, self.mass, dot(charges, self.w) / self.mass
        self.weigh(panel)
        mix = top - self.top + math.log(mass / self.mass) / self.eta
        self.gap += max(expected - mix, 0.0)
        if not self.switching:
            for i in range(len(charges)):
                leads[i] += awake[i] * mix
            return
        kept, spread, unit = (1 - self.switching) * mass / self.mass, self.switching * mass / panel.count, 1 / self.eta
        for i in range(len(charges)):
            leads[i] = top + unit * log(kept * self.w[i] + spread) if awake[i] else leads[i]

    def grow(self, width: int) -> None:
        pad_fields(self, "leads w", width)


class Majority(Struct):
    """Predicts the weighted median, which for two-valued votes is the weighted majority. A tie goes to the larger."""

    weights: Exponential

    def blend(self, panel: Panel) -> float:
        self.weights.blend(panel)
        x, w, low, high = panel.x, self.weights.w, -np.inf, np.inf
        for j in range(panel.size):
            if low < x[j] < high:
                below = above = 0.0
                for i in range(panel.size):
                    below += w[i] * (x[i] <= x[j])
                    above += w[i] * (x[i] > x[j])
                low, high = (low, x[j]) if below > above else (x[j], high)
        return high

    def share(self, i: int) -> float:
        return self.weights.share(i)

    def learn(self, panel: Panel, y: float, weight: float) -> None:
        self.weights.learn(panel, y, weight)

    def grow(self, width: int) -> None:
        self.weights.grow(width)
