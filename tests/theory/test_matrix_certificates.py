import numpy as np
import pytest
from scipy import sparse

import winnow
from winnow import datasets, matrices
from winnow.geometry import GEOMETRIES


def hermitian(rng, count, n, complex=False):
    A = rng.normal(size=(count, n, n)) + (1j * rng.normal(size=(count, n, n)) if complex else 0)
    return (A + matrices.adjoint(A)) / 6


@pytest.mark.parametrize("name", GEOMETRIES)
def test_every_geometry_on_complex_matrices(name, rng):
    X, U = hermitian(rng, 30, 3, True), matrices.mixture([0.5, 0.3, 0.2], rng.normal(size=(3, 3, 2)) @ [1, 1j])
    y = matrices.dot(U, X) + 0.05 * rng.normal(size=30)
    for settings in ({}, {"step": "implicit", "learning_rate": 0.5}):
        given, found = (winnow.certify(winnow.MirrorRegressor(name, **settings), X, y, u) for u in (U, None))
        assert given.holds and found.holds and found.comparator_loss < given.comparator_loss


def test_diagonal_matrices_have_the_certificate_of_their_vectors(rng):
    X, y, u = rng.normal(size=(40, 3)), rng.integers(2, size=40), np.array([0.2, 0.3, 0.5])
    model = winnow.MirrorClassifier("simplex", "hinge")
    found = winnow.certify(model, X[:, None] * np.eye(3), y, np.diag(u))
    assert found.holds and found.bounds == pytest.approx(winnow.certify(model, X, y, u).bounds)


def test_matrix_eg_learns_a_state_from_dyads(rng):
    state, rows = rng.normal(size=(1, 4, 2)) @ [1, 1j], rng.normal(size=(100, 4, 2)) @ [1, 1j]
    state = matrices.unit(state)
    y = matrices.variance(matrices.dyad(state[0]), rows)
    for X in (rows, matrices.dyad(rows)):
        found = winnow.certify(winnow.MatrixEG(learning_rate=4), X, y, state)
        assert found.holds and found.bounds["closed form"] == pytest.approx(np.log(4) / 4)
        assert winnow.certify(winnow.MatrixEG(), X, y).holds


def test_high_rank_family():
    X, y, P = datasets.high_rank_family(300, 16, 2, return_comparator=True)
    for model, bound in [
        (winnow.MatrixWinnow(2, (1, 0)), 3.591122 * 2 * np.log(8)),
        (winnow.MatrixWinnow(2, (1, 0), normalize=True), 8 * np.log(8)),
        (winnow.MatrixPerceptron((1, 0)), 4 * 2 * 16),
    ]:
        given, found = winnow.certify(model, X, y, P), winnow.certify(model, X, y)
        assert (
            given.holds and found.holds and bound / 2 < given.bound <= bound * (1 + 1e-6) and found.bound < 1.05 * bound
        )
    assert winnow.certify(winnow.MatrixWinnow(2), 2 * X, y).failed == [
        "every eigenvalue of every instance is in [0, 1]"
    ]


@pytest.mark.parametrize("noise", [0.0, 0.05])
def test_dyads_with_a_basis_for_the_comparator(noise):
    X, y, B = datasets.hidden_subspace(300, 80, 2, noise, return_comparator=True)
    for model in (winnow.MatrixWinnow(2), winnow.MatrixPerceptron()):
        given = winnow.certify(model, 3 * X, y, B)
        assert given.holds and (given.comparator_loss > 1e-9) == (noise > 0) and winnow.certify(model, X, y).holds
        assert winnow.certify(model, sparse.csr_array(X), y, B.T @ B).bound == pytest.approx(given.bound)
    assert winnow.certify(winnow.MatrixWinnow(2, budget=2), X, y, B).failed == ["the budget drops no direction"]


def test_the_bound_that_is_free_of_the_dimension():
    X, y, B = datasets.hidden_subspace(60, 5000, 2, return_comparator=True)
    found = winnow.certify(winnow.MatrixWinnow(2, initial_weight=0.04), X, y, B)
    assert found.holds and found.bound == found.bounds["free of n"] == pytest.approx(22.77 * 2, rel=1e-3)


@pytest.mark.parametrize("kernel", ["polynomial", "gaussian"])
def test_kernels(kernel, rng):
    X = rng.normal(size=(80, 2))
    for model in (winnow.MatrixWinnow(kernel=kernel), winnow.MatrixPerceptron(kernel=kernel)):
        assert winnow.certify(model, X, X[:, 0] * X[:, 1] > 0).holds


def test_rectangular_instances_and_pairs(rng):
    U, V = matrices.unit(rng.normal(size=(400, 3))), matrices.unit(rng.normal(size=(400, 5)))
    U, V = (side[np.abs(U[:, 0] * V[:, 0]) >= 0.25] for side in (U, V))
    y, R = U[:, 0] * V[:, 0] > 0, np.outer(np.eye(3)[0], np.eye(5)[0])
    for X in ((U, V), U[:, :, None] * V[:, None]):
        given, found = (winnow.certify(winnow.RectangularWinnow(), X, y, r) for r in (R, None))
        assert given.holds and given.bound == pytest.approx(34.7838871629 * np.log(8) / np.log(3))
        assert found.holds and found.bound < 1.05 * given.bound
