"""Arithmetic that lets a loop vectorise. From Python, each function is NumPy's or the obvious one."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from winnow._jit.functions import OPTIONS, inlined

_INLINE = {"forceinline": True, **OPTIONS}
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest whole number in the low bits.
_EXP = tuple(1 / math.factorial(k) for k in range(13))


def add(total: Any, term: Any) -> Any:
    """`total + term` in a sum whose order does not matter, so that it can be split across vector lanes."""
    return total + term


def larger(a: Any, b: Any) -> Any:
    """The larger of two floats that are not NaN."""
    return np.maximum(a, b)


def exp(x: Any) -> Any:
    """e^x. Compiled, it is a polynomial within two units of the last place, with no call to the C library."""
    return np.exp(x)


def log(x: Any) -> Any:
    """ln x. Compiled, it is a polynomial for x ≥ 0 that takes anything under 2.3e-308 for about 1e-308."""
    return np.log(x)


def sinh(x: Any) -> Any:
    """Compiled, it is made of `exp`, or near 0 of a series."""
    return np.sinh(x)


def x_log_y(x: Any, y: Any) -> Any:
    """x·ln y, which is 0 wherever x is."""
    with np.errstate(divide="ignore"):
        return x * np.log(np.where(np.equal(x, 0), 1.0, y))


def log_gamma(x: Any) -> Any:
    from scipy.special import gammaln

    return gammaln(x)


def prefetch(array: Any, index: Any) -> None:
    """Start to fetch `array[index]` from memory. An index out of range is harmless."""


@inlined
def dot(a: Any, b: Any) -> float:
    total = 0.0
    for i in range(len(a)):
        total = add(total, a[i] * b[i])
    return total


@inlined
def add_multiple(target: Any, factor: float, source: Any, length: int) -> None:
    for i in range(length):
        target[i] += factor * source[i]


@inlined
def assign_multiple(target: Any, factor: float, source: Any, length: int) -> None:
    for i in range(length):
        target[i] = factor * source[i]


@inlined
def four_dots(x: Any, a: Any, b: Any, c: Any, d: Any) -> tuple[float, float, float, float]:
    """The dot products of x with four vectors, in one pass."""
    p = q = r = s = 0.0
    for i in range(len(x)):
        p, q, r, s = add(p, x[i] * a[i]), add(q, x[i] * b[i]), add(r, x[i] * c[i]), add(s, x[i] * d[i])
    return p, q, r, s


def _binary(build: Any) -> Any:
    @intrinsic
    def operation(typing: Any, a: Any, b: Any) -> Any:
        kind = typing.unify_types(a, b)
        return kind(kind, kind), lambda context, builder, signature, args: build(builder, *args)

    return operation


_add = _binary(lambda builder, a, b: builder.fadd(a, b, flags=("reassoc", "contract", "nsz")))
_larger = _binary(
    lambda builder, a, b: builder.select(
        builder.fcmp_ordered(">", a, b, flags=("nnan", "nsz")), a, b, flags=("nnan", "nsz")
    )
)


def _reinterpret(source: Any, target: Any) -> Any:
    @intrinsic
    def cast(typing: Any, value: Any) -> Any:
        return target(source), lambda context, builder, _, args: builder.bitcast(
            args[0], context.get_value_type(target)
        )

    return cast


_bits, _float = _reinterpret(types.float64, types.int64), _reinterpret(types.int64, types.float64)


@intrinsic
def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        view = context.make_array(array)(context, builder, args[0])
        offset = builder.mul(args[1], builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, cgutils.int32_t(0), cgutils.int32_t(3), cgutils.int32_t(1)])

    return types.none(array, types.intp), build


def _fast_exp(x: Any) -> float:
    clamped = 710.0 if x > 710.0 else -746.0 if x < -746.0 else x
    rounded = clamped * (1 / math.log(2)) + _ROUNDER
    k = rounded - _ROUNDER
    r = (clamped - k * _LN2_HIGH) - k * _LN2_LOW
    c, r2 = _EXP, r * r
    r4 = r2 * r2
    low = (c[2] + r * c[3]) + r2 * (c[4] + r * c[5])
    high = (c[6] + r * c[7]) + r2 * (c[8] + r * c[9]) + r4 * ((c[10] + r * c[11]) + r2 * c[12])
    power = _bits(rounded) - _bits(_ROUNDER)
    half = power >> 1  # Scaling in two steps overflows to infinity and underflows to 0 just where e^x does.
    return (1.0 + (r + r2 * (low + r4 * high))) * _float((half + 1023) << 52) * _float((power - half + 1023) << 52)


def _fast_log(x: Any) -> float:
    power = (_bits(x) - _bits(math.sqrt(0.5))) >> 52
    m = _float(_bits(x) - (power << 52))
    z = (m - 1.0) / (m + 1.0)
    q = z * z
    high = 1 / 11 + q * (1 / 13 + q * (1 / 15 + q * (1 / 17 + q * (1 / 19))))
    series = 1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * high)))
    result = power * _LN2_HIGH + (2.0 * z + (2.0 * z * q * series + power * _LN2_LOW))
    return result if x < np.inf else x


def _fast_sinh(x: Any) -> float:
    c, q, half = _EXP, x * x, exp(abs(x) - math.log(2))
    series = x + x * q * (c[3] + q * (c[5] + q * (c[7] + q * (c[9] + q * c[11]))))
    return series if abs(x) < 0.25 else math.copysign(half - 0.25 / half, x)


for _function, _implementation in (
    (add, lambda total, term: _add(total, term)),
    (larger, lambda a, b: _larger(a, b)),
    (exp, _fast_exp),
    (log, _fast_log),
    (sinh, _fast_sinh),
    (x_log_y, lambda x, y: x * math.log(y) if x != 0 else 0.0),
    (log_gamma, lambda x: math.lgamma(x)),
    (prefetch, lambda array, index: _prefetch(array, index)),
):
    overload(_function, strict=False, jit_options=_INLINE)(lambda *args, implementation=_implementation: implementation)
