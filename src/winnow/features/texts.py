"""A column of strings as stretches of one UTF-8 buffer, so that a long table needs no Python object for each cell."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from winnow._jit import Array, compiled, inlined
from winnow._jit.words import at, byte_at, shifted, word_at
from winnow.features.cells import MISSING, categories, joined
from winnow.features.vocabulary import PLAIN, Vocabulary

_SPACE, _POINT, _ZERO = b" .0"
# In UTF-8, the first byte of the no-break space, and that of the first combining accent.
_ODD_SPACE, _ACCENTS = 0xC2, 0xCC


class Texts:
    """Cell i is `data[spans[i, 0]:spans[i, 1]]`. The data has 8 bytes to spare after the last."""

    def __init__(self, data: Array, spans: Array, is_ascii: bool) -> None:
        """`is_ascii` is of all the data, which the columns of a block share."""
        self.data, self.spans, self.is_ascii = data, spans, is_ascii

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Texts":
        """A zero character becomes a space."""
        text = joined(strings, "\0") + "\0" * 8
        data = np.frombuffer(bytearray(text, "utf-8", "surrogatepass"), np.uint8)
        spans = np.zeros((len(strings), 2), np.int64)
        spans[:, 1] = np.flatnonzero(data == 0)[: len(strings)]
        spans[1:, 0] = spans[:-1, 1] + 1
        return cls(data, spans, text.isascii())

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: Any) -> Any:
        return self[[rows]].tolist()[0] if isinstance(rows, int) else Texts(self.data, self.spans[rows], self.is_ascii)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def tolist(self) -> list[str]:
        return str(row_by_row([self]).data, "utf-8", "surrogatepass").split("\0")[:-1]

    def sizes(self) -> Array:
        return self.spans[:, 1] - self.spans[:, 0]

    def count_empty(self) -> int:
        return len(self) - int(np.count_nonzero(self.sizes()))

    def factorized(self) -> tuple[list[str], Array]:
        """The distinct cells, and the position of each cell among them."""
        vocabulary, text = Vocabulary(), np.append(row_by_row([self]), np.zeros(8, np.uint8))
        codes = vocabulary.slots_at(PLAIN, text, np.append(0, np.cumsum(self.sizes() + 1)), True)
        rows = np.empty(len(vocabulary), np.intp)
        rows[codes] = np.arange(len(codes))
        return self[rows].tolist(), codes

    def categories(self) -> "Texts":
        """`category` of each cell."""
        spans = self.spans.copy()
        if _blank_missing(self.data, spans, _MISSING, self.is_ascii):
            return Texts(self.data, spans, self.is_ascii)
        return Texts.of(categories(self.tolist()))


def row_by_row(columns: Sequence[Texts]) -> Array:
    """The cells of a table in reading order, each with a zero after it."""
    if not columns:
        return np.zeros(0, np.uint8)
    sizes = np.sum([column.sizes() + 1 for column in columns], axis=0)
    places = np.cumsum(sizes) - sizes
    text = np.empty(sizes.sum(), np.uint8)
    for column in columns:
        _copy(column.data, np.ascontiguousarray(column.spans), text, places)
    return text


def short_words(words: Collection[str]) -> Array:
    """Those of up to 7 bytes, for `is_among`."""
    return np.sort([int.from_bytes(word, "little") for word in map(str.encode, words) if len(word) < 8])


_MISSING = short_words(MISSING)


@inlined
def is_among(words: Array, text: Array, start: int, end: int) -> bool:
    word, found = word_at(text, start) & ~shifted(-1, 8 * (end - start)), False
    for i in range(len(words) if end - start < 8 and word <= words[-1] else 0):
        found |= word == words[i]
    return found


@compiled
def _copy(data: Array, spans: Array, text: Array, places: Array) -> None:
    for row in range(len(spans)):
        start, place = spans[row, 0], places[row]
        while start < spans[row, 1]:
            text[at(place)] = data[at(start)]
            start, place = start + 1, place + 1
        text[at(place)], places[row] = 0, place + 1


@compiled
def _blank_missing(data: Array, spans: Array, missing: Array, is_ascii: bool) -> bool:
    """False if a cell might be padded, a whole number with a point, or spelt with separate accents."""
    for row in range(len(spans)):
        i, end = spans[row, 0], spans[row, 1]
        if is_among(missing, data, i, end):
            spans[row, 1] = i
            continue
        last = byte_at(data, end - 1)
        is_odd = (byte_at(data, i) <= _SPACE) | (last <= _SPACE)
        while i < end and (last == _ZERO or not is_ascii):
            byte, i = byte_at(data, i), i + 1
            is_odd |= ((byte == _POINT) & (last == _ZERO)) | (byte == _ODD_SPACE) | (byte >= _ACCENTS)
        if is_odd:
            return False
    return True
