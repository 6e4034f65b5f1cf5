"""A short cut for one plain row at a time, which spares it all the set-up that a batch can afford."""

import functools
import math
import struct
from typing import Any

import numpy as np

from winnow._jit import Array, bind, compiled
from winnow.errors import DataError, RowError
from winnow.learners.batch import Batch, Rows, Space
from winnow.losses import log_softmax
from winnow.model import Model

_NUMBERS = frozenset([float, int, bool, np.float64, np.float32, np.int64])
_REMEMBERED_KEYS = 2**20


@compiled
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


@functools.cache
def _packers(count: int) -> tuple[Any, Any]:
    return struct.Struct(f"{count}I").pack_into, struct.Struct(f"{count}d").pack_into


class OneRow:
    """Takes a dict of finite numbers under known keys, or an array of the model's width, with a known class.

    Its methods give None for anything else, having changed nothing, and the row must then go through `Model.run`.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.slot_of: dict[Any, int] = {}
        self.keys: tuple[Any, ...] = ()
        self.accepted = self.room = self.outputs = -1

    def __reduce__(self) -> tuple[Any, ...]:
        return OneRow, (self.model,)

    def _catch_up(self, count: int) -> None:
        """Follow what the model has learned the long way round."""
        model, features = self.model, self.model.features
        assert model.learner is not None
        self.accepted, self.learner = model.accepted, model.learner
        self.labels = sorted(model.classes.numbers, key=model.classes.numbers.__getitem__)
        self.classifies, self.keeps_zeros = model.recipe.task == "classify", model.recipe.keeps_missing
        # On a fixed width, such a learner must be told which keys are absent.
        self.fewest_keys = model.width if self.keeps_zeros and features.space != Space() else 0
        self.usable = model.recipe.online and len(self.labels) >= 2 * self.classifies
        self.array_shape = (
            (model.width,) if features.space == Space((model.width,)) and features.coder.is_plain() else None
        )
        if count > self.room or self.learner.outputs != self.outputs:
            self.room, self.outputs, self.keys = max(2 * count, self.room, 16), self.learner.outputs, ()
            self.slots, self.values = np.zeros(self.room, np.uint32), np.zeros(self.room)
            self.scores = np.zeros((1, self.outputs))
            self.sparse, self.dense = self._batch(False), self._batch(True)
            self.stage = bind(_stage, self.sparse, self.slots, self.values, 0, False, 0.0, 0.0)
            self.pack_values = _packers(0)[1]
        self.sparse.X.width = self.dense.X.width = model.width

    def _batch(self, dense: bool) -> Batch:
        rows = Rows(
            np.zeros(self.room), np.zeros(0 if dense else self.room, np.uint32), np.zeros(2, np.int64), 0, dense
        )
        return Batch(rows, np.zeros(1), np.zeros(1), np.zeros(1), self.scores)

    def _place(self, keys: tuple[Any, ...]) -> bool:
        """Look up the slots of a row's keys."""
        self.keys, known = (None, *keys), self.slot_of
        if len(known) > _REMEMBERED_KEYS:
            known.clear()
        for key in set(keys).difference(known):
            slot = self.model.features.slot_of_key(key)
            if slot is None or slot >= self.model.width or type(key) not in (str, int):
                return False
            known[key] = slot
        slots = list(map(known.__getitem__, keys))
        if len(set(slots)) < len(slots):  # The keys 1 and "1" are one feature.
            return False
        pack_slots, self.pack_values = _packers(len(keys))
        pack_slots(self.slots, 0, *slots)
        self.keys = keys
        return True

    def _run(self, x: Any, y: float, weight: float, learn: bool) -> bool:
        kind = type(x)
        if kind is not dict and (kind is not np.ndarray or x.ndim != 1):
            return False
        count = len(x)
        if self.accepted != self.model.accepted or count > self.room:
            self._catch_up(count)
        if kind is dict:
            keys, batch = tuple(x), self.sparse
            if count < self.fewest_keys or (keys != self.keys and not self._place(keys)):
                return False
            try:
                self.pack_values(self.values, 0, *x.values())
            except (struct.error, OverflowError):
                return False
        elif x.shape == self.array_shape and x.dtype.kind in "biuf":
            self.values[:count], batch = x, self.dense
        else:
            return False
        keep_zeros = self.keeps_zeros or batch is self.dense
        if not (self.usable and self.stage(batch, self.slots, self.values, count, keep_zeros, y, weight)):
            return False
        try:
            if learn:
                self.learner.check(batch.X, batch.y)
            self.learner.run(batch, learn)
        except RowError as error:
            raise DataError(f"Row 0: {error.cause}.") from None
        return True

    def learn(self, x: Any, y: Any, weight: float) -> bool | None:
        model = self.model
        if model.recipe.task == "classify":
            y = model.classes.numbers.get(y)
        elif model.recipe.task == "unsupervised":
            y = 0.0
        if type(y) not in _NUMBERS or type(weight) not in _NUMBERS or not self._run(x, y, weight, True):
            return None
        model.rows += 1
        return True

    def predict(self, x: Any) -> Any:
        if not self._run(x, 0.0, 1.0, False):
            return None
        if not self.classifies:
            prediction = self.learner.predictions(self.scores)[0]
            return prediction.copy() if prediction.ndim else prediction.item()
        if self.outputs == 1:
            return self.labels[self.scores.item() >= 0]
        scores = self.scores[0]
        return self.labels[int(scores[1] >= scores[0]) if self.outputs == 2 else scores.argmax()]

    def probabilities(self, x: Any) -> dict[Any, float] | None:
        if not self._run(x, 0.0, 1.0, False):
            return None
        if self.outputs == 1:
            odds = math.exp(min(self.scores.item(), 700.0))
            return {self.labels[0]: 1 / (1 + odds), self.labels[1]: odds / (1 + odds)}
        return dict(zip(self.labels, np.exp(log_softmax(self.scores[0])).tolist(), strict=True))
