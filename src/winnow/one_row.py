"""A short cut for one row at a time, which spares it all the set-up that a batch can afford."""

import contextlib
import math
from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, Struct, bind, compiled, direct
from winnow.errors import DataError, RowError, WinnowError
from winnow.features.dicts import PLAIN_NUMBERS, DictReader
from winnow.features.entries import Filler, Room
from winnow.features.known import Known
from winnow.learners.base import Learner
from winnow.learners.batch import Batch, Rows, Space
from winnow.losses import log_softmax
from winnow.model import Model

_NO_LABELS = np.zeros(0)


class Stage(Struct):
    """A batch of one sparse row, and room for its categories. That of one dense row shares its label and weight."""

    known: Known
    sparse: Batch
    later: Array

    def label(self, y: float, weight: float) -> bool:
        self.sparse.y[0], self.sparse.weight[0] = y, weight
        return 0 <= weight < np.inf and abs(y) < np.inf


@compiled(nogil=False)
def _stage_known(stage: Stage, x: Any, y: float, weight: float, grow: bool) -> int:
    """Gives the number of new features, or −1 having changed nothing."""
    names = stage.known.vocabulary.features
    before = names.count
    if stage.label(y, weight) and stage.known.read(x, stage.sparse.X, stage.later, grow):
        return names.count - before
    names.truncate(before)
    return -1


@direct
@compiled(nogil=False)
def _stage_filled(stage: Stage, X: Rows, y: float, weight: float) -> bool:
    """Check a row that is in place."""
    plain = stage.label(y, weight)
    for k in range(X.starts[1]):
        plain &= abs(X.values[k]) < np.inf
    return plain


class OneRow:
    """Takes a row of a known class: a dict with no infinity, or a finite array of the model's width.

    Its methods give None for anything else, having changed nothing, and the row must then go through `Model.run`.
    """

    #: No model holds this entry point, through which whatever measures a model would reach the whole interpreter.
    stage_known: ClassVar[Any]

    def __init__(self, model: Model) -> None:
        self.model, self.task, self.accepted = model, model.recipe.task, -1
        self.dicts: DictReader | None = None
        self.array = np.zeros((1, 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return OneRow, (self.model,)

    def _catch_up(self) -> None:
        """Follow what the model has learned the long way round."""
        model, features = self.model, self.model.features
        assert model.learner is not None and features.space is not None
        self.accepted, self.learner, shape = model.accepted, model.learner, features.space.shape
        self.labels = sorted(model.classes.numbers, key=model.classes.numbers.__getitem__)
        self.predicts_score = self.task != "classify" and type(self.learner).predictions is Learner.predictions
        self.checks = type(self.learner).check is not Learner.check
        self.usable = model.recipe.online and len(shape) < 2 and len(self.labels) >= 2 * (self.task == "classify")
        self.array_shape = shape if features.space == Space((model.width,)) and features.coder.is_plain() else None
        self.keeps_zeros, self.widens = features.keeps_missing, not shape or features.widens
        #: Whether the learner must be told which keys are absent, since it would take them for zeros.
        needs_gaps = self.keeps_zeros and bool(shape)
        self.takes_cells = not (needs_gaps or features.interactions)
        if self.dicts is not features.dicts or self.array.size != (self.array_shape or [0])[0]:
            self.dicts, self.array = features.dicts, np.zeros((1, *(self.array_shape or [0])))
            self.known = Known.start(features)
            self._make_room(max(32, needs_gaps * model.width))
        self.known.fewest = needs_gaps * model.width
        is_named = len(features.vocabulary) == model.width
        self.known.by_name = is_named and self.takes_cells and features.keys_are_names()
        self._fit_learner()

    def _make_room(self, room: int) -> None:
        """For so many values, or for as many bytes of text."""
        self.room, self.scores = room, np.zeros((1, 0))
        self.filler = Filler.start(self.model.features.vocabulary, self.keeps_zeros, Room(1, room, room, room // 3))
        rest = *np.zeros((3, 1)), self.scores
        self.sparse, self.dense = Batch(self.filler.rows, *rest), Batch(Rows.from_dense(self.array), *rest)
        self.stage = Stage(self.known, self.sparse, np.zeros(room, np.uint32))
        OneRow.stage_known = staticmethod(bind(_stage_known, self.stage, {}, 0.0, 0.0, False))
        self._fit_learner()

    def _fit_learner(self) -> None:
        self.sparse.X.width = self.model.width
        if self.learner.outputs != self.scores.shape[1]:
            self.scores = self.sparse.scores = self.dense.scores = np.zeros((1, self.learner.outputs))

    def _run(self, x: Any, y: float, weight: float, learn: bool) -> bool:
        if self.accepted != self.model.accepted:
            self._catch_up()
        if not self.usable:
            return False
        if isinstance(x, dict):
            new = self.stage_known(self.stage, x if type(x) is dict else dict(x), y, weight, learn)
            if new and not self._stage_new(x, float(y), float(weight), learn, is_read=new > 0):
                return False
            batch = self.sparse
        elif type(x) is np.ndarray and x.shape == self.array_shape and x.dtype.kind in "biuf":
            self.array[0], batch = x, self.dense
            if not _stage_filled(self.stage, batch.X, float(y), float(weight)):
                return False
        else:
            return False
        try:
            if self.checks:
                self.learner.check(batch.X, batch.y if learn else _NO_LABELS)
            self.learner.run(batch, learn)
        except RowError as error:
            raise DataError(f"Row 0: {error.cause}.") from None
        return True

    def _stage_new(self, x: dict[Any, Any], y: float, weight: float, learn: bool, is_read: bool) -> bool:
        """A dict with new keys or categories, or with text, dates or missing values."""
        model, vocabulary = self.model, self.model.features.vocabulary
        before, is_staged = model.width if is_read else len(vocabulary), False
        with contextlib.suppress(WinnowError, OverflowError):
            if is_read:
                is_staged = self._admit(0)
            elif self.takes_cells and before == model.width:  # The columns of arrays get their names the long way.
                is_staged = self._fill(x, y, weight, learn)
        if not is_staged:
            vocabulary.truncate(before)
            self._fit_learner()
        if not is_read:
            self.known.remember(x, model.features, model.width)
        return is_staged

    def _fill(self, x: dict[Any, Any], y: float, weight: float, learn: bool) -> bool:
        cells = self.model.features.dicts.read([x])
        if len(cells.text) > self.room:
            self._make_room(2 * len(cells.text))
        missing = self.filler.fill(cells, learn)
        return _stage_filled(self.stage, self.sparse.X, y, weight) and (not learn or self._admit(missing))

    def _admit(self, missing: int) -> bool:
        """Let the model take on the staged row's new features, and count its missing values."""
        model, rows, width = self.model, self.sparse.X, len(self.model.features.vocabulary)
        if width > model.width or missing:
            rows.width = width
            self.learner.check(rows, self.sparse.y)  # A row that is refused must leave the model as it was.
        if width > model.width:
            if not self.widens:
                return False
            model.grow(self.learner, width)
            model.width, self.array_shape = width, None
            self._fit_learner()
        model.missing += missing
        return True

    def learn(self, x: Any, y: Any, weight: float) -> bool | None:
        model = self.model
        if self.task != "regress":
            y = model.classes.numbers.get(y) if self.task == "classify" else 0.0
        with model.lock:
            if type(y) not in PLAIN_NUMBERS or type(weight) not in PLAIN_NUMBERS or not self._run(x, y, weight, True):
                return None
            model.rows += 1
        return True

    def predict(self, x: Any) -> Any:
        with self.model.lock:
            if not self._run(x, 0.0, 1.0, False):
                return None
            if self.predicts_score:
                return self.scores.item(0)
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
