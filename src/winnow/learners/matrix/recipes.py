"""The named matrix learners. They take matrices (T, n, n), or rows that stand for the dyads of their unit vectors."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from winnow._jit import Array
from winnow.errors import DataError, SettingError, choose, positive, whole
from winnow.geometry import Euclidean, Geometry, Simplex
from winnow.geometry.separable import SaturatingEntropy
from winnow.learners.base import N_FEATURES, Learner, Recipe, Task, constant_rate
from winnow.learners.batch import Space
from winnow.learners.kernels import Kernel, as_kernel
from winnow.learners.matrix.classes import OneAgainstRest
from winnow.learners.matrix.core import Core
from winnow.learners.matrix.dyads import DyadLearner
from winnow.learners.matrix.full import MatrixLearner
from winnow.learners.matrix.pairs import PairLearner
from winnow.learners.matrix.rectangular import RectangularWeights
from winnow.learners.matrix.span import Span
from winnow.learners.matrix.weights import MatrixWeights
from winnow.learners.steps import Explicit, Implicit, as_step
from winnow.learners.tuning import (
    Tuning,
    checked_levels,
    margin_tuning,
    normalized_tuning,
    winnow_progress,
    winnow_tuning,
)
from winnow.losses import Mistake, as_loss

KernelSetting = str | Callable[[Any, Any], Array] | None

# Dual averaging gives the automatic rate its bound. But the log-likelihood's gradients are unbounded, and after one
# large one it would shrink away all that has been learned.
_USUAL_STEPS = {"square": "dual_averaging", "log_likelihood": "explicit"}


class _OnMatrices(Recipe):
    budget: int | None = dataclasses.field(default=None, kw_only=True)
    n_features: int = dataclasses.field(default=N_FEATURES, kw_only=True)

    accepts: ClassVar[tuple[str, ...]] = ("rows", "matrices", "complex")

    def _dimension(self, space: Space) -> int:
        return space.dimension(whole("n_features", self.n_features))

    def _budget(self) -> int | None:
        return None if self.budget is None else whole("budget", self.budget)


class _Threshold(_OnMatrices):
    gamma: float = dataclasses.field(default=1.0, kw_only=True)
    degree: int = dataclasses.field(default=2, kw_only=True)
    coef0: float = dataclasses.field(default=1.0, kw_only=True)
    n_components: int | None = dataclasses.field(default=None, kw_only=True)

    task: ClassVar[Task] = "classify"

    def _kernel(self, kernel: KernelSetting, space: Space) -> Kernel | None:
        if kernel is None:
            return None
        if len(space.shape) == 2 or space.complex:
            raise SettingError("A kernel takes real rows. Matrices and complex rows need kernel=None.")
        return as_kernel(kernel, self.gamma, self.degree, self.coef0)

    def _start(self, space: Space, geometry: Geometry, tuning: Tuning, kernel: Kernel | None, n: float) -> Learner:
        """A learner from mistakes, in n dimensions."""
        rule, budget = (Mistake(), Explicit(), tuning.rate), self._budget()
        if self.n_components is not None:
            whole("n_components", self.n_components)
        if len(space.shape) == 2:
            weights = MatrixWeights(geometry, (int(n), int(n)), space.complex)
            return MatrixLearner(weights, *rule, classifies=True, threshold=tuning.threshold)
        # Only a normaliser has to count the dimensions that no row has reached.
        dimension = n if geometry.normalized or (space.shape and not kernel) else math.inf
        core = (type(geometry) is not Euclidean, geometry.normalized, geometry.origin(int(n)), space.complex)
        return OneAgainstRest(functools.partial(_on_dyads, core, kernel, dimension, budget, tuning))


def _on_dyads(core: Any, kernel: Kernel | None, dimension: float, budget: int | None, tuning: Tuning) -> Learner:
    span: Any = Span(core[-1])
    if kernel:
        from winnow.learners.matrix.kernel_span import KernelSpan  # It imports SciPy, which is slow to start.

        span = KernelSpan(kernel)
    rule = (Mistake(), Explicit(), tuning.rate)
    return DyadLearner(Core.start(*core), span, dimension, budget, *rule, classifies=True, threshold=tuning.threshold)


class MatrixWinnow(_Threshold):
    """Winnow for subspaces: predict +1 if tr(WX) reaches a threshold, and W ← exp(log W + η·y·X) after each mistake.

    Instances are matrices with eigenvalues in [0, 1], or rows, which stand for the dyads of their unit vectors. If a
    projection P of this `rank` has tr(PX) ≥ a on positives and ≤ b on negatives, for `levels` (a, b), the mistakes grow
    only as rank·ln(n/rank). At the default levels they are at most 7.183·rank·ln(n/rank) (Warmuth 2007). It is far
    ahead of `MatrixPerceptron` on instances of high rank, and about level with it on rows.

    `normalize` keeps tr W = 1. `learning_rate`, `threshold` and `initial_weight` default to the theorem's.
    `kernel` is linear, polynomial or gaussian, with `gamma`, `degree` and `coef0`, or a function that gives the Gram
    matrix of two sets of rows. On rows, `budget` is the most directions kept for a class: memory is then bounded, and
    the learner is exact until it first has to drop some. `n_components` of them, `rank` by default, are `components_`.

    >>> from winnow import MatrixWinnow, datasets, progressive
    >>> X, y = datasets.high_rank_family(rows=300, n=16, k=2)
    >>> progressive(MatrixWinnow(rank=2, levels=(1, 0)), X, y).mistakes <= 3.592 * 2 * math.log(16 / 2)
    True
    """

    rank: int = 1
    levels: tuple[float, float] = (0.5, 0)
    normalize: bool = False
    kernel: KernelSetting = None
    learning_rate: float | None = None
    threshold: float | None = None
    initial_weight: float | None = None

    def start(self, space: Space) -> Learner:
        rank, kernel = whole("rank", self.rank), self._kernel(self.kernel, space)
        n = kernel.dimension(self._dimension(space)) if kernel else self._dimension(space)
        if self.normalize:
            if n == math.inf:
                raise SettingError("normalize=True needs a finite feature space: use the linear or polynomial kernel.")
            tuning = normalized_tuning([level / rank for level in checked_levels(self.levels)])
            return self._start(space, Simplex(), tuning.overridden(self.learning_rate, self.threshold), kernel, n)
        tuning = winnow_tuning(self.levels, self.learning_rate).overridden(None, self.threshold)
        if self.initial_weight is not None:
            total = positive("initial_weight", self.initial_weight) * (n if n < math.inf else 1)
        elif n < math.inf:
            total = rank
        else:  # Dyads have a bound that is free of n for any start below g. This share of g is about the best.
            total = 0.2874 * winnow_progress(winnow_tuning(self.levels), self.levels)
        return self._start(space, SaturatingEntropy(total), tuning, kernel, n if n < math.inf else 1)


class MatrixPerceptron(_Threshold):
    """The additive baseline: predict +1 if tr(WX) ≥ (a + b)/2, and W ← W + η·y·X after each mistake, from W = 0.

    If a projection of rank k has these `levels` (a, b), and `scale` bounds the Frobenius norms of the instances, it
    makes at most 4·k·scale²/(a − b)² mistakes. By default `scale` is 1 for rows, so that the bound is free of n, and √n
    for matrices, which covers any with eigenvalues in [0, 1]. The other settings are those of `MatrixWinnow`. By
    default, `components_` has as many directions as have eigenvalues that reach the threshold.
    """

    levels: tuple[float, float] = (0.5, 0)
    scale: float | None = None
    kernel: KernelSetting = None
    learning_rate: float | None = None
    threshold: float | None = None

    def start(self, space: Space) -> Learner:
        (a, b), n = checked_levels(self.levels), self._dimension(space)
        usual = n if len(space.shape) == 2 else 1
        squared = usual if self.scale is None else positive("scale", self.scale) ** 2
        tuning = Tuning((a - b) / (2 * squared), (a + b) / 2).overridden(self.learning_rate, self.threshold)
        return self._start(space, Euclidean(), tuning, self._kernel(self.kernel, space), n)


class RectangularWinnow(_OnMatrices):
    """Winnow for m × n instances: predict +1 if tr(WᵀX) ≥ 0, with W ∝ U·sinh(S)·Vᵀ for USVᵀ = η·Σy·X over mistakes.

    If spectral norms are at most `scale`, and some R of trace norm 1 separates the classes at 0 by `margin`, it makes
    at most 2·(scale/margin)²·ln(m + n) mistakes (Warmuth 2007).

    Instances uvᵀ can be given as pairs, and are then never formed: either X is a tuple (U, V) with a row of each for
    each instance, or `shape` is (m, n) and a row of X is u followed by v. Without `shape`, a row is a dyad. `budget`
    is the most directions kept on each side, as in `MatrixWinnow`.
    """

    margin: float = 0.25
    scale: float = 1.0
    learning_rate: float | None = None
    shape: tuple[int, int] | None = None

    task: ClassVar[Task] = "classify"
    accepts: ClassVar[tuple[str, ...]] = ("rows", "matrices")

    def start(self, space: Space) -> Learner:
        rate, budget = margin_tuning(self.margin, self.scale).overridden(self.learning_rate).rate, self._budget()
        if len(space.shape) == 2:
            return MatrixLearner(RectangularWeights(space.shape), Mistake(), Explicit(), rate, classifies=True)
        m = n = self._dimension(space)
        if self.shape is not None:
            if not isinstance(self.shape, Sequence) or len(self.shape) != 2:
                raise SettingError(f"shape must be a pair (m, n), not {self.shape!r}.")
            m, n = (whole("Each side of shape", side) for side in self.shape)
            if space.shape != (m + n,):
                raise DataError(f"With shape=({m}, {n}), a row is u followed by v, so X needs {m + n} columns.")
        return OneAgainstRest(functools.partial(PairLearner, (m, n), self.shape is not None, rate, budget))


class MatrixEG(_OnMatrices):
    """Matrix Exponentiated Gradient: W ∝ exp(log W − η·g·X) learns a density matrix, real or complex, with tr(WX) ≈ y.

    `loss` is square, with g = tr(WX) − y, or log_likelihood, where y counts the outcome X of a measurement. Instances
    are Hermitian matrices, or rows that stand for the dyads of their unit vectors. `learning_rate` and `step` are those
    of `MirrorRegressor`, and `budget` that of `MatrixWinnow`. For a table of counts, use log_likelihood with a few
    hundred `passes`. At a constant rate, the default step is the explicit one.

    If each instance's eigenvalues span at most R, the square loss at a constant rate η < 4/R² totals at most
    L_U/(1 − ηR²/4) + ln(n)/η for any density matrix U (Tsuda, Rätsch and Warmuth 2005).
    """

    loss: str = "square"
    learning_rate: float | str = "auto"
    step: str | None = None

    task: ClassVar[Task] = "regress"

    def start(self, space: Space) -> Learner:
        loss = as_loss(choose("loss", self.loss, _USUAL_STEPS))
        step = as_step(_USUAL_STEPS[self.loss] if self.step is None else self.step)
        rate = constant_rate(self.learning_rate)
        n, budget = self._dimension(space), self._budget()
        options: dict[str, Any] = {"classifies": False, "radius": Simplex().radius(n)}
        if len(space.shape) == 2 or isinstance(step, Implicit):
            return MatrixLearner(MatrixWeights(Simplex(), (n, n), space.complex), loss, step, rate, **options)
        core = Core.start(True, True, 0.0, space.complex)
        return DyadLearner(core, Span(space.complex), n, budget, loss, step, rate, **options)
