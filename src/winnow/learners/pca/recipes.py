"""Online PCA as a named algorithm."""

import numbers
from typing import ClassVar

from winnow.errors import SettingError, choose, positive, whole
from winnow.learners.base import Learner, Recipe, Task
from winnow.learners.batch import Space
from winnow.learners.pca.capped import CappedPCA
from winnow.learners.pca.tracking import Tracker


class OnlinePCA(Recipe):
    """The subspace of `n_components` dimensions that best reconstructs the next row.

    A row's loss, which is also what `predict` gives, is its squared distance from the subspace.

    `method="tracking"` has nothing to tune. It centres, takes any scale and follows drift: it keeps covariances that
    forget at several rates, in one basis of O(n_components) directions, and uses the blend of them that has lately
    reconstructed best. A row over 100 standard deviations from the mean is learned as if it were at 3.

    `method="capped"` has a guarantee for every stream of rows no longer than `radius`, at up to O(n³) a row and with
    no centring. It updates a density matrix W ∝ exp(log W − η·xxᵀ), caps its eigenvalues at 1/d for d = n − k, and
    draws each row's subspace from it with `seed`. At radius 1 and η = `learning_rate`, the expected loss is at most
    (η·L + d·ln(n/d))/(1 − e^−η), where L is the loss of the best fixed subspace (Warmuth and Kuzmin 2008).
    For a subspace that changes m times in T rows, set `share` to about m/T. The other method ignores these settings.
    """

    n_components: int = 2
    method: str = "tracking"
    learning_rate: float = 1.0
    share: float = 0.0
    radius: float = 1.0
    seed: int = 0

    task: ClassVar[Task] = "unsupervised"

    def start(self, space: Space) -> Learner:
        k, n = whole("n_components", self.n_components), space.shape[0] if space.shape else None
        if choose("method", self.method, ("tracking", "capped")) == "tracking":
            if n is not None and k > n:
                raise SettingError(f"n_components={k} must be at most the width of the rows, n_features={n}.")
            return Tracker(k, n)
        if n is None:
            raise SettingError("The capped method needs rows of a fixed width. Use method='tracking'.")
        if k >= n:
            raise SettingError(f"The capped method needs n_components={k} to be less than n_features={n}.")
        if not isinstance(self.share, numbers.Real) or not 0 <= float(self.share) < 1:
            raise SettingError(f"share must be at least 0 and less than 1, not {self.share!r}.")
        rate, radius = positive("learning_rate", self.learning_rate), positive("radius", self.radius)
        return CappedPCA(n, k, rate, float(self.share), radius, whole("seed", self.seed, 0))
