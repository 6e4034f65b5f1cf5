"""Bregman divergences and matching losses. A geometry or a loss is a part, your own too, or its name."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, SettingError
from winnow.geometry import Geometry, as_geometry
from winnow.losses import Hinge, LogLikelihood, Loss, as_loss
from winnow.plot.canvas import Axes, axes, mark
from winnow.projections import project_hyperplane
from winnow.roots import find_root


def divergence(
    u: float, w: float, geometry: str | Geometry = "entropy", ax: Axes = None, *, dual: bool = False
) -> Axes:
    """Δ(u, w) for single weights, as the gap at u between the potential F and its tangent at w.

    With `dual` it is the same gap between the conjugate F* and its tangent, where the two points swap roles.
    """
    geometry = _separable(geometry)
    theta_u, theta_w = (_dual_point(geometry, [point], 1)[0] for point in (u, w))
    function: Callable[[Array], float]
    if dual:
        function, at, touch, slope, names = geometry.conjugate, theta_w, theta_u, u, ("F*", "f(w)", "f(u)", "θ")
    else:
        function, at, touch, slope, names = geometry.potential, u, w, theta_w, ("F", "u", "w", "weight")
    grid = _around(at, touch)
    with np.errstate(all="ignore"):  # The curve ends where the domain does.
        curve = np.array([function(point) for point in grid[:, None]])
    height, base = function(np.array([at], float)), function(np.array([touch], float))
    foot = base + slope * (at - touch)

    ax = axes(ax)
    ax.plot(grid, curve, color="C0", label=names[0])
    ax.plot(grid, base + slope * (grid - touch), color="0.4", linewidth=1, label=f"tangent at {names[2]}")
    ax.plot([at, at], [foot, height], color="C3", linewidth=3, label=f"Δ(u, w) = {height - foot:.3g}")
    mark(ax, (at, height), names[1], (-5, 7) if at > touch else (5, 7))
    mark(ax, (touch, base), names[2], (-5, 7) if slope > 0 else (5, 7))
    ax.set_xlabel(names[3])
    ax.legend(frameon=False)
    return ax


def matching_loss(a: float, y: float, loss: str | Loss = "logistic", ax: Axes = None) -> Axes:
    """The loss of the activation a as the area between the transfer function h and the target y, from h⁻¹(y) to a."""
    loss = as_loss(loss)
    if loss.coupled or isinstance(loss, Hinge | LogLikelihood):
        raise SettingError(f"{loss!r} has no rising transfer function to draw. Use square, logistic or poisson.")
    if not (math.isfinite(a) and loss.lowest < y < loss.highest):
        raise DataError(f"The area needs a finite a, and y strictly between {loss.lowest:g} and {loss.highest:g}.")
    a, match = float(a), _matching_activation(loss, float(a), float(y))
    grid, between = _around(a, match, 0.6), np.linspace(match, a, 200)

    ax = axes(ax)
    ax.plot(grid, loss.transfer(grid), color="C0", label="transfer function h")
    ax.axhline(y, color="0.4", linewidth=1, label="target y")
    ax.fill_between(between, y, loss.transfer(between), color="C3", alpha=0.3, label=f"loss = {loss.value(a, y):.3g}")
    mark(ax, (a, loss.transfer(a)), "a", (-5, 5))
    mark(ax, (match, y), "h⁻¹(y)", (-5, 5))
    ax.set_xlabel("activation")
    ax.legend(frameon=False, loc="upper left")
    return ax


def pythagoras(u: Any, w: Any, x: Any, geometry: str | Geometry = "entropy", ax: Axes = None) -> Axes:
    """Δ(u, w) = Δ(u, v) + Δ(v, w) in the plane, where v is the projection of w onto the line through u with normal x.

    The way from w to v is straight in the dual space. The level curve of Δ(·, w) through v just touches the line.
    """
    geometry = _separable(geometry)
    _, theta = _dual_point(geometry, u, 2), _dual_point(geometry, w, 2)
    u, w, x = np.asarray(u, float), np.asarray(w, float), np.asarray(x, float)
    if x.shape != (2,) or not 0 < np.abs(x).max() < np.inf:
        raise DataError(f"x must be two finite numbers, not both 0, but it is {x.tolist()}.")
    v = project_hyperplane(w, x, u @ x, geometry)
    way = np.array([geometry.inverse_link(point) for point in np.linspace(theta, geometry.link(v), 50)])
    corners = np.array([u, v, w])
    reach = 0.9 * np.ptp(corners, axis=0).max() or 1.0
    across, up = ((corners.min(axis=0) + corners.max(axis=0)) / 2 + np.linspace(-reach, reach, 70)[:, None]).T

    def from_w(point: Array) -> float:
        return geometry.divergence(point, w) if geometry.contains(point) else np.nan

    with np.errstate(all="ignore"):
        heights = [[from_w(np.array([first, second])) for first in across] for second in up]
    ax = axes(ax)
    ax.contour(across, up, heights, [from_w(v)], colors="C0", linewidths=1, linestyles=":")
    ax.axline(u, u + [-x[1], x[0]], color="0.4", linewidth=1)
    ax.plot(*np.transpose([u, w]), color="C3", label=f"Δ(u, w) = {from_w(u):.3g}")
    ax.plot(*np.transpose([u, v]), color="C2", linewidth=2.5, label=f"Δ(u, v) = {geometry.divergence(u, v):.3g}")
    ax.plot(*way.T, color="C0", linewidth=2.5, label=f"Δ(v, w) = {from_w(v):.3g}")
    for point, name in zip(corners, "uvw", strict=True):
        mark(ax, point, name, (-5, -11) if name == "w" else (5, 5))
    ax.set(xlim=across[[0, -1]], ylim=up[[0, -1]], aspect="equal")
    ax.legend(frameon=False)
    return ax


def _separable(geometry: str | Geometry) -> Geometry:
    geometry = as_geometry(geometry)
    if geometry.normalized:
        raise SettingError(f"{geometry!r} ties its weights together. Draw one that does not, such as 'entropy'.")
    return geometry


def _dual_point(geometry: Geometry, point: Any, n: int) -> Array:
    """f(point), for a point of n weights strictly inside the domain."""
    point = np.asarray(point, float)
    with np.errstate(all="ignore"):
        if point.shape == (n,) and geometry.contains(point) and np.isfinite(theta := geometry.link(point)).all():
            return theta
    raise DataError(f"Expected {n} weight(s) strictly inside the domain of {geometry!r}, not {point.tolist()}.")


def _matching_activation(loss: Loss, a: float, y: float) -> float:
    """h⁻¹(y), sought from a."""
    with np.errstate(all="ignore"):
        excess = loss.gradient(a, y)
        step = -np.sign(excess)
        while np.isfinite(step) and loss.gradient(a + step, y) * excess > 0:
            step *= 2
        if not np.isfinite([step, excess]).all():
            raise DataError(f"The transfer function of {loss!r} overflows at {a:g}, or never reaches {y:g}.")
        return float(find_root(lambda z, _: loss.gradient(z, y), None, a, excess, a + step)) if excess else a


def _around(first: float, second: float, margin: float = 0.25) -> Array:
    """A grid over two points and a little beyond."""
    beyond = margin * (abs(first - second) or abs(first) or 1.0)
    return np.linspace(min(first, second) - beyond, max(first, second) + beyond, 300)
