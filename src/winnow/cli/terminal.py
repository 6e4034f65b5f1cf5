"""Writing for people. Every line goes through `inert`, so that users' text cannot drive the terminal."""

import contextlib
import json
import logging
import math
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import IO, Any

from winnow.report.text import inert, number


class ClosedPipe(Exception):
    """Whoever was reading the predictions has gone, which ends a run quietly."""


def say(*lines: str) -> None:
    """Write to standard error."""
    _write(sys.stderr, lines)


def show(*lines: str) -> None:
    """Write to standard output."""
    _write(sys.stdout, lines)


def show_json(facts: dict[str, Any]) -> None:
    show(json.dumps(_strict(facts), allow_nan=False))


def table(rows: Sequence[Sequence[Any]], text_columns: int = 1) -> list[str]:
    """Aligned lines: the first columns to the left, and the figures after them to the right."""
    cells = [[inert(cell if isinstance(cell, str) else number(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligns = [str.ljust] * text_columns + [str.rjust] * len(widths)
    return ["  " + "   ".join(aligns[i](cell, widths[i]) for i, cell in enumerate(row)).rstrip() for row in cells]


def _disconnect(stream: IO[Any]) -> None:
    """Send what is left for a closed pipe nowhere, so that flushing it at exit does not fail."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextlib.contextmanager
def notices() -> Iterator[None]:
    """Show each warning as one line, and say once if loops have to be compiled."""
    logger, said = logging.getLogger("winnow.compile"), False

    def announce(record: logging.LogRecord) -> bool:
        nonlocal said
        if not said:
            said = True
            say("Compiling for this machine. This takes some seconds, and is kept for later runs.")
        return False

    logger.setLevel(logging.INFO)
    logger.addFilter(announce)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            yield
    finally:
        logger.removeFilter(announce)


def _write(stream: IO[str], lines: Sequence[str]) -> None:
    text, encoding = "".join(inert(line) + "\n" for line in lines), getattr(stream, "encoding", None) or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        _disconnect(stream)


def _strict(value: Any) -> Any:
    """Plain data that JSON can hold, with null for infinity and NaN."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
