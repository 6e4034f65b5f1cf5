"""A density estimator as a learner: its growth, its errors and its means."""

from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import RowError
from winnow.families import Family
from winnow.learners.arrays import lengthened
from winnow.learners.base import Learner
from winnow.learners.batch import Batch, Instances, Rows, Space
from winnow.learners.density.rules import MinimaxBernoulli, Rule
from winnow.learners.density.tally import Tally, estimate, fill_outcomes, first_misfit, predict_next

_ARRAYS = ("sums", "counts", "x", "means", "losses")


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
        fill_outcomes(self.tally, X, table := np.empty((len(X), len(self.sums))))
        return table

    def check(self, X: Instances, y: Array) -> None:
        if (wrong := first_misfit(self.tally, X)) >= 0:
            row, value = X.row_of(wrong), X.stored()[wrong]
            if value == 1 and self.categories:
                raise RowError(row, "a categorical outcome is a row with a single 1")
            wanted = f"whole numbers below {self.categories}" if self.tally.coded else self.family.outcomes
            raise RowError(row, f"{type(self.family).__name__} outcomes are {wanted}, not {value:g}")
        if self.categories and X.width > self.categories:
            raise RowError(0, f"there are more than n_categories = {self.categories} categories")

    def run(self, batch: Batch, learn: bool) -> None:
        if (done := estimate(self.tally, batch, learn)) < len(batch.y):
            late = f"is undefined past its horizon of {self.rule.rounds():,} rows"
            raise RowError(done, f"the minimax rule {late if self.tally.is_late() else 'takes weights of 0 or 1 only'}")

    def mean(self) -> Array:
        """The next prediction, which is NaN past the horizon."""
        predict_next(self.tally)
        return np.where(self.counts < self.rule.rounds(), self.tally.means, np.nan)

    def predictions(self, scores: Array) -> Array:
        return scores[:, 1] if self.scalar else scores[:, 1:]

    def losses(self, scores: Array, y: Array) -> Array:
        return scores[:, 0]

    def describe(self) -> dict[str, Any]:
        return {"mean": self.mean().tolist()} if (self.counts < self.rule.rounds()).all() else {}
