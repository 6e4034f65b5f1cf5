"""Estimators made of a geometry, a loss and a step rule."""

from winnow.estimators.base import Classifier, Linear, Regressor
from winnow.learners import mirror


class MirrorClassifier(mirror.MirrorClassifier, Linear, Classifier):
    pass


class MirrorRegressor(mirror.MirrorRegressor, Linear, Regressor):
    pass
