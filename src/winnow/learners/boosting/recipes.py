"""AdaBoost's settings."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from winnow.errors import SettingError, choose, positive, whole
from winnow.learners.base import Learner, Recipe, Task
from winnow.learners.batch import Space
from winnow.learners.boosting.learner import Booster, Hypotheses
from winnow.learners.boosting.stumps import Stumps


class AdaBoost(Recipe):
    """A weighted vote of up to `n_estimators` weak hypotheses. It is a batch method, and needs all the rows at once.

    Each round asks for a hypothesis with a large edge r = d·m under a distribution d on the rows, where m is 1 for a
    right prediction and −1/(classes − 1) for a wrong one. The next d is a projection in relative entropy (Kivinen and
    Warmuth 1999). `update` says which:

    - corrective: of the last d onto d·m = 0. This is AdaBoost (Freund and Schapire 1997), and SAMME with more classes.
      With two, the training error is at most Π√(1 − r²).
    - totally_corrective: of the first d onto d·m ≤ 0 for every hypothesis so far, which minimises the exponential
      loss over all their votes. With a `precision` ν the bound is the least edge less ν. On rows that can be
      separated, it then ends within 2·ln(rows)/ν² rounds, with a margin within ν of the best (Warmuth, Liao and
      Rätsch 2006). With more than two classes, each has its own vote against the rest.

    The hypotheses are decision stumps, split by Gini impurity or, if totally corrective, for the largest edge. Or they
    are clones of any scikit-learn classifier given as `estimator`, with any randomness seeded from `random_state`.
    """

    n_estimators: int = 200
    update: str = "corrective"
    precision: float | None = None
    estimator: Any = None
    random_state: int = 0

    task: ClassVar[Task] = "classify"
    online: ClassVar[bool] = False

    def start(self, space: Space) -> Learner:
        totally = choose("update", self.update, ("corrective", "totally_corrective")) != "corrective"
        precision = None if self.precision is None else positive("precision", self.precision)
        if precision and not totally:
            raise SettingError("Only update='totally_corrective' takes a precision.")
        return Booster(self._weak_learner(totally), whole("n_estimators", self.n_estimators), totally, precision)

    def _weak_learner(self, totally: bool) -> Callable[[], Hypotheses]:
        if self.estimator is None:
            return functools.partial(Stumps, by_edge=totally)
        from sklearn.base import is_classifier

        from winnow.learners.boosting.foreign import Classifiers

        if not (hasattr(self.estimator, "fit") and is_classifier(self.estimator)):
            raise SettingError(f"estimator must be a scikit-learn classifier, or None, not {self.estimator!r}.")
        return functools.partial(Classifiers, self.estimator, whole("random_state", self.random_state, 0))
