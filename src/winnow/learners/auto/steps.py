"""The step that every lane takes: that of a Gaussian belief about its activation, on seeing the label."""

import math

from winnow._jit import inlined
from winnow._jit.vectors import Vector, exp, maximum, minimum, rough_rsqrt

# Log-odds are held within this, so that single precision never rounds a probability to 0.
_SUREST = 40.0


@inlined
def bounded(log_odds: Vector) -> Vector:
    return maximum(minimum(log_odds, _SUREST), -_SUREST)


@inlined
def settle(margins: Vector, variance: Vector, sign: float, weight: float) -> tuple[Vector, Vector]:
    """The slope and the curvature of the log-likelihood, averaged over the belief, so that no step overshoots.

    For a class, `margins` are log-odds and `sign` is the label, ±1. The more uncertain the activation, the flatter the
    sigmoid that it sees (MacKay 1992). For a target they are errors, `sign` is 0, and this is the implicit step.
    """
    if sign == 0:
        curvature = weight / (1 + variance * weight)
        return margins * curvature, curvature
    flattening = rough_rsqrt(1 + variance * (max(weight, 1.0) * math.pi / 8))
    miss = 1 / (1 + exp(bounded(margins * flattening * sign)))
    return flattening * miss * (sign * weight), flattening * flattening * miss * (1 - miss) * weight
