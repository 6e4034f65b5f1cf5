"""A short cut past DuckDB for a block with one row a line, no quote within a cell, and only bare numbers."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from winnow._jit import Array, compiled, inlined
from winnow._jit.words import at, byte_at, count_bits, lowest_bit, matches, shifted, without_lowest_bit
from winnow.features.texts import Texts, is_among, short_words
from winnow.readers.tables.records import Dialect
from winnow.readers.text.decimals import inline_number

_LF, _SPACE = b"\n "
_PADDING = bytes(128)
_NO_QUOTE = 0xFF  # No UTF-8 text has this byte.
_UNWANTED, _NUMBER, _TEXT = range(3)


class Splitter:
    """The columns of `matrix` come side by side, and the other `numbers` and the `texts` one by one."""

    def __init__(
        self, dialect: Dialect, width: int, matrix: Sequence[int], numbers: Sequence[int], texts: Sequence[int]
    ) -> None:
        self.marks = dialect.delimiter[0], dialect.quote[0] if dialect.quote else _NO_QUOTE
        self.width, self.matrix, self.numbers, self.texts = width, matrix, numbers, texts

    def split(self, text: bytes, count: int, missing: Collection[str]) -> tuple[Array, dict[int, Any]] | None:
        """The matrix, and the other columns by position. None unless all `count` lines are such rows, and not blank."""
        across, data = len(self.matrix), np.frombuffer(bytearray().join([text, _PADDING]), np.uint8)
        values, spans = np.empty((across + len(self.numbers)) * count), np.empty((len(self.texts), count, 2), np.int64)
        # For each column: its kind, the place of its first cell, and the distance to the next.
        columns = np.zeros((self.width, 3), np.int64)
        for kind, positions, first, apart, stride in (
            (_NUMBER, self.matrix, 0, 1, across),
            (_NUMBER, self.numbers, across * count, count, 1),
            (_TEXT, self.texts, 0, 2 * count, 2),
        ):
            columns[positions] = kind, first, stride
            columns[positions, 1] += apart * np.arange(len(positions))
        if _split(data, len(text), *self.marks, columns, short_words(missing), values, spans.reshape(-1)) != count:
            return None
        cells = dict[int, Any](zip(self.numbers, values[across * count :].reshape(-1, count), strict=True))
        is_ascii = text.isascii()
        cells |= {position: Texts(data, own, is_ascii) for position, own in zip(self.texts, spans, strict=True)}
        return values[: across * count].reshape(count, across), cells


@inlined
def _between(quotes: int) -> int:
    """The bits from each odd quote up to the next."""
    for power in range(6):
        quotes ^= shifted(quotes, 1 << power)
    return quotes


@compiled
def _split(
    text: Array, size: int, delimiter: int, quote: int, columns: Array, missing: Array, values: Array, spans: Array
) -> int:
    """Gives the number of rows, or −1."""
    row = column = following = quoted = strays = 0
    is_blank = True
    for offset in range(0, size, 64):
        quotes, ends = matches(text, offset, quote), matches(text, offset, delimiter) | matches(text, offset, _LF)
        if quotes | quoted:
            inside = _between(quotes) ^ quoted
            ends, quoted, strays = ends & ~inside, inside >> 63, strays + count_bits(quotes)
        if matches(text, offset, 0) & (-1 if size - offset >= 64 else ~shifted(-1, size - offset)):
            return -1
        while ends:
            start, end, ends = following, offset + lowest_bit(ends), without_lowest_bit(ends)
            following, is_last = end + 1, column == len(columns) - 1
            if (byte_at(text, end) == _LF) != is_last:
                return -1
            if strays and byte_at(text, start) == quote and byte_at(text, end - 1) == quote:
                start, end, strays = start + 1, end - 1, strays - 2
            is_blank &= (start == end) | (byte_at(text, start) <= _SPACE) | (byte_at(text, start) == delimiter)
            kind, place = columns[at(column), 0], columns[at(column), 1] + row * columns[at(column), 2]
            if kind == _TEXT:
                spans[at(place)], spans[at(place + 1)] = start, end
            elif kind == _NUMBER and start == end:
                values[at(place)] = np.nan
            elif kind == _NUMBER:
                value = values[at(place)] = inline_number(text, start, end)
                if not abs(value) < np.inf and not is_among(missing, text, start, end):
                    return -1
            column += 1
            if is_last:
                if is_blank:
                    return -1
                row, column, is_blank = row + 1, 0, True
    return -1 if strays else row
