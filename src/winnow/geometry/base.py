"""What a geometry provides."""

import math
from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, Part, add, compiled, exp, inlined, larger
from winnow.parts import require_compiles


@inlined
def largest_magnitude(x: Array) -> float:
    peak = 0.0
    for i in range(len(x)):
        peak = larger(peak, abs(x[i]))
    return peak


class Geometry(Part):
    """A convex potential F that is a sum over coordinates.

    A new one needs `potential`, `link` and `inverse_link`. Write the last with NumPy's elementwise functions: Python
    applies it to arrays, and the learning loop compiles it for one coordinate. The other methods have defaults, to be
    replaced where a formula is more exact.
    """

    normalized: ClassVar[bool] = False
    #: Whether `curvature` holds everywhere, as the closed-form bounds need.
    smooth: ClassVar[bool] = False
    #: Dual weights stay below this. From there up the inverse link is infinite, since a search may look there.
    ceiling: ClassVar[float] = math.inf

    def potential(self, w: Array) -> float:
        """F(w)."""
        raise NotImplementedError

    def link(self, w: Any) -> Any:
        """θ = ∇F(w)."""
        raise NotImplementedError

    def inverse_link(self, theta: Any) -> Any:
        """w = ∇F*(θ)."""
        raise NotImplementedError

    def conjugate(self, theta: Array) -> float:
        """F*(θ), the largest value of θ·w − F(w)."""
        w = self.inverse_link(theta)
        return float(theta @ w - self.potential(w))

    def divergence(self, u: Any, w: Any) -> float:
        """Δ(u, w) = F(u) − F(w) − (u − w)·∇F(w): the height of F at u above its tangent at w."""
        u, w = np.asarray(u, float), np.asarray(w, float)
        return max(float(self.potential(u) - self.potential(w) - (u - w) @ self.link(w)), 0.0)

    def contains(self, w: Array) -> bool:
        """Whether w is in the domain or on its boundary."""
        with np.errstate(all="ignore"):
            return bool(np.isfinite(self.potential(w)))

    def origin(self, n: int) -> float:
        """The dual weight at which each of n coordinates starts."""
        return 0.0

    def radius(self, n: int) -> float:
        """D, the divergence from the start to a good comparator, which the automatic rate is tuned for."""
        return 1.0

    def slope(self, theta: Any) -> Any:
        """The derivative of the inverse link, or a bound on it if the geometry is `smooth`."""
        h = 1e-5 * (abs(theta) + 1e-3)
        return (self.inverse_link(theta + h) - self.inverse_link(theta - h)) / (2 * h)

    def curvature(self, x: Array, theta: Array) -> float:
        """b(x): a step s·x from the dual weights θ moves the weights by a divergence of about s²·b(x)/2."""
        total = 0.0
        for i in range(len(x)):
            total = add(total, self.slope(theta[i]) * x[i] * x[i])
        return max(total, self.grown_slope() * largest_magnitude(x) ** 2)

    def grown_slope(self) -> float:
        """The slope at a weight of the size that `radius` expects, where it is far above the slope at the start.

        The local curvature at tiny weights would allow a first step that overflows, so this is its floor.
        """
        return 0.0

    def require_compiles(self) -> None:
        """Raise a `SettingError` if the loop for vectors cannot compile it."""
        require_compiles(self, "inverse_link or slope", _probe)

    # The loop sees every geometry as w_i = factor(Σ term(θ_j)) · unscaled(θ_i). Only normalized ones need all three.

    def unscaled(self, theta: Any, anchor: float) -> Any:
        return self.inverse_link(theta)

    def term(self, theta: Any, anchor: float) -> Any:
        return 0.0

    def factor(self, total: float, anchor: float) -> float:
        return 1.0

    def size(self, theta: Any) -> Any:
        return theta

    def decay(self, old_anchor: float, anchor: float) -> float:
        return 1.0


@compiled
def _probe(geometry: Geometry, x: Array) -> float:
    return add(geometry.unscaled(x[0], 1.0), geometry.curvature(x, x))


class NormalizedGeometry(Geometry):
    """A geometry whose coordinates are coupled through one sum: w_i = factor(Σ term(θ_j)) · unscaled(θ_i).

    A sparse row then changes a few terms of a running total. So that nothing overflows, terms are taken relative to an
    anchor, the largest `size` of any θ_j, and `decay` carries a total from one anchor to the next.
    """

    normalized: ClassVar[bool] = True
    smooth: ClassVar[bool] = True

    def inverse_link(self, theta: Any) -> Any:
        theta = np.asarray(theta, float)
        anchor = np.max(self.size(theta))
        return self.factor(np.sum(self.term(theta, anchor)), anchor) * self.unscaled(theta, anchor)

    def decay(self, old_anchor: float, anchor: float) -> float:
        return exp(old_anchor - anchor)
