import numpy as np
import pytest
from scipy import optimize

from winnow import datasets, projections
from winnow.errors import WinnowError
from winnow.geometry import GEOMETRIES, L1Ball, as_geometry
from winnow.geometry.laws import random_dual
from winnow.projections import InfeasibleError


def close(value):
    return pytest.approx(value, abs=1e-10)


def points(geometry, rng, count, n=6):
    return [geometry.inverse_link(random_dual(geometry, n, rng)) for _ in range(count)]


def pythagorean_gap(geometry, u, v, w):
    return geometry.divergence(u, w) - geometry.divergence(u, v) - geometry.divergence(v, w)


def test_reference_values():
    w, x = [0.5, 0.25, 0.25], [1, -1, 0.5]
    assert projections.hyperplane_step(w, x, 0, "simplex") == close(0.48485295425)
    assert projections.project_hyperplane(w, x, 0, "simplex") == close([0.338323244304, 0.446107748101, 0.215569007594])
    assert projections.project_simplex([0.8, 0.6, -0.2]) == close([0.6, 0.4, 0])
    assert projections.project_capped_simplex([0.7, 0.2, 0.1], 0.5) == close([1 / 2, 1 / 3, 1 / 6])
    found = projections.project_intersection(np.full(4, 0.25), [[1, 1, 1, -1], [1, -1, 1, 1]], [0.2, 0.1], "simplex")
    assert found.multipliers == close([0.836988216786, 0.895879734614])
    assert found.point == close([0.075, 0.45, 0.075, 0.4])


@pytest.mark.parametrize("geometry", [kind() for kind in GEOMETRIES.values()], ids=GEOMETRIES)
def test_pythagorean_theorem(geometry, rng):
    for _ in range(10):
        (u, w), A = points(geometry, rng, 2), rng.normal(size=(12, 6))
        v = projections.project_hyperplane(w, A[0], A[0] @ u, geometry)
        assert (v @ A[0], pythagorean_gap(geometry, u, v, w)) == close((u @ A[0], 0))
        v = projections.project_halfspace(w, A[0], A[0] @ u + 0.05, geometry)
        assert v @ A[0] <= u @ A[0] + 0.05 + 1e-10 and pythagorean_gap(geometry, u, v, w) > -1e-10
        v = projections.project_intersection(w, A[:3], A[:3] @ u, geometry, equality=True).point
        assert (*A[:3] @ (v - u), pythagorean_gap(geometry, u, v, w)) == close(np.zeros(4))
        b = A @ u + rng.uniform(0, 0.1, 12)
        v, multipliers = projections.project_intersection(w, A, b, geometry)
        assert (A @ v - b).max() < 1e-10 and multipliers.min() >= 0 and multipliers @ (A @ v - b) == close(0)
        assert v == close(geometry.inverse_link(geometry.link(w) - multipliers @ A))
        assert pythagorean_gap(geometry, u, v, w) > -1e-10


@pytest.mark.parametrize("cap", [0.25, 1.0])
@pytest.mark.parametrize("name", GEOMETRIES)
def test_pythagorean_theorem_on_the_capped_simplex(name, cap, rng):
    geometry = L1Ball(2.0) if name == "l1_ball" else as_geometry(name)
    for w in points(geometry, rng, 4):
        v = projections.project_capped_simplex(w, cap, geometry)
        assert v.sum() == close(1) and v.min() >= 0 and v.max() <= cap + 1e-12
        inside = [u for u in rng.dirichlet(np.ones(6), 300) if u.max() <= cap][:10]
        assert inside and min(pythagorean_gap(geometry, u, v, w) for u in inside) > -1e-9


def test_capping_keeps_weights_that_would_underflow():
    capped = projections.cap_log_weights(np.array([0.0, -2000.0, -4000.0]), 0.5)
    assert capped == close(np.log(0.5) - np.array([0, 0, 2000]))


def test_a_projection_that_rounding_cannot_reach_is_refused():
    with pytest.raises(projections.InfeasibleError, match="too near the edge"):
        projections.project_hyperplane([1e-17, 1e-72], [1, 1], 1, "burg")


@pytest.mark.parametrize("solve", [projections.least_relative_entropy, projections.least_squared_norm])
@pytest.mark.parametrize("rows", [1, 3, 9, 32])
def test_both_answers_are_uniform_on_the_consistent_hadamard_columns(solve, rows):
    X, y = datasets.hadamard(32)
    consistent = (X[:rows] == y[:rows, None]).all(axis=0)
    assert solve(X[:rows], y[:rows]) == close(consistent / consistent.sum())


def test_least_squared_norm_agrees_with_a_general_solver(rng):
    A = rng.normal(size=(3, 8))
    y = A @ rng.dirichlet(np.full(8, 0.2))
    constraint = optimize.LinearConstraint(np.r_[A, [np.ones(8)]], np.r_[y, 1], np.r_[y, 1])
    expected = optimize.minimize(lambda w: w @ w, np.ones(8), bounds=[(0, 1)] * 8, constraints=constraint, tol=1e-14).x
    assert projections.least_squared_norm(A, y) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("geometry", [kind() for kind in GEOMETRIES.values()], ids=GEOMETRIES)
def test_contradictory_constraints_are_an_error(geometry, rng):
    for w in points(geometry, rng, 3):
        a, b = rng.normal(size=(2, 6))
        for equality in (False, True):
            with pytest.raises(InfeasibleError):
                projections.project_intersection(w, [a, b, -a - b], [0, 0, -0.01], geometry, equality=equality)


@pytest.mark.parametrize(
    ("geometry", "x", "y"),
    [("simplex", [1, 2], 2), ("simplex", [1, 2], 3), ("entropy", [1, 2], 0), ("binary_entropy", [1, -1], -1)]
    + [("burg", [1, 2], -1), ("euclidean", [0, 0], 1), ("l1_ball", [1, 2], 2.5)],
)
def test_a_hyperplane_that_misses_the_interior_is_an_error(geometry, x, y):
    with pytest.raises(InfeasibleError):
        projections.project_hyperplane([0.25, 0.25] if geometry == "l1_ball" else [0.5, 0.5], x, y, geometry)


def test_bad_input_says_why():
    for call, reason in [
        (lambda: projections.project_capped_simplex([1, 2, 3], 0.3), "cannot sum"),
        (lambda: projections.project_capped_simplex([1, 0, 0], 0.5), "Too few"),
        (lambda: projections.project_simplex([1, -1], "entropy"), "outside the domain"),
        (lambda: projections.project_halfspace([1, 1], [1, 2, 3], 0), "needs 2 finite"),
        (lambda: projections.project_simplex([1, np.nan]), "finite"),
    ]:
        with pytest.raises(WinnowError, match=reason):
            call()
