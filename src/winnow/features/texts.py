"""A column of strings as stretches of one UTF-8 buffer, so that a long table needs no Python object for each cell."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from winnow._jit import Array, compiled, inlined
from winnow._jit.words import at, byte_at, shifted, word_at
from winnow.features.cells import MISSING, categories, joined

_SPACE, _POINT, _ZERO = b" .0"
# In UTF-8, the first byte of the no-break space, and that of the first combining accent.
_ODD_SPACE, _ACCENTS = 0xC2, 0xCC


class Texts:
    """Cell i is `data[spans[i, 0]:spans[i, 1]]`. The data has 8 bytes to spare after the last."""

    def __init__(self, data: Array, spans: Array) -> None:
        self.data, self.spans = data, spans

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Texts":
        """A zero character becomes a space."""
        data = np.frombuffer(bytearray(joined(strings, "\0") + "\0" * 8, "utf-8", "surrogatepass"), np.uint8)
        spans = np.zeros((len(strings), 2), np.int64)
        spans[:, 1] = np.flatnonzero(data == 0)[: len(strings)]
        spans[1:, 0] = spans[:-1, 1] + 1
        return cls(data, spans)

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: Any) -> Any:
        return self[[rows]].tolist()[0] if isinstance(rows, int) else Texts(self.data, self.spans[rows])

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def tolist(self) -> list[str]:
        return str(row_by_row([self]).data, "utf-8", "surrogatepass").split("\0")[:-1]

    def sizes(self) -> Array:
        return self.spans[:, 1] - self.spans[:, 0]

    def categories(self) -> "Texts":
        """`category` of each cell."""
        spans = self.spans.copy()
        if _blank_missing(self.data, spans, _MISSING):
            return Texts(self.data, spans)
        return Texts.of(categories(self.tolist()))


def row_by_row(columns: Sequence[Texts]) -> Array:
    """The cells of a table in reading order, each with a zero after it."""
    if not columns:
        return np.zeros(0, np.uint8)
    sizes = sum(column.sizes() for column in columns) + len(columns)
    places = np.cumsum(sizes) - sizes
    text = np.empty(sizes.sum(), np.uint8)
    for column in columns:
        _copy(column.data, np.ascontiguousarray(column.spans), text, places)
    return text


def short_words(words: Collection[str]) -> Array:
    """Those of up to 7 bytes, for `is_among`."""
    return np.array([int.from_bytes(word, "little") for word in map(str.encode, words) if len(word) < 8])


_MISSING = short_words(MISSING)


@inlined
def is_among(words: Array, text: Array, start: int, end: int) -> bool:
    word, found = word_at(text, start) & ~shifted(-1, 8 * (end - start)), False
    for i in range(len(words)):
        found |= word == words[i]
    return found & (end - start < 8)


@compiled
def _copy(data: Array, spans: Array, text: Array, places: Array) -> None:
    for row in range(len(spans)):
        start, place = spans[row, 0], places[row]
        while start < spans[row, 1]:
            text[at(place)] = data[at(start)]
            start, place = start + 1, place + 1
        text[at(place)], places[row] = 0, place + 1


@compiled
def _blank_missing(data: Array, spans: Array, missing: Array) -> bool:
    """False if a cell might be padded, a whole number with a point, or spelt with separate accents."""
    for row in range(len(spans)):
        start, end = spans[row, 0], spans[row, 1]
        if is_among(missing, data, start, end):
            spans[row, 1] = start
            continue
        i, has_point, is_odd = start, False, (byte_at(data, start) == _SPACE) | (byte_at(data, end - 1) == _SPACE)
        while i < end:
            byte, i = byte_at(data, i), i + 1
            has_point |= byte == _POINT
            is_odd |= (byte < _SPACE) | (byte == _ODD_SPACE) | (byte >= _ACCENTS)
        if is_odd or (has_point and byte_at(data, end - 1) == _ZERO):
            return False
    return True
