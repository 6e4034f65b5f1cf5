"""AdaBoost."""

from typing import Any, NoReturn

import numpy as np
from sklearn.utils.metaestimators import available_if

from winnow._jit import Array
from winnow.errors import SettingError
from winnow.estimators.base import Classifier
from winnow.learners import boosting

_BATCH_ONLY = "AdaBoost is a batch method: it learns from all the rows at once, in fit."


def _online(estimator: Any) -> NoReturn:
    raise AttributeError(_BATCH_ONLY)


class AdaBoost(boosting.AdaBoost, Classifier):
    partial_fit = available_if(_online)(Classifier.partial_fit)
    learn_one = available_if(_online)(Classifier.learn_one)

    @property
    def estimator_weights_(self) -> Array:
        """The vote of each hypothesis, in log-odds. With two classes that is twice the usual α."""
        return np.concatenate([committee.votes for committee in self._learner().committees])

    @property
    def edges_(self) -> Array:
        """The edge of each hypothesis, under the distribution that it was chosen for."""
        return np.concatenate([committee.edges for committee in self._learner().committees])

    def _advance(self, *arguments: Any, **options: Any) -> NoReturn:
        raise SettingError(_BATCH_ONLY)
