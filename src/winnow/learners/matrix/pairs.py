"""Rectangular Winnow on instances uvᵀ, which it never forms."""

import math

import numpy as np

from winnow._jit import Array, add, compiled, direct
from winnow.errors import ModelFileError, RowError
from winnow.learners.base import Learner, State
from winnow.learners.batch import Batch, Instances, Rows
from winnow.learners.lengths import OVERFLOWS, row_lengths
from winnow.learners.matrix.rectangular import singular_weights, weights_of
from winnow.learners.matrix.span import Span, as_block, kept_of, require_budget
from winnow.limits import require_memory
from winnow.losses import Mistake

_MISTAKE = Mistake()
# While it learns, so many rows are scored at once, in the hope that none is a mistake.
_AHEAD = 32
# No stream is long enough for a sum of such steps to overflow.
_LARGEST_STEP = 1e280


@direct
@compiled
def _score_until_mistake(
    batch: Batch, loss: Mistake, first: int, left: Array, right: Array, lengths: Array, paired: bool, learn: bool
) -> tuple[int, float]:
    """Score the rows from `first` that have their uᵀW in `left`. Gives the next, or a mistake and the step along uvᵀ.

    The step is for a rate of 1 and for unit vectors. It is NaN at a row that overflows.
    """
    for t in range(first, first + len(left)):
        a, b, total = lengths[0, t], lengths[1, t], 0.0
        for j in range(left.shape[1]):
            total = add(total, (left[t - first, j] / a) * (right[t, j] / b))
        size = a * b if paired else 1.0 * (a > 0)
        score = batch.scores[t, 0] = batch.base[t] + (total * size if size else 0.0)
        if not (max(a, b) < np.inf and abs(score) < np.inf):
            return t, np.nan
        if learn and not math.isnan(batch.y[t]):
            step = -loss.gradient(score, 2 * batch.y[t] - 1) * batch.weight[t] * size
            if step:
                return t, step
    return first + len(left), 0.0


class PairLearner(Learner):
    """One output on instances uvᵀ. Θ is a small `core` between the span of the mistakes' u and that of their v.

    A row is u followed by v. If `paired` is false it is a dyad, with its unit vector for both.
    """

    batch_rows, scoring_rows = 1024, 4096
    threshold = 0.0

    def __init__(self, shape: tuple[int, int], paired: bool, rate: float, budget: int | None) -> None:
        self.shape, self.paired, self.rate, self.budget = shape, paired, rate, budget or math.inf
        self.spans = Span(), Span()
        self.widths = list(shape) if paired else [0, 0]
        self._set_core(np.zeros((0, 0)))

    def grow(self, width: int, classes: int) -> None:
        self.widths = self.widths if self.paired else [max(width, self.widths[0])] * 2
        for span, own in zip(self.spans, self.widths, strict=True):
            span.grow(own)

    def size_after(self, X: Instances) -> float:
        """The most bytes that it can need to learn from X."""
        ranks = [int(min(s.rank + len(X), n, self.budget + 1)) for s, n in zip(self.spans, self.widths, strict=True)]
        bases = sum(map(Span.entries, self.spans, [as_block(X)] * 2, ranks, self.widths))
        return 8 * (bases + 6 * math.prod(ranks))

    def _sides(self, X: Instances) -> list[Instances]:
        m = self.shape[0]
        if not self.paired:
            return [X, X]
        if not isinstance(X, Rows):
            return [X[:, :m], X[:, m:]]
        slots, values, sides = X.slots[X.starts[0] : X.starts[-1]], X.stored(), []
        for own, first in ((slots < m, 0), (slots >= m, m)):
            starts = np.append(0, np.cumsum(own))[X.starts - X.starts[0]]
            sides.append(Rows(values[own], slots[own] - np.uint32(first), starts, X.width))
        return sides

    def run(self, batch: Batch, learn: bool, exact: bool = True) -> None:
        if learn:
            require_budget(self.size_after(batch.X))
        sides = self._sides(as_block(batch.X))
        of_u = row_lengths(sides[0])
        lengths = np.array([of_u, row_lengths(sides[1]) if self.paired else of_u])
        Z, t = [span.coordinates(X) for span, X in zip(self.spans, sides, strict=True)], 0
        while t < len(batch):
            end = min(t + _AHEAD, len(batch)) if learn else len(batch)
            t, step = _score_until_mistake(batch, _MISTAKE, t, Z[0][t:end] @ self.W, Z[1], lengths, self.paired, learn)
            if not step:
                continue
            if not abs(self.rate * step) < _LARGEST_STEP:
                raise RowError(t, OVERFLOWS)
            for side, span in enumerate(self.spans):
                if span.rank < self.widths[side]:
                    own = np.where(lengths[side, t:], lengths[side, t:], 1.0)
                    if (column := span.extend(sides[side][t:], Z[side][t : t + 1] / own[0], own)) is not None:
                        Z[side] = np.column_stack([Z[side], np.append(np.zeros(t), column * own)])
            core = self.rate * step * np.outer(Z[0][t] / lengths[0, t], Z[1][t] / lengths[1, t])
            core[: len(self.core), : self.core.shape[1]] += self.core
            self._set_core(core)
            if max(core.shape) > self.budget:
                Z = [z @ V for z, V in zip(Z, self._reduce(), strict=True)]
            t += 1

    def _set_core(self, core: Array) -> None:
        self.core, self.W = core, weights_of(core, self.shape)

    def _reduce(self) -> tuple[Array, Array]:
        """Keep the largest singular values. Gives the new bases in terms of the old."""
        rank, (left, sigma, right) = kept_of(self.budget), np.linalg.svd(self.core, full_matrices=False)
        bases = left[:, :rank], right[:rank].T
        for span, V in zip(self.spans, bases, strict=True):
            span.rotate(V)
        self._set_core(np.diag(sigma[:rank]))
        return bases

    def spectrum(self) -> Array:
        """The singular values of W, largest first."""
        return singular_weights(np.linalg.svd(self.core, compute_uv=False), self.shape)

    def components(self, c: int, count: int) -> Array:
        """The leading singular directions of W, laid out as the rows are: u followed by v, or for dyads u alone."""
        left, _, right = np.linalg.svd(self.core, full_matrices=False)
        sides = zip(self.spans, (left, right.T), self.widths, strict=True)
        u, v = (span.directions(vectors[:, :count], width).T for span, vectors, width in sides)
        return np.hstack([u, v]) / math.sqrt(2) if self.paired else u

    def _matrix(self, core: Array) -> Array:
        m, n = self.widths
        require_memory(16 * m * n, f"A {m:,} × {n:,} matrix", "Use decision_function.")
        return self.spans[1].directions(self.spans[0].directions(core, m).T, n).T[None]

    def matrices(self) -> Array:
        """W, as (1, m, n)."""
        return self._matrix(self.W)

    def duals(self) -> Array:
        """Θ, as (1, m, n)."""
        return self._matrix(self.core)

    def set_duals(self, theta: Array) -> None:
        left, sigma, right = np.linalg.svd(theta[0], full_matrices=False)
        rank = int(min(np.count_nonzero(sigma > 1e-13 * sigma[0]), self.budget))
        self.spans[0].assign(left[:, :rank])
        self.spans[1].assign(right[:rank].T)
        self._set_core(np.diag(sigma[:rank]))

    def state(self) -> State:
        return {"spans": [span.state() for span in self.spans], "core": self.core}

    def restore(self, state: State) -> None:
        for span, saved in zip(self.spans, state["spans"], strict=True):
            span.restore(saved)
        if state["core"].shape != tuple(span.rank for span in self.spans):
            raise ModelFileError("The saved weights do not fit the learner.")
        self._set_core(np.array(state["core"], float))
