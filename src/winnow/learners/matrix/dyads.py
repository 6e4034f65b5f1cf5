"""Mirror descent on rows read as dyads, with no decomposition for each update and no n × n array."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, add, compiled
from winnow.errors import LimitError, ModelFileError, RowError
from winnow.geometry.separable import SATURATION
from winnow.learners.base import State
from winnow.learners.batch import Batch, Instances
from winnow.learners.descent import descend
from winnow.learners.lengths import OVERFLOWS
from winnow.learners.matrix.core import Core
from winnow.learners.matrix.full import SpectralLearner, refuse_complex
from winnow.learners.matrix.single import SingleRow
from winnow.learners.matrix.span import Span, as_block, kept_of, require_budget
from winnow.limits import require_memory
from winnow.matrices import adjoint, decompose, recompose

# Up to this dimension it is cheaper to start with a basis of the whole space than to build one.
_SMALL = 32
# From this many rows on, scoring them is worth a decomposition.
_MANY = 32
_COUNTERS = ("top", "highest_top", "work", "stale")


class DyadLearner(SpectralLearner):
    """One output, whose Θ is a `Core` in the coordinates of a `Span`.

    A batch is turned into coordinates by one product, and `descend` runs on those. Whenever it stops, the basis takes
    in the last update, or is rotated to the eigenvectors of Θ. `dimension` is that of the space, and may be infinite.
    """

    def __init__(self, core: Any, span: Any, dimension: float, budget: int | None, *rule: Any, **options: Any) -> None:
        super().__init__(core, *rule, **options)
        self.core: Core = core
        self.span, self.dimension, self.budget = span, dimension, budget or math.inf
        self.dtype = np.complex128 if core.parts == 2 else np.float64
        self.width, self.batch_rows = 0, max(int(2**15 / dimension), 256)
        self.scoring_rows = 4 * self.batch_rows
        self.eigen: tuple[Array, Array] | None = None  # A decomposition that serves until the next update.
        self.single = SingleRow(span) if isinstance(span, Span) and core.parts == 1 else None
        self.budgeted = -1  # The rank at which one more row was last found to fit in memory.
        self._diagonalize(np.zeros(0))

    def grow(self, width: int, classes: int) -> None:
        plain = isinstance(self.span, Span)
        if plain and width > self.dimension:
            raise LimitError(
                f"There are more than n_features = {self.dimension:,} features. Raise it, or hash them with `bits`."
            )
        self.width = max(self.width, width)
        self.span.grow(width)
        if plain and not self.span.rank and width == self.dimension <= min(_SMALL, self.budget):
            self.span.assign(np.eye(width))
            self._diagonalize(np.zeros(width))

    def check(self, X: Instances, y: Array) -> None:
        super().check(X, y)
        if self.core.parts < 2:
            refuse_complex(X)

    def size_after(self, X: Instances) -> float:
        """The most bytes that it can need to learn from X."""
        rank = int(min(self.span.rank + len(X), self.dimension, self.budget + 1))
        return 8 * self.core.parts * (self.span.entries(as_block(X), rank, self.width) + 6 * rank**2)

    def run(self, batch: Batch, learn: bool, exact: bool = False) -> None:
        """Unless `exact`, a learner of mistakes refines a score only until its side of the threshold is certain."""
        if not learn and len(batch) >= _MANY:
            self._score_by_eigenvectors(batch)
            return
        d, core = self.descent, self.core
        if self.single and self.single.take(batch):
            rows, lengths, zero, has_base = self.single.batch, self.single.length, None, False
            if learn and self.budgeted != self.span.rank:
                require_budget(self.size_after(batch.X))
                self.budgeted = self.span.rank
        else:
            (rows, lengths, zero), has_base = self._stage(batch, learn, exact), bool(batch.base.any())
        core.cut = d.threshold if learn and d.loss.counts_mistakes and not (exact or has_base) else math.nan
        if learn:
            self.eigen = None
            self._learn(rows, batch.X, lengths)
        elif not self._score(rows):
            self._score_by_eigenvectors(batch)
        if zero is not None:
            batch.scores[zero, 0] = batch.base[zero] - d.threshold

    def _stage(self, batch: Batch, learn: bool, exact: bool) -> tuple[Batch, Array, Array]:
        """The batch in the coordinates of its unit vectors, their lengths, and which are zero."""
        X = as_block(batch.X)
        if learn:
            require_budget(self.size_after(X))
        lengths = self._lengths(X, batch, learn, exact)
        zero, rank = lengths == 0, self.span.rank
        lengths[zero] = 1.0
        Z = np.zeros((len(X), int(min(rank + learn * len(X), self.dimension)) + 1), self.dtype)
        np.divide(self.span.coordinates(X), lengths[:, None], out=Z[:, :rank])
        return Batch(Z.view(float), batch.y, batch.weight * ~zero, batch.base, batch.scores), lengths, zero

    def _lengths(self, X: Instances, batch: Batch, learn: bool, exact: bool) -> Array:
        lengths = self.span.lengths(X)
        if not (fine := np.isfinite(lengths)).all():
            self.run(batch[: fine.argmin()], learn, exact)
            raise RowError(int(fine.argmin()), OVERFLOWS)
        return lengths

    def _learn(self, rows: Batch, X: Instances, lengths: Array) -> None:
        core, span, Z, t = self.core, self.span, rows.X.view(self.dtype), 0
        while t < len(rows):
            t += descend(self.descent, rows[t:] if t else rows, True)
            if core.unplaced:
                self._place(as_block(X)[t - 1 :], Z[t - 1 :], lengths[t - 1 :])
                if span.rank <= self.budget:
                    continue
            elif t == len(rows):
                break
            elif not (core.count or core.stale):
                raise RowError(t, "the weights have diverged. Lower learning_rate, or use step='implicit'")
            rank, V = span.rank, self._settle()
            Z[t:, : span.rank] = Z[t:, :rank] @ V.conj()

    def _score(self, rows: Batch) -> bool:
        """False if a decomposition is needed, or is at hand and would be faster."""
        core = self.core
        if self.eigen is not None and core.count:
            return False
        counters = core.work, core.stale
        done = descend(self.descent, rows, False)
        core.work, core.stale = counters
        return done == len(rows)

    def _score_by_eigenvectors(self, batch: Batch) -> None:
        X, (weights, rest) = as_block(batch.X), self._weights()
        lengths, Z = self._lengths(X, batch, False, True), np.ascontiguousarray(self.span.along(X, self._eigen()[1]))
        batch.scores[:, 0] = batch.base - self.descent.threshold
        _variances(Z.view(float), lengths, (weights - rest).repeat(self.core.parts), rest, batch.scores)

    def _place(self, X: Instances, Z: Array, lengths: Array) -> None:
        """Lengthen the basis by the part of the first row that is outside it."""
        core, rank = self.core, self.span.rank
        column = self.span.extend(X, Z[:, :rank], lengths)
        for part in range(core.parts):
            core.pending[core.count - core.parts + part, core.size + part] = 0 if column is None else column[0].real
        core.unplaced = False
        if column is not None:
            Z[:, rank] = column
            self._resize()
            if not core.normalized:
                core.top = np.logaddexp(core.top, 0.0)

    def _resize(self) -> None:
        core, rank = self.core, self.span.rank
        core.reserve(rank * core.parts)
        core.size, core.full = rank * core.parts, rank >= self.dimension
        # In multiplications at the pace of Lanczos' method: LAPACK, the rotation of the basis, and Python.
        core.price = core.parts**2 * rank**2 * (rank + 350 + self.span.height // 4) + 500_000

    def _eigen(self) -> tuple[Array, Array]:
        """The eigenvalues of Θ − origin·I within the span, and their eigenvectors' coordinates."""
        if self.eigen is None:
            core, parts = self.core, self.core.parts
            pending = core.pending.view(self.dtype)[: core.count : parts, : self.span.rank]
            theta = recompose(core.alphas[: core.count : parts], pending.T)
            self.eigen = decompose(theta + np.diag(core.values[: core.size : parts]))
        return self.eigen

    def _settle(self) -> Array:
        """Rotate the basis to the eigenvectors of Θ, within the budget. Gives the new basis in terms of the old."""
        values, V = self._eigen()
        self.span.rotate(V)
        if self.span.rank > self.budget:
            weights, rest = self._weights()
            kept = self.span.reduce(np.abs(weights - rest), kept_of(self.budget))
            values, rotation = decompose(recompose(values, adjoint(kept)))
            self.span.rotate(rotation)
            V = V @ kept @ rotation
        self._diagonalize(values)
        return V

    def _diagonalize(self, values: Array) -> None:
        """Make Θ diagonal, with these values."""
        core = self.core
        core.count = core.work = 0
        core.stale, self.eigen = False, None
        self._resize()
        core.values[:] = 0.0
        core.values[: core.size] = np.repeat(values, core.parts)
        core.top = core.highest_top = self._log_trace(values)
        core.diagonal[:] = np.exp(np.minimum(core.values - core.top, 0.0)) if core.exponential else core.values

    def _log_trace(self, values: Array) -> float:
        others = min(self.dimension - len(values), math.inf if self.core.normalized else 1)
        return np.logaddexp.reduce(values, initial=math.log(others) if others > 0 else -math.inf)

    def _weights(self) -> tuple[Array, float]:
        """The eigenvalues of W within the span, in rising order, and the one that it has everywhere else."""
        core, values = self.core, self._eigen()[0]
        if not core.exponential:
            return values, 0.0
        shift = -self._log_trace(values) if core.normalized else core.origin
        return np.exp(np.minimum(values + shift, SATURATION)), 0.0 if core.full else math.exp(shift)

    def spectrum(self, c: int = 0) -> Array:
        return self._weights()[0][::-1]

    def components(self, c: int, count: int) -> Array:
        require_memory(16 * self.width * min(count, self.span.rank), "The components", "Lower n_components.")
        return self.span.directions(self._eigen()[1][:, ::-1][:, :count], self.width).T

    def transform(self, X: Instances, c: int, count: int) -> Array:
        return self.span.along(as_block(X), self._eigen()[1][:, ::-1][:, :count])

    def _matrix(self, values: Array, rest: float) -> Array:
        n = self.width
        require_memory(24 * self.core.parts * n * n, f"A {n:,} × {n:,} matrix", "Use components_ and eigenvalues_.")
        matrix = recompose(values - rest, self.span.directions(self._eigen()[1], n))
        return (matrix + rest * np.eye(n))[None]

    def matrices(self) -> Array:
        return self._matrix(*self._weights())

    def coefficients(self) -> None:  # type: ignore[override]
        """None, since W is formed only for those who ask for `matrices`."""

    def duals(self) -> Array:
        """Θ, as (1, width, width)."""
        return self._matrix(self._eigen()[0] + self.core.origin, self.core.origin)

    def set_duals(self, theta: Array) -> None:
        values, vectors = decompose(theta[0] - self.core.origin * np.eye(self.width))
        moved = np.abs(values) > 1e-13 * (np.abs(values).max() + abs(self.core.origin))
        self._assign(values[moved], vectors[:, moved])

    def moves_within(self, basis: Array) -> Array:
        """Θ − Θ₁ in the coordinates of orthonormal columns that cover the span."""
        values, vectors = self._eigen()
        return recompose(values, adjoint(basis) @ self.span.directions(vectors, self.width))

    def set_moves_within(self, basis: Array, moves: Array) -> None:
        values, vectors = decompose(moves)
        moved = np.abs(values) > 1e-13 * np.abs(values).max(initial=0.0)
        self._assign(values[moved], basis @ vectors[:, moved])

    def _assign(self, values: Array, directions: Array) -> None:
        """Give Θ − Θ₁ these eigenvalues and eigenvectors, within the budget."""
        self.span.assign(directions)
        self._diagonalize(values)
        if self.span.rank > self.budget:
            self._settle()

    def state(self) -> State:
        d, core = self.descent, self.core
        return {
            "span": self.span.state(),
            "values": core.values[: core.size : core.parts].copy(),
            "alphas": core.alphas[: core.count],
            "pending": core.pending[: core.count, : core.size].copy(),
            "counters": {name: getattr(core, name) for name in _COUNTERS},
            "tuning": [float(d.rates[0]), float(d.largest[0]), float(d.total[0]), d.target_size],
        }

    def restore(self, state: State) -> None:
        d, core, count = self.descent, self.core, len(state["alphas"])
        self.span.restore(state["span"])
        size = self.span.rank * core.parts
        if self.span.rank > self.dimension or count > 65 + size // 2 or state["pending"].shape != (count, size):
            raise ModelFileError("The saved weights do not fit the learner.")
        self._diagonalize(state["values"])
        core.pending[:] = 0.0
        core.count, core.alphas[:count], core.pending[:count, :size] = count, state["alphas"], state["pending"]
        for name in _COUNTERS:
            setattr(core, name, state["counters"][name])
        core.stale = core.stale or count >= 64 + size // 2
        d.rates[0], d.largest[0], d.total[0], d.target_size = state["tuning"]


@compiled
def _variances(Z: Array, lengths: Array, excess: Array, rest: float, scores: Array) -> None:
    """Add uᵀWu for each unit vector u. W has the eigenvalue `rest`, plus `excess` along the coordinates Z."""
    for t in range(len(Z)):
        total = 0.0
        for j in range(len(excess)):
            total = add(total, excess[j] * (Z[t, j] / lengths[t]) ** 2)
        scores[t, 0] += rest + total if lengths[t] else 0.0
