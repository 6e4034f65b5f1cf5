"""Randomised online PCA by capped matrix exponentiated gradient (Warmuth and Kuzmin 2008)."""

import math

import numpy as np

from winnow._jit import Array, Struct, add_multiple, compiled, dot, exp, shared
from winnow.errors import RowError
from winnow.learners.bases import straightened
from winnow.learners.batch import Batch, Rows
from winnow.learners.lengths import row_lengths
from winnow.learners.pca.rank_one import RankOne
from winnow.learners.pca.subspace import Subspace, SubspaceLearner
from winnow.limits import require_memory
from winnow.matrices import recompose
from winnow.projections import capping_shift

_SPENT = 1e-12
# No step is larger, so that nothing overflows.
_BOLDEST = 1e100
# The eigenvectors are made orthonormal again after so many rows.
_PERIOD = 1024


@shared
def take_corner(left: Array, order: Array, d: int) -> float:
    """Weights of at most 1/d are a mixture of corners, each uniform on d indices. Take one out, and give its share.

    Its indices are then the first d of `order`, which is sorted by falling weight.

    >>> left, order = np.array([3, 2, 1]) / 6, np.arange(3)
    >>> [(round(take_corner(left, order, 2), 3), order[:2].tolist()) for _ in range(2)]
    [(0.667, [0, 1]), (0.333, [0, 2])]
    """
    for i in range(1, len(order)):
        j, moving = i, order[i]
        while j > 0 and (-left[order[j - 1]], order[j - 1]) > (-left[moving], moving):
            order[j], j = order[j - 1], j - 1
        order[j] = moving
    share = max(float(min(d * left[order[d - 1]], left.sum() - d * left[order[d]])), 0.0)
    for i in range(d):
        left[order[i]] -= share / d
    return share


class Density(Struct):
    """A density matrix W over the d = n − k directions to discard, with no eigenvalue above 1/d."""

    logs: Array  # The logarithms of its eigenvalues, rising,
    vectors: Array  # and its eigenvectors as columns.
    d: int
    rate: float  # For rows in units of the radius.
    share: float
    radius: float
    update: RankOne
    order: Array
    left: Array
    z: Array

    def draw(self, chance: float) -> None:
        """Take corners until their shares pass `chance`. The eigenvectors to discard are then the first of `order`."""
        for j in range(len(self.logs)):
            self.left[j], self.order[j] = exp(self.logs[j]), len(self.logs) - 1 - j
        for _ in range(len(self.logs)):
            if chance >= 0 and self.left.sum() >= _SPENT:
                chance -= take_corner(self.left, self.order, self.d)

    def score(self, x: Array, chance: float, scores: Array) -> None:
        z, drawn, expected = self.z, 0.0, 0.0
        for j in range(len(z)):
            z[j] = 0.0
        for i in range(len(x)):
            add_multiple(z, x[i], self.vectors[i], len(z))
        self.draw(chance)
        for j in self.order[: self.d]:
            drawn += z[j] * z[j]
        for j in range(len(z)):
            expected += exp(self.logs[j]) * z[j] * z[j]
        scores[0], scores[1] = drawn, self.d * expected

    def learn(self, weight: float) -> None:
        """Learn the row last scored."""
        logs, z, root = self.logs, self.z, math.sqrt(min(self.rate * weight, _BOLDEST))
        for j in range(len(z)):
            z[j] = z[j] / self.radius * root
        if dot(z, z) == 0:
            return
        self.update.subtract(logs, self.vectors, z)
        for j in range(len(logs)):
            logs[j] -= logs[-1]
        shift = capping_shift(logs, 1 / self.d)
        for j in range(len(logs)):
            logs[j] = min(logs[j] + shift, -math.log(self.d))
            if self.share:
                logs[j] = np.logaddexp(logs[j] + math.log1p(-self.share), math.log(self.share / len(logs)))


@compiled
def _learn(density: Density, X: Array, weights: Array, chances: Array, scores: Array) -> None:
    for t in range(len(X)):
        density.score(X[t], chances[t], scores[t])
        density.learn(weights[t])


@compiled
def _draw(density: Density, chance: float) -> None:
    density.draw(chance)


class CappedPCA(SubspaceLearner):
    """Its scores are the error of the subspace drawn for the row, and the expected error d·xᵀWx."""

    saved = ("logs", "vectors", "scatter", "count", "weight", "expected_loss")
    outputs = 2

    def __init__(self, n: int, k: int, rate: float, share: float, radius: float, seed: int) -> None:
        require_memory(8 * 8 * n * n, f"Capped PCA of {n:,} features", "Use method='tracking'.")
        space = RankOne.start(n), np.arange(n), np.zeros(n), np.zeros(n)
        self.W, self.seed = Density(np.full(n, -math.log(n)), np.eye(n), n - k, rate, share, radius, *space), seed
        #: Over the rows learned, each with its weight: Σxxᵀ, and the sum of the expected errors.
        self.scatter, self.expected_loss = np.zeros((n, n)), 0.0
        self.count, self.weight = 0, 0.0
        self.batch_rows, self.scoring_rows = max(2**20 // (n * n + 256), 1), 2**12

    logs = property(lambda self: self.W.logs)
    vectors = property(lambda self: self.W.vectors)

    def check(self, X: Rows, y: Array) -> None:
        lengths, radius = row_lengths(X), self.W.radius
        if (long := np.flatnonzero(lengths > radius * (1 + 1e-6))).size:
            cause = f"the row has length {lengths[long[0]]:g}, which is more than radius={radius:g}"
            raise RowError(long[0], f"{cause}. Raise the radius, or scale the rows")

    def run(self, batch: Batch, learn: bool) -> None:
        X, weights = batch.X.to_dense(len(self.logs)), batch.weight
        if not learn:
            shares = np.zeros((len(self.logs), 2))
            shares[self._discarded(), 0], shares[:, 1] = 1.0, self.W.d * np.exp(self.logs)
            np.matmul(np.square(Z := X @ self.vectors, out=Z), shares, out=batch.scores)
            return
        counts = np.cumsum(np.append(self.count, weights > 0)).tolist()
        _learn(self.W, X, weights, np.array(list(map(self._chance, counts[:-1]))), batch.scores)
        self.scatter += X.T * weights @ X
        self.expected_loss += float(weights @ batch.scores[:, 1])
        if counts[-1] // _PERIOD > self.count // _PERIOD:
            self.vectors[:] = straightened(self.vectors)
        self.count, self.weight = counts[-1], self.weight + float(weights.sum())

    def _chance(self, count: int) -> float:
        """The draw follows from the seed and the count, so that it needs no state."""
        return np.random.default_rng([self.seed, count]).random()

    def _discarded(self) -> Array:
        _draw(self.W, self._chance(self.count))
        return self.W.order[: self.W.d]

    def density(self) -> Array:
        return recompose(np.exp(self.logs), self.vectors)

    def subspace(self) -> Subspace:
        frame = np.delete(self.vectors.T, self._discarded(), axis=0)
        return Subspace.spanned(np.zeros(len(self.logs)), frame, self.scatter / (self.weight or 1.0))
