"""The mirror-descent loop, run on blocks of a Gram matrix."""

import math
from typing import Any

import numpy as np

from winnow.errors import ModelFileError, RowError, rows_from
from winnow.learners.arrays import lengthened
from winnow.learners.base import State
from winnow.learners.batch import Batch
from winnow.learners.descent import MirrorLearner
from winnow.learners.kernel.expansion import Expansion, settle
from winnow.learners.kernel.metric import as_matrix, like, rescaled, stacked, units
from winnow.learners.kernels import Kernel
from winnow.learners.steps import Explicit
from winnow.limits import require_memory
from winnow.losses import Logistic, Loss, Softmax, Square

_BLOCK = 128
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
        self.expansion = Expansion.start(budget)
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
        self.rows: Any = np.zeros((0, 0))
        self.centre, self.factors = np.zeros(0), np.zeros(0)
        #: The rows learned from, the typical k(x, x) that a tuned rate divides by, and where the intercept starts.
        self.seen, self.size, self.offset = 0, 1.0, 0.0

    def grow(self, width: int, classes: int) -> None:
        super().grow(width, classes)
        self.centre, self.factors = lengthened(self.centre, width), lengthened(self.factors, width)

    def run(self, batch: Batch, learn: bool) -> None:
        start = 0
        while start < len(batch):
            due = self.seen + min(_PERIOD - self.seen % _PERIOD, 2 ** self.seen.bit_length() - self.seen)
            size = min(_BLOCK, due - self.seen) if learn else _BLOCK
            block = batch[start : start + size] if start or size < len(batch) else batch
            with rows_from(start):
                self._run_block(block, learn)
            if self.seen == due:
                self._tune()
            start += len(block)

    def _run_block(self, block: Batch, learn: bool) -> None:
        expansion, count, width = self.expansion, self.rows.shape[0], len(self.factors)
        rows = as_matrix(block.X, width)
        stored = count * width if isinstance(rows, np.ndarray) else self.rows.size
        require_memory(32 * (stored + count * (_BLOCK + self.outputs)), f"Storing {count:,} rows", "Lower `budget`.")
        pool = stacked(like(self.rows, rows, width), rows)
        view = rescaled(pool, self.centre, self.factors) if self.rescales else pool
        with np.errstate(all="ignore"):
            gram, diagonal = self.kernel(view[count:], view if learn else view[:count]), self.kernel.diagonal(view)
        if not (fine := np.isfinite(diagonal[count:])).all():
            self._run_block(block[: fine.argmin()], learn)
            raise RowError(int(fine.argmin()), "the kernel overflows. Scale the rows")
        learned = learn & ~np.isnan(block.y) & (block.weight > 0)
        base, weight = block.base + self.offset, block.weight
        if self.tunes and not self.seen and learned.any():  # The first block is one row.
            self.size = float(diagonal[0]) if diagonal[0] > 0 else 1.0
        if self.scheduled and self.descent.bias and not self.seen and learned.any():
            # The first target is the intercept's start, so that an offset in the targets costs nothing later.
            self.offset, weight = float(block.y[0] - block.base[0]), np.zeros(1)
        expansion.prepare(count, diagonal / self.size)
        gram = np.ascontiguousarray(gram if self.size == 1 else gram / self.size)
        try:
            super().run(Batch(gram, block.y, weight, base, block.scores), learn)
        finally:
            if learn:
                settle(expansion)
                self.rows = pool[expansion.columns[: expansion.count]]
        self.seen += int(learned.sum())

    def _tune(self) -> None:
        if self.scheduled:
            self.descent.rates[:] = math.sqrt(_PATIENCE / (_PATIENCE + self.seen))
        if self.rescales and self.rows.shape[0] > 1:
            self.centre, self.factors = units(self.rows)
        if self.tunes and not self.rescales and self.rows.shape[0]:
            old, self.size = self.size, float(np.median(self.kernel.diagonal(self.rows)))
            self.expansion.alpha *= self.size / old

    def coefficients(self) -> None:  # type: ignore[override]
        return None

    def describe(self) -> dict[str, Any]:
        return {"stored_rows": self.rows.shape[0]}

    def state(self) -> State:
        state, rows = super().state(), like(self.rows, None, len(self.factors))
        state["descent"]["weights"]["alpha"] = np.ascontiguousarray(self.expansion.alpha[:, : rows.shape[0]])
        return state | {"values": rows.data, "slots": rows.indices, "starts": rows.indptr}

    def restore(self, state: State) -> None:
        from scipy.sparse import csr_array

        super().restore(state)
        count = len(state["starts"]) - 1
        self.rows = csr_array((state["values"], state["slots"], state["starts"]), (count, len(self.factors)), copy=True)
        self.rows.check_format(full_check=True)
        if self.expansion.alpha.shape != (self.outputs, count) or count > self.expansion.budget or self.seen < 0:
            raise ModelFileError("The saved rows do not fit the learner.")
