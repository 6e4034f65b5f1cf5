"""Geometries that treat each coordinate on its own."""

import math
from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, dot, exp, inlined, larger, sinh, x_log_y
from winnow.errors import positive
from winnow.geometry.base import Geometry

#: Winnow's weights and scores stop growing at e to this power, far above any threshold, and so never overflow.
SATURATION = 600.0


def relative_entropy(u: Any, w: Any) -> float:
    """Σ u·ln(u/w) + w − u."""
    u, w = np.asarray(u, float), np.asarray(w, float)
    return max(float(np.sum(x_log_y(u, u) - x_log_y(u, w) + w - u)), 0.0)


@inlined
def sigmoid(a: Any) -> Any:
    return 1.0 / (1.0 + exp(-a))


class Euclidean(Geometry):
    """F = ½‖w‖², whose steps are gradient descent. Suits dense targets and sparse rows."""

    smooth: ClassVar[bool] = True

    def potential(self, w: Array) -> float:
        return float(np.dot(w, w)) / 2

    def link(self, w: Any) -> Any:
        return w

    def inverse_link(self, theta: Any) -> Any:
        return theta

    def divergence(self, u: Any, w: Any) -> float:
        return self.potential(np.subtract(u, w))

    def slope(self, theta: Any) -> Any:
        return 1.0

    def curvature(self, x: Array, theta: Array) -> float:
        return dot(x, x)


class Entropy(Geometry):
    """Positive weights under unnormalised relative entropy: EGU and Winnow. They start with a sum of `total`."""

    total: float = 1.0

    def __post_init__(self) -> None:
        positive("The weights' total", self.total)

    def potential(self, w: Array) -> float:
        return float(np.sum(x_log_y(w, w) - w))

    def link(self, w: Any) -> Any:
        return np.log(w)

    def inverse_link(self, theta: Any) -> Any:
        return exp(theta)

    def conjugate(self, theta: Array) -> float:
        return float(np.sum(np.exp(theta)))

    def divergence(self, u: Any, w: Any) -> float:
        return relative_entropy(u, w)

    def origin(self, n: int) -> float:
        return math.log(self.total / n)

    def radius(self, n: int) -> float:
        return self.total * math.log(max(n, 2))

    def slope(self, theta: Any) -> Any:
        return exp(theta)

    def grown_slope(self) -> float:
        return self.total


class SaturatingEntropy(Entropy):
    """Winnow's geometry, with weights that stop short of overflow. The dual weights are never clipped."""

    def inverse_link(self, theta: Any) -> Any:
        return exp(-larger(-theta, -SATURATION))


class BinaryEntropy(Geometry):
    """Weights between 0 and 1, each under the relative entropy of a coin: BEG. They start at ½."""

    smooth: ClassVar[bool] = True

    def potential(self, w: Array) -> float:
        return float(np.sum(x_log_y(w, w) + x_log_y(1 - w, 1 - w)))

    def link(self, w: Any) -> Any:
        return np.log(w) - np.log1p(-w)

    def inverse_link(self, theta: Any) -> Any:
        return sigmoid(theta)

    def conjugate(self, theta: Array) -> float:
        return float(np.sum(np.logaddexp(0, theta)))

    def divergence(self, u: Any, w: Any) -> float:
        return relative_entropy(u, w) + relative_entropy(np.subtract(1, u), np.subtract(1, w))

    def slope(self, theta: Any) -> Any:
        return 0.25

    def curvature(self, x: Array, theta: Array) -> float:
        return dot(x, x) / 4


class Burg(Geometry):
    """Positive weights under the Itakura–Saito divergence, F = −Σ ln w. They start at 1/n.

    Its dual weights are negative. A step that would cross zero is shortened to half of the way there.
    """

    ceiling: ClassVar[float] = 0.0

    def potential(self, w: Array) -> float:
        return -float(np.sum(np.log(w)))

    def link(self, w: Any) -> Any:
        return -1.0 / w

    def inverse_link(self, theta: Any) -> Any:
        return 2.0 / (np.abs(theta) - theta)  # −1/θ, and infinite from 0 up, where an implicit step may look.

    def origin(self, n: int) -> float:
        return -float(n)

    def slope(self, theta: Any) -> Any:
        return 1.0 / (theta * theta)


class Hyperbolic(Geometry):
    """w = β·sinh(θ/β): gradient descent for weights well below β, and unnormalised EG± for those well above."""

    beta: float = 1.0

    def __post_init__(self) -> None:
        positive("beta", self.beta)

    def potential(self, w: Array) -> float:
        return self.beta * float(np.sum(w * np.arcsinh(w / self.beta) - np.hypot(w, self.beta)))

    def link(self, w: Any) -> Any:
        return self.beta * np.arcsinh(w / self.beta)

    def inverse_link(self, theta: Any) -> Any:
        return self.beta * sinh(theta * (1 / self.beta))

    def conjugate(self, theta: Array) -> float:
        return self.beta**2 * float(np.sum(np.cosh(theta / self.beta)))

    def slope(self, theta: Any) -> Any:
        grown = exp(theta * (1 / self.beta))
        return (grown + 1.0 / grown) / 2

    def radius(self, n: int) -> float:
        return 2 * self.beta * (math.asinh(1 / self.beta) - 1 / (math.hypot(1, self.beta) + self.beta))  # 2·Δ(1, 0)

    def grown_slope(self) -> float:
        return math.sqrt(1 + 1 / self.beta**2)
