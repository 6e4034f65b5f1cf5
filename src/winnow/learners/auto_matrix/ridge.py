"""Online ridge regression with several regularisers at once, in bounded memory."""

import numpy as np

from winnow._jit import Array
from winnow.errors import ModelFileError
from winnow.learners.arrays import lengthened, padded
from winnow.learners.auto_matrix.algebra import principal_rows
from winnow.learners.base import State
from winnow.matrices import adjoint

#: The regulariser of each lane, for rows of mean squared norm 1.
RIDGES = np.array([0.25, 1.0, 3.0, 16.0])
#: The share of its certainty that each lane keeps at a compression. The one that forgets follows drift.
RETAINED = (1.0, 0.25, 1.0, 1.0)
#: Up to this many directions, the regression is exact.
RANK = 384


class Ridge:
    """Recursive least squares, with the inverse (λI + Σzzᵀ)⁻¹ held as (I − HᵀH)/λ. Each row adds a row to H.

    That costs the number of rows and not the dimension, which for matrices is far greater.
    """

    def __init__(self, dimension: int, classes: int) -> None:
        self.weights = np.zeros((len(RIDGES), classes, dimension))
        self.H = np.zeros((0, len(RIDGES), dimension))
        self.rank = min(dimension, RANK)
        #: The rows that H may reach before it is compressed.
        self.limit = max(2 * self.rank, 256)

    def grow(self, classes: int) -> None:
        self.weights = padded(self.weights, len(RIDGES), classes, self.weights.shape[2])

    def predict(self, Z: Array) -> Array:
        """(lanes, rows, classes)."""
        return Z @ adjoint(self.weights)

    def learn(self, Z: Array, Y: Array, weights: Array) -> Array:
        """Learn a block that fits under `limit`. Returns what `predict` would have said just before each row."""
        H, roots = self.H.swapaxes(0, 1), np.sqrt(weights / RIDGES[:, None])[..., None]
        unexplained, before = Z - (Z @ adjoint(H)) @ H, self.predict(Z)
        overlaps = unexplained @ Z.T * adjoint(roots)
        # The Cholesky factor of the block takes its rows one after another.
        inverse = np.linalg.inv(np.linalg.cholesky(np.eye(len(Z)) + roots * overlaps))
        surprises, new = inverse @ (roots * (Y - before)), inverse @ (roots * unexplained)
        self.weights += adjoint(surprises) @ new
        new, count = new.swapaxes(0, 1)[weights > 0], len(self.H)
        self.H = lengthened(self.H, count + len(new))
        self.H[count:] = new
        if len(self.H) >= self.limit:
            self._compress()
        return before + np.tril(overlaps @ adjoint(inverse), -1) @ surprises

    def _compress(self) -> None:
        H = np.zeros((self.rank, *self.H.shape[1:]))
        for lane, retained in enumerate(RETAINED):
            values, vectors = principal_rows(self.H[:, lane], self.rank)
            # An eigenvalue is s/(s + λ) for one s of Σzzᵀ. It must stay below 1 in spite of rounding.
            values = np.minimum(values, 1 - 1e-9)
            H[: len(values), lane] = np.sqrt(retained * values / (1 - (1 - retained) * values))[:, None] * vectors
        self.H = H

    def state(self) -> State:
        return {"weights": self.weights, "H": self.H}

    def restore(self, state: State) -> None:
        weights, H = np.array(state["weights"], float), np.array(state["H"], float)
        if weights.shape != self.weights.shape or H.shape[1:] != self.H.shape[1:] or len(H) >= self.limit:
            raise ModelFileError("The saved regression does not fit the learner.")
        self.weights, self.H = weights, H
