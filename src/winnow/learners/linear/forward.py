"""The forward algorithm for regression."""

import math
from typing import ClassVar

import numpy as np

from winnow._jit import Array, compiled, direct
from winnow._jit.vectors import splat, total
from winnow.errors import RowError, positive
from winnow.learners.base import Learner, Recipe, Task
from winnow.learners.batch import Batch, Space
from winnow.learners.linear.second_order import Belief
from winnow.limits import require_memory


class ForwardRegressor(Recipe):
    """Ridge regression that counts a row in its matrix before it predicts (Vovk 2001; Azoury and Warmuth 2001).

    It predicts xᵀA⁻¹b, where A = λI + Σxxᵀ includes x and b = Σy·x does not, for λ = `regularization`. That is the
    ridge prediction, from `coef_`, shrunk by 1 + xᵀA⁻¹x. If |y| ≤ Y, its sum of squared errors is at most
    Σ(u·x − y)² + λ‖u‖² + Y²·ln det(A/λ) for every u. A row costs the square of the number of features.
    """

    regularization: float = 1.0
    fit_intercept: bool = False

    task: ClassVar[Task] = "regress"

    def start(self, space: Space) -> Learner:
        return ForwardLearner(1 / positive("regularization", self.regularization), self.fit_intercept)


@direct
@compiled
def _forward(belief: Belief, batch: Batch, bias: float, learn: bool) -> int:
    for t in range(len(batch.y)):
        slots, values = batch.X.row(t)
        belief.set(0, bias)
        for j in range(1, belief.size):
            belief.set(j, 0.0)
        for k in range(len(values)):
            belief.set(1 + (k if batch.X.dense else int(slots[k])), values[k])
        ridge, leverage, weight = total(belief.activation(0)), total(belief.variance(0)), batch.weight[t]
        batch.scores[t, 0] = batch.base[t] + ridge / (1 + weight * leverage)
        if not math.isfinite(ridge + weight * leverage):
            return t
        if learn and not math.isnan(batch.y[t]):
            step = weight * (batch.y[t] - batch.base[t] - ridge) / (1 + weight * leverage)
            belief.update(0, splat(belief.x, step, 1), splat(belief.x, weight, 1))
    return len(batch.y)


class ForwardLearner(Learner):
    """Coordinate 0 is the intercept."""

    saved = ("belief",)

    def __init__(self, prior: float, fit_intercept: bool) -> None:
        self.prior, self.bias = prior, float(fit_intercept)
        self.belief = Belief.start(np.full((1, 1), prior))

    def grow(self, width: int, classes: int) -> None:
        if width >= self.belief.size:
            require_memory(
                8 * width**2, f"The matrix for {width:,} features", "Use AutoRegressor, or hash with `bits`."
            )
            self.belief = self.belief.extended(np.full((width + 1 - self.belief.size, 1), self.prior))
            self.batch_rows = max(2**28 // self.belief.factor.size, 1)

    def run(self, batch: Batch, learn: bool) -> None:
        if (done := _forward(self.belief, batch, self.bias, learn)) < len(batch.y):
            raise RowError(done, "the values are so large that their squares overflow")

    def coefficients(self) -> tuple[Array, Array]:
        weights = self.belief.mean[:, : self.belief.size, 0]
        return weights[:, 1:].copy(), weights[:, 0].copy()
