"""Geometries whose weights share one normaliser."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, add, exp, larger, log, x_log_y
from winnow.errors import SettingError, positive
from winnow.geometry.base import NormalizedGeometry, largest_magnitude
from winnow.geometry.separable import relative_entropy
from winnow.roots import find_root

_TINY = 1e-300


class Simplex(NormalizedGeometry):
    """Positive weights that sum to `total`, under relative entropy: the geometry of EG.

    >>> Simplex(total=2.0).inverse_link(np.array([1000.0, 1000.0]))
    array([1., 1.])
    """

    total: float = 1.0

    def __post_init__(self) -> None:
        positive("The weights' total", self.total)

    def potential(self, w: Array) -> float:
        return float(np.sum(x_log_y(w, w)))

    def link(self, w: Any) -> Any:
        return np.log(w)

    def conjugate(self, theta: Array) -> float:
        return self.total * (float(np.logaddexp.reduce(theta)) - math.log(self.total))

    def divergence(self, u: Any, w: Any) -> float:
        return relative_entropy(u, w)

    def contains(self, w: Array) -> bool:
        return bool(np.min(w) >= 0) and math.isclose(np.sum(w), self.total, rel_tol=1e-9)

    def radius(self, n: int) -> float:
        return self.total * math.log(max(n, 2))

    def curvature(self, x: Array, theta: Array) -> float:
        top = bottom = -np.inf
        for i in range(len(x)):
            top, bottom = larger(top, x[i]), larger(bottom, -x[i])
        return self.total * (top + bottom) ** 2 / 4

    def unscaled(self, theta: Any, anchor: float) -> Any:
        return exp(theta - anchor)

    def term(self, theta: Any, anchor: float) -> Any:
        return exp(theta - anchor)

    def factor(self, total: float, anchor: float) -> float:
        return self.total / total


class L1Ball(NormalizedGeometry):
    """Signed weights with ‖w‖₁ ≤ `total`: EG±, which is EG on the rows (U·x, −U·x) for U = `total`.

    With z = U·θ, the weights are U·sinh(z)/Σcosh(z) and F* = ln Σ 2cosh(z). Suits sparse targets and dense rows.
    """

    total: float = 1.0

    def __post_init__(self) -> None:
        positive("The weights' total", self.total)

    def split(self, w: Any) -> tuple[Array, Array]:
        """The point (p, m) of the 2n-simplex with U·(p − m) = w that has the most entropy: p·m is one constant."""
        v = np.asarray(w, float) / self.total
        slack = max(1 - np.abs(v).sum(), 0.0)
        c = find_root(lambda c, _: np.hypot(v, c).sum() - 1, None, 0.0, -slack, 1 / len(v))
        major = (np.hypot(v, c) + np.abs(v)) / 2
        minor = c * c / (4 * np.maximum(major, _TINY))
        return np.where(v >= 0, major, minor), np.where(v >= 0, minor, major)

    def potential(self, w: Array) -> float:
        return Simplex().potential(np.concatenate(self.split(w)))

    def link(self, w: Any) -> Any:
        plus, minus = self.split(w)
        return (np.log(plus) - np.log(minus)) / (2 * self.total)

    def conjugate(self, theta: Array) -> float:
        return float(np.logaddexp.reduce(self.total * np.concatenate([theta, -theta])))

    def divergence(self, u: Any, w: Any) -> float:
        return relative_entropy(np.concatenate(self.split(u)), np.concatenate(self.split(w)))

    def contains(self, w: Array) -> bool:
        return bool(np.abs(w).sum() <= self.total * (1 + 1e-9))

    def radius(self, n: int) -> float:
        return math.log(2 * n)

    def curvature(self, x: Array, theta: Array) -> float:
        return (self.total * largest_magnitude(x)) ** 2

    def size(self, theta: Any) -> Any:
        return self.total * np.abs(theta)

    def halves(self, theta: Any, anchor: float) -> tuple[Any, Any]:
        """e^(|z| − anchor) and e^(−|z| − anchor), from one exponential. The second underflows only if negligible."""
        major = exp(self.size(theta) - anchor)
        return major, exp(-2 * anchor) / larger(major, _TINY)

    def unscaled(self, theta: Any, anchor: float) -> Any:
        major, minor = self.halves(theta, anchor)
        return np.copysign(major - minor, theta) * (theta != 0)

    def term(self, theta: Any, anchor: float) -> Any:
        major, minor = self.halves(theta, anchor)
        return major + minor

    def factor(self, total: float, anchor: float) -> float:
        return self.total / total


class PNorm(NormalizedGeometry):
    """F = ½‖w‖_q², with rows measured in the dual p-norm. It is GD at p = 2 and close to EG± at p = 2·ln n."""

    p: float = 3.0

    def __post_init__(self) -> None:
        if not 2 <= self.p < math.inf:
            raise SettingError(f"The p-norm geometry needs a finite p ≥ 2, not {self.p}.")

    def potential(self, w: Array) -> float:
        return _norm(w, self.p / (self.p - 1)) ** 2 / 2

    def link(self, w: Any) -> Any:
        q = self.p / (self.p - 1)
        norm = max(_norm(w, q), _TINY)
        return np.sign(w) * norm * (np.abs(w) / norm) ** (q - 1)

    def conjugate(self, theta: Array) -> float:
        return _norm(theta, self.p) ** 2 / 2

    def curvature(self, x: Array, theta: Array) -> float:
        anchor, total = max(largest_magnitude(x), _TINY), 0.0
        for i in range(len(x)):
            total = add(total, self.term(x[i], anchor))
        return (self.p - 1) * anchor * anchor * total ** (2 / self.p)

    def size(self, theta: Any) -> Any:
        return larger(np.abs(theta), _TINY)

    def unscaled(self, theta: Any, anchor: float) -> Any:
        ratio = theta * (1 / anchor)
        if self.p == 3:
            return ratio * np.abs(ratio)
        return ratio * exp((self.p - 2) * log(larger(np.abs(ratio), _TINY)))

    def term(self, theta: Any, anchor: float) -> Any:
        return theta * (1 / anchor) * self.unscaled(theta, anchor)

    def factor(self, total: float, anchor: float) -> float:
        return anchor * max(total, _TINY) ** (2 / self.p - 1)

    def decay(self, old_anchor: float, anchor: float) -> float:
        return (old_anchor / anchor) ** self.p


def _norm(v: Any, power: float) -> float:
    peak = max(float(np.max(np.abs(v))), _TINY)
    return peak * float(np.linalg.norm(np.divide(v, peak), power))
