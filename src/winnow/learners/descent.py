"""The one loop: weights in any geometry × any loss × any step rule."""

import math
from typing import Any, Protocol

import numpy as np

from winnow._jit import Array, Struct, compiled, direct, inlined, scratch
from winnow.errors import RowError
from winnow.learners.arrays import with_outputs
from winnow.learners.base import Learner, State
from winnow.learners.batch import Batch, Instances
from winnow.learners.steps import Explicit
from winnow.losses import Loss

# An explicit step at a constant rate has diverged when its error is this many times the largest target.
_RUNAWAY = 1e10


class Weights(Protocol):
    """Dual weights θ_c for each output c, seen along one instance x at a time.

    If they are a `Struct`, the loop runs compiled. Otherwise the same loop runs as Python, which suits LAPACK.
    """

    def look(self, X: Instances, t: int) -> None:
        """Make row t the instance."""

    def activation(self, c: int) -> float:
        """w_c·x. It is called for each output before anything below."""

    def activation_after(self, c: int, s: float) -> float:
        """What w_c·x would be after `move(c, s)`."""

    def curvature(self, c: int) -> float:
        """b(x)."""

    def move(self, c: int, s: float) -> float:
        """θ_c ← θ_c − s·x, with s shortened if it would leave the domain. Returns the s that was used."""

    def shrink(self, c: int, ratio: float) -> None:
        """Scale the distance of θ_c from its start."""

    def grow(self, width: int, outputs: int) -> None: ...

    def coefficients(self) -> Array:
        """The weights, with the outputs along the first axis."""


@inlined
def rounded_root(square: Any) -> Any:
    """The square root, rounded down to a power of √2."""
    return 2.0 ** (np.floor(np.log2(square)) / 2)


class Descent(Struct):
    """The parts of a mirror-descent learner, and its state for each output."""

    weights: Any
    loss: Loss
    step: Explicit
    classifies: bool = scratch()
    threshold: float = scratch()
    bias: float = scratch()  # The intercept's entry in each instance: 1, or 0 for no intercept.
    radius: float = scratch()  # D of the automatic rate, or 0 for a constant one.
    intercepts: Array
    rates: Array
    largest: Array  # The largest b(g) so far,
    total: Array  # and their sum.
    targets: Array = scratch()
    activations: Array = scratch()
    trials: Array = scratch()
    steps: Array = scratch()
    target_size: float = 1.0

    def target(self, y: float, c: int) -> float:
        if not self.classifies:
            return y
        return 1.0 if y == (c if len(self.rates) > 1 else 1) else max(self.loss.lowest, -1.0)

    def target_table(self, y: Array) -> Array:
        """`target` for many rows, as (rows, outputs)."""
        if not self.classifies:
            return y[:, None]
        classes = np.arange(len(self.rates)) if len(self.rates) > 1 else 1
        return np.where(y[:, None] == classes, 1.0, max(self.loss.lowest, -1.0))

    def tune(self, c: int, gradient: float) -> None:
        """η = √(D/(b̄ + Σb)), rounded down to a power of √2 so that it seldom changes."""
        b = gradient * gradient * (self.weights.curvature(c) + self.bias)
        if not 0 < b < np.inf:
            return
        self.largest[c] = max(self.largest[c], b)
        self.total[c] += b
        old, most = self.rates[c], self.radius / (self.largest[c] + self.total[c])
        if old == 0 or old * old > most:
            self.rates[c] = rounded_root(most)
            if self.step.averages and old > self.rates[c]:
                self.weights.shrink(c, self.rates[c] / old)
                self.intercepts[c] *= self.rates[c] / old


@direct
@compiled
def descend(d: Descent, batch: Batch, learn: bool) -> int:
    """Score each row, then step. Returns the number of rows done, which falls short only if the weights diverge."""
    weights, loss, a = d.weights, d.loss, d.activations
    for t in range(len(batch.y)):
        weights.look(batch.X, t)
        y, weight, shift = batch.y[t], batch.weight[t], batch.base[t] - d.threshold
        for c in range(len(a)):
            a[c] = batch.scores[t, c] = weights.activation(c) + d.intercepts[c] + shift
            if not math.isfinite(a[c]):
                return t
        if not learn or math.isnan(y) or weight == 0:
            continue
        d.target_size = max(d.target_size, abs(y))
        offset = loss.offset(a)
        for c in range(len(a)):
            d.targets[c] = d.target(y, c)
            error = loss.gradient(a[c] - offset, d.targets[c])
            if d.step.overshoots and not abs(error) < (np.inf if d.radius else _RUNAWAY * d.target_size):
                return t
            if d.radius and error != 0:
                d.tune(c, weight * error)
            d.steps[c] = d.rates[c] * weight * error
        d.step.adjust(d, shift, weight)
        for c in range(len(a)):
            if d.steps[c] != 0:
                d.intercepts[c] -= d.bias * weights.move(c, d.steps[c])
    return len(batch.y)


class MirrorLearner(Learner):
    """Runs `descend`. `rate` is a constant, or None for the self-tuning rate with D = `radius`.

    With more than two classes, `loss_for_many` takes over if given; any uncoupled loss runs one against the rest.
    """

    saved = ("descent",)

    def __init__(
        self,
        weights: Weights,
        loss: Loss,
        step: Explicit,
        rate: float | None,
        *,
        classifies: bool,
        radius: float = 1.0,
        threshold: float = 0.0,
        fit_intercept: bool = False,
        loss_for_many: Loss | None = None,
    ) -> None:
        loss.require_compiles()
        self.trips = getattr(weights, "trips", False)
        self.has_range = not classifies and (loss.lowest, loss.highest) != (-math.inf, math.inf)
        self.rate, self.loss_for_many = rate or 0.0, loss_for_many or loss
        self.probabilistic = classifies and loss.probabilistic
        state: State = {name: np.zeros(1) for name in _PER_OUTPUT} | {"rates": np.full(1, self.rate)}
        self.descent = Descent(
            weights, loss, step, classifies, threshold, fit_intercept, 0 if rate else radius, **state
        )

    def grow(self, width: int, classes: int) -> None:
        d = self.descent
        outputs = classes if classes > 2 or d.loss.coupled else 1
        d.weights.grow(width, outputs)
        if outputs > self.outputs:
            self.outputs = outputs
            grown = {name: with_outputs(getattr(d, name), outputs) for name in _PER_OUTPUT}
            grown["rates"] = with_outputs(d.rates, outputs, self.rate)
            self.descent = d.replace(loss=self.loss_for_many, **grown)

    def check(self, X: Instances, y: Array) -> None:
        loss = self.descent.loss
        if self.has_range and (outside := np.flatnonzero((y < loss.lowest) | (y > loss.highest))).size:
            raise RowError(
                outside[0],
                f"the {type(loss).__name__} loss needs targets from {loss.lowest:g} to {loss.highest:g}, "
                f"not {y[outside[0]]:g}",
            )

    def run(self, batch: Batch, learn: bool) -> None:
        if isinstance(self.descent.weights, Struct):
            done = descend(self.descent, batch, learn)
        else:
            with np.errstate(all="ignore"):
                done = descend.__wrapped__(self.descent, batch, learn)
        if done < len(batch.y):
            raise RowError(
                done, "the weights have diverged. Lower learning_rate, scale the rows, or use step='implicit'"
            )

    def predictions(self, scores: Array) -> Array:
        return self.descent.loss.transfer(scores[:, 0])

    def losses(self, scores: Array, y: Array) -> Array | None:
        d = self.descent
        if not d.classifies:
            return d.loss.value(scores[:, 0], y)
        if d.loss.probabilistic or d.loss.counts_mistakes:
            return None
        return d.loss.value(scores, d.target_table(y)).sum(axis=1)

    def coefficients(self) -> tuple[Array, Array]:
        return self.descent.weights.coefficients(), self.descent.intercepts - self.descent.threshold


_PER_OUTPUT = ("intercepts", "largest", "total", "targets", "activations", "trials", "steps")
