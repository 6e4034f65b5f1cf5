"""The fast forms for rows, against a decomposition after every update."""

import tracemalloc

import numpy as np
import pytest
from matrix import textbook
from scipy import sparse

from winnow import MatrixEG, MatrixPerceptron, MatrixWinnow, datasets, limits, progressive
from winnow.errors import LimitError, SettingError
from winnow.learners.kernels import as_kernel
from winnow.learners.matrix.quadrature import gauss, radau_gap
from winnow.matrices import dyad, unit

LEARNERS = {
    "winnow": (MatrixWinnow, {}, textbook.winnow),
    "normalized": (MatrixWinnow, {"normalize": True}, textbook.normalized_winnow),
    "perceptron": (MatrixPerceptron, {"learning_rate": 0.23}, textbook.perceptron),
}


def signs(scores):
    return np.where(scores >= 0, 1, -1)


@pytest.mark.parametrize("width", [1, 30, 300])
def test_the_quadrature_rules_bracket_the_exponential(rng, width):
    a, b = rng.uniform(-width, 0, 40), rng.uniform(0, width / 3, 40)
    values, V = np.linalg.eigh(np.diag(a) + np.diag(b[:-1], -1))
    top, space = values[-1], np.zeros((3, 40))
    truth = V[0] ** 2 @ np.exp(values - top)
    for k in range(1, 40):
        lower = gauss(a, b, k, 0.0, top, space)[0]
        assert lower <= truth + 1e-13 <= lower + radau_gap(a, b, k, top) + 2e-13
    assert gauss(a, b, 40, 0.0, top, space) == pytest.approx((truth, np.exp(values - top).sum()))


@pytest.mark.parametrize("form", ["dense", "sparse", "complex", "matrices"])
@pytest.mark.parametrize("n", [8, 40])
@pytest.mark.parametrize("name", LEARNERS)
def test_decisions_and_weights_are_the_textbooks(rng, name, n, form):
    cls, settings, reference = LEARNERS[name]
    X, y = datasets.hidden_subspace(500, n, 2, noise=0.15)
    X *= (rng.random(X.shape) < 0.6) * 10.0 ** rng.uniform(-200, 200, (500, 1))
    X[[0, 77]] = 0
    X = X * np.exp(1j * rng.normal(size=X.shape)) if form == "complex" else X
    given = {"sparse": sparse.csr_array, "matrices": dyad}.get(form, np.asarray)(X)
    model, (scores, W) = cls(**settings), reference(X, y)
    assert (progressive(model, given, y).predictions == signs(scores)).all()
    assert model.coef_[0] == pytest.approx(W, abs=1e-11)
    exact = np.einsum("ij,tji->t", W, dyad(X)).real + model.intercept_
    assert model.decision_function(given[:5]) == pytest.approx(exact[:5], abs=1e-12)
    assert model.decision_function(given) == pytest.approx(exact, abs=1e-12)


def test_a_long_noisy_stream_with_a_wide_spectrum(rng):
    X, y = rng.normal(size=(3000, 12)), rng.choice([-1, 1], 3000)
    X[:, 0], y[::3] = 0, -1
    X[::3, 0] = 3
    model = MatrixWinnow(learning_rate=5.0, threshold=0.1)
    scores, _ = textbook.mistake_driven(X[:400], y[:400], np.exp, -np.log(12), 5.0, 0.1)
    assert (progressive(model, X, y).predictions[:400] == signs(scores)).all()
    assert np.isfinite(model.coef_).all()


@pytest.mark.parametrize("form", [np.asarray, dyad])
def test_the_highest_of_many_scores_wins(rng, form):
    y = rng.integers(4, size=300)
    X = rng.normal(size=(300, 36)) + 4 * np.eye(36)[y] * rng.choice([-1, 1], (300, 1))
    scores = np.transpose([textbook.winnow(X, 2 * (y == c) - 1, rank=2)[0] for c in range(4)])
    model = MatrixWinnow(rank=2)
    trace = progressive(model, form(X), y)
    assert trace.scores == pytest.approx(scores, abs=1e-11)
    assert model.components_.shape == (4, 2, 36)
    assert np.abs(model.components_[:, 0]).argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert model.transform(form(X)).shape == (300, 8)


@pytest.mark.parametrize(("n", "imaginary", "rate"), [(5, 1j, 4), (48, 0, 4), (40, 1j, 60), (40, 0, 300)])
def test_the_scores_of_matrix_eg_are_exact(rng, n, imaginary, rate):
    X, y = rng.normal(size=(250, n)) + imaginary * rng.normal(size=(250, n)), rng.random(250) * 2 / n
    model, (scores, W) = MatrixEG(learning_rate=rate), textbook.eg(X, y, rate)
    assert progressive(model, X, y).predictions == pytest.approx(scores, rel=1e-9)
    assert model.coef_ == pytest.approx(W, abs=1e-10)


@pytest.mark.parametrize("step", ["explicit", "dual_averaging", "implicit"])
@pytest.mark.parametrize("loss", ["square", "log_likelihood"])
def test_matrix_eg_tunes_itself_alike_on_rows_and_matrices(rng, loss, step):
    X, y = rng.normal(size=(60, 34)), rng.random(60) / 17
    on_rows, on_matrices = (progressive(MatrixEG(loss, step=step), given, y) for given in (X, dyad(X)))
    assert on_rows.predictions == pytest.approx(on_matrices.predictions, rel=1e-8)


@pytest.mark.parametrize("settings", [{}, {"normalize": True}, {"kernel": "linear"}])
def test_dicts_are_rows_of_n_features(rng, settings):
    X, y = datasets.hidden_subspace(120, 40, 2, noise=0.1)
    X *= np.arange(40) < 5 + np.arange(120)[:, None]
    model = MatrixWinnow(n_features=50, **settings)
    assert model.predict_one({"a": 1.0}) is None
    for x, label in zip(X, y, strict=True):
        model.learn_one({f"x{j}": value for j, value in enumerate(x) if value}, label)
    padded = np.pad(X, ((0, 0), (0, 10)))
    expected = MatrixWinnow(**settings).fit(padded, y).decision_function(padded)
    assert model.decision_function([{f"x{j}": v for j, v in enumerate(x)} for x in X]) == pytest.approx(expected)


def test_a_huge_dimension_needs_no_square_array():
    X, y, basis = datasets.hidden_subspace(150, 2**15, 2, return_comparator=True)
    MatrixWinnow(rank=2).fit(X[:20], y[:20])
    tracemalloc.start()
    model = MatrixWinnow(rank=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
    assert model.components_ @ model.components_.T == pytest.approx(np.eye(2))
    assert np.linalg.svd(model.components_ @ basis.T)[1].min() > 0.8
    assert model.transform(X) == pytest.approx(X @ model.components_.T)


@pytest.mark.parametrize("kernel", [None, "linear"])
def test_a_budget_bounds_the_directions_and_keeps_the_subspace(kernel):
    X, y = datasets.hidden_subspace(1500, 200, 2, noise=0.05)
    model = MatrixWinnow(rank=2, kernel=kernel, budget=24)
    mistakes = progressive(model, X, y).mistakes
    assert model.model_.learner.describe()["directions"] <= 24
    assert mistakes < 1.3 * progressive(MatrixWinnow(rank=2), X, y).mistakes
    roomy = MatrixWinnow(rank=2, kernel=kernel, budget=500).fit(X[:300], y[:300])
    assert roomy.decision_function(X) == pytest.approx(MatrixWinnow(rank=2).fit(X[:300], y[:300]).decision_function(X))


def test_what_would_not_fit_is_refused_with_its_size(monkeypatch, rng):
    X, y = sparse.random_array((3000, 10**6), density=2e-5, rng=rng).tocsr(), rng.choice([-1, 1], 3000)
    monkeypatch.setattr(limits, "memory_limit", lambda: 2e8)
    model = MatrixWinnow()
    with pytest.raises(LimitError, match="budget"):
        model.partial_fit(X, y)
    assert 0 < model.n_rows_seen_ < 3000
    with pytest.raises(LimitError, match=r"1,000,000 × 1,000,000 matrix would need [\d,.]+ GB"):
        _ = model.coef_
    assert MatrixWinnow(budget=16).fit(X, y).n_rows_seen_ == 3000
    with pytest.raises(LimitError, match="2,000 × 2,000"):
        MatrixWinnow().fit(np.zeros((1, 2000, 2000)), [1])


def test_reference_kernel_score():
    model = MatrixWinnow(kernel="polynomial", coef0=0, learning_rate=1.0, threshold=1.1, initial_weight=1.0)
    model.fit([[1, 0], [0.6, 0.8]], [1, -1], sample_weight=[1, 0.5])
    assert model.decision_function([[0.8, 0.6]]) + 1.1 == pytest.approx([1.23657106903], abs=1e-10)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_kernel_is_its_feature_map(rng, name):
    cls, settings, reference = LEARNERS[name]
    X, y = rng.normal(size=(300, 4)), rng.choice([-1, 1], 300)
    rows, columns = np.triu_indices(4)
    scores, _ = reference(X[:, rows] * X[:, columns] * np.where(rows == columns, 1, 2**0.5), y)
    model = cls(kernel="polynomial", coef0=0, **settings)
    assert (progressive(model, X, y).predictions == signs(scores)).all()
    assert not hasattr(model, "coef_")


def test_a_nearly_singular_gram_matrix_does_no_harm(rng):
    X = rng.normal(size=(300, 2))
    y = signs(np.sin(2 * X[:, 0]) * X[:, 1] + rng.normal(size=300))
    values, V = np.linalg.eigh(as_kernel("gaussian", gamma=0.2)(X, X))
    features = unit((V * np.sqrt(np.maximum(values, 0)))[:, -120:])
    scores, W = textbook.winnow(features, y, start=0.04)
    model = MatrixWinnow(kernel=lambda A, B: as_kernel("gaussian", gamma=0.2)(A, B), initial_weight=0.04)
    assert (progressive(model, X, y).predictions == signs(scores)).all()
    exact = np.sum(features @ W * features, axis=1) + model.intercept_
    assert model.decision_function(X) == pytest.approx(exact, abs=1e-6)


def test_pairings_that_make_no_sense():
    X, y = datasets.hidden_subspace(5, 4)
    with pytest.raises(SettingError, match="finite feature space"):
        MatrixWinnow(normalize=True, kernel="gaussian").fit(X, y)
    with pytest.raises(SettingError, match="real rows"):
        MatrixWinnow(kernel="gaussian").fit(dyad(X), y)
    with pytest.raises(SettingError, match="Gram matrix"):
        MatrixWinnow(kernel=lambda A, B: 1.0).fit(X, y)
