"""The matrix classifier with nothing to tune, as a named algorithm."""

from typing import ClassVar

from winnow.learners.auto_matrix.covariances import CovarianceLearner
from winnow.learners.auto_matrix.rows import RowLearner
from winnow.learners.base import Learner, Recipe, Task
from winnow.learners.batch import Space


class AutoMatrixClassifier(Recipe):
    """Subspaces and covariance matrices, with nothing to tune, any number of classes, and bounded memory.

    Given rows, it asks how much of a row lies outside each class's subspace: that of the whole class, and that of the
    class's nearest rows among the last few thousand. Distances and votes serve data whose offset matters.

    Given symmetric matrices (T, n, n) of any scale and rank, it whitens them by their mean, takes the matrix logarithm,
    and runs ridge regressions there, beside copies whose spectra pass through the hyperbolic link.

    Either way, an online softmax regression weighs these experts and gives the probabilities. Sample weights count
    relative to their mean so far. A row of zeros teaches nothing.
    """

    task: ClassVar[Task] = "classify"
    accepts: ClassVar[tuple[str, ...]] = ("rows", "matrices")

    def start(self, space: Space) -> Learner:
        if len(space.shape) == 2:
            return CovarianceLearner(space.shape[1])
        return RowLearner(space.shape[0] if space.shape else None)
