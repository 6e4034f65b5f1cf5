"""Four second-order lanes in single precision, with weights that may drift."""

from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, scratch
from winnow._jit.vectors import Vector, load, maximum, minimum, splat, store, tile
from winnow.learners.auto.lanes import Full, constants
from winnow.learners.auto.steps import settle
from winnow.learners.linear.second_order import Belief, entry

_PRIOR, _DRIFT, _INTERCEPT_DRIFT = 0, 4, 8


class FullLanes(Belief):
    """Coordinate 0 is the intercept."""

    constants: Array = scratch(default=None)

    lanes: ClassVar[int] = 4
    width: ClassVar[int] = 16
    dtype: ClassVar[Any] = np.float32

    @classmethod
    def of(cls, lanes: tuple[Full, ...], features: int, intercept_variance: float | None = None) -> "FullLanes":
        table = np.array([constants(lanes, field) for field in ("prior", "drift", "intercept_drift")])
        variances = np.tile(table[0], (1 + features, 1))
        variances[0] = intercept_variance or variances[0]
        return cls.start(variances).replace(constants=table)

    def learn(self, c: int, margins: Vector, sign: float, weight: float) -> Vector:
        """Take a step of `settle`, let the weights drift, and return the variance that the activation had."""
        variance = self.variance(c)
        step, curvature = settle(margins, variance, sign, weight)
        self.update(c, step, curvature / (1 - curvature * variance) if sign else splat(self.x, weight, 4))
        # Each weight's variance, given the weights after it, grows back towards its prior.
        diagonal, table = self.diagonal[c], self.constants
        intercept = load(diagonal, 0, 4) + load(table, _INTERCEPT_DRIFT, 4)
        prior, growth = tile(load(table, _PRIOR, 4), 16), tile(load(table, _DRIFT, 4), 16)
        for i in range(0, diagonal.size, 16):
            store(diagonal, i, maximum(minimum(load(diagonal, i, 16) + growth, prior), 1e-12))
        store(diagonal, 0, minimum(intercept, 100.0))
        return variance

    def restart(self, lane: int) -> None:
        """Take one lane of the first output back to its prior."""
        for j in range(self.size):
            self.mean[0, j, lane], self.diagonal[0, j, lane] = 0.0, self.constants[0, lane]
            for i in range(j):
                self.factor[0, entry(i, j), lane] = 0.0

    def reframe(self, j: int, shift: float, ratio: float) -> None:
        """Move to new units for coordinate j, whose old value is `shift` + `ratio`·new, with the prior in those."""
        prior, ratio = load(self.constants, _PRIOR, 4), min(max(ratio, 1e-12), 1e3)
        stale = ratio < 0.25  # The old evidence says next to nothing at so much finer a scale.
        for c in range(len(self.mean)):
            mean, diagonal, factor = self.mean[c], self.diagonal[c], self.factor[c]
            store(mean, 0, load(mean, 0, 4) + load(mean, 4 * j, 4) * shift)
            store(mean, 4 * j, load(mean, 4 * j, 4) * ratio)
            store(diagonal, 4 * j, prior if stale else load(diagonal, 4 * j, 4) * (ratio * ratio))
            for column in range(j, self.size):
                top, own = 4 * entry(0, column), load(factor, 4 * entry(j, column), 4)
                store(factor, top, load(factor, top, 4) + own * shift)
                store(factor, 4 * entry(j, column), own * (ratio if column > j else 1.0))
            for i in range(j):
                store(factor, 4 * entry(i, j), load(factor, 4 * entry(i, j), 4) * (0.0 if stale else 1 / ratio))
            if ratio > 1:  # The prior has become too wide: narrow it with an observation that the weight is 0.
                for i in range(self.size):
                    self.set(i, 1.0 if i == j else 0.0)
                precision = (1 - 1 / (ratio * ratio)) / prior
                self.update(c, load(mean, 4 * j, 4) * precision / (-1 - precision * self.variance(c)), precision)
