"""Linear threshold learners. They learn from mistakes only, and a score at the threshold predicts +1."""

from typing import ClassVar

from winnow.errors import positive, whole
from winnow.geometry import Euclidean, Geometry, L1Ball, Simplex
from winnow.geometry.separable import SaturatingEntropy
from winnow.learners.base import N_FEATURES, Learner, Recipe, Task
from winnow.learners.batch import Space
from winnow.learners.descent import MirrorLearner
from winnow.learners.linear.weights import VectorWeights
from winnow.learners.steps import Explicit
from winnow.learners.tuning import Tuning, margin_tuning, normalized_tuning, winnow_tuning
from winnow.losses import Mistake


def _mistake_driven(geometry: Geometry, tuning: Tuning, n: int, fit_intercept: bool = False) -> Learner:
    weights = VectorWeights.start(geometry, whole("n_features", n))
    return MirrorLearner(
        weights,
        Mistake(),
        Explicit(),
        tuning.rate,
        classifies=True,
        threshold=tuning.threshold,
        fit_intercept=fit_intercept,
    )


class Perceptron(Recipe):
    """The Perceptron: w ← w + y·x after each mistake.

    If ‖x‖₂ ≤ X and some unit vector separates the classes by a margin γ, it makes at most (X/γ)² mistakes
    (Novikoff 1962).
    """

    fit_intercept: bool = False

    task: ClassVar[Task] = "classify"

    def start(self, space: Space) -> Learner:
        return _mistake_driven(Euclidean(), Tuning(1.0, 0.0), space.dimension(N_FEATURES), self.fit_intercept)


class Winnow(Recipe):
    """Winnow, for a few relevant features among very many: w ← w·e^(η·y·x) after each mistake, from w = k/n.

    Rows should lie in [0, 1]. If the sum of some `k` features is at least a on positives and at most b on negatives,
    for `levels` (a, b), the mistakes grow only as k·ln(n/k). For a disjunction of k features they are at most
    3.592·k·ln(n/k) (Littlestone 1988). `learning_rate` and `threshold` default to the theorem's.
    """

    k: float = 1
    levels: tuple[float, float] = (1, 0)
    learning_rate: float | None = None
    threshold: float | None = None
    n_features: int = N_FEATURES

    task: ClassVar[Task] = "classify"

    def start(self, space: Space) -> Learner:
        tuning = winnow_tuning(self.levels, self.learning_rate).overridden(None, self.threshold)
        return _mistake_driven(SaturatingEntropy(positive("k", self.k)), tuning, space.dimension(self.n_features))


class NormalizedWinnow(Recipe):
    """Winnow with weights that sum to 1.

    If every |x_i| ≤ `scale` and a mixture of the features separates the classes at 0 by `margin`, it makes at most
    2·(scale/margin)²·ln n mistakes. For rows in [0, 1], give the mixture's `levels` (a, b) instead: the threshold is
    then (a + b)/2, and the bound 2·ln n/(a − b)².
    """

    margin: float = 0.25
    scale: float = 1.0
    levels: tuple[float, float] | None = None
    learning_rate: float | None = None
    n_features: int = N_FEATURES

    task: ClassVar[Task] = "classify"

    def start(self, space: Space) -> Learner:
        tuning = margin_tuning(self.margin, self.scale) if self.levels is None else normalized_tuning(self.levels)
        return _mistake_driven(Simplex(), tuning.overridden(self.learning_rate), space.dimension(self.n_features))


class BalancedWinnow(Recipe):
    """Winnow with weights of either sign: w ∝ sinh(η·Σy·x), summed over the mistakes.

    If every |x_i| ≤ `scale` and some u with ‖u‖₁ ≤ 1 separates the classes at 0 by `margin`, it makes at most
    2·(scale/margin)²·ln 2n mistakes (Littlestone 1989).
    """

    margin: float = 0.25
    scale: float = 1.0
    learning_rate: float | None = None
    n_features: int = N_FEATURES

    task: ClassVar[Task] = "classify"

    def start(self, space: Space) -> Learner:
        tuning = margin_tuning(self.margin, self.scale).overridden(self.learning_rate)
        return _mistake_driven(L1Ball(), tuning, space.dimension(self.n_features))
