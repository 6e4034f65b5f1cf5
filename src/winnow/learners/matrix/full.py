"""Mirror descent on whole matrices."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, compiled
from winnow.errors import DataError, rows_from
from winnow.learners.batch import Batch, Instances, Rows
from winnow.learners.descent import Descent, MirrorLearner
from winnow.learners.matrix.weights import inner
from winnow.losses import Hinge
from winnow.matrices import check_instances


class SpectralLearner(MirrorLearner):
    """What the learners with a weight matrix share. Each output has directions that its updates have touched."""

    @property
    def threshold(self) -> float:
        return self.descent.threshold

    def spectrum(self, c: int = 0) -> Array:
        """The eigenvalues of W along those directions, largest first."""
        raise NotImplementedError

    def components(self, c: int, count: int) -> Array:
        """The first `count` of the directions, or all that there are, as rows."""
        raise NotImplementedError

    def transform(self, X: Instances, c: int, count: int) -> Array:
        """The coordinates of rows along the `components`, or the variances of matrices along them."""
        raise NotImplementedError

    def matrices(self) -> Array:
        """W, as (outputs, n, n)."""
        return self.descent.weights.coefficients()

    def describe(self) -> dict[str, Any]:
        return {"spectrum": largest([self.spectrum(c) for c in range(self.outputs)])}


def refuse_complex(X: Instances) -> None:
    """For a learner that started on real instances."""
    if not isinstance(X, Rows) and np.iscomplexobj(X):
        raise DataError("Complex data not supported by a model that began with real data. Make the first X complex.")


class MatrixLearner(SpectralLearner):
    """Runs `descend` over `MatrixWeights`, as Python. The rows that need no step are scored by a compiled loop."""

    def __init__(self, weights: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(weights, *arguments, **options)
        self.batch_rows = min(max(2**30 // math.prod(weights.theta.shape) // min(weights.theta.shape[1:]), 1), 2**12)

    def check(self, X: Instances, y: Array) -> None:
        super().check(X, y)
        if self.descent.weights.parts < 2:
            refuse_complex(X)
        if self.screens(X):
            check_instances(X)

    def screens(self, X: Instances) -> bool:
        return self.descent.weights.parts > 0 and not isinstance(X, Rows) and X.ndim == 3

    def run(self, batch: Batch, learn: bool) -> None:
        d, X = self.descent, batch.X
        if isinstance(X, Rows) or X.ndim == 2 or (learn and not isinstance(d.loss, Hinge)):
            super().run(batch, learn)
            return
        floats, t = np.asarray(X, d.weights.theta.dtype).view(float), 0
        while t < len(batch):
            with np.errstate(all="ignore"):
                for c in range(self.outputs):
                    d.weights.matrix(c)
            t = _score_until_step(d, d.weights.W.view(float), floats, d.weights.parts, batch, t, learn)
            if t < len(batch):
                with rows_from(t):
                    super().run(batch[t : t + 1], learn)
            t += 1

    def duals(self) -> Array:
        """Θ, as (outputs, n, n)."""
        return self.descent.weights.duals()

    def set_duals(self, theta: Array) -> None:
        self.descent.weights.set_duals(theta)

    def spectrum(self, c: int = 0) -> Array:
        return self.descent.weights.spectrum(c)[0]

    def components(self, c: int, count: int) -> Array:
        return self.descent.weights.spectrum(c)[1][:, :count].T

    def transform(self, X: Instances, c: int, count: int) -> Array:
        V = self.components(c, count).T
        return np.einsum("ik,tik->tk", V.conj(), X @ V).real


def largest(spectra: list[Array]) -> list[float]:
    """The eigenvalues of all the outputs together, largest first."""
    return np.sort(np.concatenate(spectra))[::-1].tolist()


@compiled
def _score_until_step(d: Descent, W: Array, X: Array, parts: int, batch: Batch, start: int, learn: bool) -> int:
    """Score the rows from `start`, up to the first that `descend` has to see."""
    for t in range(start, len(X)):
        y, shift = batch.y[t], batch.base[t] - d.threshold
        for c in range(len(W)):
            a = batch.scores[t, c] = inner(W[c], X[t], parts) + d.intercepts[c] + shift
            if not math.isfinite(a) or (learn and not math.isnan(y) and d.loss.gradient(a, d.target(y, c)) != 0):
                return t
    return len(X)
