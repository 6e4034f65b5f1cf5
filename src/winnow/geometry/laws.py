"""The laws of a Bregman divergence, as checks for anyone who writes a geometry."""

from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.geometry.base import Geometry
from winnow.parts import require_laws


def random_dual(geometry: Geometry, n: int, rng: np.random.Generator) -> Array:
    """Dual weights in the interior of the geometry's domain."""
    theta = rng.normal(size=n)
    return theta if np.isinf(geometry.ceiling) else geometry.ceiling - np.exp(theta)


class _Blend(Geometry):
    """F + c·½‖w‖², plus an affine function."""

    base: Geometry
    c: float

    def potential(self, w: Array) -> float:
        return self.base.potential(w) + float(self.c * w @ w / 2 + w.sum() + 1)

    def link(self, w: Any) -> Any:
        return self.base.link(w) + self.c * w + 1


def check_laws(geometry: Geometry, n: int = 5, trials: int = 20, seed: int = 0) -> None:
    """Raise an `AssertionError` naming the first law that the geometry breaks at random points."""
    geometry.require_compiles()
    rng = np.random.default_rng(seed)
    F, link, delta = geometry.potential, geometry.link, geometry.divergence
    for _ in range(trials):
        theta = random_dual(geometry, n, rng)
        w = geometry.inverse_link(theta)
        of_u, of_v = (random_dual(geometry, n, rng) for _ in range(2))
        # A small step of the dual weights stays small beside each weight's distance from the edge of the domain.
        u, v, ahead, behind = (geometry.inverse_link(of_u + s * (of_v - of_u)) for s in (0, 1, 1e-6, -1e-6))
        d = (ahead - behind) / 2e-6
        blend = _Blend(geometry, c := rng.random())
        equalities = {
            "the inverse link undoes the link": (geometry.inverse_link(link(w)), w),
            "the link is the gradient of the potential": ((F(ahead) - F(behind)) / 2e-6, d @ link(u)),
            "the divergence is the gap above the tangent": (delta(u, w), F(u) - F(w) - (u - w) @ link(w)),
            "the divergence of a point from itself is 0": (delta(w, w), 0.0),
            "the gradient of the divergence is a difference of links": (
                (delta(ahead, w) - delta(behind, w)) / 2e-6,
                d @ (link(u) - link(w)),
            ),
            "the divergence is linear in the potential and blind to its affine part": (
                blend.divergence(u, w),
                delta(u, w) + c * (u - w) @ (u - w) / 2,
            ),
            "the three-point identity": (delta(u, v) + delta(v, w) - delta(u, w), (u - v) @ (link(w) - link(v))),
            "the conjugate gives the divergence": (delta(u, w), F(u) + geometry.conjugate(theta) - u @ theta),
        }
        laws = {law: np.allclose(*sides, rtol=1e-5, atol=1e-6) for law, sides in equalities.items()}
        laws["the divergence is positive"] = delta(u, w) > 0
        laws["the divergence is convex"] = delta((u + v) / 2, w) <= (delta(u, w) + delta(v, w)) / 2 + 1e-12
        if geometry.smooth:
            x = rng.normal(size=n)
            moved = delta(w, geometry.inverse_link(theta - x))
            laws["the curvature bounds a step"] = moved <= geometry.curvature(x, theta) / 2 + 1e-9
        with np.errstate(all="ignore"):
            start = geometry.inverse_link(np.full(n, geometry.origin(n)))
            laws["the origin is inside the domain"] = geometry.origin(n) < geometry.ceiling and geometry.contains(start)
            if geometry.ceiling < np.inf:
                beyond = geometry.inverse_link(geometry.ceiling + np.abs(theta))
                laws["the inverse link is infinite above the ceiling"] = np.isposinf(beyond).all()
        require_laws(geometry, laws)
