"""Text, many bytes at a time. A word is eight bytes as a signed integer, with the first byte lowest."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from winnow._jit.functions import natively

_WORD = ir.IntType(64)

#: An index that is known not to be negative, which spares compiled code the test for counting from the end.
at = np.uintp
#: A whole number as 64 bits. Compiled `int` keeps a narrower type, and a literal would compile its callees once more.
wide: Any = np.int64


def _natively(result: Any, build: Callable[..., Any]) -> Callable[[Any], Any]:
    """`build` takes arrays as structures, and numbers in the type of the result."""

    def emit(context: Any, builder: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, result)
            for kind, value in arguments
        ]
        return build(context, builder, *values)

    return natively(result, emit)


def _load(context: Any, builder: Any, text: Any, start: Any, kind: Any) -> Any:
    if context.enable_boundscheck:
        for index in (start, builder.add(start, _WORD(context.get_abi_sizeof(kind) - 1))):
            cgutils.do_boundscheck(context, builder, index, text.nitems)
    return builder.load(builder.bitcast(builder.gep(text.data, [start]), kind.as_pointer()), align=1)


def _bytes(text: Any, start: int, count: int) -> bytes:
    if not 0 <= start <= len(text) - count:
        raise IndexError("index is out of bounds")
    return text[start : start + count].tobytes()


def _signed(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


@_natively(types.int64, lambda c, builder, text, i: builder.zext(_load(c, builder, text, i, ir.IntType(8)), _WORD))
def byte_at(text: Any, index: int) -> int:
    return _bytes(text, index, 1)[0]


@_natively(types.int64, lambda context, builder, text, start: _load(context, builder, text, start, _WORD))
def word_at(text: Any, start: int) -> int:
    return int.from_bytes(_bytes(text, start, 8), "little", signed=True)


def _matches(context: Any, builder: Any, text: Any, start: Any, byte: Any) -> Any:
    vector = ir.VectorType(ir.IntType(8), 64)
    first = builder.insert_element(vector(None), builder.trunc(byte, ir.IntType(8)), cgutils.int32_t(0))
    wanted = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, 64)(None))
    return builder.bitcast(builder.icmp_unsigned("==", _load(context, builder, text, start, vector), wanted), _WORD)


@_natively(types.int64, _matches)
def matches(text: Any, start: int, byte: int) -> int:
    """Bit k says whether `text[start + k]` is `byte`, for 64 bytes."""
    equal = np.frombuffer(_bytes(text, start, 64), np.uint8) == byte
    return int.from_bytes(np.packbits(equal, bitorder="little"), "little", signed=True)


@_natively(types.int64, lambda context, builder, a, b: builder.mul(a, b))
def times(a: int, b: int) -> int:
    """The low 64 bits of the product."""
    return _signed(int(a) * int(b))


@_natively(types.int64, lambda context, builder, word, bits: builder.shl(word, builder.and_(bits, _WORD(63))))
def shifted(word: int, bits: int) -> int:
    """The low 64 bits of `word << bits % 64`."""
    return _signed(int(word) << int(bits) % 64)


@_natively(types.int64, lambda context, builder, word: builder.cttz(word, cgutils.false_bit))
def lowest_bit(word: int) -> int:
    """The position of the lowest bit that is set, or 64."""
    return (int(word) & -int(word)).bit_length() - 1 if word else 64


@_natively(types.int64, lambda context, builder, word: builder.and_(word, builder.sub(word, _WORD(1))))
def without_lowest_bit(word: int) -> int:
    return _signed(int(word) & (int(word) - 1))


@_natively(types.int64, lambda context, builder, word: builder.ctpop(word))
def count_bits(word: int) -> int:
    return (int(word) % 2**64).bit_count()


@_natively(types.float64, lambda context, builder, a, b, c: builder.fma(a, b, c))
def fused(a: float, b: float, c: float) -> float:
    """a·b + c, rounded once."""
    return float(Fraction(a) * Fraction(b) + Fraction(c))
