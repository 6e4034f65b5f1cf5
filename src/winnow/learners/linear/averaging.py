"""The mean of the weights over the run, which turns an online learner into a batch one.

On independent examples and a convex loss, its expected risk is within regret/T of any comparator's (Cesa-Bianchi,
Conconi and Gentile 2004).
"""

from typing import Any

import numpy as np

from winnow._jit import Array, Struct, add, compiled, inlined, scratch
from winnow._jit.words import at
from winnow.errors import ModelFileError
from winnow.geometry import Geometry
from winnow.learners.arrays import aligned_zeros, with_outputs
from winnow.learners.base import State
from winnow.learners.batch import Batch, Rows
from winnow.learners.descent import MirrorLearner
from winnow.learners.linear.weights import VectorWeights

# All the sums are settled when a normaliser has moved by this factor, before a clock loses its small ticks.
_DRIFT = 1e4
_PER_OUTPUT = ("mass", "clock", "anchor", "total", "intercept_sums")


@inlined
def _summed(geometry: Geometry, so_far: float, elapsed: float, theta: float, anchor: float) -> float:
    unscaled = geometry.unscaled(theta, anchor)
    return so_far + elapsed * (unscaled if elapsed > 0 else 0.0)


class AveragedWeights(Struct):
    """`VectorWeights` that also sum the weights which each row met, at a cost that follows the non-zeros.

    A weight is factor·unscaled(θ_j), and only the factor changes while θ_j rests. So a `clock` sums the factors, and a
    feature's sum is settled from its last stamp when it is about to move.
    """

    inner: VectorWeights
    geometry: Geometry
    n: int
    # These have one more column than the weights, which stands for the features that have no room yet.
    sums: Array
    stamps: Array
    mass: Array  # The total sample weight so far.
    clock: Array
    anchor: Array  # What the clock's factors are relative to,
    total: Array  # and the normaliser when that was chosen.
    intercept_sums: Array
    intercepts: Array = scratch()
    masses: Array = scratch()  # The sample weight of each row of the batch, or 0 if it has no label.
    row_mass: float = scratch(default=0.0)

    @classmethod
    def around(cls, inner: VectorWeights) -> "AveragedWeights":
        state: State = {name: np.zeros(1) for name in (*_PER_OUTPUT, "intercepts", "masses")}
        return cls(inner, inner.geometry, inner.n, np.zeros((1, 1)), np.zeros((1, 1)), **state)

    def look(self, X: Rows, t: int) -> None:
        self.inner.look(X, t)
        self.row_mass = self.masses[t]

    def activation(self, c: int) -> float:
        if self.row_mass > 0:
            self.inner.catch_up(c)
            if self.geometry.normalized and not 1 / _DRIFT < self.normalizer(c) / self.total[c] < _DRIFT:
                self.settle_all(c)
                self.anchor[c], self.total[c] = self.inner.anchor[c], self.inner.total[c]
            self.clock[c] += self.row_mass * self.geometry.factor(self.normalizer(c), self.anchor[c])
            self.mass[c] += self.row_mass
            self.intercept_sums[c] += self.row_mass * self.intercepts[c]
        return self.inner.activation(c)

    def normalizer(self, c: int) -> float:
        return self.inner.total[c] * self.geometry.decay(self.inner.anchor[c], self.anchor[c])

    def summed(self, c: int, j: Any, theta: float) -> float:
        """The sum of weight j so far, whose dual weight has been θ since its stamp."""
        return _summed(self.geometry, self.sums[c, j], self.clock[c] - self.stamps[c, j], theta, self.anchor[c])

    def dual(self, c: int, j: Any) -> float:
        inner = self.inner
        return inner.origin + inner.scale[c] * (inner.z[c, j] if j < inner.z.shape[1] else 0.0)

    def settle_all(self, c: int) -> None:
        for j in range(self.sums.shape[1]):
            self.sums[c, j], self.stamps[c, j] = self.summed(c, j, self.dual(c, j)), 0.0
        self.clock[c] = 0.0

    def activation_after(self, c: int, s: float) -> float:
        return self.inner.activation_after(c, s)

    def curvature(self, c: int) -> float:
        return self.inner.curvature(c)

    def move(self, c: int, s: float) -> float:
        inner, geometry, clock, anchor = self.inner, self.geometry, self.clock[c], self.anchor[c]
        sums, stamps, theta = self.sums[c], self.stamps[c], inner.theta[c]
        for k in range(inner.count):
            j = at(k) if inner.dense else at(inner.slots[k])
            sums[j], stamps[j] = _summed(geometry, sums[j], clock - stamps[j], theta[k], anchor), clock
        return inner.move(c, s)

    def shrink(self, c: int, ratio: float) -> None:
        self.settle_all(c)
        self.inner.shrink(c, ratio)

    def grow(self, width: int, outputs: int) -> None:
        self.inner.grow(width, outputs)
        for name in ("sums", "stamps"):
            old = getattr(self, name)
            if old.shape[1] <= self.inner.z.shape[1]:
                wider = aligned_zeros((len(old), self.inner.z.shape[1] + 1))
                wider[:, : old.shape[1]], wider[:, old.shape[1] :] = old, old[:, -1:]
                old = wider
            setattr(self, name, with_outputs(old, outputs))
        for name in _PER_OUTPUT:
            setattr(self, name, with_outputs(getattr(self, name), outputs))

    def duals(self) -> Array:
        """The online learner's θ."""
        return self.inner.duals()

    def coefficients(self) -> Array:
        means = self.inner.coefficients()
        _fill_means(self, means)
        return means

    def state(self) -> State:
        columns = np.append(np.arange(self.inner.width), -1)
        tables = {name: getattr(self, name)[:, columns] for name in ("sums", "stamps")}
        return {"inner": self.inner.state(), **tables, **{name: getattr(self, name) for name in _PER_OUTPUT}}

    def restore(self, state: State) -> None:
        self.inner.restore(state["inner"])
        width = self.inner.width
        for name in ("sums", "stamps"):
            if state[name].shape != (len(self.mass), width + 1):
                raise ModelFileError("The saved averages do not fit the learner.")
            getattr(self, name)[:, :width], getattr(self, name)[:, width:] = state[name][:, :-1], state[name][:, -1:]
        for name in _PER_OUTPUT:
            getattr(self, name)[:] = state[name]


@compiled
def _fill_means(weights: AveragedWeights, means: Array) -> None:
    for c in range(len(means)):
        for j in range(means.shape[1] if weights.mass[c] else 0):
            means[c, j] = weights.summed(c, j, weights.dual(c, j)) / weights.mass[c]


@compiled
def _score(weights: AveragedWeights, batch: Batch, threshold: float) -> None:
    for t in range(len(batch.y)):
        slots, x = batch.X.row(t)
        for c in range(len(weights.mass)):
            total = weights.intercept_sums[c]
            for k in range(len(x)):
                j = k if batch.X.dense else np.int64(slots[k])
                total = add(total, x[k] * weights.summed(c, j, weights.dual(c, j)))
            batch.scores[t, c] = total / weights.mass[c] + batch.base[t] - threshold


class AveragedLearner(MirrorLearner):
    """Scores with the online weights while it learns, and with their mean when it only predicts.

    The mean of a class that appears late begins with its first row.
    """

    def __init__(self, weights: VectorWeights, *parts: Any, **settings: Any) -> None:
        self.averaged = AveragedWeights.around(weights)
        super().__init__(self.averaged, *parts, **settings)

    def run(self, batch: Batch, learn: bool) -> None:
        averaged = self.averaged
        if not learn and averaged.mass.all():
            return _score(averaged, batch, self.descent.threshold)
        averaged.intercepts, averaged.masses = self.descent.intercepts, batch.weight * (learn & ~np.isnan(batch.y))
        return super().run(batch, learn)

    def coefficients(self) -> tuple[Array, Array]:
        averaged, d = self.averaged, self.descent
        intercepts = np.divide(averaged.intercept_sums, averaged.mass, out=d.intercepts.copy(), where=averaged.mass > 0)
        return averaged.coefficients(), intercepts - d.threshold
