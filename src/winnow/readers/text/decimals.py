"""Decimal numbers, eight digits at a time. Up to 18 digits they are rounded as Python's `float` rounds them."""

import numpy as np

from winnow._jit import Array, inlined, shared
from winnow._jit.words import at, byte_at, fused, lowest_bit, shifted, times, word_at

PLUS, MINUS, POINT, ZERO, LOWER_E = b"+-.0e"
_EACH = 0x0101010101010101
_HIGH_NIBBLES, _LOW_NIBBLES, _SIXES, _ZEROS, _LOWER_CASE = ~(15 * _EACH), *(k * _EACH for k in (15, 6, ZERO, 32))
_POINTS = (POINT ^ ZERO) * _EACH
_NAN, _INF, _INFINITY = (int.from_bytes(word, "little") for word in (b"nan", b"inf", b"infinity"))

_TENS = 10 ** np.arange(19, dtype=np.int64)
_EXACT_TENS = np.array([float(10**power) for power in range(23)])
_LAST_BYTES = np.array([2**64 - 2 ** (8 * max(8 - size, 0)) for size in range(10)], np.uint64).view(np.int64)
#: By sign, and by the byte of the last eight that is the point.
_DIVISORS = np.array([sign * 10.0 ** max(7 - place, 0) for sign in (1, -1) for place in range(9)])
_LEAST_POWER, _GREATEST_POWER, _SHIFT = -350, 310, 2.0**256


def _split_power(power: int) -> tuple[float, float]:
    """10**power as the sum of two floats, brought 256 binary places nearer to 1 so that both are in range."""
    top, bottom = (2**256, 10**-power) if power < 0 else (10**power, 2**256)
    high_top, high_bottom = (top / bottom).as_integer_ratio()
    return top / bottom, (top * high_bottom - high_top * bottom) / (bottom * high_bottom)


_POWERS = np.array([_split_power(power) for power in range(_LEAST_POWER, _GREATEST_POWER + 1)])


@inlined
def _over_nine(x: int) -> int:
    """Some bit is set in each byte that is."""
    return (((x & _LOW_NIBBLES) + _SIXES) | x) & _HIGH_NIBBLES


@inlined
def _count_digits(word: int) -> int:
    return lowest_bit(_over_nine(word ^ _ZEROS)) >> 3


@inlined
def _value(word: int, count: int) -> int:
    """Of the first `count` bytes of a word, which are digits."""
    return _eight_digits(shifted(shifted(word ^ _ZEROS, 32 - 4 * count), 32 - 4 * count))


@inlined
def _eight_digits(x: int) -> int:
    x = (times(x, 10 * 2**8 + 1) >> 8) & 0x00FF00FF00FF00FF
    x = (times(x, 100 * 2**16 + 1) >> 16) & 0x0000FFFF0000FFFF
    return times(x, 10_000 * 2**32 + 1) >> 32


@inlined
def leading_digits(word: int) -> tuple[int, int]:
    """How many digits a word begins with, and their value."""
    count = _count_digits(word)
    return count, _value(word, count)


@inlined
def _digits(text: Array, i: int, whole: int) -> tuple[int, int, int]:
    """Append the digits from `i` on to `whole`. Also gives where they end, and how many were too many to hold."""
    while True:
        count, value = leading_digits(word_at(text, i))
        if whole >= _TENS[at(18 - count)]:
            return _last_digits(text, i, whole)
        whole, i = whole * _TENS[at(count)] + value, i + count
        if count < 8:
            return whole, i, 0


@shared
def _last_digits(text: Array, i: int, whole: int) -> tuple[int, int, int]:
    dropped = 0
    while is_digit(byte_at(text, i)):
        if whole < 10**17:
            whole = 10 * whole + byte_at(text, i) - ZERO
        else:
            dropped += 1
        i += 1
    return whole, i, dropped


@inlined
def is_digit(byte: int) -> bool:
    return (byte ^ ZERO) < 10


@inlined
def _after_sign(text: Array, i: int) -> int:
    return i + ((byte_at(text, i) == MINUS) | (byte_at(text, i) == PLUS))


@inlined
def inline_number(text: Array, start: int, end: int) -> float:
    """`number`, with a short cut for up to eight digits and no exponent."""
    first = byte_at(text, start)
    if end - start == 1 and is_digit(first):
        return float(first - ZERO)
    size = end - start - (first == MINUS)
    if (size <= 9) & (size > 0) & (end >= 9):
        # Reading back from the end lets both loads start at once. Of the bytes of a number, only a point has bit 4.
        word = (word_at(text, end - 8) ^ _ZEROS) & _LAST_BYTES[at(size)]
        earlier, points = (word_at(text, end - 9) ^ _ZEROS) & _LAST_BYTES[at(size - 1)], word & 16 * _EACH
        has_point, ones = points != 0, points >> 4
        moved = shifted(points, 4) - has_point
        digits = (word & ~moved) | (earlier & moved)
        faults = _over_nine(digits) | ((word ^ _POINTS) & times(ones, 255))
        if (faults == 0) & (size - has_point <= 8) & (size > has_point):
            return _eight_digits(digits) / _DIVISORS[at(9 * (first == MINUS) + (lowest_bit(points) >> 3))]
    return number(text, start, end)


@shared
def number(text: Array, start: int, end: int) -> float:
    """The number that fills a token, infinity if it is too large, or NaN if there is none. A separator follows it."""
    begin = _after_sign(text, start)
    whole, i, power = _digits(text, begin, 0)
    if byte_at(text, i) == POINT:
        point, begin = i + 1, begin + 1
        whole, i, dropped = _digits(text, point, whole)
        power -= i - point - dropped
    if i == begin:
        return np.nan
    if i != end:
        begin = _after_sign(text, i + 1)
        exponent, last, _ = _digits(text, begin, 0)
        if byte_at(text, i) | 32 != LOWER_E or last != end or last == begin:
            return np.nan
        power += -exponent if byte_at(text, i + 1) == MINUS else exponent
    # A quotient of two exact floats is rounded correctly.
    value = whole / _EXACT_TENS[at(-power)] if whole < 2**53 and -22 <= power <= 0 else _scaled(whole, power)
    return -value if byte_at(text, start) == MINUS else value


@shared
def _scaled(whole: int, power: int) -> float:
    """whole · 10**power, from a product of twice the precision."""
    row = at(min(max(power, _LEAST_POWER), _GREATEST_POWER) - _LEAST_POWER)
    high = float(whole)
    small = high * _POWERS[row, 1] + (whole - int(high)) * _POWERS[row, 0]
    return fused(high, _POWERS[row, 0], small) * (1 / _SHIFT if power < 0 else _SHIFT)


@shared
def named_number(text: Array, start: int, end: int) -> float:
    """NaN or infinity if a token spells it, in any case and with any sign. Otherwise 1 if the token begins as a number
    does, or else 0."""
    start = _after_sign(text, start)
    word = word_at(text, start) | _LOWER_CASE
    if end - start == 3 and word & 0xFFFFFF == _NAN:
        return np.nan
    if (end - start == 3 and word & 0xFFFFFF == _INF) or (end - start == 8 and word == _INFINITY):
        return np.inf
    return 1.0 if is_digit(byte_at(text, start + (byte_at(text, start) == POINT))) else 0.0


@shared
def without_zeros(text: Array, start: int, end: int) -> int:
    """Where a whole number begins without its leading zeros, or −1 if the token is not all digits."""
    for i in range(start, end):
        if not is_digit(byte_at(text, i)):
            return -1
    while start < end - 1 and byte_at(text, start) == ZERO:
        start += 1
    return start if start < end else -1
