"""Estimators made of a geometry, a loss and a step rule."""

from typing import Any

from winnow.estimators.base import Classifier, Linear, Regressor
from winnow.learners import mirror


class _Weights(Linear):
    """On matrices, `coef_` has a matrix in place of each vector."""

    @property
    def weights_(self) -> dict[str, Any]:
        if self.coef_.ndim > 1 + (self.task == "classify"):
            raise AttributeError("The entries of a weight matrix have no names. Use coef_.")
        return super().weights_


class MirrorClassifier(mirror.MirrorClassifier, _Weights, Classifier):
    pass


class MirrorRegressor(mirror.MirrorRegressor, _Weights, Regressor):
    pass
