"""The density estimator."""

from typing import Any

from winnow._jit import Array
from winnow.estimators.base import Estimator
from winnow.learners import density


class DensityEstimator(density.DensityEstimator, Estimator):
    @property
    def mean_(self) -> Array:
        """The mean that it predicts for the next row."""
        return self._learner().mean()

    def score_samples(self, X: Any) -> Array:
        """ln p of each row, were it the next."""
        return -self._trace(X).losses

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())
