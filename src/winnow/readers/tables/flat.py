"""A short cut for a block of JSON Lines that is a table: the same keys on each line, no nesting and no escapes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from winnow._jit import Array, compiled, inlined
from winnow._jit.words import at, byte_at, lowest_bit, matches, word_at
from winnow.features.names import LOW_HALF, packed
from winnow.features.texts import Texts
from winnow.readers.text.decimals import MINUS, POINT, ZERO, inline_number, is_digit

#: What a key may hold besides null: a number or a truth value; a string; a string or a truth value; or any of these.
NUMBER, STRING, WORD, ANY = range(4)

_OPEN, _CLOSE, _COMMA, _COLON, _QUOTE, _SPACE, _LF = b'{},:" \n'
_NULL, _TRUE, _FALSE = (int.from_bytes(word, "little") for word in (b"null", b"true", b"false"))


def split(text: bytes, count: int, kinds: Mapping[str, int]) -> dict[str, Any] | None:
    """Each key's numbers, or else its `Texts`. None unless all `count` lines have just these keys, in this order."""
    if b"\\" in text or b"\0" in text:
        return None
    data, names = np.frombuffer(bytearray().join([text, bytes(128)]), np.uint8), packed(f'"{key}"' for key in kinds)
    numbers, spans = np.empty((len(kinds), count)), np.empty((len(kinds), count, 2), np.int64)
    if not _split(data, *names, np.array(list(kinds.values())), numbers, spans):
        return None
    is_ascii = text.isascii()
    return {
        key: numbers[j] if kind == NUMBER else Texts(data, spans[j], is_ascii)
        for j, (key, kind) in enumerate(kinds.items())
    }


@inlined
def _past_spaces(text: Array, i: int) -> int:
    while byte_at(text, i) == _SPACE:
        i += 1
    return i


@inlined
def _find(text: Array, i: int, a: int, b: int, c: int) -> int:
    """The first of these bytes from `i` on, or else the end of the line."""
    while True:
        found = matches(text, i, a) | matches(text, i, b) | matches(text, i, c) | matches(text, i, _LF)
        if found:
            return i + lowest_bit(found)
        i += 64


@inlined
def _is_strict(text: Array, start: int, end: int) -> bool:
    """Whether a number is also one to JSON, which has no plus sign, leading zero or bare point."""
    first = start + (byte_at(text, start) == MINUS)
    point = _find(text, start, POINT, POINT, POINT)
    has_zero = (byte_at(text, first) == ZERO) & is_digit(byte_at(text, first + 1))
    return is_digit(byte_at(text, first)) & (not has_zero) & (point >= end or is_digit(byte_at(text, point + 1)))


@compiled
def _split(text: Array, names: Array, bounds: Array, kinds: Array, numbers: Array, spans: Array) -> bool:
    i = 0
    for row in range(numbers.shape[1]):
        for j in range(len(kinds)):
            if byte_at(text, i) != (_COMMA if j else _OPEN):
                return False
            i = _past_spaces(text, i + 1)
            for k in range(bounds[j], bounds[j + 1]):
                if byte_at(text, i) != names[at(k)] or byte_at(text, i) == _LF:
                    return False
                i += 1
            if byte_at(text, i) != _COLON:
                return False
            start, kind = _past_spaces(text, i + 1), kinds[j]
            if byte_at(text, start) == _QUOTE:
                start, end = start + 1, _find(text, start + 1, _QUOTE, _QUOTE, _QUOTE)
                fits, i = kind != NUMBER and byte_at(text, end) == _QUOTE, end + 1
            else:
                i = end = _find(text, start, _COMMA, _CLOSE, _SPACE)
                word, size = word_at(text, start), end - start
                if size == 4 and word & LOW_HALF == _NULL:
                    fits, numbers[j, row], end = True, np.nan, start
                elif (size == 4 and word & LOW_HALF == _TRUE) or (size == 5 and word & 2**40 - 1 == _FALSE):
                    fits, numbers[j, row] = kind != STRING, size == 4
                else:
                    numbers[j, row] = inline_number(text, start, end)
                    fits = kind in (NUMBER, ANY) and abs(numbers[j, row]) < np.inf and _is_strict(text, start, end)
            if not fits:
                return False
            if kind != NUMBER:
                spans[j, row, 0], spans[j, row, 1] = start, end
            i = _past_spaces(text, i)
        if byte_at(text, i) != _CLOSE or byte_at(text, _past_spaces(text, i + 1)) != _LF:
            return False
        i = _past_spaces(text, i + 1) + 1
    return True
