"""Blending forecasts, and portfolios."""

from typing import Any, ClassVar

from winnow.estimators.base import Linear, Regressor
from winnow.learners.experts import recipes
from winnow.learners.experts.portfolio import best_constant_rebalanced


class Aggregator(recipes.Aggregator, Linear, Regressor):
    _poor_score: ClassVar[bool] = True  # Its columns must be forecasts of the target.


class Portfolio(recipes.Portfolio, Linear):
    best_constant_rebalanced = staticmethod(best_constant_rebalanced)

    @property
    def wealth_(self) -> float:
        """What 1 has grown to. The weights for the next period are `coef_`, and by name `weights_`."""
        return self._learner().wealth()

    @property
    def log_wealth_(self) -> float:
        return self._learner().log_wealth

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = False
        return tags
