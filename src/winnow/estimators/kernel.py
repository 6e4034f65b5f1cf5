"""The kernel estimators."""

from typing import Any

from winnow.estimators.base import Classifier, Estimator, Regressor
from winnow.learners import kernel


class _Stored(Estimator):
    @property
    def support_vectors_(self) -> Any:
        """The stored rows, at most `budget` of them: an array, or a sparse matrix if the rows were wide and sparse."""
        return self._learner().rows.copy()


class KernelClassifier(kernel.KernelClassifier, _Stored, Classifier):
    pass


class KernelRegressor(kernel.KernelRegressor, _Stored, Regressor):
    pass
