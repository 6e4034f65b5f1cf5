"""Any geometry × any matching loss × any step rule."""

from typing import Any, ClassVar

from winnow.errors import DataError, SettingError, whole
from winnow.geometry import Entropy, Geometry, Simplex, as_geometry
from winnow.learners.base import N_FEATURES, Learner, Recipe, Task, constant_rate
from winnow.learners.batch import Space
from winnow.learners.descent import MirrorLearner
from winnow.learners.linear.averaging import AveragedLearner
from winnow.learners.linear.weights import VectorWeights
from winnow.learners.matrix.full import MatrixLearner
from winnow.learners.matrix.weights import MatrixWeights
from winnow.learners.steps import Implicit, as_step
from winnow.losses import Hinge, Logistic, LogLikelihood, Loss, Softmax, as_loss


class _Mirror(Recipe):
    geometry: str | Geometry = "euclidean"
    loss: str | Loss = "square"
    step: str = "dual_averaging"
    learning_rate: float | str = "auto"
    fit_intercept: bool = True
    n_features: int = N_FEATURES
    average: bool = False

    accepts: ClassVar[tuple[str, ...]] = ("rows", "matrices", "complex")

    def start(self, space: Space) -> Learner:
        geometry, loss, step = as_geometry(self.geometry), as_loss(self.loss), as_step(self.step)
        rate = constant_rate(self.learning_rate)
        n = space.dimension(whole("n_features", self.n_features))
        self._check_pairing(geometry, loss, isinstance(step, Implicit))
        on_matrices = len(space.shape) == 2
        if space.complex and not on_matrices:
            raise DataError("Complex data not supported in rows. Give Hermitian matrices, or use MatrixEG.")
        if self.average and on_matrices:
            raise SettingError("average=True is for rows. Matrices need average=False.")
        weights: Any = (
            MatrixWeights(geometry, (n, n), space.complex) if on_matrices else VectorWeights.start(geometry, n)
        )
        return (MatrixLearner if on_matrices else AveragedLearner if self.average else MirrorLearner)(
            weights,
            loss,
            step,
            rate,
            classifies=self.task == "classify",
            radius=geometry.radius(n),
            fit_intercept=self.fit_intercept,
            loss_for_many=Softmax() if type(loss) is Logistic else None,
        )

    def _check_pairing(self, geometry: Geometry, loss: Loss, implicit: bool) -> None:
        name = type(loss).__name__
        if self.task not in loss.tasks:
            other = "MirrorRegressor" if self.task == "classify" else "MirrorClassifier"
            raise SettingError(f"The {name} loss cannot {self.task}. Use it with {other}, or choose another loss.")
        if implicit and isinstance(loss, Hinge) and loss.margin == 0:
            raise SettingError("An implicit step stops at the hinge's margin, so at margin 0 it never leaves w = 0.")
        if isinstance(loss, LogLikelihood) and (self.fit_intercept or not isinstance(geometry, Simplex | Entropy)):
            raise SettingError(
                f"The {name} loss needs a positive activation: use the simplex or entropy geometry, "
                "with fit_intercept=False."
            )


class MirrorClassifier(_Mirror):
    """A linear classifier from three parts: θ ← θ − η·(prediction − label)·x, with weights w = f⁻¹(θ).

    `geometry` gives the link f: euclidean, entropy, simplex, l1_ball, binary_entropy, pnorm, burg, hyperbolic, or a
    part from `winnow.geometry`. `loss` is logistic, softmax, hinge or square. With more than two classes logistic
    becomes softmax, and the others run one against the rest. `step` is explicit, implicit or dual_averaging.

    `learning_rate` is a constant, or "auto" for η = √(D/Σb(g)). Dual averaging then has regret of order √(D·Σb(g))
    against any weights within divergence D of the start, unless a gradient dwarfs all before it (Nesterov 2009).
    At a constant rate, dual averaging is the explicit step. With `average`, `coef_` and `predict` use the mean of the
    weights over the run, which is steadier on independent rows.

    Given symmetric or Hermitian matrices (T, n, n), the weights are a matrix W, the activation is tr(WX), and the
    geometry acts on eigenvalues.
    """

    loss: str | Loss = "logistic"

    task: ClassVar[Task] = "classify"


class MirrorRegressor(_Mirror):
    """A linear regressor from three parts: θ ← θ − η·(prediction − target)·x, with weights w = f⁻¹(θ).

    `loss` is square, logistic (targets in [0, 1]), poisson (counts) or log_likelihood. The other settings are those of
    `MirrorClassifier`. With the square loss and a constant rate η < 1/B, where B bounds the geometry's curvature on
    every row, the total loss is at most L_u/(1 − ηB) + Δ(u, w₁)/η for any u (Kivinen and Warmuth 1997).
    """

    task: ClassVar[Task] = "regress"
