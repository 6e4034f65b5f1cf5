"""ML-Poly: weights in proportion to each expert's positive regret, at a rate of its own."""

import numpy as np

from winnow._jit import Array, Struct, dot, larger, scratch
from winnow.learners.arrays import pad_fields
from winnow.learners.experts.panel import Panel, empty

# A guarded round counts for at most this many usual ones.
_MOST = 16.0
# A past whose largest round was this many usual ones is shrunk to that size.
_STALE = 1000.0
_TINY = 1e-300


class Usual(Struct):
    """The usual size of a positive quantity: the second largest of its last eight, which one outlier cannot move."""

    recent: Array
    seen: int = 0

    @classmethod
    def start(cls) -> "Usual":
        return cls(np.zeros(8))

    def after(self, size: float) -> float:
        self.recent[self.seen & 7] = size
        self.seen += 1
        first = second = 0.0
        for value in self.recent:
            first, second = max(first, value), max(second, min(first, value))
        return second if second else first


class Polynomial(Struct):
    """w ∝ (R)₊/(B² + Q), where R and Q sum each expert's regrets and their squares, and B is the range of a regret."""

    regrets: Array
    squares: Array
    usual: Usual
    w: Array = scratch()
    floor: float = scratch()  # B² if it is given, or 0 for the largest squared regret so far.
    keep: float = scratch()  # The share of the past that each round keeps.
    guarded: bool = scratch()  # Whether outliers are cut down to size.
    peak: float = 0.0
    mass: float = scratch(default=0.0)
    prediction: float = scratch(default=0.0)

    @classmethod
    def start(cls, loss_range: float = 0.0, memory: float = np.inf, guarded: bool = False) -> "Polynomial":
        return cls(empty(), empty(), Usual.start(), empty(), loss_range**2, 1 - 1 / memory, guarded)

    def blend(self, panel: Panel) -> float:
        if not panel.settled:
            self.weigh(panel)
        self.prediction = dot(self.w[: panel.size], panel.x) / self.mass
        return self.prediction

    def weigh(self, panel: Panel) -> None:
        w, awake, regrets, squares = self.w, panel.awake, self.regrets, self.squares
        floor = self.floor if self.floor else max(self.peak, _TINY)
        for i in range(panel.size):
            w[i] = awake[i] * larger(regrets[i], 0.0) / (floor + squares[i])
        # A loop that both stores and sums runs in vectors or not by where its arrays lie, which changes the rounding.
        mass = dot(w[: panel.size], awake)
        if not mass:
            mass = 1.0 * panel.count
            for i in range(panel.size):
                w[i] = awake[i]
        self.mass = mass

    def share(self, i: int) -> float:
        return self.w[i] / self.mass

    def learn(self, panel: Panel, y: float, weight: float) -> None:
        if panel.agrees(self.prediction):
            return
        panel.bill(self.prediction, y, weight)
        charges, awake = panel.charges[: panel.size], panel.awake
        mean, size = dot(charges, self.w) / self.mass, 0.0
        for i in range(len(charges)):
            size = larger(size, abs(mean - charges[i]))
        if not (_TINY < size * size < 1 / _TINY and abs(mean) < np.inf):
            return
        scale, keep, regrets, squares = self.guard(size) if self.guarded else 1.0, self.keep, self.regrets, self.squares
        for i in range(len(charges)):
            regret, kept = awake[i] * scale * (mean - charges[i]), keep if awake[i] else 1.0
            regrets[i] = kept * regrets[i] + regret
            squares[i] = kept * kept * squares[i] + regret * regret
        self.peak = max(keep * keep * self.peak, (scale * size) ** 2)

    def guard(self, size: float) -> float:
        """The factor for this round's regrets. Shrinking the past moves no weight, and lets the present count again."""
        usual = self.usual.after(size)
        if self.peak > (_STALE * usual) ** 2:
            shrink = usual / np.sqrt(self.peak)
            self.peak = usual * usual
            for i in range(len(self.regrets)):
                self.regrets[i] *= shrink
                self.squares[i] *= shrink * shrink
        return min(_MOST * usual / size, 1.0)

    def grow(self, width: int) -> None:
        pad_fields(self, "regrets squares w", width)
