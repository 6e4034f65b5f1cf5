"""A short cut for one row at a time, which spares it all the set-up that a batch can afford."""

import math
import struct
from typing import Any

import numpy as np

from winnow._jit import Array, bind, compiled
from winnow.errors import DataError, RowError, WinnowError
from winnow.features.entries import Filler, Room
from winnow.features.vocabulary import PLAIN
from winnow.learners.batch import Batch, Rows, Space
from winnow.losses import log_softmax
from winnow.model import Model

_NUMBERS = frozenset([float, int, bool, np.float64, np.float32, np.int64])
# Keys are worth looking up for good once they have come this many times running.
_HABIT = 4


@compiled(nogil=False)
def _stage(batch: Batch, slots: Array, values: Array, count: int, keep_zeros: bool, y: float, weight: float) -> bool:
    """Make the batch this one row, as the encoder would. False if a number needs the long way round."""
    X, end, plain = batch.X, 0, 0 <= weight < np.inf and abs(y) < np.inf
    for k in range(count):
        X.values[end] = values[k]
        if not X.dense:
            X.slots[end] = slots[k]
        end += keep_zeros | (values[k] != 0)
        plain &= abs(values[k]) < np.inf
    X.starts[1], batch.y[0], batch.weight[0] = end, y, weight
    return plain


class OneRow:
    """Takes a dict, or an array of the model's width, with finite numbers and a known class.

    Its methods give None for anything else, having changed nothing, and the row must then go through `Model.run`.
    """

    def __init__(self, model: Model) -> None:
        self.model, self.task, self.accepted = model, model.recipe.task, -1
        #: The keys of the last dict that was read cell by cell, and how many times running they have come.
        self.last_keys: tuple[Any, ...] = ()
        self.repeats = self.room = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return OneRow, (self.model,)

    def _catch_up(self) -> None:
        """Follow what the model has learned the long way round."""
        model, features = self.model, self.model.features
        assert model.learner is not None and features.space is not None
        self.accepted, self.learner, shape = model.accepted, model.learner, features.space.shape
        self.labels = sorted(model.classes.numbers, key=model.classes.numbers.__getitem__)
        self.usable = model.recipe.online and len(shape) < 2 and len(self.labels) >= 2 * (self.task == "classify")
        self.array_shape = shape if features.space == Space((model.width,)) and features.coder.is_plain() else None
        self.keeps_zeros, self.widens = features.keeps_missing, not shape or features.widens
        #: Whether the learner must be told which keys are absent, since it would take them for zeros.
        self.needs_gaps = self.keeps_zeros and bool(shape)
        self.takes_cells = not (self.needs_gaps or features.interactions)
        if not self.room:
            self._make_room(16)
        self._fit_learner()

    def _make_room(self, count: int) -> None:
        """For so many values, or for as many bytes of text."""
        self.room = room = 2 * count
        self.repeats = 0
        #: The keys whose slots are in `slots`.
        self.placed: tuple[Any, ...] | None = None
        self.slots, self.values, self.scores = np.zeros(room, np.uint32), np.zeros(room), np.zeros((1, 0))
        self.buffer = self.values.data
        self.sparse, self.dense = self._batch(False), self._batch(True)
        self.stage = bind(_stage, self.sparse, self.slots, self.values, 0, False, 0.0, 0.0)
        self.filler = Filler.start(self.model.features.vocabulary, self.keeps_zeros, Room(1, room, room, room // 3))
        self._fit_learner()

    def _batch(self, dense: bool) -> Batch:
        slots = np.zeros(0 if dense else self.room, np.uint32)
        rows = Rows(np.zeros(self.room), slots, np.zeros(2, np.int64), 0, dense)
        return Batch(rows, np.zeros(1), np.zeros(1), np.zeros(1), self.scores)

    def _fit_learner(self) -> None:
        self.sparse.X.width = self.dense.X.width = self.model.width
        if self.learner.outputs != self.scores.shape[1]:
            self.scores = self.sparse.scores = self.dense.scores = np.zeros((1, self.learner.outputs))

    def _run(self, x: Any, y: float, weight: float, learn: bool) -> bool:
        if self.accepted != self.model.accepted:
            self._catch_up()
        if not self.usable:
            return False
        if isinstance(x, dict):
            batch = self.sparse
            try:
                if is_staged := tuple(x) == self.placed:
                    self.pack(self.buffer, 0, *x.values())
                    is_staged = self.stage(batch, self.slots, self.values, len(x), self.keeps_zeros, y, weight)
            except (struct.error, OverflowError):
                is_staged = False
            if not is_staged:
                is_staged, batch = self._stage_cells(x, y, weight, learn), self.sparse
        else:
            is_staged, batch = self._stage_array(x, y, weight), self.dense
        if is_staged:
            try:
                if learn:
                    self.learner.check(batch.X, batch.y)
                self.learner.run(batch, learn)
            except RowError as error:
                raise DataError(f"Row 0: {error.cause}.") from None
        return is_staged

    def _stage_array(self, x: Any, y: float, weight: float) -> bool:
        if type(x) is not np.ndarray or x.shape != self.array_shape or x.dtype.kind not in "biuf":
            return False
        if len(x) > self.room:
            self._make_room(len(x))
        self.values[: len(x)] = x
        return self.stage(self.dense, self.slots, self.values, len(x), True, y, weight)

    def _stage_cells(self, x: dict[Any, Any], y: float, weight: float, learn: bool) -> bool:
        """A dict with categories, text or missing values, or with keys that vary."""
        model, keys, vocabulary = self.model, tuple(x), self.model.features.vocabulary
        self.repeats, self.last_keys = self.repeats + 1 if keys == self.last_keys else 1, keys
        known = len(vocabulary)
        try:
            if self.repeats >= _HABIT and self.repeats.bit_count() == 1:
                self._place(x)
            # The columns of arrays get their names the long way round.
            if self.takes_cells and known == model.width and self._fill(x, y, weight, learn):
                return True
        except (WinnowError, OverflowError):
            pass
        vocabulary.truncate(known)
        self._fit_learner()
        return False

    def _fill(self, x: dict[Any, Any], y: float, weight: float, learn: bool) -> bool:
        model, cells = self.model, self.model.features.dicts.read([x])
        if len(cells.text) > self.room:
            self._make_room(len(cells.text))
        missing, rows, batch = self.filler.fill(cells, learn), self.filler.rows, self.sparse
        if not self.stage(batch, rows.slots, rows.values, rows.starts.item(1), True, y, weight):
            return False
        if learn and ((width := rows.width) > model.width or missing):
            batch.X.width = width
            self.learner.check(batch.X, batch.y)  # A row that is refused must leave the model as it was.
            if width > model.width:
                if not self.widens:
                    return False
                model.grow(self.learner, width)
                model.width, self.array_shape = width, None
                self._fit_learner()
            model.missing += missing
        return True

    def _place(self, x: dict[Any, Any]) -> None:
        """Look up the slots of the keys, if each is one plain feature that the learner has."""
        features, width = self.model.features, self.model.width
        names = features.coder.is_plain() and features.dicts.names_if_plain(dict.fromkeys(x, 0))
        # The keys 1 and "1" are one feature.
        if names and len(set(names)) == len(x) >= self.needs_gaps * width:
            slots = features.vocabulary.slots(PLAIN, names, grow=False)
            if slots.min() >= 0 and slots.max() < width:
                if len(x) > self.room:
                    self._make_room(len(x))
                self.slots[: len(x)], self.placed, self.pack = slots, tuple(x), struct.Struct(f"{len(x)}d").pack_into

    def learn(self, x: Any, y: Any, weight: float) -> bool | None:
        model = self.model
        if self.task == "classify":
            y = model.classes.numbers.get(y)
        elif self.task == "unsupervised":
            y = 0.0
        with model.lock:
            if type(y) not in _NUMBERS or type(weight) not in _NUMBERS or not self._run(x, y, weight, True):
                return None
            model.rows += 1
        return True

    def predict(self, x: Any) -> Any:
        with self.model.lock:
            if not self._run(x, 0.0, 1.0, False):
                return None
            if self.task != "classify":
                predictions = self.learner.predictions(self.scores)
                return predictions.item() if predictions.ndim == 1 else predictions[0].copy()
            if self.learner.outputs == 1:
                return self.labels[self.scores.item() >= 0]
            scores = self.scores[0]
            return self.labels[int(scores[1] >= scores[0]) if self.learner.outputs == 2 else scores.argmax()]

    def probabilities(self, x: Any) -> dict[Any, float] | None:
        with self.model.lock:
            if not self._run(x, 0.0, 1.0, False):
                return None
            if self.learner.outputs == 1:
                odds = math.exp(min(self.scores.item(), 700.0))
                return {self.labels[0]: 1 / (1 + odds), self.labels[1]: odds / (1 + odds)}
            return dict(zip(self.labels, np.exp(log_softmax(self.scores[0])).tolist(), strict=True))
