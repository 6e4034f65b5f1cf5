"""The classifier for covariance matrices: whiten, take the logarithm, and regress on the classes."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from winnow._jit import Array
from winnow.errors import ModelFileError
from winnow.learners.arrays import padded
from winnow.learners.auto_matrix.mixer import Mixer, mix
from winnow.learners.auto_matrix.ridge import RANK, RIDGES, Ridge
from winnow.learners.base import Learner, State
from winnow.learners.batch import Batch
from winnow.limits import require_memory
from winnow.matrices import check_instances, spectral

#: The experts in the order of the mixer's columns, with their starting weights.
EXPERTS = {
    "weak ridge": 0.0,
    "forgetting ridge": 0.3,
    "ridge": 0.3,
    "strong ridge": 0.1,
    "hyperbolic, forgetting": 0.3,
    "hyperbolic": 0.3,
}
_SHARPENED = slice(1, 3)
#: At these counts the reference is worked out afresh and all matrices so far are learned again. Then it is fixed.
RESTARTS = (1, 2, 4, 8, 16, 32, 64, 256)


def whitener(X: Array) -> Array:
    """A matrix A with A·R·Aᵀ = I, where R is the mean of the matrices X, each brought to the same size."""
    sizes = np.abs(X).max(axis=(1, 2))
    mean = np.mean(X / sizes[:, None, None], axis=0)
    if np.linalg.eigvalsh(mean)[0] < -1e-5:  # Not covariances, so signs could cancel in the mean.
        mean = np.mean(spectral(np.abs, X / sizes[:, None, None]), axis=0)
    # Channels may have different units, so what counts as singular is judged on the correlations.
    deviations = np.sqrt(np.maximum(mean.diagonal(), 0.0))
    deviations[deviations <= 1e-15] = 1.0
    correlations = mean / np.outer(deviations, deviations)
    root = spectral(lambda values: np.maximum(values, 1e-6 * values[-1]) ** -0.5, correlations)
    return root / deviations / math.exp(np.log(sizes).mean() / 2)


def _soft_log(values: Array) -> Array:
    """The logarithm, levelling off for eigenvalues that are negligible beside the rest, and going on through zero."""
    floor = 1e-4 * np.abs(values).mean(axis=-1, keepdims=True) + 1e-300
    return np.arcsinh(values / (2 * floor)) + np.log(floor)


def _sharpen(values: Array) -> Array:
    """The hyperbolic link on a spectrum, at the same norm. It favours the few strongest directions."""
    sharp = np.sinh(2.5 * values / (np.abs(values).max(axis=-1, keepdims=True) + 1e-300))
    return sharp * (np.linalg.norm(values, axis=-1) / (np.linalg.norm(sharp, axis=-1) + 1e-300))[..., None]


class CovarianceLearner(Learner):
    """Ridge regressions in the tangent space at the mean matrix, and copies of them with sharpened spectra."""

    saved = ("whitener", "centre", "scale", "ridge", "sharp", "mixer", "early", "early_labels", "early_weights")
    variable = ("early", "early_labels", "early_weights")
    probabilistic = True

    def __init__(self, n: int) -> None:
        self.n, self.dimension, self.outputs = n, n * (n + 1) // 2 + 1, 0
        self._require_memory(2)
        self.batch_rows = max(2**18 // (n * n + 512), 1)
        self.upper = np.triu_indices(n)
        #: Entries above the diagonal stand for two, so that vectors have the dot products of the matrices.
        self.norming = np.where(self.upper[0] == self.upper[1], 1.0, math.sqrt(2))
        #: The tangent space. Its vectors are centred and scaled to a mean squared norm of 1.
        self.whitener, self.centre, self.scale = np.eye(n), np.zeros(self.dimension - 1), 1.0
        self.ridge, self.sharp = Ridge(self.dimension, 0), np.zeros((2, 0, self.dimension))
        # Such streams are short and noisy, and the experts much alike: an eager mixer would only add variance.
        self.mixer = Mixer.start(list(EXPERTS.values()), firmness=50.0, bias_firmness=50.0)
        #: The rows learned while the tangent space may still change.
        self.early, self.early_labels, self.early_weights = np.zeros((0, n, n)), np.zeros(0), np.zeros(0)

    def _require_memory(self, classes: int) -> None:
        size = 8 * self.dimension * (len(RIDGES) * (3 * RANK + 4 * classes) + 8 * RESTARTS[-1])
        require_memory(size, f"Learning from {self.n:,} × {self.n:,} matrices", "Project them onto fewer channels.")

    def grow(self, width: int, classes: int) -> None:
        if classes > self.outputs:
            self._require_memory(classes)
            self.outputs, self.sharp = classes, padded(self.sharp, 2, classes, self.dimension)
            self.ridge.grow(classes)
            self.mixer.grow(classes)

    def check(self, X: Array, y: Array) -> None:
        check_instances(X)

    def run(self, batch: Batch, learn: bool) -> None:
        blank = ~batch.X.any(axis=(1, 2))
        weights = np.where(np.isnan(batch.y) | blank, 0.0, batch.weight * learn)
        start = 0
        while start < len(batch):
            # A block goes up to the next count at which anything is refreshed, whatever the batches are.
            count, period = self.mixer.count, self._period()
            room = min(period - count % period, self.ridge.limit - len(self.ridge.H))
            stop = start + (room if learn else len(batch))
            rows = slice(start, stop)
            opinions = self._consult(batch.X[rows], batch.y[rows], weights[rows])
            opinions[blank[rows]] = 0.0
            mix(self.mixer, opinions, batch.y[rows], weights[rows], batch.base[rows], batch.scores[rows])
            if self.mixer.count > count:
                if self.mixer.count in RESTARTS:
                    self._restart()
                if self.mixer.count % period == 0:
                    self._sharpen()
            start = stop

    def _period(self) -> int:
        """The rows between refreshes of the sharpened weights: a power of two, so that restarts fall on them."""
        count = max(self.mixer.count, 1)
        most = 8 if count < 64 else 16 if count < RESTARTS[-1] else 64
        return min(1 << (count.bit_length() - 1), most)

    def _consult(self, X: Array, y: Array, weights: Array) -> Array:
        """The experts' scores, (rows, classes, experts). Rows with any weight are learned after they are scored."""
        Z, learned = self._features(self._logs(X)), weights > 0
        if not learned.any():
            scores = self.ridge.predict(Z)
        else:
            counts, totals = self.mixer.count + np.cumsum(learned), self.mixer.total_weight + np.cumsum(weights)
            weights = weights / np.where(learned, totals, 1.0) * counts
            scores = self.ridge.learn(Z, y[:, None] == np.arange(self.outputs), weights)
            if self.mixer.count < RESTARTS[-1]:
                self._keep(X[learned], y[learned], weights[learned])
        return np.ascontiguousarray(np.concatenate([scores, Z @ self.sharp.swapaxes(1, 2)]).transpose(1, 2, 0))

    def _keep(self, X: Array, y: Array, weights: Array) -> None:
        self.early, self.early_labels = np.concatenate([self.early, X]), np.concatenate([self.early_labels, y])
        self.early_weights = np.concatenate([self.early_weights, weights])

    def _logs(self, X: Array) -> Array:
        return self._flatten(spectral(_soft_log, self.whitener @ X @ self.whitener.T))

    def _flatten(self, matrices: Array) -> Array:
        return matrices[..., self.upper[0], self.upper[1]] * self.norming

    def _features(self, logs: Array) -> Array:
        return np.concatenate([(logs - self.centre) * self.scale, np.ones((len(logs), 1))], axis=1)

    def _restart(self) -> None:
        self.whitener = whitener(self.early)
        logs = self._logs(self.early)
        self.centre = logs.mean(axis=0)
        spread = float(np.median(np.square(logs - self.centre).sum(axis=1)))
        self.scale = spread**-0.5 if spread > 1e-12 else 1.0
        self.ridge = Ridge(self.dimension, self.outputs)
        Z, Y = self._features(logs), self.early_labels[:, None] == np.arange(self.outputs)
        for start in range(0, len(Z), 64):
            self.ridge.learn(*(rows[start : start + 64] for rows in (Z, Y, self.early_weights)))
        if self.mixer.count >= RESTARTS[-1]:
            self._forget_early()

    def _forget_early(self) -> None:
        self.early, self.early_labels, self.early_weights = np.zeros((0, self.n, self.n)), np.zeros(0), np.zeros(0)

    def _weight_matrices(self, weights: Array) -> Array:
        matrices, (i, j) = np.zeros((*weights.shape[:-1], self.n, self.n)), self.upper
        matrices[..., i, j] = matrices[..., j, i] = weights[..., :-1] / self.norming
        return matrices

    def _sharpen(self) -> None:
        weights = self.ridge.weights[_SHARPENED]
        sharp = self._flatten(spectral(_sharpen, self._weight_matrices(weights)))
        self.sharp = np.concatenate([sharp, weights[..., -1:]], axis=-1)

    def describe(self) -> dict[str, Any]:
        strengths = np.abs(np.linalg.eigvalsh(self._weight_matrices(self.ridge.weights[2])))
        return {"spectrum": np.sort(strengths).mean(axis=0)[::-1].tolist(), "shares": self.mixer.shares(list(EXPERTS))}

    def merge(self, others: Sequence[Self]) -> None:
        """Pool copies of this learner that each went on with rows of their own."""
        start = self.mixer.count
        if not (others := [other for other in others if other.mixer.count > start]):
            return
        self.mixer.merge([other.mixer for other in others])
        if settled := [other for other in others if other.mixer.count >= RESTARTS[-1]]:
            # If they fixed their tangent spaces apart, these differ by sampling noise, and centring removes most of it.
            rows = [other.mixer.count - start for other in settled]
            self.whitener = np.average([other.whitener for other in settled], 0, rows)
            self.centre = np.average([other.centre for other in settled], 0, rows)
            self.scale = float(np.average([other.scale for other in settled], 0, rows))
            self.ridge.weights = np.average([other.ridge.weights for other in settled], 0, rows)
            self.ridge.H = settled[int(np.argmax(rows))].ridge.H.copy()
            self._forget_early()
        else:
            for other in others:
                self._keep(other.early[start:], other.early_labels[start:], other.early_weights[start:])
            self._restart()
        self._sharpen()

    def restore(self, state: State) -> None:
        super().restore(state)
        count = self.mixer.count if self.mixer.count < RESTARTS[-1] else 0
        if (
            self.early.shape != (count, self.n, self.n)
            or not len(self.early_labels) == len(self.early_weights) == count
        ):
            raise ModelFileError("The saved matrices do not fit the learner.")
