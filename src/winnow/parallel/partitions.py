"""Reading a partition a chunk at a time. A chunk depends only on its arguments, so it is safe to read twice."""

import contextlib
import dataclasses
import errno
import glob
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from winnow import readers
from winnow._jit import Array
from winnow.errors import DataError
from winnow.features.encoder import Features
from winnow.features.examples import Examples
from winnow.features.labels import factorize
from winnow.learners.base import State
from winnow.learners.batch import Rows
from winnow.model import Model
from winnow.readers.options import ReadOptions


def expanded(patterns: Iterable[str | os.PathLike[str]]) -> list[str]:
    """The files that these names or patterns stand for, as absolute paths, since a worker may be in another folder."""
    paths: list[str] = []
    for pattern in [os.fspath(each) for each in patterns]:
        if not (found := [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern))):
            raise FileNotFoundError(errno.ENOENT, "No such file", pattern)
        if odd := [path for path in found if not os.path.isfile(path)]:
            raise DataError(f"{odd[0]} is not a file. Workers read files, such as 'parts/*'.")
        paths += map(os.path.abspath, found)
    return paths


@dataclasses.dataclass
class Reading:
    """How every partition is read. Each starts from the same features, and numbers its new ones by itself."""

    #: Tells this run's open files from another's.
    run: str
    blank: Model
    features: State
    options: ReadOptions
    #: Raises an error for labels that will not do.
    check: Callable[[Examples], None]

    def new_features(self) -> Features:
        features = Model(self.blank.recipe, self.blank.features.encoding).features
        features.restore(self.features)
        return features


class Request(NamedTuple):
    """Some rows of the partition with this number. A file's chunk ends early once it holds so many values."""

    number: int
    start: int
    rows: int
    values: int


class Chunk(NamedTuple):
    batches: list[Examples]
    features: State
    width: int
    is_last: bool


class Survey(NamedTuple):
    """What the coordinator needs to know of a chunk before anyone learns from it."""

    rows: int
    values: int
    skipped: int
    labels: list[Any]
    #: The chunk, with only the last rows, which the coordinator will learn itself.
    held: Chunk


def read_chunk(reading: Reading, partition: Any, request: Request) -> Chunk:
    """A partition is a path, or else (X, y, sample weights)."""
    if isinstance(partition, str):
        key = reading.run, request.number
        cursor = _CURSORS.pop(key, None)
        if cursor and cursor.position > request.start:
            cursor.batches.close()
            cursor = None
        cursor = cursor or _Cursor(partition, reading)
        features, batches, is_last = cursor.features, cursor.take(request), cursor.waiting is None
        if not is_last:
            _CURSORS[key] = cursor
    else:
        features = reading.new_features()
        batches, is_last = _from_memory(features, partition, request)
    for examples in batches:
        reading.check(examples)
    width = max((width_of(examples) for examples in batches), default=0)
    return Chunk(batches, features.state(width), width, is_last)


def survey(chunk: Chunk, classifies: bool, share: float, fewest: int, most: int) -> Survey:
    rows = sum(map(len, chunk.batches))
    labelled = [each.labels for each in chunk.batches if classifies and each.labels is not None]
    labels = list(dict.fromkeys(label for each in labelled for label in factorize(each)[0]))
    held = between(chunk.batches, rows - min(max(int(share * rows), min(fewest, rows // 2)), most), rows)
    values, skipped = sum(map(_values, chunk.batches)), sum(each.skipped for each in chunk.batches)
    return Survey(
        rows, values, skipped, labels, chunk._replace(batches=[renumbered(examples, None) for examples in held])
    )


def between(batches: list[Examples], start: int, end: int) -> list[Examples]:
    """The rows from `start` to `end`, counted through all the batches."""
    found = []
    for examples in batches:
        if max(start, 0) < min(end, len(examples)) or (not len(examples) and start <= 0 < end):
            found.append(examples[max(start, 0) : end])
        start, end = start - len(examples), end - len(examples)
    return found


def renumbered(examples: Examples, slots: Array | None, width: int = 0) -> Examples:
    """The rows with feature j in `slots[j]`, and with no hold on the rows around them, which pickling would send."""
    X = examples.X
    if isinstance(X, Rows):  # Rows are dense only in the first features, which every partition shares.
        own = X.slots[X.starts[0] : X.starts[-1]]
        own, width = (own, X.width) if slots is None or X.dense else (slots[own], width)
        X = Rows(X.stored(), own, X.starts - X.starts[0], width, X.dense)
    return dataclasses.replace(examples, X=X, tags=None)


def width_of(examples: Examples) -> int:
    return examples.X.width if isinstance(examples.X, Rows) else examples.X.shape[-1]


def _values(examples: Examples) -> int:
    """About how many numbers it holds."""
    return 4 * len(examples) + (examples.X.stored() if isinstance(examples.X, Rows) else examples.X).size


def close_files(run: str) -> None:
    for key in [key for key in list(_CURSORS) if key[0] == run]:
        with contextlib.suppress(KeyError):
            _CURSORS.pop(key).batches.close()


class _Cursor:
    """An open file. A worker keeps it between rounds. One that finds none reads up to its rows again."""

    def __init__(self, path: str, reading: Reading) -> None:
        self.features, self.position = reading.new_features(), 0
        self.batches = readers.read([path], self.features, reading.options, grow=True)
        self.waiting = next(self.batches, None)

    def take(self, request: Request) -> list[Examples]:
        taken, values, end = [], 0, request.start + request.rows
        while self.waiting is not None and self.position < end and values < request.values:
            skipping = self.position < request.start
            count, whole = (request.start if skipping else end) - self.position, self.waiting
            examples, self.waiting = whole[:count], whole[count:] if count < len(whole) else next(self.batches, None)
            self.position += len(examples)
            if not skipping:
                taken.append(examples)
                values += _values(examples)
        return taken


_CURSORS: dict[tuple[str, int], _Cursor] = {}


def _from_memory(features: Features, partition: Any, request: Request) -> tuple[list[Examples], bool]:
    X, *columns = partition
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    rows, name = slice(request.start, min(request.start + request.rows, count)), f"Partition {request.number}"
    if any(column is not None and np.shape(column)[:1] != (count,) for column in columns):
        raise DataError(f"{name} has {count:,} rows, but not as many labels or weights.")
    if not count:
        return [], True
    try:
        examples = features.examples(_sliced(X.tocsr() if hasattr(X, "tocsr") else X, rows), grow=True)
    except DataError as error:
        raise DataError(f"{name}, counting from its row {rows.start}: {error}") from None
    examples.labels, examples.weights = (None if each is None else _column(_sliced(each, rows)) for each in columns)
    examples.source, examples.lines = name, np.arange(rows.start, rows.stop) + 1
    return [examples], rows.stop == count


def _sliced(values: Any, rows: slice) -> Any:
    return getattr(values, "iloc", values)[rows]


def _column(values: Any) -> Array:
    column = np.asarray(values)
    if column.size != len(column):
        raise DataError(f"Labels and weights should have one entry for each row, not the shape {column.shape}.")
    return (np.array(values, object) if column.dtype.kind == "U" else column).reshape(-1)
