"""The default learner's rare work: choosing columns, growing, and explaining itself."""

from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import ModelFileError
from winnow.learners.arrays import aligned_zeros
from winnow.learners.auto.columns import Columns
from winnow.learners.auto.diagonal import COLUMN, INVERSE_SCALE, DiagonalLanes
from winnow.learners.auto.full import FullLanes
from winnow.learners.auto.lanes import LANES, MOST_SECOND_ORDER, SECOND_ORDER, SPARE, Design
from winnow.learners.auto.loop import TELLING_ROWS, TEMPERING, Lanes, run_lanes
from winnow.learners.auto.mixture import Mixture
from winnow.learners.auto.opening import OPENING_ROWS, Opening, present
from winnow.learners.auto.pace import Pace
from winnow.learners.auto.scaling import Scaled
from winnow.learners.auto.stack import Stack
from winnow.learners.auto.target import Target
from winnow.learners.base import Learner, State
from winnow.learners.batch import Batch

# In a wide stream, the features that are columns are those in at least this share of the first rows.
_FREQUENT = 0.3
_INTERCEPT_VARIANCE = 4.0


class AutoLearner(Learner):
    """Every feature is a column while there are few. If the opening shows many, it is learned again with the frequent
    ones as the only columns. The choice follows from the values alone, whether they came dense or sparse."""

    saved = ("lanes", "opening")

    def __init__(self, design: Design, classifies: bool) -> None:
        self.design, self.probabilistic = design, classifies
        self.width, self.classes = 0, 0
        self._start_afresh(Mixture.start())

    def _start_afresh(self, mixture: Mixture) -> None:
        full = FullLanes.of(self.design.full, 0, _INTERCEPT_VARIANCE)
        scaled = Scaled(Columns.start([], 0), DiagonalLanes.start(self.design.diagonal), full)
        parts = scaled, Stack.start(self.design), mixture, Target(Columns.start([0], 0)), np.zeros(LANES, np.float32)
        self.lanes, self.opening, self.outputs = Lanes(self.probabilistic, *parts, **_buffers(1)), Opening(), 1
        self.grow(self.width, self.classes)

    def grow(self, width: int, classes: int) -> None:
        outputs, scaled = classes if classes > 2 else 1, self.lanes.scaled
        scaled.diagonal.grow(width, outputs)
        self.width, self.classes = max(self.width, width), classes
        if outputs > self.outputs:
            scaled.full = scaled.full.with_outputs(
                outputs, FullLanes.of(self.design.full, scaled.full.size - 1, _INTERCEPT_VARIANCE)
            )
            self.lanes, self.outputs = self.lanes.replace(**_buffers(outputs)), outputs

    def run(self, batch: Batch, learn: bool) -> None:
        row, weighed = 0, False
        while True:
            first, row = row, run_lanes(self.lanes, batch, row, learn, weighed)
            if learn and not self.opening.is_over:
                self._keep_opening(batch, first)
            if row == len(batch.y):
                return
            self._make_room(present(batch.X, row)[0])
            weighed = True

    def _keep_opening(self, batch: Batch, first: int) -> None:
        if self.lanes.admitting and (rows := self.lanes.scaled.rows) <= OPENING_ROWS:
            self.opening.keep(batch, first, rows - len(self.opening))
        else:
            self.opening = Opening(is_over=True)

    def revisit(self, again: bool) -> None:
        self.lanes.revisiting = again

    def _make_room(self, slots: Array) -> None:
        lanes, scaled = self.lanes, self.lanes.scaled
        if (factor := lanes.target.misfit()) != 1:
            scaled.diagonal.table[:, :, :SPARE] *= factor
            scaled.full.mean[...] *= factor
            lanes.target.unit /= factor
            scaled.diagonal.noise = lanes.target.noise = lanes.target.noise * factor**2
        if not lanes.admitting:
            return
        new = slots[scaled.diagonal.table[slots + 1, 0, COLUMN] == 0]
        if scaled.rows < TELLING_ROWS or len(scaled.columns.slots) + len(new) <= MOST_SECOND_ORDER:
            self.add_columns(new)
        elif scaled.rows <= OPENING_ROWS:
            opening, mixture = self.opening, lanes.mixture
            self._start_afresh(Mixture.start())
            self.lanes.admitting = False
            self.add_columns(opening.frequent(_FREQUENT))
            self.run(opening.batch(self.width, self.outputs), True)
            self.lanes.mixture = mixture  # It goes on from what the lanes really predicted.
        else:
            lanes.admitting = False

    def add_columns(self, slots: Array) -> None:
        scaled = self.lanes.scaled
        scaled.columns = scaled.columns.joined(Columns.start(slots, scaled.rows))
        count = len(scaled.columns.slots)
        scaled.diagonal.table[slots + 1, 0, COLUMN] = np.arange(count - len(slots), count) + 1
        if count <= MOST_SECOND_ORDER:
            scaled.full = scaled.full.extended(np.tile(scaled.full.constants[0], (len(slots), 1)))
        elif scaled.full.size > 1:
            fresh = FullLanes.of(self.design.full, 0, _INTERCEPT_VARIANCE)
            scaled.full = fresh.with_outputs(self.outputs, fresh)

    def coefficients(self) -> tuple[Array, Array]:
        """The linear model that the lanes add up to now, for a row of the usual uncertainty."""
        lanes, scaled, target = self.lanes, self.lanes.scaled, self.lanes.target
        shares = lanes.mixture.shares.astype(float)
        shares, constant = lanes.stack.unfold(shares, target.level(), target.noise**0.5, self.outputs == 1)
        if lanes.classifies:
            shares /= np.sqrt(1 + TEMPERING * lanes.doubt[: len(shares)])
        first, second = shares[:SECOND_ORDER], shares[SECOND_ORDER:]
        weights = scaled.diagonal.blend(first + np.r_[second, np.zeros(4)])
        columns = scaled.columns
        covered = np.r_[0, columns.slots[: scaled.full.size - 1] + 1]
        own = scaled.diagonal.replace(table=scaled.diagonal.table[covered]).blend(first)
        weights[covered] = own + (scaled.full.mean[:, : scaled.full.size] @ second).T
        inverse = scaled.diagonal.table[1:, 0, INVERSE_SCALE].astype(float)
        inverse[columns.slots] = columns.inverse
        slopes = weights[1:].T * inverse
        intercepts = weights[0] + constant - slopes[:, columns.slots] @ columns.centre
        if lanes.classifies:
            return slopes, intercepts
        return slopes * target.unit, intercepts * target.unit + target.origin

    def describe(self) -> dict[str, Any]:
        shares = zip(self.design.names(), self.lanes.mixture.shares.tolist(), strict=True)
        return {"shares": {name: share for name, share in shares if name}}

    def guarantee(self) -> tuple[float, float, float]:
        return self.lanes.mixture.guarantee()

    def restore(self, state: State) -> None:
        self.add_columns(np.array(state["lanes"]["scaled"]["columns"]["slots"], np.uint32))
        scaled = self.lanes.scaled
        numbers = scaled.diagonal.table[:, 0, COLUMN].copy()
        super().restore(state)
        first_rows = all(slots.max(initial=0) < max(self.width, 1) for slots in self.opening.slots)
        if not (first_rows and np.array_equal(numbers, scaled.diagonal.table[:, 0, COLUMN])):
            raise ModelFileError("The saved lanes do not fit together.")


def _buffers(outputs: int) -> dict[str, Any]:
    names = ("activations", "variances", "tempering")
    buffers = {name: aligned_zeros((outputs, LANES), np.float32) for name in names}
    return buffers | {
        "chances": aligned_zeros((max(outputs, 2), LANES), np.float32),
        "spare_scores": np.zeros(outputs),
        "pace": Pace(),
    }
