"""All that knows about Numba: compiled loops, the structs that they work on, and arithmetic that vectorises."""

from winnow._jit.arithmetic import (
    add,
    add_multiple,
    assign_multiple,
    dot,
    exp,
    four_dots,
    larger,
    log,
    log_gamma,
    prefetch,
    sinh,
    x_log_y,
)
from winnow._jit.functions import bind, compiled, direct, inlined, shared
from winnow._jit.struct import Array, Part, Struct, address, scratch

__all__ = [
    "Array",
    "Part",
    "Struct",
    "add",
    "add_multiple",
    "address",
    "assign_multiple",
    "bind",
    "compiled",
    "direct",
    "dot",
    "exp",
    "four_dots",
    "inlined",
    "larger",
    "log",
    "log_gamma",
    "prefetch",
    "scratch",
    "shared",
    "sinh",
    "x_log_y",
]
