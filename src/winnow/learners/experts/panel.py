"""The loop that every expert rule runs in."""

import math
from typing import Any, ClassVar, Protocol

import numpy as np

from winnow._jit import Array, Struct, compiled, direct, scratch
from winnow.learners.arrays import pad_fields
from winnow.learners.base import Learner
from winnow.learners.batch import Batch, Rows
from winnow.learners.experts.charges import OwnLoss


def empty() -> Array:
    return np.zeros(0)


class Panel(Struct):
    """The forecasts of one round. A sleeper holds an awake expert's forecast, so that it widens no range."""

    charge: OwnLoss
    x: Array = scratch()
    awake: Array = scratch()  # 1 or 0.
    charges: Array = scratch()
    absent: float = scratch(default=0.0)  # What a sparse row leaves out: a forecast of 0, or NaN for a sleeper.
    size: int = scratch(default=0)  # How many entries of the arrays are in use,
    count: int = scratch(default=0)  # and how many of those are awake.
    settled: bool = scratch(default=False)  # Whether the weights are those of the last round, so need no working out.
    known: int = 0  # The experts that learning has met. Room made for later ones must change nothing.

    @classmethod
    def start(cls, charge: OwnLoss, absent: float = 0.0, size: int = 0) -> "Panel":
        return cls(charge, np.zeros(size), np.ones(size), np.zeros(size), absent, size, size)

    def look(self, X: Rows, t: int) -> None:
        slots, values = X.row(t)
        x, awake, size = self.x, self.awake, X.width
        if X.dense:
            for i in range(size):
                x[i] = values[i]
        else:
            for i in range(len(x)):
                x[i] = self.absent
            for k in range(len(slots)):
                x[slots[k]] = values[k]
        if math.isnan(self.absent):
            while size > 0 and math.isnan(x[size - 1]):
                size -= 1
            for i in range(size, len(x)):
                x[i] = np.nan
            size = max(size, min(self.known, len(x)))
        first = count = 0
        while first < size - 1 and math.isnan(x[first]):
            first += 1
        stand_in = x[first] if size else 0.0
        for i in range(size):
            present = x[i] == x[i]
            awake[i], x[i] = 1.0 * present, x[i] if present else stand_in
            count += present
        self.size, self.count = size, count

    def agrees(self, blend: float) -> bool:
        """Whether the forecasts differ by no more than rounding, which a rule that has no units would take for news."""
        for i in range(self.size):  # noqa: SIM110
            if abs(self.x[i] - blend) > 1e-14 * abs(blend):
                return False
        return True

    def bill(self, blend: float, y: float, weight: float) -> None:
        """Set what each expert pays."""
        charge, charges, x = self.charge, self.charges, self.x
        for i in range(self.size):
            charges[i] = weight * charge.of(x[i], blend, y)


class Rule(Protocol):
    """A struct that weighs the awake experts of a panel. One that it has not met has the state of zeros."""

    def blend(self, panel: Panel) -> float:
        """The prediction."""

    def share(self, i: int) -> float:
        """Expert i's weight in that prediction."""

    def learn(self, panel: Panel, y: float, weight: float) -> None: ...

    def grow(self, width: int) -> None: ...


class Round(Struct):
    panel: Panel
    rule: Any
    previous: float = 0.0  # The last target, which is the prediction when every expert sleeps.

    def play(self, batch: Batch, t: int, y: float, base: float, learn: bool) -> None:
        """Blend row t, then reweigh the experts. Any columns of `scores` after the first receive their weights."""
        panel, rule, scores = self.panel, self.rule, batch.scores[t]
        size, was_whole = panel.size, t > 0 and not learn and panel.count == panel.size
        panel.look(batch.X, t)
        panel.settled = was_whole and panel.count == panel.size == size
        scores[0] = base + (rule.blend(panel) if panel.count else self.previous)
        shown = min(len(scores) - 1, panel.size)
        for i in range(shown):
            scores[1 + i] = rule.share(i) if panel.awake[i] else 0.0
        for i in range(shown, len(scores) - 1):
            scores[1 + i] = 0.0
        if learn and not math.isnan(y) and batch.weight[t] > 0:
            panel.known, self.previous = panel.size, y - base
            if panel.count:
                rule.learn(panel, y - base, batch.weight[t])


@direct
@compiled
def aggregate(state: Round, batch: Batch, learn: bool) -> None:
    for t in range(len(batch.y)):
        batch.X.prefetch(t)
        state.play(batch, t, batch.y[t], batch.base[t], learn)


class ExpertLearner(Learner):
    """Runs `aggregate`. Experts that a sparse row leaves out sleep if the stream is `open_ended`, and else say 0."""

    saved: ClassVar[tuple[str, ...]] = ("round",)

    def __init__(self, rule: Rule, charge: OwnLoss, open_ended: bool, trace_weights: bool) -> None:
        self.round = Round(Panel.start(charge, np.nan if open_ended else 0.0), rule)
        self.trace_weights, self.width = trace_weights, 0

    def grow(self, width: int, classes: int) -> None:
        if width > self.width:
            pad_fields(self.round.panel, "x awake charges", width)
            self.round.rule.grow(width)
            self.width, self.outputs = width, 1 + width * self.trace_weights

    def run(self, batch: Batch, learn: bool) -> None:
        aggregate(self.round, batch, learn)

    def losses(self, scores: Array, y: Array) -> Array:
        return self.round.panel.charge.loss.value(scores[:, 0], y)

    def shares(self) -> Array:
        """The weights of the next round, if every expert is awake."""
        scores, zero = np.zeros((1, 1 + self.width)), np.zeros(1)
        aggregate(self.round, Batch(Rows.from_dense(np.zeros((1, self.width))), zero, zero, zero, scores), False)
        return scores[0, 1:]

    def coefficients(self) -> tuple[Array, Array]:
        return self.shares()[None], np.zeros(1)

    def describe(self) -> dict[str, Any]:
        return {"shares": dict(enumerate(self.shares().tolist()))}
