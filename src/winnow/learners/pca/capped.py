"""Randomised online PCA by capped matrix exponentiated gradient (Warmuth and Kuzmin 2008)."""

import math
from collections.abc import Iterator

import numpy as np

from winnow._jit import Array
from winnow.errors import RowError
from winnow.learners.batch import Batch, Rows
from winnow.learners.pca.base import Subspace, SubspaceLearner
from winnow.limits import require_memory
from winnow.matrices import decompose, recompose
from winnow.projections import cap_log_weights


def corners(weights: Array, d: int) -> Iterator[tuple[float, Array]]:
    """Write weights of at most 1/d as a mixture of corners, each uniform on d indices: yields (share, indices).

    >>> [(round(share, 3), sorted(corner.tolist())) for share, corner in corners(np.array([3, 2, 1]) / 6, 2)]
    [(0.667, [0, 1]), (0.333, [0, 2])]
    """
    left = np.array(weights, float)
    for _ in left:
        if (total := left.sum()) < 1e-12:
            return
        order = np.argsort(-left, kind="stable")
        share = max(float(min(d * left[order[d - 1]], total - d * left[order[d]])), 0.0)
        yield share, order[:d]
        left[order[:d]] -= share / d


class CappedPCA(SubspaceLearner):
    """A density matrix W over the d = n − k directions to discard, with no eigenvalue above 1/d.

    Its scores are the error of the subspace drawn for the row, and the expected error d·xᵀWx.
    """

    saved = ("logs", "vectors", "scatter", "count", "weight", "expected_loss")
    outputs = 2

    def __init__(self, n: int, k: int, rate: float, share: float, radius: float, seed: int) -> None:
        require_memory(8 * 8 * n * n, f"Capped PCA of {n:,} features", "Use method='tracking'.")
        self.d, self.rate, self.share, self.radius, self.seed = n - k, rate, share, radius, seed
        #: The logarithms of the eigenvalues of W, and its eigenvectors as columns.
        self.logs, self.vectors = np.full(n, -math.log(n)), np.eye(n)
        #: Over the rows learned, each with its weight: Σxxᵀ, and the sum of the expected errors.
        self.scatter, self.expected_loss = np.zeros((n, n)), 0.0
        self.count, self.weight = 0, 0.0
        self.batch_rows = max(2**16 // (n * n + 256), 1)

    def check(self, X: Rows, y: Array) -> None:
        rows = np.repeat(np.arange(len(X)), np.diff(X.starts))
        with np.errstate(over="ignore"):
            norms = np.sqrt(np.bincount(rows, np.square(X.stored() / self.radius), len(X)))
        if (long := np.flatnonzero(norms > 1 + 1e-6)).size:
            cause = f"the row has length {norms[long[0]] * self.radius:g}, which is more than radius={self.radius:g}"
            raise RowError(long[0], f"{cause}. Raise the radius, or scale the rows")

    def run(self, batch: Batch, learn: bool) -> None:
        discarded = None
        for t, x in enumerate(batch.X.to_dense(len(self.logs))):
            discarded = self._draw() if discarded is None else discarded
            squares = np.square(x @ self.vectors)
            batch.scores[t] = squares[discarded].sum(), self.d * squares @ np.exp(self.logs)
            if learn and (weight := float(batch.weight[t])) > 0:
                self.expected_loss += weight * float(batch.scores[t, 1])
                self.count, self.weight, discarded = self.count + 1, self.weight + weight, None
                if x.any():
                    self._learn(x, weight)

    def _learn(self, x: Array, weight: float) -> None:
        self.scatter += weight * np.outer(x, x)
        x = x / self.radius
        logs, self.vectors = decompose(recompose(self.logs, self.vectors) - self.rate * weight * np.outer(x, x))
        self.logs = cap_log_weights(logs, 1 / self.d)
        if self.share:
            self.logs = np.logaddexp(self.logs + math.log1p(-self.share), math.log(self.share / len(x)))

    def _draw(self) -> Array:
        """The eigenvectors to discard. The draw follows from the seed and the count, so that it needs no state."""
        left = np.random.default_rng([self.seed, self.count]).random()
        for share, corner in corners(np.exp(self.logs), self.d):  # noqa: B007
            if (left := left - share) < 0:
                break
        return corner

    def density(self) -> Array:
        return recompose(np.exp(self.logs), self.vectors)

    def subspace(self) -> Subspace:
        frame = np.delete(self.vectors.T, self._draw(), axis=0)
        return Subspace.spanned(np.zeros(len(self.logs)), frame, self.scatter / (self.weight or 1.0))
