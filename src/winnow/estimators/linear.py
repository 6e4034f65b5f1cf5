"""The named linear estimators."""

from typing import ClassVar

from winnow.estimators.base import Classifier, Linear, Regressor
from winnow.learners.linear import forward, threshold


class Perceptron(threshold.Perceptron, Linear, Classifier):
    _poor_score: ClassVar[bool] = True


class Winnow(threshold.Winnow, Linear, Classifier):
    _poor_score: ClassVar[bool] = True


class NormalizedWinnow(threshold.NormalizedWinnow, Linear, Classifier):
    _poor_score: ClassVar[bool] = True


class BalancedWinnow(threshold.BalancedWinnow, Linear, Classifier):
    _poor_score: ClassVar[bool] = True


class ForwardRegressor(forward.ForwardRegressor, Linear, Regressor):
    pass
