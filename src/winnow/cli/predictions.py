"""Predictions as CSV."""

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from winnow._jit import Array
from winnow.cli.digits import Digits
from winnow.cli.terminal import ClosedPipe
from winnow.errors import DataError
from winnow.files import atomic_write
from winnow.report.text import as_given, inert
from winnow.trace import Trace

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_NEEDS_CARE = re.compile(r'[",;\t\r\n]|\0\s*[-+=@]')
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # Spreadsheets in many locales split at semicolons too.

#: The names of some neighbouring columns, and their text in each row.
Block = tuple[list[str], Iterable[str]]


class PredictionWriter:
    """Writes `prediction`, then `tag` if `tagged`, then the probability of each of `classes` or of the prediction."""

    def __init__(self, file: BinaryIO, tagged: bool, classes: list[Any] | None, streaming: bool) -> None:
        self.file, self.tagged, self.classes = file, tagged, classes
        #: Whether someone may be reading as we write, so that nothing may be held back.
        self.streaming = streaming
        self.on_terminal, self._has_header = file.isatty(), False
        self._digits, self._width = Digits(), 0
        self._warned: set[str] = set()

    def write(self, trace: Trace, tags: Array | None) -> None:
        if not len(trace):
            return
        blocks = [self._predictions(trace)]
        if self.tagged:
            texts = [""] * len(trace) if tags is None else self._texts([tag or "" for tag in tags.tolist()])
            blocks.append((["tag"], texts))
        elif tags is not None:
            self._warn("The first rows have no tags, so the predictions have no column for later ones. Use --tags.")
        if trace.probabilities is not None and trace.classes is not None:
            blocks.append(self._probabilities(trace.probabilities, trace.classes.tolist()))
        header = [] if self._has_header else [",".join(self._texts([name for names, _ in blocks for name in names]))]
        lines = map(",".join, zip(*(cells for _, cells in blocks), strict=True))
        self._has_header = True
        try:
            self.file.write("\n".join([*header, *lines, ""]).encode(errors="backslashreplace"))
            self.file.flush()
        except BrokenPipeError:
            raise ClosedPipe from None

    def _predictions(self, trace: Trace) -> Block:
        if trace.classes is not None:
            labels = trace.classes.tolist()
            # Before any class is known the prediction is empty. Unquoted and alone, it would be no row at all.
            cells = dict(zip([*labels, None], [*self._texts([str(as_given(c)) for c in labels]), '""'], strict=True))
            return ["prediction"], map(cells.__getitem__, trace.predictions.tolist())
        values = trace.predictions.reshape(len(trace), -1)
        names = (
            [f"prediction_{j + 1}" for j in range(values.shape[1])] if trace.predictions.ndim > 1 else ["prediction"]
        )
        self._width = self._width or len(names)
        if len(names) != self._width:
            raise DataError(
                "Each prediction has a column for each feature, and a new feature has appeared. Use a table."
            )
        return names, self._digits.rows(values)

    def _probabilities(self, probabilities: Array, known: list[Any]) -> Block:
        if self.classes is None:
            best = self._digits.rows(probabilities.max(axis=1, keepdims=True)) if known else [""] * len(probabilities)
            return ["probability"], best
        place = {label: column for column, label in enumerate(known)}
        if len(place) > len(self.classes):
            self._warn("A class that was not declared has appeared. Its probability has no column.")
        names = [f"p_{as_given(label)}" for label in self.classes]
        return names, self._digits.rows(probabilities[:, [place[label] for label in self.classes]])

    def _texts(self, texts: list[str]) -> list[str]:
        if self.on_terminal:
            texts = list(map(inert, texts))
        return list(map(_cell, texts)) if _NEEDS_CARE.search("\0".join(["", *texts])) else texts

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, stacklevel=1)


@contextlib.contextmanager
def open_predictions(path: str, live: bool, tagged: bool, classes: list[Any] | None) -> Iterator[PredictionWriter]:
    """A file appears whole, at the end, unless the input is `live` and may have no end."""
    streaming = path == "-" or live or (os.path.exists(path) and not os.path.isfile(path))
    with contextlib.ExitStack() as stack:
        if path == "-":
            # Without Python's own buffer, whose last flush would wait for ever on a reader that has stalled.
            file: Any = _Unbuffered(getattr(sys.stdout.buffer, "raw", sys.stdout.buffer))
        elif streaming:
            file = _Unbuffered(stack.enter_context(open(path, "wb", buffering=0)))
        else:
            file = stack.enter_context(atomic_write(path))
        yield PredictionWriter(file, tagged, classes, streaming)


class _Unbuffered:
    """A raw file whose `write` takes all that it is given."""

    def __init__(self, raw: Any) -> None:
        self.raw, self.isatty, self.flush = raw, raw.isatty, raw.flush

    def write(self, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            rest = rest[self.raw.write(rest) :]


def _cell(text: str) -> str:
    """Text that a spreadsheet shows as it is, and never runs as a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
