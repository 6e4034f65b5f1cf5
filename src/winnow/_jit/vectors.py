"""Short vectors of floats that live in registers, for compiled code only.

They take + − * / with each other and with numbers. LLVM splits them to fit whatever processor it compiles for.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from winnow._jit.functions import inlined

#: The annotation of a vector.
Vector = Any

_FLAGS = ("contract",)


class VectorType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"{dtype}x{width}")


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.width))


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(cgutils.int32_t, len(lanes)), lanes))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, kind: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    empty = ir.Constant(context.get_value_type(kind), None)
    first = builder.insert_element(empty, context.cast(builder, value, given, kind.dtype), cgutils.int32_t(0))
    return _shuffle(builder, first, [0] * kind.width)


def _elementwise(function: Any, build: Any) -> Any:
    """Give `function` a meaning for two vectors of one type, or for a vector and a number."""

    @type_callable(function)
    def typer(context: Any) -> Any:
        def result(a: Any, b: Any) -> Any:
            vectors = {kind for kind in (a, b) if not isinstance(kind, types.Number)}
            return vectors.pop() if len(vectors) == 1 and isinstance(next(iter(vectors)), VectorType) else None

        return result

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return build(builder, *(_as_vector(context, builder, *pair, signature.return_type) for pair in pairs))

    for kinds in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *kinds)(lower)
    return function


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _elementwise(_function, lambda builder, a, b, name=_instruction: getattr(builder, name)(a, b, flags=_FLAGS))


def minimum(a: Any, b: Any) -> Vector:
    """The smaller in each lane, and b where either is NaN."""


def maximum(a: Any, b: Any) -> Vector:
    """The larger in each lane, and b where either is NaN."""


def below(a: Any, b: Any) -> Vector:
    """1 in each lane where a < b, and else 0."""


_elementwise(below, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), a.type))
_elementwise(minimum, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_elementwise(maximum, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: VectorType) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(kind).as_pointer())


def _sized(definition: Any) -> Any:
    """An intrinsic whose last argument is a width that is known when compiling."""
    return intrinsic(prefer_literal=True)(definition)


@_sized
def load(typing: Any, array: Any, start: Any, width: Any) -> Any:
    """`width` numbers from a flat position in a contiguous array. Nothing checks the bounds."""
    kind = VectorType(array.dtype, width.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, kind), align=4)

    return kind(array, types.intp, width), build


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=4)

    return (types.none(array, types.intp, vector), build) if array.dtype == vector.dtype else None


@_sized
def splat(typing: Any, array: Any, value: Any, width: Any) -> Any:
    """`width` copies of a number, in the precision of `array`."""
    kind = VectorType(array.dtype, width.literal_value)
    return kind(array, value, width), lambda context, builder, _, args: _as_vector(
        context, builder, args[1], value, kind
    )


@_sized
def tile(typing: Any, vector: Any, width: Any) -> Any:
    """The vector repeated, or cut, to `width` lanes."""
    lanes = [lane % vector.width for lane in range(width.literal_value)]
    kind = VectorType(vector.dtype, len(lanes))
    return kind(vector, width), lambda context, builder, _, args: _shuffle(builder, args[0], lanes)


@_sized
def part(typing: Any, vector: Any, first: Any, width: Any) -> Any:
    """`width` lanes from lane `first`, which is also known when compiling."""
    lanes = range(first.literal_value, first.literal_value + width.literal_value)
    kind = VectorType(vector.dtype, len(lanes))
    return kind(vector, first, width), lambda context, builder, _, args: _shuffle(builder, args[0], lanes)


def _rearranging(lanes: Callable[[int], Iterable[int]]) -> Any:
    """An operation that picks `lanes(width)` from two vectors of one type, laid end to end."""

    @intrinsic
    def operation(typing: Any, a: Any, b: Any) -> Any:
        picked = list(lanes(a.width))
        mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(picked)), picked)
        kind = VectorType(a.dtype, len(picked))
        return kind(a, a), lambda context, builder, _, args: builder.shuffle_vector(*args, mask)

    return operation


#: Two vectors, end to end.
join = _rearranging(lambda width: range(2 * width))
#: The last lane of one vector, and then all but the last of another.
slide = _rearranging(lambda width: range(width - 1, 2 * width - 1))
_fourfold = _rearranging(lambda width: (lane // 4 for lane in range(4 * width)))
_even_quarters = _rearranging(lambda width: (i for i in range(2 * width) if 4 * i // width % 2 == 0))
_odd_quarters = _rearranging(lambda width: (i for i in range(2 * width) if 4 * i // width % 2 == 1))


def _quarter(k: int) -> Any:
    return _rearranging(lambda width: range(k * width // 4, (k + 1) * width // 4))


_first, _second, _third, _fourth = map(_quarter, range(4))


@inlined
def fourfold(vector: Vector) -> Vector:
    """Each lane four times over."""
    return _fourfold(vector, vector)


@inlined
def quarters(v: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    return _first(v, v), _second(v, v), _third(v, v), _fourth(v, v)


@inlined
def fold_four(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """The vector whose quarters are the sums of the quarters of a, of b, of c and of d."""
    ab, cd = _even_quarters(a, b) + _odd_quarters(a, b), _even_quarters(c, d) + _odd_quarters(c, d)
    return _even_quarters(ab, cd) + _odd_quarters(ab, cd)


def _fold(builder: Any, vector: Any, width: int) -> Any:
    while (count := vector.type.count) > width:
        halves = (_shuffle(builder, vector, range(start, start + count // 2)) for start in (0, count // 2))
        vector = builder.fadd(*halves)
    return vector


@_sized
def fold(typing: Any, vector: Any, width: Any) -> Any:
    """The sum of the vector's stretches of `width` lanes."""
    kind = VectorType(vector.dtype, width.literal_value)
    return kind(vector, width), lambda context, builder, _, args: _fold(builder, args[0], kind.width)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_fold(builder, args[0], 1), cgutils.int32_t(0))

    return vector.dtype(vector), build


@intrinsic
def widen(typing: Any, vector: Any) -> Any:
    """The vector in double precision."""
    kind = VectorType(types.float64, vector.width)
    return kind(vector), lambda context, builder, _, args: builder.fpext(args[0], context.get_value_type(kind))


def _on_bits(build: Any) -> Any:
    """An operation on single-precision vectors: `build(builder, floats, integer vector type)`."""

    @intrinsic
    def operation(typing: Any, vector: Any) -> Any:
        integers = ir.VectorType(cgutils.int32_t, vector.width)
        return vector(vector), lambda context, builder, _, args: build(builder, args[0], integers)

    return operation


def _rough_rsqrt(builder: Any, x: Any, integers: Any) -> Any:
    half = builder.lshr(builder.bitcast(x, integers), integers(1))
    return builder.bitcast(builder.sub(integers(0x5F37642F), half), x.type)


#: 1/√x to within 3.5%, and the same on every processor.
rough_rsqrt = _on_bits(_rough_rsqrt)
_as_bits = _on_bits(lambda builder, x, integers: builder.bitcast(builder.fptosi(x, integers), x.type))
_whole = _on_bits(lambda builder, x, integers: builder.sitofp(builder.fptosi(x, integers), x.type))
_exponent = _on_bits(
    lambda builder, x, integers: builder.sitofp(builder.lshr(builder.bitcast(x, integers), integers(23)), x.type)
)


@inlined
def rough_exp2(x: Vector) -> Vector:
    """2^x for |x| < 126: exact at whole numbers, and a straight line between them."""
    return _as_bits(x * 2.0**23 + 127 * 2.0**23)


@inlined
def exp(x: Vector) -> Vector:
    """e^x in single precision, for |x| < 87."""
    power = _whole(x * (1 / math.log(2)) + 127.5) - 127
    r = x - power * 0.693359375 + power * 2.12194440e-4
    square = r * r
    series = (1 / 2 + r * (1 / 6)) + square * ((1 / 24 + r * (1 / 120)) + square * (1 / 720))
    return (1 + r + square * series) * rough_exp2(power)


@inlined
def log(x: Vector) -> Vector:
    """ln x in single precision, for x from 1e-37 to 1e37."""
    power = _exponent(x * math.sqrt(2)) - 127
    mantissa = x * rough_exp2(0 - power)
    z = (mantissa - 1) / (mantissa + 1)
    square = z * z
    return power * math.log(2) + z * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
