"""The state of a density estimator: the sum and the count of each column's outcomes."""

from typing import Any

import numpy as np

from winnow._jit import Array, compiled
from winnow.errors import RowError
from winnow.families import Categorical, Family
from winnow.learners.arrays import lengthened
from winnow.learners.base import Learner
from winnow.learners.batch import Batch, Instances, Rows, Space
from winnow.learners.density.rules import MinimaxBernoulli, Rule


@compiled
def _accumulate(x: Array, weights: Array, sums: Array, counts: Array) -> None:
    """Fill in the sums and the counts after each row."""
    for t in range(len(x)):
        for j in range(x.shape[1]):
            is_seen = x[t, j] == x[t, j]
            sums[t + 1, j] = sums[t, j] + (weights[t] * x[t, j] if is_seen else 0.0)
            counts[t + 1, j] = counts[t, j] + weights[t] * is_seen


@compiled
def _sum_seen(losses: Array, seen: Array, scores: Array) -> None:
    """In one order, however many columns there is room for."""
    for t in range(len(losses)):
        total = 0.0
        for j in range(losses.shape[1]):
            total += losses[t, j] if seen[t, j] else 0.0
        scores[t, 0] = total


class DensityLearner(Learner):
    """The scores are −ln p of the row, then the predicted mean of each column.

    `categories` is their number in the categorical family, and else 0.
    """

    saved = ("sums", "counts")

    def __init__(self, family: Family, rule: Rule, space: Space, categories: int) -> None:
        self.family, self.rule, self.categories = family, rule, categories
        self.open_ended, self.coded = not space.shape, space.shape == (1,) and categories > 1
        self.scalar = space.shape == (1,) and not categories
        self.sums, self.counts = np.zeros(0), np.zeros(0)
        self.grow(0, 0)

    def grow(self, width: int, classes: int) -> None:
        width = self.categories or width
        self.sums, self.counts = lengthened(self.sums, width), lengthened(self.counts, width)
        self.outputs = 1 + len(self.sums)
        work = self.outputs * (int(self.rule.horizon) // 16 + 1 if isinstance(self.rule, MinimaxBernoulli) else 1)
        self.batch_rows = max(2**16 // work, 1)

    def outcomes(self, X: Rows) -> Array:
        """The rows as the family reads them, with NaN for what was not observed."""
        width = max(X.width, len(self.sums))
        if not isinstance(self.family, Categorical):
            values = X.to_dense(width)
            if self.open_ended:
                values = np.where(X.replace(values=np.ones(len(X.values))).to_dense(width), values, np.nan)
            return values
        values = X.to_dense(1 if self.coded else width)
        hot = 1.0 * (values == np.arange(self.categories)) if self.coded else values
        return np.where((np.nansum(hot, axis=1) == 0)[:, None], np.nan, np.nan_to_num(hot))

    def check(self, X: Instances, y: Array) -> None:
        values, name = X.stored(), type(self.family).__name__
        if self.coded:
            fine, wanted = np.isin(values, np.arange(self.categories)), f"whole numbers below {self.categories}"
        else:
            fine, wanted = self.family.supports(values), self.family.outcomes
        if (wrong := np.flatnonzero(~fine & ~np.isnan(values))).size:
            raise RowError(X.row_of(wrong[0]), f"{name} outcomes are {wanted}, not {values[wrong[0]]:g}")
        if self.categories and not self.coded:
            if X.width > self.categories:
                raise RowError(0, f"there are more than n_categories = {self.categories} categories")
            ones = np.append(0, np.cumsum(values == 1))[X.starts - X.starts[0]]
            if (wrong := np.flatnonzero(np.diff(ones) > 1)).size:
                raise RowError(wrong[0], "a categorical outcome is a row with a single 1")

    def run(self, batch: Batch, learn: bool) -> None:
        x = self.outcomes(batch.X)
        seen = ~np.isnan(x)
        sums, counts = np.empty((2, 1 + (len(x) if learn else 1), len(self.sums)))
        sums[0], counts[0] = self.sums, self.counts
        if learn:
            _accumulate(x, batch.weight, sums, counts)
        if self.rule.horizon < np.inf:
            self._check_rounds(batch, learn, seen & (counts[:-1] >= self.rule.horizon))
        means = batch.scores[:, 1:] = self.rule.means(sums[:-1], counts[:-1])
        _sum_seen(np.ascontiguousarray(self.family.log_loss(x, means), float), seen, batch.scores)
        if learn:
            self.sums, self.counts = sums[-1].copy(), counts[-1].copy()

    def _check_rounds(self, batch: Batch, learn: bool, past_horizon: Array) -> None:
        late = past_horizon.sum(axis=1) > 0
        if (wrong := np.flatnonzero(late | (learn & (batch.weight != 0) & (batch.weight != 1)))).size:
            self.run(batch[: wrong[0]], learn)
            cause = f"is undefined past its horizon of {self.rule.horizon:,} rows"
            raise RowError(wrong[0], f"the minimax rule {cause if late[wrong[0]] else 'takes weights of 0 or 1 only'}")

    def mean(self) -> Array:
        """The next prediction, which is NaN past the horizon."""
        means = self.rule.means(self.sums[None], self.counts[None])[0]
        return np.where(self.counts < self.rule.horizon, means, np.nan)

    def predictions(self, scores: Array) -> Array:
        return scores[:, 1] if self.scalar else scores[:, 1:]

    def losses(self, scores: Array, y: Array) -> Array:
        return scores[:, 0]

    def describe(self) -> dict[str, Any]:
        return {"mean": self.mean().tolist()} if (self.counts < self.rule.horizon).all() else {}
