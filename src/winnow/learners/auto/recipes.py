"""The default learners."""

from typing import ClassVar

from winnow.learners.auto import lanes
from winnow.learners.auto.learner import AutoLearner
from winnow.learners.base import Learner, Recipe, Task
from winnow.learners.batch import Space


class AutoClassifier(Recipe):
    """A linear classifier with nothing to tune or scale, and calibrated probabilities.

    Fifteen learners run side by side, with different geometries and rates: Euclidean and entropic, first- and
    second-order, steady and drifting. Bayes' rule weighs them, so the log loss after T rows is within ln(22·(T + 1)) of
    the best one's.
    """

    task: ClassVar[Task] = "classify"
    widens: ClassVar[bool] = True

    def start(self, space: Space) -> Learner:
        return AutoLearner(lanes.CLASSIFY, classifies=True)


class AutoRegressor(Recipe):
    """A linear regressor with nothing to tune or scale. It is `AutoClassifier` with the square loss."""

    task: ClassVar[Task] = "regress"
    widens: ClassVar[bool] = True

    def start(self, space: Space) -> Learner:
        return AutoLearner(lanes.REGRESS, classifies=False)
