"""The matrix classifier with nothing to tune."""

from winnow.estimators.base import Classifier
from winnow.learners.auto_matrix import recipes


class AutoMatrixClassifier(recipes.AutoMatrixClassifier, Classifier):
    pass
