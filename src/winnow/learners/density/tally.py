"""The compiled half of a density estimator: the sum and the count of each column's outcomes."""

import math

import numpy as np

from winnow._jit import Array, Struct, compiled, direct
from winnow.families import Family
from winnow.learners.batch import Batch, Rows
from winnow.learners.density.rules import Rule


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
def estimate(tally: Tally, batch: Batch, learn: bool) -> int:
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
def first_misfit(tally: Tally, X: Rows) -> int:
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
def fill_outcomes(tally: Tally, X: Rows, table: Array) -> None:
    for t in range(len(table)):
        tally.look(X, t)
        for j in range(len(tally.x)):
            table[t, j] = tally.x[j]


@compiled
def predict_next(tally: Tally) -> None:
    tally.rule.predict(tally.sums, tally.counts, tally.means)
