"""Bregman projections: the point v of a convex set with the least divergence Δ(v, w), in any geometry.

Every projection obeys the Pythagorean theorem, Δ(u, w) ≥ Δ(u, v) + Δ(v, w) for all u in the set, with equality if the
set is affine (Bregman 1967). A `geometry` is a part from `winnow.geometry`, or its name.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from winnow._jit import Array, compiled, shared
from winnow.errors import DataError, SettingError
from winnow.geometry import Entropy, Geometry, Simplex, as_geometry
from winnow.roots import find_root


class InfeasibleError(DataError):
    """Constraints that no point inside the geometry's domain meets."""


class Projection(NamedTuple):
    """The projected point, whose dual weights are f(w) − Aᵀ·multipliers."""

    point: Array
    multipliers: Array


def hyperplane_step(w: Any, x: Any, y: float, geometry: str | Geometry = "euclidean") -> float:
    """The s for which v = f⁻¹(f(w) − s·x) has v·x = y: the square loss's implicit step at an infinite rate."""
    geometry = as_geometry(geometry)
    w, theta = _start(w, geometry)
    (x,), (y,) = _constraints([x], [y], len(w))
    gap, rounding = w @ x - y, 1e-14 * abs(y)
    if abs(gap) <= rounding:
        return 0.0

    def excess(s: float, _: Any = None) -> float:
        return geometry.inverse_link(theta - s * x) @ x - y

    with np.errstate(all="ignore"):
        far = np.sign(gap) / np.abs(x).max()
        while np.isfinite(far) and not np.sign(gap) * excess(far) < -rounding:
            far *= 4
        if not np.isfinite(far):
            raise InfeasibleError(f"No v strictly inside the domain of {geometry!r} has v·x = {y:g}.")
        s = float(find_root(excess, None, 0.0, gap, far))
        terms = geometry.inverse_link(theta - s * x) * x
        if not abs(terms.sum() - y) <= 1e-6 * (np.abs(terms).sum() + np.abs(w * x).sum() + abs(y)):
            raise InfeasibleError(f"w is too near the edge of the domain for floating point to reach v·x = {y:g}.")
    return s


def project_hyperplane(w: Any, x: Any, y: float, geometry: str | Geometry = "euclidean") -> Array:
    """The projection of w onto v·x = y.

    >>> project_hyperplane([0.5, 0.5], [1, -1], 0.5, "simplex")
    array([0.75, 0.25])
    """
    geometry = as_geometry(geometry)
    s = hyperplane_step(w, x, y, geometry)
    return geometry.inverse_link(_start(w, geometry)[1] - s * np.asarray(x, float))


def project_halfspace(w: Any, x: Any, y: float, geometry: str | Geometry = "euclidean") -> Array:
    """The projection of w onto v·x ≤ y."""
    w = _start(w, as_geometry(geometry))[0]
    (x,), (y,) = _constraints([x], [y], len(w))
    return w if w @ x <= y else project_hyperplane(w, x, y, geometry)


def project_simplex(w: Any, geometry: str | Geometry = "euclidean") -> Array:
    """The projection of w onto v ≥ 0 with Σv = 1.

    >>> project_simplex([0.8, 0.6, -0.2])
    array([0.6, 0.4, 0. ])
    """
    return project_capped_simplex(w, math.inf, geometry)


def project_capped_simplex(w: Any, cap: float, geometry: str | Geometry = "entropy") -> Array:
    """The projection of w onto 0 ≤ v ≤ `cap` with Σv = 1."""
    geometry = as_geometry(geometry)
    w, theta = _start(w, geometry)
    if not cap * len(w) >= 1 - 1e-12:
        raise InfeasibleError(f"{len(w)} weights of at most {cap:g} cannot sum to 1.")
    if geometry == Simplex() or isinstance(geometry, Entropy):
        return np.exp(cap_log_weights(theta, cap))
    if geometry.normalized:
        n, cap = len(w), min(cap, 1.0)
        A, b = np.vstack([np.ones(n), -np.eye(n), np.eye(n)]), np.r_[1.0, np.zeros(n), np.full(n, cap)]
        return np.clip(project_intersection(w, A, b, geometry, equality=np.arange(len(b)) == 0).point, 0, cap)

    def clipped(shift: float) -> Array:
        return np.clip(geometry.inverse_link(theta - shift), 0, min(cap, 1.0))

    with np.errstate(all="ignore"):
        # At one end every weight is at least 1/n, and at the other at most that.
        shifts = np.nan_to_num(theta - geometry.link(np.full(len(w), 1 / len(w))), posinf=1e3, neginf=-1e3)
        low, high = shifts.min(), shifts.max()
        return clipped(find_root(lambda s, _: clipped(s).sum() - 1, None, low, clipped(low).sum() - 1, high))


def cap_log_weights(log_weights: Array, cap: float) -> Array:
    """ln min(cap, c·w), with the c that makes the sum 1: the entropy projection, safe from underflow."""
    logs, cap = np.asarray(log_weights, float) - np.max(log_weights), min(cap, 1.0)
    if math.isnan(shift := _capping_shift(np.sort(logs), float(cap))):
        raise InfeasibleError(f"Too few weights are positive to sum to 1 under a cap of {cap:g}.")
    return np.minimum(logs + shift, math.log(cap))


@shared
def capping_shift(logs: Array, cap: float) -> float:
    """The ln c for which Σ min(cap, c·w) = 1, or NaN if there is none. `logs` are ln w, and rise to 0."""
    # With the j largest at the cap, the others share what is left. The least j that leaves none above it is right.
    others, found = -np.inf, np.nan
    for i in range(len(logs)):
        left, others = 1 - cap * (len(logs) - 1 - i), np.logaddexp(others, logs[i])
        if left > 0:
            shift = math.log(left) - others
            found = shift if shift + logs[i] <= math.log(cap) + 1e-12 + 4e-16 * abs(logs[i]) else found
    return found


@compiled
def _capping_shift(logs: Array, cap: float) -> float:
    return capping_shift(logs, cap)


def project_intersection(
    w: Any, A: Any, b: Any, geometry: str | Geometry = "euclidean", *, equality: Any = False, multipliers: Any = None
) -> Projection:
    """The projection of w onto A·v ≤ b, with = in the rows that `equality` marks (True marks all).

    It finds the multipliers λ that minimise F*(f(w) − Aᵀλ) + b·λ by Newton's method, starting from `multipliers` if
    given. Those of inequalities are never negative, and are 0 unless the constraint is tight.
    """
    geometry = as_geometry(geometry)
    w, theta = _start(w, geometry)
    A, b = _constraints(A, b, len(w))
    sizes = np.abs(A).max(axis=1)
    sizes[sizes == 0] = 1.0
    A, b, signed = A / sizes[:, None], b / sizes, np.broadcast_to(np.asarray(equality, bool), b.shape)
    lam = np.zeros(len(b)) if multipliers is None else np.where(signed, multipliers, np.maximum(multipliers, 0)) * sizes
    theta, scale, previous = theta - lam @ A, np.abs(b).max(initial=0) + np.abs(w).sum(), math.inf
    with np.errstate(all="ignore"):
        for iteration in range(200 + 4 * len(b)):
            point = geometry.inverse_link(theta)
            excess = A @ point - b
            if not np.isfinite(excess).all():
                break
            free = np.flatnonzero(signed | (lam > 0) | (excess > 0))
            error = np.abs(excess[free]).max(initial=0)
            # Go on while the error halves. Near the domain's edge it may stall early, and then we ask for less.
            if error <= 1e-15 * scale or previous / 2 < error <= (1e-11 if iteration < 100 else 1e-8) * scale:
                return Projection(point, lam / sizes)
            rows, bounded, previous = A[free], ~signed[free], error
            direction = _newton_direction(_hessian(geometry, theta, rows), excess[free], bounded & (lam[free] == 0))
            room = np.where(bounded & (direction < 0), -lam[free] / direction, np.inf)
            length = _line_search(geometry, theta, direction @ rows, direction @ b[free], room.min())
            theta = theta - length * (direction @ rows)
            lam[free] = np.where(room <= length, 0.0, lam[free] + length * direction)
    raise InfeasibleError(f"The constraints have no common point in the domain of {geometry!r}, to within rounding.")


def least_relative_entropy(A: Any, y: Any) -> Array:
    """The distribution w with A·w = y that is closest to uniform in relative entropy: w ∝ exp(Aᵀλ)."""
    n = np.shape(A)[-1]
    return project_intersection(np.full(n, 1 / n), A, y, Simplex(), equality=True).point


def least_squared_norm(A: Any, y: Any) -> Array:
    """The distribution w with A·w = y that has the least ‖w‖²: w = (Aᵀλ + τ)₊."""
    n = np.shape(A)[-1]
    A, y = _constraints(A, y, n)
    return project_intersection(np.full(n, 1 / n), np.r_[A, [np.ones(n)]], np.r_[y, 1], Orthant(), equality=True).point


class Orthant(Geometry):
    """½‖w‖² on w ≥ 0, whose inverse link keeps the weights there with no multipliers."""

    def potential(self, w: Array) -> float:
        return float(w @ w) / 2 if w.min() >= 0 else math.inf

    def link(self, w: Any) -> Any:
        return w

    def inverse_link(self, theta: Any) -> Any:
        return np.maximum(theta, 0.0)


def _start(w: Any, geometry: Geometry) -> tuple[Array, Array]:
    """w as an array, and its dual weights."""
    w = np.array(w, float)
    if w.ndim != 1 or not w.size or not np.isfinite(w).all():
        raise DataError("w must be a vector of finite numbers.")
    if not geometry.contains(w):
        raise SettingError(f"w is outside the domain of {geometry!r}.")
    with np.errstate(divide="ignore"):
        return w, geometry.link(w)


def _constraints(A: Any, b: Any, n: int) -> tuple[Array, Array]:
    A, b = np.atleast_2d(np.asarray(A, float)), np.atleast_1d(np.asarray(b, float))
    if b.ndim != 1 or A.shape != (len(b), n) or not (np.isfinite(A).all() and np.isfinite(b).all()):
        raise DataError(f"Each constraint needs {n} finite numbers and a finite bound; got {A.shape} and {b.shape}.")
    return A, b


def _hessian(geometry: Geometry, theta: Array, A: Array) -> Array:
    """A·∇²F*(θ)·Aᵀ, by differences: a geometry's own `slope` may be only a bound."""
    if not geometry.normalized:
        return A * np.nan_to_num(Geometry.slope(geometry, theta)) @ A.T
    h = 1e-5 * min(np.abs(theta).max() + 1e-2, 10.0)
    moved = np.array([geometry.inverse_link(theta + h * a) - geometry.inverse_link(theta - h * a) for a in A])
    return moved @ A.T / (2 * h)


def _newton_direction(hessian: Array, excess: Array, at_zero: Array) -> Array:
    """Newton's step for the multipliers, holding any that it would push below 0."""
    moving = np.ones(len(excess), bool)
    while True:
        values, vectors = np.linalg.eigh(hessian[np.ix_(moving, moving)])
        floor = 1e-11 * values.max(initial=0)  # Dependent constraints make the Hessian singular.
        direction = np.zeros(len(excess))
        direction[moving] = vectors @ (excess[moving] @ vectors / np.maximum(values, floor if floor > 1e-100 else 1.0))
        if not (blocked := at_zero & (direction < 0)).any():
            return direction
        moving &= ~blocked


def _line_search(geometry: Geometry, theta: Array, x: Array, y: float, longest: float) -> float:
    """A step along x that goes most of the way to v·x = y and not past it. NaN if the dual falls without end."""

    def excess(s: float, _: Any = None) -> float:
        return float(np.nan_to_num(geometry.inverse_link(theta - s * x) @ x - y, nan=-np.inf, neginf=-np.inf))

    first = excess(0.0)
    for doubling in range(100):
        length = min(2.0**doubling, longest)
        if (left := excess(length)) < -1e-3 * first:
            return find_root(excess, None, 0.0, first, length)
        if left <= first / 4 or length == longest:
            return length
    return math.nan
