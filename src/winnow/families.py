"""Exponential families: p(x|θ) = exp(θ·x − G(θ))·p₀(x).

Each is a geometry seen from the other side. The cumulant G is the conjugate of the geometry's potential, the link takes
the mean μ to the natural parameter θ, and the relative entropy between two members is the divergence of their means.
A vector stands for independent coordinates, except in the categorical family.

>>> round(Poisson().relative_entropy(0.3, 0.8), 6)
0.205751
"""

import math
from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, Part, compiled, log_gamma, x_log_y
from winnow.errors import choose, positive
from winnow.geometry import BinaryEntropy, Burg, Entropy, Euclidean, Geometry, Simplex
from winnow.parts import require_compiles

__all__ = ["FAMILIES", "Bernoulli", "Categorical", "Family", "Gamma", "Gaussian", "Poisson", "as_family"]


class Family(Part):
    """An exponential family whose means live in `geometry`. A learner compiles `log_loss` and `supports`."""

    geometry: ClassVar[Geometry]
    #: Its outcomes, in words.
    outcomes: ClassVar[str]

    def cumulant(self, theta: Any) -> float:
        """G(θ), the logarithm of the normaliser."""
        return self.geometry.conjugate(_vector(theta))

    def mean(self, theta: Any) -> Any:
        """μ = ∇G(θ)."""
        return self.geometry.inverse_link(np.asarray(theta, float))

    def natural(self, mean: Any) -> Any:
        """θ, from μ."""
        return self.geometry.link(np.asarray(mean, float))

    def relative_entropy(self, mean: Any, other: Any) -> float:
        """KL(p ‖ q) for the members p and q with these means."""
        return self.geometry.divergence(_vector(mean), _vector(other))

    def log_loss(self, x: Any, mean: Any) -> Any:
        """−ln p(x | μ), coordinate by coordinate."""
        raise NotImplementedError

    def supports(self, x: Array) -> Array:
        """Which entries are outcomes."""
        return np.isfinite(x)

    def centre(self, n: int) -> float:
        """The mean to guess before any data, for each of n coordinates."""
        return 1.0

    def require_compiles(self) -> None:
        """Raise a `SettingError` if the density estimator cannot compile it."""
        require_compiles(self, "log_loss or supports", _probe)


@compiled
def _probe(family: Family, x: Array) -> float:
    return family.log_loss(x[0], x[0]) if family.supports(x[0]) else 0.0


class Gaussian(Family):
    """Unit variance: G = ½‖θ‖²."""

    geometry: ClassVar[Geometry] = Euclidean()
    outcomes: ClassVar[str] = "numbers"

    def log_loss(self, x: Any, mean: Any) -> Any:
        return (np.square(np.subtract(x, mean)) + math.log(2 * math.pi)) / 2

    def centre(self, n: int) -> float:
        return 0.0


class Bernoulli(Family):
    """Coins: G = Σ ln(1 + e^θ)."""

    geometry: ClassVar[Geometry] = BinaryEntropy()
    outcomes: ClassVar[str] = "0 or 1"

    def log_loss(self, x: Any, mean: Any) -> Any:
        return -x_log_y(x, mean) - x_log_y(np.subtract(1, x), np.subtract(1, mean))

    def supports(self, x: Array) -> Array:
        return (x == 0) | (x == 1)

    def centre(self, n: int) -> float:
        return 0.5


class Categorical(Family):
    """One of n outcomes, written as a vector with a single 1: G = ln Σe^θ."""

    geometry: ClassVar[Geometry] = Simplex()
    outcomes: ClassVar[str] = "0 or 1"

    def log_loss(self, x: Any, mean: Any) -> Any:
        return -x_log_y(x, mean)

    def supports(self, x: Array) -> Array:
        return (x == 0) | (x == 1)

    def centre(self, n: int) -> float:
        return 1 / n


class Poisson(Family):
    """Counts: G = Σe^θ."""

    geometry: ClassVar[Geometry] = Entropy()
    outcomes: ClassVar[str] = "whole numbers from 0"

    def log_loss(self, x: Any, mean: Any) -> Any:
        return mean - x_log_y(x, mean) + log_gamma(np.add(x, 1))

    def supports(self, x: Array) -> Array:
        return (x >= 0) & (x == np.floor(x))


class Gamma(Family):
    """Positive amounts of a known shape k, exponential at k = 1: G = −k·Σ ln(−θ), and k times Burg's divergence."""

    shape: float = 1.0

    geometry: ClassVar[Geometry] = Burg()
    outcomes: ClassVar[str] = "positive numbers"

    def __post_init__(self) -> None:
        positive("The gamma family's shape", self.shape)

    def cumulant(self, theta: Any) -> float:
        return self.shape * self.geometry.potential(-_vector(theta))

    def mean(self, theta: Any) -> Any:
        return self.shape * super().mean(theta)

    def natural(self, mean: Any) -> Any:
        return self.shape * super().natural(mean)

    def relative_entropy(self, mean: Any, other: Any) -> float:
        return self.shape * super().relative_entropy(mean, other)

    def log_loss(self, x: Any, mean: Any) -> Any:
        k = self.shape
        return k * (np.divide(x, mean) + np.log(np.divide(mean, k))) - x_log_y(k - 1, x) + math.lgamma(k)

    def supports(self, x: Array) -> Array:
        return x >= 0 if self.shape == 1 else x > 0


FAMILIES: dict[str, type[Family]] = {
    "gaussian": Gaussian,
    "bernoulli": Bernoulli,
    "categorical": Categorical,
    "poisson": Poisson,
    "gamma": Gamma,
}


def as_family(family: str | Family) -> Family:
    """The family itself, or the one of that name with its default settings."""
    return family if isinstance(family, Family) else FAMILIES[choose("family", family, FAMILIES)]()


def _vector(values: Any) -> Array:
    return np.atleast_1d(np.asarray(values, float))
