"""The state of a density estimator: the sum and the count of each column's outcomes."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, Struct, compiled, direct
from winnow.errors import RowError
from winnow.families import Family
from winnow.learners.arrays import lengthened
from winnow.learners.base import Learner
from winnow.learners.batch import Batch, Instances, Rows, Space
from winnow.learners.density.rules import MinimaxBernoulli, Rule

_ARRAYS = ("sums", "counts", "x", "means", "losses")


class Tally(Struct):
    family: Family
    rule: Rule
    #: Their number in the categorical family, and else 0. If `coded`, a row is the number of one, and else one-hot.
    categories: int
    coded: bool
    absent: float  # What a sparse row leaves out: zero, or NaN for no outcome.
    sums: Array
    counts: Array
    #: Of the row in hand, with NaN in `x` for what was not observed.
    x: Array
    means: Array
    losses: Array

    def look(self, X: Rows, t: int) -> None:
        x, (slots, values) = self.x, X.row(t)
        for j in range(len(x)):
            x[j] = self.absent
        if self.coded:
            code = values[0] if len(values) else 0.0
            for j in range(len(x)):
                x[j] = code == j
        elif X.dense:
            for j in range(len(values)):
                x[j] = values[j]
        else:
            for k in range(len(values)):
                x[slots[k]] = values[k]
        is_seen = False
        for j in range(self.categories):
            is_seen |= x[j] == 1
        for j in range(self.categories):
            x[j] = x[j] == 1 if is_seen else np.nan

    def is_late(self) -> bool:
        late = False
        for j in range(len(self.x) if self.rule.rounds() < np.inf else 0):
            late |= (self.x[j] == self.x[j]) & (self.counts[j] >= self.rule.rounds())
        return late

    def loss(self) -> float:
        x, losses, total = self.x, self.losses, 0.0
        for j in range(len(x)):
            losses[j] = self.family.log_loss(x[j], self.means[j]) if x[j] == x[j] else 0.0
        for j in range(len(x)):  # In one order, however many columns there is room for.
            total += losses[j]
        return total

    def learn(self, weight: float) -> None:
        x = self.x
        for j in range(len(x)):
            self.sums[j] += weight * x[j] if x[j] == x[j] else 0.0
            self.counts[j] += weight if x[j] == x[j] else 0.0


@direct
@compiled
def _estimate(tally: Tally, batch: Batch, learn: bool) -> int:
    """Returns the number of rows done, which falls short at one that a rule with a horizon cannot take."""
    for t in range(len(batch.y)):
        scores, weight = batch.scores[t], batch.weight[t]
        tally.look(batch.X, t)
        if tally.is_late() or (learn and tally.rule.rounds() < np.inf and weight != 0 and weight != 1):
            return t
        if learn or t == 0:
            tally.rule.predict(tally.sums, tally.counts, tally.means)
        for j in range(len(tally.means)):
            scores[1 + j] = tally.means[j]
        scores[0] = tally.loss()
        if learn:
            tally.learn(weight)
    return len(batch.y)


@direct
@compiled
def _first_misfit(tally: Tally, X: Rows) -> int:
    """The place among the stored values of the first that is no outcome, or a second 1 in a one-hot row. Else −1."""
    for t in range(len(X.starts) - 1):
        ones = 0
        for k in range(X.starts[t], X.starts[t + 1]):
            x = X.values[k]
            fits = 0 <= x < tally.categories and x == math.floor(x) if tally.coded else tally.family.supports(x)
            ones += x == 1
            if (x == x and not fits) or (tally.categories and ones > 1):
                return k - X.starts[0]
    return -1


@compiled
def _outcomes(tally: Tally, X: Rows, table: Array) -> None:
    for t in range(len(table)):
        tally.look(X, t)
        for j in range(len(tally.x)):
            table[t, j] = tally.x[j]


@compiled
def _predict(tally: Tally) -> None:
    tally.rule.predict(tally.sums, tally.counts, tally.means)


class DensityLearner(Learner):
    """The scores are −ln p of the row, then the predicted mean of each column."""

    saved = ("sums", "counts")

    def __init__(self, family: Family, rule: Rule, space: Space, categories: int) -> None:
        family.require_compiles()
        self.family, self.rule, self.categories = family, rule, categories
        self.scalar = space.shape == (1,) and not categories
        coded, absent = space.shape == (1,) and categories > 1, 0.0 if space.shape else np.nan
        self.tally = Tally(family, rule, categories, coded, absent, *(np.zeros(0) for _ in _ARRAYS))
        self.grow(0, 0)

    sums = property(lambda self: self.tally.sums)
    counts = property(lambda self: self.tally.counts)

    def grow(self, width: int, classes: int) -> None:
        for name in _ARRAYS:
            setattr(self.tally, name, lengthened(getattr(self.tally, name), self.categories or width))
        self.outputs = 1 + len(self.sums)
        work = self.outputs * (int(self.rule.rounds()) // 16 + 1 if isinstance(self.rule, MinimaxBernoulli) else 1)
        self.batch_rows = max(2**16 // work, 1)

    def outcomes(self, X: Rows) -> Array:
        """The rows as the family reads them, with NaN for what was not observed."""
        _outcomes(self.tally, X, table := np.empty((len(X), len(self.sums))))
        return table

    def check(self, X: Instances, y: Array) -> None:
        if (wrong := _first_misfit(self.tally, X)) >= 0:
            row, value = X.row_of(wrong), X.stored()[wrong]
            if value == 1 and self.categories:
                raise RowError(row, "a categorical outcome is a row with a single 1")
            wanted = f"whole numbers below {self.categories}" if self.tally.coded else self.family.outcomes
            raise RowError(row, f"{type(self.family).__name__} outcomes are {wanted}, not {value:g}")
        if self.categories and X.width > self.categories:
            raise RowError(0, f"there are more than n_categories = {self.categories} categories")

    def run(self, batch: Batch, learn: bool) -> None:
        if (done := _estimate(self.tally, batch, learn)) < len(batch.y):
            late = f"is undefined past its horizon of {self.rule.rounds():,} rows"
            raise RowError(done, f"the minimax rule {late if self.tally.is_late() else 'takes weights of 0 or 1 only'}")

    def mean(self) -> Array:
        """The next prediction, which is NaN past the horizon."""
        _predict(self.tally)
        return np.where(self.counts < self.rule.rounds(), self.tally.means, np.nan)

    def predictions(self, scores: Array) -> Array:
        return scores[:, 1] if self.scalar else scores[:, 1:]

    def losses(self, scores: Array, y: Array) -> Array:
        return scores[:, 0]

    def describe(self) -> dict[str, Any]:
        return {"mean": self.mean().tolist()} if (self.counts < self.rule.rounds()).all() else {}
