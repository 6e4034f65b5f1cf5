"""One-dimensional root finding, for compiled and plain code alike."""

import math
from collections.abc import Callable
from typing import Any

from winnow._jit import shared


@shared
def find_root(f: Callable[[float, Any], float], context: Any, a: float, f_a: float, b: float) -> float:
    """The root of the monotone `f(x, context)` between `a`, where it is `f_a`, and `b`.

    `f` may be infinite near an end. If both ends have one sign, the nearer to a root is returned. This is Anderson and
    Björck's false position, with a bisection whenever three steps have not halved the bracket.
    """
    f_b = f(b, context)
    if f_a == 0 or f_b == 0 or (f_a > 0) == (f_b > 0):
        return a if abs(f_a) < abs(f_b) else b
    width = abs(b - a)
    for step in range(1, 2000):
        x = a + (b - a) * (f_a / (f_a - f_b))
        if x == b and math.isfinite(f_a):
            x += math.copysign(4e-16 * b, a - b)
        if not min(a, b) < x < max(a, b) or (step % 4 == 0 and abs(b - a) > width / 2):
            x = a + (b - a) / 2
        if step % 4 == 0:
            width = abs(b - a)
        f_x = f(x, context)
        # Only a nearby point tells the slope, and so how far the root can still be.
        if abs(x - b) <= 1e-6 * abs(x) and abs(f_x * ((x - b) / x)) <= 1e-15 * abs(f_x - f_b) < math.inf:
            return x
        if (f_x > 0) == (f_b > 0):
            f_a *= 1 - f_x / f_b if abs(f_x) < abs(f_b) < math.inf else 0.5
        else:
            a, f_a = b, f_b
        b, f_b = x, f_x
        if f_b == 0 or abs(b - a) <= 1e-15 * abs(b):
            break
    return b
