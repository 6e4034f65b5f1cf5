"""Real symmetric matrices of order 2 and 3 as shapes. Keywords such as `color` and `label` go to Matplotlib."""

from typing import Any

import numpy as np

from winnow import matrices
from winnow._jit import Array
from winnow.errors import DataError, RowError, SettingError
from winnow.plot.canvas import Axes, axes


def ellipse(W: Any, ax: Axes = None, **style: Any) -> Axes:
    """The image of the unit circle or sphere under W. Its semi-axes are the eigenvectors times their eigenvalues."""
    W = _symmetric(W)
    ax = _space(ax, len(W))
    color = _outline(ax, _directions(len(W)) @ W, style, solid=False)
    values, directions = matrices.eigendecomposition(W)
    for tip in values[:, None] * directions:
        ax.plot(*np.outer(tip, [-1, 1]), color=color, linewidth=0.8, linestyle=":")
    return _in_proportion(ax)


def dyad(v: Any, weight: float = 1.0, ax: Axes = None, **style: Any) -> Axes:
    """The dyad along v, times `weight`: an ellipse that has collapsed to a segment."""
    order = len(_symmetric(weight * matrices.dyad(v)))
    ax = _space(ax, order)
    ax.plot(*np.outer(weight * matrices.unit(v), [-1, 1]), **style)
    return _in_proportion(ax)


def mixture(weights: Any, directions: Any, ax: Axes = None, **style: Any) -> Axes:
    """Weighted dyads along the rows of `directions`, and the ellipse of their sum."""
    if np.ndim(directions) != 2 or np.shape(weights) != np.shape(directions)[:1]:
        raise DataError("A mixture needs a table of directions, with one weight for each row.")
    ax = ellipse(matrices.mixture(weights, directions), ax, **style)
    for weight, direction in zip(weights, directions, strict=True):
        dyad(direction, weight, ax)
    return ax


def variance(W: Any, ax: Axes = None, **style: Any) -> Axes:
    """The figure eight (vᵀWv)·v over unit vectors v, a surface in 3 dimensions. It touches the ellipse at its axes."""
    W = _symmetric(W)
    ax, v = _space(ax, len(W)), _directions(len(W))
    _outline(ax, matrices.variance(W, v)[..., None] * v, style, solid=True)
    return _in_proportion(ax)


def threshold_region(W: Any, threshold: float, ax: Axes = None, **style: Any) -> Axes:
    """The unit vectors x with xᵀWx ≥ `threshold`, which a matrix learner calls positive.

    In 2 dimensions they are shaded wedges, bounded where the variance curve crosses the circle of that radius.
    In 3 they are shaded on the unit sphere.
    """
    W = _symmetric(W)
    if not np.isfinite(threshold):
        raise SettingError(f"The threshold must be a finite number, not {threshold}.")
    ax, v = _space(ax, len(W)), _directions(len(W), 720 if len(W) == 2 else 180)
    passes, style = matrices.variance(W, v) >= threshold, {"color": "C2", "linewidth": 0} | style
    if len(W) == 2:
        variance(W, ax, color="C1", label="xᵀWx along x")
        ax.plot(*(abs(threshold) * v).T, color="0.4", linestyle="--", linewidth=1, label="threshold")
        reach = 1.15 * max(float(np.linalg.norm(W, 2)), abs(threshold))
        ax.fill(*(reach * passes[:, None] * v).T, **{"alpha": 0.2} | style)
    else:
        _outline(ax, _directions(3), {"color": "0.6"}, solid=False)
        ax.plot_surface(
            *np.where(passes, np.moveaxis(v, -1, 0), np.nan), rstride=1, cstride=1, antialiased=False, **style
        )
    return _in_proportion(ax)


def _symmetric(W: Any) -> Array:
    if np.shape(W) not in ((2, 2), (3, 3)) or np.iscomplexobj(W):
        raise DataError(
            f"A picture needs a real 2 × 2 or 3 × 3 matrix, not {np.asarray(W).dtype} of shape {np.shape(W)}. "
            "For a larger one, draw B @ W @ B.T, where B holds two or three orthonormal rows."
        )
    W = np.asarray(W, float)
    try:
        matrices.check_instances(W[None])
    except RowError as error:
        raise DataError(f"Cannot draw it: {error.cause}.") from None
    return W


def _directions(order: int, steps: int = 240) -> Array:
    """Unit vectors along the last axis: a closed circle, or a grid over the sphere."""
    around = np.linspace(0, 2 * np.pi, steps + 1)
    if order == 2:
        return np.stack([np.cos(around), np.sin(around)], axis=-1)
    around, down = np.meshgrid(around, around[: steps // 2 + 1])
    return np.stack([np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)], axis=-1)


def _space(ax: Axes, order: int) -> Axes:
    ax = axes(ax, "3d" if order == 3 else None)
    if (ax.name == "3d") != (order == 3):
        raise SettingError(f"Order {order} needs axes {'with' if order == 3 else 'without'} projection='3d'.")
    return ax


def _outline(ax: Axes, points: Array, style: dict[str, Any], solid: bool) -> Any:
    """Draw a curve or a surface, and return its colour."""
    if points.ndim == 2:
        return ax.plot(*points.T, **style)[0].get_color()
    if solid:
        style = {"color": "C1", "linewidth": 0} | style
        ax.plot_surface(*np.moveaxis(points, -1, 0), **style)
    else:
        style = {"color": "C0", "linewidth": 0.4, "rcount": 12, "ccount": 16} | style
        ax.plot_wireframe(*np.moveaxis(points, -1, 0), **style)
    return style["color"]


def _in_proportion(ax: Axes) -> Axes:
    ax.set_aspect("equal", adjustable="box" if ax.name == "3d" else "datalim")
    ax.locator_params(nbins=4)
    return ax
