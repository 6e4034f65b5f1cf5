"""A learner together with what its features and classes are called. Every interface goes through it."""

import contextlib
import copy
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, RowError
from winnow.features.encoder import Encoding, Features
from winnow.features.examples import Examples
from winnow.features.labels import Classes, as_targets
from winnow.features.screening import screen, screen_weights
from winnow.learners.base import Learner, Recipe
from winnow.learners.batch import Batch, Instances, Rows, Space
from winnow.trace import Trace, best_classes, class_scores, class_trace, labels_of, plain_trace

T = TypeVar("T")

# A call into a learner covers about this many products at most, so that an interrupt is never kept waiting.
_BATCH_WORK = 2**22
_FOR_MATRICES = {
    "classify": " Use AutoMatrixClassifier (--learner auto-matrix).",
    "regress": " Use MatrixEG (--learner matrix-eg).",
}


class Model:
    """Encode input with `features`, then hand the examples to `run`."""

    def __init__(self, recipe: Recipe, encoding: Encoding | None = None) -> None:
        self.recipe = recipe
        self.features = Features(encoding)
        self.features.needs_label = recipe.task != "unsupervised"
        self.features.numeric_only, self.features.widens = recipe.numeric_only, recipe.widens
        self.features.keeps_missing = recipe.keeps_missing
        self.classes = Classes()
        #: Started by the first rows that are learned from.
        self.learner: Learner | None = None
        #: The features that the learner has room for.
        self.width = 0
        #: The rows that have gone by while learning, and the missing values in them.
        self.rows = 0
        self.missing = 0
        #: How many calls to learn have passed their checks. Until one does, the learner is untouched.
        self.accepted = 0
        #: What an interface keeps with the model, as plain data.
        self.notes: dict[str, Any] = {}
        #: Even predicting uses the learner's working space, so threads that share a model take turns.
        self.lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())

    def start(self) -> Learner:
        """A new learner for the model's features."""
        space = self.features.space or Space()
        kinds = ["matrices" if len(space.shape) == 2 else "rows", *["complex"] * space.complex]
        if refused := [kind for kind in kinds if kind not in self.recipe.accepts]:
            what = "Complex data not supported" if refused[-1] == "complex" else f"The input is {refused[0]}"
            takes, way_out = " or ".join(self.recipe.accepts), _FOR_MATRICES.get(self.recipe.task, "")
            raise DataError(f"{what}: {type(self.recipe).__name__} takes {takes}.{way_out * (refused == ['matrices'])}")
        return self.recipe.start(space)

    def grow(self, learner: Learner, width: int) -> None:
        classes = max(len(self.classes), 2) if self.recipe.task == "classify" else 0
        if learner.grown_to != (width, classes):
            learner.grow(width, classes)
            learner.grown_to = width, classes

    def revisit(self, again: bool) -> None:
        """Say whether the rows to come have been learned in an earlier pass."""
        if self.learner:
            self.learner.revisit(again)

    def run(self, examples: Examples, learn: bool) -> Iterator[Trace]:
        """Predict each row, then learn it if asked to. Yields the trace of one short stretch of rows after another.

        All the rows are checked before the first is learned. The model is whole at each yield.
        """
        return self._run(examples, learn, self._trace)

    def learn(self, examples: Examples) -> Iterator[None]:
        """As `run`, without the cost of traces."""
        if self._is_worth_a_try(examples):
            before = {
                name: getattr(self, name) for name in ("learner", "classes", "width", "rows", "missing", "accepted")
            }
            self.learner, self.classes = copy.deepcopy(self.learner), self.classes.copy()
            with contextlib.suppress(DataError):
                yield from self._run(examples, True, _nothing, unscreened=True)
                return
            vars(self).update(before)
        yield from self._run(examples, True, _nothing)

    def predict(self, examples: Examples) -> Array:
        """The predictions of `run`, without learning and without the rest of a trace."""
        if self.recipe.task != "classify":
            return self._read_off(examples, lambda learner, batch: learner.predictions(batch.scores))
        labels, numbers = self.classes.ordered()
        return self._read_off(examples, lambda _, batch: labels_of(best_classes(batch, numbers), labels, numbers))

    def class_scores(self, examples: Examples) -> Array:
        """Likewise, a classifier's scores."""
        numbers = self.classes.ordered()[1]
        return self._read_off(examples, lambda _, batch: class_scores(batch, numbers))

    def _read_off(self, examples: Examples, report: Callable[[Learner, Batch], Array]) -> Array:
        if self.learner and self.learner.trips:
            with contextlib.suppress(DataError):
                return _joined(self._run(examples, False, report, unscreened=True), len(examples))
        return _joined(self._run(examples, False, report), len(examples))

    def _is_worth_a_try(self, examples: Examples) -> bool:
        """Whether to learn first, with a copy of the learner, and look for NaN and infinity only if that fails.

        It spares a pass over input that is too long to stay in the processor's cache.
        """
        if not isinstance(X := examples.X, Rows):
            return False
        weights = X.width * max(len(self.classes) - 1, 1)
        return len(X.stored()) > max(_BATCH_WORK, 32 * weights) and (self.learner or self.start()).trips

    def _trace(self, learner: Learner, batch: Batch) -> Trace:
        if self.recipe.task == "classify":
            return class_trace(learner, batch, self.classes)
        return plain_trace(learner, batch)

    def _run(
        self, examples: Examples, learn: bool, report: Callable[[Learner, Batch], T], unscreened: bool = False
    ) -> Iterator[T]:
        learner = self.learner or self.start()
        width = max(self.width, examples.X.width if isinstance(examples.X, Rows) else examples.X.shape[-1])
        if learn and not self.recipe.online and self.recipe.task == "classify" and examples.labels is not None:
            self.classes.declare(examples.labels.tolist())
        X, screened = examples.X, unscreened or learner.screens(examples.X)
        with _located(examples, 0):
            y, new_classes = self._targets(examples)
            weights = None if examples.weights is None else screen_weights(examples.weights)
            # Rows that are only scored are checked a stretch at a time, while they are in the processor's cache.
            X, missing = self._checked(learner, X, y, screened) if learn else (X, 0)
        self.grow(learner, width)
        if learn:
            self.learner, self.width, self.missing = learner, width, self.missing + missing + examples.missing
            self.accepted += 1
        columns = (y, 0.0 if self.recipe.task == "unsupervised" else np.nan), (weights, 1.0), (examples.base, 0.0)
        for start, end in self._stretches(learner, X, learn, new_classes if learn else ()):
            rows = X if end - start == len(X) else X[start:end]
            targets, weight, base = (
                np.full(end - start, usual) if given is None else given[start:end] for given, usual in columns
            )
            if not learn:
                with _located(examples, start):
                    rows = self._checked(learner, rows, targets, screened)[0]
            batch = Batch(rows, targets, weight, base, np.empty((end - start, learner.outputs)))
            # A row of a new class is predicted among the classes before it, and only then learned with its own.
            is_new = learn and start in new_classes
            self._step(learner, batch, learn and not is_new, examples, start)
            reported = report(learner, batch)
            if is_new:
                self.classes.add(new_classes[start])
                self.grow(learner, width)
                batch.scores = np.empty((1, learner.outputs))
                self._step(learner, batch, True, examples, start)
            yield reported

    def _targets(self, examples: Examples) -> tuple[Array | None, dict[int, Any]]:
        """The targets or the numbers of the classes, and the rows where new classes first appear."""
        if self.recipe.task == "unsupervised" or examples.labels is None:
            return None, {}
        if self.recipe.task == "classify":
            return self.classes.encode(examples.labels)
        return as_targets(examples.labels), {}

    def _checked(self, learner: Learner, X: Instances, y: Array | None, screened: bool) -> tuple[Instances, int]:
        """X as the learner takes it, and the count of its missing values."""
        X, missing = (X, 0) if screened else screen(X, self.recipe.keeps_missing)
        learner.check(X, np.zeros(0) if y is None else y)
        return X, missing

    def _stretches(
        self, learner: Learner, X: Instances, learn: bool, alone: Iterable[int]
    ) -> Iterator[tuple[int, int]]:
        count = step = max(len(X), 1)
        if self.recipe.online:
            values = len(X.stored()) if isinstance(X, Rows) else X.size
            most = max(learner.batch_rows, 0 if learn else learner.scoring_rows)
            step = min(most, max(_BATCH_WORK * count // max(values * learner.outputs, 1), 1))
        cuts = {*range(0, count, step), len(X), *alone, *(row + 1 for row in alone)}
        return itertools.pairwise(sorted(cuts)) if len(X) else iter([(0, 0)])

    def _step(self, learner: Learner, batch: Batch, learn: bool, examples: Examples, start: int) -> None:
        with _located(examples, start, learn):
            try:
                learner.run(batch, learn)
            except RowError as error:
                self.rows += learn * error.row
                raise
        self.rows += learn * len(batch)

    def coefficients(self) -> tuple[Array, Array] | None:
        """Weights and intercepts in the order of the classes. With two classes there is one row, for the later."""
        found = self.learner.coefficients() if self.learner else None
        if not found or self.recipe.task != "classify":
            return found
        numbers = self.classes.ordered()[1]
        if len(numbers) > 2:
            return found[0][numbers], found[1][numbers]
        sign = -1 if list(numbers) == [1, 0] else 1
        weights, intercepts = (sign * (a if len(a) == 1 else a[1:] - a[:1]) for a in found)
        return weights, intercepts


def _nothing(learner: Learner, batch: Batch) -> None:
    pass


def _joined(stretches: Iterator[Array], count: int) -> Array:
    if len(first := next(stretches)) == count:
        return first
    whole, end = np.empty_like(first, shape=(count, *first.shape[1:])), 0
    for stretch in itertools.chain([first], stretches):
        whole[end : end + len(stretch)] = stretch
        end += len(stretch)
    return whole


@contextlib.contextmanager
def _located(examples: Examples, start: int, learning: bool = False) -> Iterator[None]:
    """Say where a bad row is in the user's terms."""
    try:
        yield
    except RowError as error:
        row = start + error.row
        taken = f" The {row:,} rows before it were learned." if learning and examples.source is None else ""
        raise DataError(f"{examples.locate(row)}: {error.cause}.{taken}") from None
