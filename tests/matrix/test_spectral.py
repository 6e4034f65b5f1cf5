"""Every geometry on eigenvalues, and what all the matrix learners promise."""

import pickle
import tracemalloc
from typing import Any

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import unitary_group
from sklearn.base import clone

import winnow
from winnow import (
    MatrixEG,
    MatrixPerceptron,
    MatrixWinnow,
    MirrorClassifier,
    MirrorRegressor,
    RectangularWinnow,
    datasets,
    progressive,
)
from winnow.errors import DataError
from winnow.geometry import GEOMETRIES, Geometry
from winnow.matrices import adjoint, dyad, logm, unit


class Cubic(Geometry):
    def potential(self, w):
        return float(np.sum(0.75 * np.abs(w) ** (4 / 3)))

    def link(self, w: Any):
        return np.cbrt(w)

    def inverse_link(self, theta: Any):
        return theta**3


def diagonal(X):
    return X[:, :, None] * np.eye(X.shape[1])


def test_reference_matrix_winnow():
    X, y = np.array([[0, 1], [0.6, 0.8], [0.28, 0.96], [0.8, -0.6]]), [-1, -1, 1, 1]
    for given in (X, dyad(X)):
        model = MatrixWinnow()
        assert progressive(model, given, y).mistakes == 3
        expected = [0.359540798147, -0.0730471657821, 0.208465978007]
        assert model.coef_[0][np.triu_indices(2)] == pytest.approx(expected, abs=1e-10)


def test_reference_rectangular():
    model = RectangularWinnow(learning_rate=1.0).partial_fit(-np.array([[[1, 0, 0.5], [0, -1, 0.5]]]), [-1], [-1, 1])
    assert model.coef_[0, 0] == pytest.approx([0.314087547938, -0.0121070360461, 0.163097291992], abs=1e-10)


@pytest.mark.parametrize("form", [np.asarray, dyad])
def test_reference_matrix_eg(form):
    X = form(np.array([[1, 1j]]))
    model = MatrixEG(learning_rate=2).partial_fit(X, [0.9], sample_weight=[0])
    model.model_.learner.set_duals(logm([[[0.35, 0.15], [0.15, 0.65]]]))
    W = model.partial_fit(X, [0.9]).coef_
    assert W[0] == pytest.approx([0.356889395827, 0.143110604173 - 0.17875697009j], abs=1e-10)


@pytest.mark.parametrize(
    ("geometry", "step", "rate"),
    [(name, "dual_averaging", "auto") for name in GEOMETRIES]
    + [("euclidean", "implicit", 2.0), ("burg", "implicit", 9.0), ("burg", "explicit", 9.0)],
)
def test_diagonal_matrices_in_any_basis_are_vectors(rng, geometry, step, rate):
    X, y = rng.random((25, 4)), rng.random(25)
    Q, model = unitary_group.rvs(4, random_state=0), MirrorRegressor(geometry, step=step, learning_rate=rate)
    on_vectors, on_matrices = clone(model), clone(model)
    expected = progressive(on_vectors, X, y).predictions
    assert progressive(on_matrices, Q @ diagonal(X) @ adjoint(Q), y).predictions == pytest.approx(expected)
    assert adjoint(Q) @ on_matrices.coef_ @ Q == pytest.approx(np.diag(on_vectors.coef_), abs=1e-9)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_a_users_geometry_with_many_classes(rng, loss):
    y = rng.integers(3, size=90)
    X = diagonal(np.eye(3)[y] + 0.1 * rng.normal(size=(90, 3)))
    model = MirrorClassifier(Cubic(), loss, learning_rate=0.3, fit_intercept=False).fit(X, y)
    theta = model.model_.learner.duals()
    assert model.coef_ == pytest.approx(theta @ theta @ theta)
    assert model.score(X, y) > 0.95
    assert not hasattr(model, "weights_")


def test_matrix_winnow_on_diagonal_matrices_is_winnow():
    X, y = datasets.disjunction(300, 24, 2)
    expected = progressive(winnow.Winnow(k=2), X, y).scores
    assert progressive(MatrixWinnow(rank=2, levels=(1, 0)), diagonal(X), y).scores == pytest.approx(expected)


def test_rectangular_winnow_on_diagonal_matrices_is_balanced_winnow(rng):
    X = rng.uniform(-1, 1, (200, 6))
    expected = progressive(winnow.BalancedWinnow(), X, X[:, 0] > X[:, 1]).scores
    assert progressive(RectangularWinnow(), diagonal(X), X[:, 0] > X[:, 1]).scores == pytest.approx(expected)


@pytest.mark.parametrize(("model", "most"), [(MatrixWinnow(rank=2, levels=(1, 0)), 1), (MatrixPerceptron((1, 0)), 0)])
def test_decompositions_for_each_mistake(monkeypatch, model, most):
    X, y = datasets.high_rank_family(200)
    calls, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda A: calls.append(1) or eigh(A))
    mistakes = progressive(clone(model), X, y).mistakes
    assert len(calls) == most * mistakes


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_pairs_are_their_outer_products(rng, form):
    U, V, y = rng.normal(size=(200, 7)), rng.normal(size=(200, 12)) / 9, rng.integers(3, size=200)
    U[5] = 0
    pairs, whole, single = RectangularWinnow(), RectangularWinnow(), RectangularWinnow()
    expected = progressive(whole, U[:, :, None] * V[:, None, :], y).scores
    assert progressive(pairs, (form(U), form(V)), y).scores == pytest.approx(expected, abs=1e-12)
    assert pairs.coef_ == pytest.approx(whole.coef_, abs=1e-12)
    assert single.predict_one((U[0], V[0])) is None
    single.learn_one((U[0], V[0]), "a")
    assert single.predict_one((U[1], V[1])) == "a"
    with pytest.raises(DataError, match=r"shape=\(7, 12\)"):
        pairs.predict((V, U))


def streams():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(260, 36)), rng.integers(3, size=260)
    small, phases = dyad(X[:, :4]), X[:, :34] + 1j * X[:, 2:]
    return [
        (MatrixWinnow(), X, y > 0),
        (MatrixWinnow(normalize=True, budget=9), sparse.csr_array(X * (X > 1)), y),
        (MatrixWinnow(kernel="gaussian", gamma=0.05, budget=20), X, y),
        (MatrixPerceptron(learning_rate=0.23, kernel="polynomial"), sparse.csr_array(X), y > 0),
        (MatrixWinnow(), small, y),
        (MatrixEG(), phases, y / 30),
        (MatrixEG("log_likelihood"), dyad(phases[:, :3]), y),
        (RectangularWinnow(), X.reshape(-1, 4, 9), y),
        (RectangularWinnow(shape=(16, 20), budget=6), X, y),
        (RectangularWinnow(), X, y > 0),
        (MirrorClassifier("hyperbolic"), small, y),
    ]


@pytest.mark.parametrize(("model", "X", "y"), streams(), ids=lambda v: repr(v) if hasattr(v, "fit") else "")
def test_batching_predicting_and_resuming_change_nothing(tmp_path, model, X, y):
    whole, parts = clone(model).fit(X, y), clone(model)
    classes = np.unique(y) if model.task == "classify" else None
    for rows in np.split(np.arange(len(y)), [1, 2, 40, 41, 170]):
        parts.partial_fit(X[rows], y[rows], classes)
        winnow.save(parts, tmp_path / "before")
        parts.predict(X[:3]), parts.predict(X[:50])
        winnow.save(parts, tmp_path / "after")
        assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()
        parts = winnow.load(tmp_path / "after") if len(rows) % 2 else pickle.loads(pickle.dumps(parts))
    method = "predict" if classes is None else "decision_function"
    assert getattr(parts, method)(X) == pytest.approx(getattr(whole, method)(X), abs=1e-9)


@pytest.mark.parametrize("model", [MatrixWinnow(), MatrixWinnow(normalize=True), RectangularWinnow(), MatrixEG()])
@pytest.mark.parametrize("form", [np.asarray, dyad])
def test_dual_weights_can_be_copied(model, form):
    X, y = datasets.hidden_subspace(30, 40, noise=0.2)
    source, copy = clone(model).fit(form(X), y), clone(model).fit(form(X), -y)
    copy.model_.learner.set_duals(source.model_.learner.duals())
    assert copy.coef_ == pytest.approx(source.coef_, abs=1e-12)


def test_a_bad_matrix_is_named_before_anything_is_learned():
    X, y = datasets.high_rank_family(20)
    model = MatrixWinnow().fit(X, y)
    X[11, 0, 1] += 0.1
    with pytest.raises(DataError, match=r"(?i)row 11: the matrix is not symmetric"):
        model.partial_fit(X, y)
    assert model.n_rows_seen_ == 20
    with pytest.raises(DataError, match="not square"):
        MatrixEG().fit(X[:, :3], y)


@pytest.mark.parametrize("form", [np.asarray, dyad])
def test_enormous_steps_do_not_overflow(form):
    X, y = datasets.hidden_subspace(60, 6, noise=0.2)
    for model in (MatrixWinnow(), MatrixWinnow(normalize=True), RectangularWinnow()):
        assert np.isfinite(model.fit(form(X), y, sample_weight=1e12).decision_function(form(X))).all()


def test_a_density_matrix_after_a_million_updates(rng):
    X = unit(rng.normal(size=(10_000, 3)))
    W = MatrixEG(learning_rate=1.0, passes=100).fit(X, X[:, 0] ** 2 + 0.01 * rng.normal(size=10_000)).coef_
    assert np.trace(W) == pytest.approx(1, abs=1e-9)
    assert np.linalg.eigvalsh(W).min() > -1e-12
    assert W[0, 0] > 0.99


def test_transform_names_its_columns():
    X, y = datasets.hidden_subspace(200, 10, 2)
    model = MatrixWinnow(rank=2).set_output(transform="pandas")
    assert model.fit_transform(X, y).columns.tolist() == ["matrixwinnow0", "matrixwinnow1"]
    assert model.eigenvalues_ == pytest.approx(np.linalg.eigvalsh(model.coef_[0])[:-3:-1])


@pytest.mark.parametrize(("size", "settings"), [(1e160, {"shape": (2, 2)}), (1e145, {"shape": (2, 2)}), (1.7e308, {})])
def test_a_pair_that_overflows_is_refused_and_the_rows_before_it_are_kept(rng, size, settings):
    X, y = rng.normal(size=(20, 4)), np.arange(20) % 2
    expected, model = RectangularWinnow(**settings).fit(X, y), RectangularWinnow(**settings)
    wrong = 1 - expected.predict(np.ones((1, 4)))
    with np.errstate(all="ignore"), pytest.raises(DataError, match="Row 20: its length overflows"):
        model.partial_fit(np.vstack([X, np.full(4, size)]), np.append(y, wrong), classes=[0, 1])
    assert model.decision_function(X) == pytest.approx(expected.decision_function(X))


def test_wide_matrices_need_no_square_array(rng):
    X, y = rng.normal(size=(4, 2, 4000)), [0, 1, 0, 1]
    RectangularWinnow().fit(X[..., :3], y)  # Compiling is not measured.
    tracemalloc.start()
    RectangularWinnow().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes
