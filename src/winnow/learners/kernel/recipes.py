"""The kernel learners' settings."""

from collections.abc import Callable
from typing import Any, ClassVar

from winnow.errors import SettingError, positive, whole
from winnow.geometry import Euclidean, Geometry, PNorm, as_geometry
from winnow.learners.base import Learner, Recipe, Task, constant_rate
from winnow.learners.batch import Space
from winnow.learners.kernel.learner import KernelLearner
from winnow.learners.kernels import Gaussian, as_kernel
from winnow.learners.steps import Implicit, as_step
from winnow.losses import Hinge, LogLikelihood, Loss, as_loss


class _Kernel(Recipe):
    kernel: str | Callable[[Any, Any], Any] = "gaussian"
    gamma: float | str = "auto"
    degree: int = 2
    coef0: float = 1.0
    budget: int | None = 1000
    geometry: str | Geometry = "euclidean"
    loss: str | Loss = "square"
    step: str = "implicit"
    learning_rate: float | str = "auto"
    fit_intercept: bool = True

    def start(self, space: Space) -> Learner:
        if (geometry := as_geometry(self.geometry)) not in (Euclidean(), PNorm(2)):
            raise SettingError(
                f"The {type(geometry).__name__} geometry is not rotation invariant: its weights are not a combination "
                "of past rows, so it has no kernel form. Use geometry='euclidean', or a mirror learner on explicit "
                "features."
            )
        loss, step = as_loss(self.loss), as_step(self.step)
        if self.task not in loss.tasks or isinstance(loss, LogLikelihood):
            raise SettingError(f"{type(self).__name__} cannot use the {type(loss).__name__} loss.")
        if isinstance(step, Implicit) and isinstance(loss, Hinge) and loss.margin == 0:
            raise SettingError("An implicit step stops at the hinge's margin. At margin 0, use step='explicit'.")
        gamma = 1.0 if self.gamma == "auto" else positive("gamma, unless 'auto',", self.gamma)
        kernel = as_kernel(self.kernel, gamma, self.degree, self.coef0)
        return KernelLearner(
            kernel,
            self.gamma == "auto" and isinstance(self.kernel, str) and isinstance(kernel, Gaussian),
            2**62 if self.budget is None else min(whole("budget, unless None,", self.budget), 2**62),
            loss,
            step,
            constant_rate(self.learning_rate),
            classifies=self.task == "classify",
            fit_intercept=self.fit_intercept,
        )


class KernelClassifier(_Kernel):
    """Gradient descent in the feature space of a kernel: the score is Σ α_j·k(x_j, x), over stored rows x_j.

    `kernel` is gaussian, exp(−gamma·‖a − b‖²); polynomial, (gamma·a·b + coef0)^degree; linear; or a function k(A, B)
    that returns the Gram matrix of two sets of rows. With gamma="auto" the Gaussian kernel gives each column the same
    range and takes its width from the distances between stored rows, so it has no units. The polynomial's is then 1.

    At most `budget` rows are stored. After that each new one is merged with the stored row for which the function
    changes least (Wang, Crammer and Vucetic 2012). `loss`, `step` and `learning_rate` are as in `MirrorClassifier`,
    and within the budget so are its bounds, with k(x, x) for ‖x‖². Only a rotation invariant `geometry` has a kernel
    form, which leaves the Euclidean one (Kivinen, Warmuth and Auer 1997).
    """

    loss: str | Loss = "logistic"

    task: ClassVar[Task] = "classify"


class KernelRegressor(_Kernel):
    """Gradient descent in the feature space of a kernel, for numeric targets. The settings are `KernelClassifier`'s.

    With the square loss, the automatic rate falls as 1/√t and the intercept starts at the first target, so the
    targets' units and offset do not matter.
    """

    task: ClassVar[Task] = "regress"
