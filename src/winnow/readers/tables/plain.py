"""A short cut past DuckDB for a long block of lines with no quotes, in which every number is bare."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from winnow._jit import Array, compiled, inlined
from winnow._jit.words import at, byte_at, lowest_bit, matches, shifted, without_lowest_bit, word_at
from winnow.readers.text.decimals import inline_number

_LF = ord("\n")
_PADDING = bytes(128)
_UNWANTED = -1


def split(
    text: bytes, count: int, delimiter: bytes, width: int, columns: tuple[Sequence[int], ...], missing: Collection[str]
) -> dict[int, Any] | None:
    """`columns` are the positions of the numbers and of the strings. None unless all `count` lines are plain rows."""
    numeric, verbatim = columns
    places = np.full(width, _UNWANTED)
    places[[*numeric, *verbatim]] = np.arange(len(numeric) + len(verbatim))
    words = [int.from_bytes(word, "little") for word in map(str.encode, missing) if len(word) < 8]
    data = np.frombuffer(text + _PADDING, np.uint8)
    numbers, spans = np.empty((len(numeric), count)), np.empty((len(verbatim), count, 2), np.int64)
    if not _split(data, len(text), delimiter[0], places, np.array(words), numbers, spans):
        return None
    cells, joined = dict[int, Any](zip(numeric, numbers, strict=True)), np.empty(len(data), np.uint8)
    for position, own in zip(verbatim, spans, strict=True):
        cells[position] = str(joined.data[: _join(data, own, joined) - 1], "utf-8").split("\n")
    return cells


@compiled
def _split(text: Array, size: int, delimiter: int, places: Array, missing: Array, numbers: Array, spans: Array) -> bool:
    row = column = start = 0
    for offset in range(0, size, 64):
        ends = matches(text, offset, delimiter) | matches(text, offset, _LF)
        while ends:
            end, ends = offset + lowest_bit(ends), without_lowest_bit(ends)
            place, is_last = places[at(column)], column == len(places) - 1
            if (byte_at(text, end) == _LF) != is_last:
                return False
            if place >= len(numbers):
                spans[at(place - len(numbers)), at(row), 0], spans[at(place - len(numbers)), at(row), 1] = start, end
            elif place != _UNWANTED:
                value = numbers[at(place), at(row)] = inline_number(text, start, end) if end > start else np.nan
                if not abs(value) < np.inf and not _is_among(missing, text, start, end):
                    return False
            row, column, start = row + is_last, 0 if is_last else column + 1, end + 1
    return True


@inlined
def _is_among(words: Array, text: Array, start: int, end: int) -> bool:
    word, found = word_at(text, start) & ~shifted(-1, 8 * (end - start)), False
    for other in words:
        found |= word == other
    return found & (end - start < 8)


@compiled
def _join(text: Array, spans: Array, joined: Array) -> int:
    """Write each span with a line feed after it, and give their size."""
    size = 0
    for row in range(len(spans)):
        for i in range(spans[row, 0], spans[row, 1]):
            joined[at(size)] = text[at(i)]
            size += 1
        joined[at(size)] = _LF
        size += 1
    return size
