"""The data of one command."""

import io
import os
import stat
import sys
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import numpy as np

from winnow import readers
from winnow.cli.options import Reading
from winnow.errors import DataError
from winnow.features.examples import Examples
from winnow.learners.batch import Rows
from winnow.limits import require_memory
from winnow.model import Model
from winnow.readers.options import ReadOptions
from winnow.report.text import briefly

#: The task and the kind of labels are judged on this many rows.
HEAD_ROWS = 1000


class Source:
    """Files or a pipe, as examples in the model's features. Iterating makes one pass."""

    def __init__(self, paths: Sequence[str], model: Model, reading: Reading, learn: bool) -> None:
        self.paths, self.features, self.learn = paths, model.features, learn
        self.name = briefly(["standard input" if path == "-" else path for path in paths], 3)
        #: The classes declared now or when the model was trained, as typed.
        self.classes = list(dict.fromkeys(model.notes.get("classes", []) + _items(reading.classes)))
        words = [label for label in model.classes.numbers if isinstance(label, str)]
        delimiter = "\t" if reading.delimiter in ("tab", r"\t") else reading.delimiter
        settings: dict[str, Any] = {"classes": tuple(dict.fromkeys(self.classes + words)), "delimiter": delimiter}
        settings["columns"] = tuple(_items(reading.columns))
        self.options = ReadOptions(**vars(reading) | settings)
        self._stream: Generator[Examples, None, None] = self._read()
        self._head: list[Examples] = []
        self._error: DataError | None = None
        sizes = list(map(_size, paths))
        #: Whether rows may be slow to come, so that none is to be waited for.
        self.live = None in sizes
        self.size = None if self.live else sum(filter(None, sizes))

    def head(self) -> list[Examples]:
        """The first batches, which the pass will still yield: `HEAD_ROWS` rows, or what a pipe has ready."""
        try:
            while not self._error and sum(map(len, self._head)) < (1 if self.live else HEAD_ROWS):
                self._head.append(next(self._stream))
        except StopIteration:
            pass
        except DataError as error:
            if not any(map(len, self._head)):
                raise
            self._error = error  # It waits its turn, behind the good rows before it.
        if not any(map(len, self._head)):
            raise DataError(f"{self.name} has no rows{', other than bad ones' * bool(self._head)}.")
        return self._head

    def has_tags(self) -> bool:
        """Whether the first batches have tags. A pipe's later lines cannot be seen, so its VW text is taken to."""
        is_vw = any(readers.format_of(path, self.options) == "vw" for path in self.paths)
        return (is_vw and self.live) or any(examples.tags is not None for examples in self._head)

    def __iter__(self) -> Iterator[Examples]:
        while self._head:
            yield self._head.pop(0)
        if self._error:
            raise self._error
        yield from self._stream

    def rewind(self) -> None:
        self._stream = self._read()

    def close(self) -> None:
        self._stream.close()

    def _read(self) -> Generator[Examples, None, None]:
        return readers.read(self.paths, self.features, self.options, self.learn)


def _items(lists: list[str] | None) -> list[str]:
    """What an option names with commas, or by being repeated."""
    return [word.strip() for words in lists or () for word in words.split(",") if word.strip()]


def _size(path: str) -> int | None:
    """The bytes in a file, or None for a pipe."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
    except io.UnsupportedOperation:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


class Store:
    """Examples kept in memory for `purpose`, within the limit on it."""

    def __init__(self, purpose: str, way_out: str) -> None:
        self.purpose, self.way_out = purpose, way_out
        self.parts: list[Examples] = []
        self._bytes = 0

    def add(self, examples: Examples) -> None:
        values = examples.X.stored() if isinstance(examples.X, Rows) else examples.X
        self._bytes += 4 * values.nbytes + 200 * len(examples)  # With room for the copies that the work makes.
        require_memory(self._bytes, f"Keeping the rows in memory for {self.purpose}", self.way_out)
        self.parts += [examples] if len(examples) else []

    def joined(self) -> Examples:
        parts, columns = self.parts, dict[str, Any]()
        for name, absent in {"labels": np.nan, "weights": 1.0, "base": 0.0, "tags": None, "lines": 0}.items():
            arrays = [getattr(part, name) for part in parts]
            if any(array is not None for array in arrays):
                filled = [np.full(len(p), absent) if a is None else a for p, a in zip(parts, arrays, strict=True)]
                columns[name] = np.concatenate(filled)
        source = " or ".join(dict.fromkeys(str(part.source) for part in parts))
        missing = sum(part.missing for part in parts)
        return Examples(_stacked([part.X for part in parts]), source=source, missing=missing, **columns)


def _stacked(blocks: list[Any]) -> Any:
    if not isinstance(blocks[0], Rows):
        return np.concatenate(blocks)
    width = max(rows.width for rows in blocks)
    if all(rows.dense for rows in blocks):
        return Rows.from_dense(np.concatenate([rows.to_dense(width) for rows in blocks]))
    slots = [
        np.tile(np.arange(rows.width, dtype=np.uint32), len(rows))
        if rows.dense
        else rows.slots[rows.starts[0] : rows.starts[-1]]
        for rows in blocks
    ]
    starts = np.concatenate([[0], *(np.diff(rows.starts) for rows in blocks)]).cumsum()
    return Rows(np.concatenate([rows.stored() for rows in blocks]), np.concatenate(slots), starts, width)
