"""The mirror-descent loop, run on blocks of a Gram matrix."""

import math
from typing import Any

import numpy as np

from winnow.errors import ModelFileError, RowError, rows_from
from winnow.learners.arrays import lengthened
from winnow.learners.base import State
from winnow.learners.batch import Batch
from winnow.learners.descent import MirrorLearner
from winnow.learners.kernel.expansion import Expansion, begin, finish
from winnow.learners.kernel.metric import as_sparse, units
from winnow.learners.kernel.pool import DensePool, SparsePool
from winnow.learners.kernels import Kernel
from winnow.learners.steps import Explicit
from winnow.limits import require_memory
from winnow.losses import Logistic, Loss, Softmax, Square

_BLOCK = 128
# Sparse rows are made dense up to this width, where BLAS is faster.
_DENSE_WIDTH = 512
# What is tuned is tuned again after 1, 2, 4, ... rows, and then after each stretch of this many.
_PERIOD = 4096
# The D of the self-tuning rate: half the squared norm expected of a good function, for a kernel of size 1.
_RADIUS = 300.0
# The square loss's rate is √(c/(c + t)), which needs no scale for the targets.
_PATIENCE = 100.0
# At a tuned rate the intercept, which every row moves, takes this share of a step.
_INTERCEPT_SHARE = 0.05


class KernelLearner(MirrorLearner):
    """`rate` is a constant, or None to tune it. With `rescales`, the kernel sees the rows in units that it finds."""

    saved = ("descent", "seen", "size", "offset", "centre", "factors")  # type: ignore[assignment]
    variable = ("alpha",)
    batch_rows = 2048

    def __init__(
        self,
        kernel: Kernel,
        rescales: bool,
        budget: int,
        loss: Loss,
        step: Explicit,
        rate: float | None,
        *,
        classifies: bool,
        fit_intercept: bool,
    ) -> None:
        self.kernel, self.rescales, self.tunes = kernel, rescales, rate is None
        self.scheduled = self.tunes and not classifies and isinstance(loss, Square)
        self.expansion = Expansion.start(kernel, budget)
        super().__init__(
            self.expansion,
            loss,
            step,
            1.0 if self.scheduled else rate,
            classifies=classifies,
            radius=_RADIUS,
            fit_intercept=fit_intercept,
            loss_for_many=Softmax() if type(loss) is Logistic else None,
        )
        if self.tunes:
            self.descent.bias *= _INTERCEPT_SHARE
        self.centre, self.factors = np.zeros(0), np.zeros(0)
        #: The rows learned from, the typical k(x, x) that a tuned rate divides by, and where the intercept starts.
        self.seen, self.size, self.offset = 0, 1.0, 0.0
        self._pool(np.zeros((0, 0)), dense=True)

    @property
    def rows(self) -> Any:
        return self.pool.rows[: self.expansion.count]

    def _pool(self, rows: Any, dense: bool) -> None:
        """Store these rows, in the present units."""
        expansion, count, width = self.expansion, rows.shape[0], len(self.factors)
        require_memory(32 * count * width * dense, f"Storing {count:,} rows", "Lower `budget`.")
        frame = (self.centre, self.factors) if self.rescales else (np.zeros(width), np.ones(width))
        self.pool: DensePool | SparsePool = (DensePool.of if dense else SparsePool)(rows, *frame)
        expansion.count, expansion.size, self.descent.threshold = count, self.size, -self.offset
        expansion.reserve(len(expansion.products), max(count, len(expansion.squares)))
        with np.errstate(all="ignore"):
            expansion.squares[:count] = self.kernel.squares(self.pool.scaled)

    def grow(self, width: int, classes: int) -> None:
        super().grow(width, classes)
        if width > len(self.factors):
            self.centre, self.factors = lengthened(self.centre, width), lengthened(self.factors, width)
            self._pool(self.rows, isinstance(self.pool, DensePool) and width <= _DENSE_WIDTH)

    def run(self, batch: Batch, learn: bool) -> None:
        if (dense := batch.X.dense or len(self.factors) <= _DENSE_WIDTH) != isinstance(self.pool, DensePool):
            self._pool(self.rows, dense)
        start, count = 0, len(batch)
        while start < count:
            due = self.seen + min(_PERIOD - self.seen % _PERIOD, 2 ** self.seen.bit_length() - self.seen)
            size = min(_BLOCK, due - self.seen) if learn else _BLOCK
            with rows_from(start), np.errstate(all="ignore"):
                self._run_block(batch[start : start + size] if start or size < count else batch, learn)
            if self.seen == due:
                self._tune()
            start += size

    def _run_block(self, block: Batch, learn: bool) -> None:
        expansion, pool, count, size = self.expansion, self.pool, self.expansion.count, len(block)
        end, (rows, room) = count + size, expansion.products.shape
        if size > rows or end > room:
            room = max(room, min(2 * end, expansion.budget + _BLOCK))
            width = len(self.factors) if isinstance(pool, DensePool) else pool.rows.size / max(count, 1)
            require_memory(16 * room * (width + _BLOCK + self.outputs), f"Storing {count:,} rows", "Lower `budget`.")
            expansion.reserve(max(size, rows), room)
        pool.admit(block.X, count, room)
        new, columns = pool.scaled[count:end], end if learn else count
        self.kernel.products(new, pool.scaled[:columns], expansion.products[:size, :columns])
        expansion.squares[count:end] = self.kernel.squares(new)
        if (fine := begin(expansion, block, learn)) < size:
            self._run_block(block[:fine], learn)
            raise RowError(fine, "the kernel overflows. Scale the rows")
        if learn and not self.seen and self.tunes and size and block.weight[0] > 0 and not math.isnan(block.y[0]):
            self._run_first(block)
        else:
            self._descend(block, learn)

    def _descend(self, block: Batch, learn: bool) -> None:
        try:
            super().run(block, learn)
        finally:
            if learn:
                self.seen += finish(self.expansion, block)
                self.pool.keep(self.expansion)

    def _run_first(self, row: Batch) -> None:
        """The first row that is learned sets the size of the kernel."""
        self.size = float(self.expansion.diagonal[0]) if self.expansion.diagonal[0] > 0 else 1.0
        self.expansion.size = self.size
        begin(self.expansion, row, True)
        if self.scheduled and self.descent.bias:
            # The first target is the intercept's start, so that an offset in the targets costs nothing later.
            super().run(row, False)
            self.offset, self.seen = float(row.y[0] - row.base[0]), 1
        else:
            self._descend(row, True)

    def _tune(self) -> None:
        if self.scheduled:
            self.descent.rates[:] = math.sqrt(_PATIENCE / (_PATIENCE + self.seen))
        if self.rescales and self.rows.shape[0] > 1:
            self.centre, self.factors = units(self.rows)
        if self.tunes and not self.rescales and self.rows.shape[0]:
            old, self.size = self.size, float(np.median(self.kernel.diagonal(self.rows)))
            self.expansion.alpha *= self.size / old
        self._pool(self.rows, isinstance(self.pool, DensePool))

    def coefficients(self) -> None:  # type: ignore[override]
        return None

    def describe(self) -> dict[str, Any]:
        return {"stored_rows": self.rows.shape[0]}

    def state(self) -> State:
        state, rows = super().state(), as_sparse(self.rows, len(self.factors))
        state["descent"]["weights"]["alpha"] = np.ascontiguousarray(self.expansion.alpha[:, : rows.shape[0]])
        return state | {"values": rows.data, "slots": rows.indices, "starts": rows.indptr}

    def restore(self, state: State) -> None:
        from scipy.sparse import csr_array

        super().restore(state)
        count = len(state["starts"]) - 1
        rows = csr_array((state["values"], state["slots"], state["starts"]), (count, len(self.factors)), copy=True)
        rows.check_format(full_check=True)
        fits = self.expansion.alpha.shape == (self.outputs, count) and count <= self.expansion.budget
        if not (fits and self.seen >= 0 and self.size > 0):
            raise ModelFileError("The saved rows do not fit the learner.")
        self._pool(rows, dense=False)
