"""What the methods of online PCA have in common."""

from typing import Any, NamedTuple

import numpy as np

from winnow._jit import Array
from winnow.learners.base import Learner
from winnow.matrices import eigendecomposition


class Subspace(NamedTuple):
    """The affine subspace that reconstructs the next row."""

    mean: Array
    #: Orthonormal rows, by falling variance.
    components: Array
    variances: Array
    total_variance: float

    @classmethod
    def spanned(cls, mean: Array, frame: Array, covariance: Array, basis: Array | None = None) -> "Subspace":
        """The principal axes within the span of `frame`, which like `covariance` is in the coordinates of `basis`."""
        variances, rotation = eigendecomposition(frame @ covariance @ frame.T)
        axes = rotation @ frame if basis is None else rotation @ frame @ basis
        # An eigenvector's sign is arbitrary. Fixing it keeps coordinates from flipping between rows.
        signs = np.copysign(1.0, axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]) if axes.size else np.ones(1)
        return cls(mean, axes * signs[:, None], np.maximum(variances, 0.0), float(np.trace(covariance)))


class SubspaceLearner(Learner):
    """A learner whose first score, which is its prediction and its loss, is the squared reconstruction error."""

    def subspace(self) -> Subspace:
        raise NotImplementedError

    def losses(self, scores: Array, y: Array) -> Array:
        return scores[:, 0]

    def describe(self) -> dict[str, Any]:
        return {"spectrum": self.subspace().variances.tolist()}
