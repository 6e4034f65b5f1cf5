import copy
import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import log_loss

import winnow
from winnow import AutoMatrixClassifier, progressive
from winnow.errors import DataError, LimitError, ModelFileError
from winnow.learners.auto_matrix.ridge import RIDGES, Ridge
from winnow.matrices import dyad


def subspaces(rng, rows, n=20, classes=3):
    frames, y = rng.standard_normal((classes, n, 3)), rng.integers(classes, size=rows)
    return (frames[y] @ rng.standard_normal((rows, 3, 1)))[..., 0] + rng.standard_normal((rows, n)), y


def covariances(rng, rows, n=6, classes=3, samples=30):
    """Each class has one source louder than the others, and all are mixed."""
    y = rng.integers(classes, size=rows)
    signals = rng.standard_normal((n, n)) @ (rng.standard_normal((rows, n, samples)) * (1 + np.eye(n)[y, :, None] / 2))
    return signals @ signals.swapaxes(1, 2), y


both = pytest.mark.parametrize("stream", [subspaces, covariances])


def late_error(X, y):
    return progressive(AutoMatrixClassifier(), X, y).wrong[len(y) // 2 :].mean()


def test_digits():
    assert progressive(AutoMatrixClassifier(), *load_digits(return_X_y=True)).wrong.mean() < 0.031


@both
def test_learns_and_is_calibrated(rng, stream):
    trace = progressive(AutoMatrixClassifier(), *stream(rng, 1600))
    assert trace.wrong[800:].mean() < 0.15
    assert 1 - trace.probabilities[800:].max(axis=1).mean() == pytest.approx(trace.wrong[800:].mean(), abs=0.03)


def test_blobs_on_one_ray_are_told_apart():
    assert late_error(*make_blobs(300, centers=[[3, 3], [7, 7], [-3, -3]], random_state=0)) < 0.03


@both
def test_batching_saving_predicting_and_weightless_rows_change_nothing(rng, stream, tmp_path):
    X, y = stream(rng, 800)
    weights = rng.integers(4, size=800) * 1.0
    kept = weights > 0
    whole = progressive(AutoMatrixClassifier(), X[kept], y[kept], 1e-6 * weights[kept]).probabilities
    model, parts = AutoMatrixClassifier().partial_fit(X[:0], y[:0], classes=[0, 1, 2]), []
    for rows in np.split(np.arange(800), [1, 2, 37, 38, 300, 555]):
        parts.append(progressive(model, X[rows], y[rows], weights[rows]).probabilities)
        model.predict(X[:20])
        winnow.save(model, tmp_path / "model")
        model = pickle.loads(pickle.dumps(winnow.load(tmp_path / "model")))
    assert np.concatenate(parts)[kept] == pytest.approx(whole, abs=1e-6)


@both
@pytest.mark.parametrize("scale", [1e-26, 1e200])
def test_scale_does_not_matter(rng, stream, scale):
    X, y = stream(rng, 150)
    plain, scaled = (progressive(AutoMatrixClassifier(), rows, y).probabilities for rows in (X, X * scale))
    assert scaled == pytest.approx(plain, abs=1e-6)


@both
def test_zeros_teach_nothing_and_an_outlier_does_no_harm(rng, stream):
    X, y = stream(rng, 400)
    model = AutoMatrixClassifier().fit(X, y)
    before = model.predict_proba(X)
    assert model.partial_fit(0 * X[:5], y[:5]).predict_proba(X) == pytest.approx(before)
    clean = late_error(X, y)
    X[[20, 150]] *= 1e12
    assert late_error(X, y) < clean + 0.03


@both
def test_classes_may_appear_late(rng, stream):
    X, y = stream(rng, 700, classes=4)
    model = AutoMatrixClassifier()
    assert model.predict_one(X[0]) is None
    for t in range(500):
        if y[t] < 2 or t > 150:
            model.learn_one(X[t], "abcd"[y[t]])
    assert model.score(X[500:], np.array(list("abcd"))[y[500:]]) > 0.8


@both
def test_weights_settle_contradictions(rng, stream):
    X, y = stream(rng, 800, classes=2)
    lies = rng.random(800) < 0.6
    model = AutoMatrixClassifier().fit(X[:600], (y ^ lies)[:600], np.where(lies, 0.01, 1)[:600])
    assert model.score(X[600:], y[600:]) > 0.85


@both
def test_follows_a_change_of_labels(rng, stream):
    X, y = stream(rng, 2500)
    y[800:] = (y[800:] + 1) % 3
    assert progressive(AutoMatrixClassifier(), X, y).wrong[-500:].mean() < 0.25


@both
@pytest.mark.parametrize(("first", "rows"), [(0, 400), (0, 1600), (300, 1600), (600, 1600), (1024, 1536)])
def test_merged_workers_do_nearly_as_well_as_one(rng, stream, first, rows):
    X, y = stream(rng, rows + 600)
    model = AutoMatrixClassifier().partial_fit(X[:first], y[:first], classes=[0, 1, 2])
    parts = np.array_split(np.arange(first, rows), 4)
    model.model_.learner.merge([copy.deepcopy(model).partial_fit(X[p], y[p]).model_.learner for p in parts])
    alone = AutoMatrixClassifier().fit(X[:rows], y[:rows])
    merged, single = (log_loss(y[rows:], m.predict_proba(X[rows:])) for m in (model, alone))
    assert merged < single + 0.05
    assert progressive(model, X[rows:], y[rows:]).losses.mean() < single + 0.05


def test_young_workers_merge_into_the_learner_of_their_rows_in_turn(rng):
    X, y = subspaces(rng, 400)
    model = AutoMatrixClassifier().partial_fit(X[:0], y[:0], classes=[0, 1, 2])
    model.model_.learner.merge([copy.deepcopy(model).partial_fit(X[w::4], y[w::4]).model_.learner for w in range(4)])
    assert model.predict_proba(X) == pytest.approx(AutoMatrixClassifier().fit(X, y).predict_proba(X), abs=1e-6)


def test_arrays_sparse_matrices_and_dicts_agree(rng):
    X, y = subspaces(rng, 200, n=30)
    X[:50, 10:], X[1:][rng.random((199, 30)) < 0.3] = 0, 0
    dicts = [{f"x{j}": value for j, value in enumerate(x) if value} for x in X.tolist()]
    dense = progressive(AutoMatrixClassifier(), X, y).probabilities
    assert progressive(AutoMatrixClassifier(), csr_array(X), y).probabilities == pytest.approx(dense)
    model = AutoMatrixClassifier().partial_fit(dicts[:1], y[:1], classes=[0, 1, 2])
    parts = [progressive(model, dicts[a:b], y[a:b]).probabilities for a, b in ((1, 40), (40, 200))]
    assert np.concatenate(parts) == pytest.approx(dense[1:], abs=1e-6)


def test_memory_is_bounded_and_keeps_a_rare_class(rng):
    X, y = make_blobs(6000, centers=[[0, 9], [9, 0]], random_state=0)
    X[:5], y[:5] = rng.standard_normal((5, 2)) - 9, 2
    model = AutoMatrixClassifier().fit(X, y)
    near = model.model_.learner.near
    assert len(near.units) == 4000 and (np.hstack(near.cosines.tiles) == near.units.T).all()
    for c in range(len(near.sizes)):
        assert (
            near.order[near.bounds[c] : near.bounds[c + 1]].tolist() == np.flatnonzero(near.labels == c)[::-1].tolist()
        )
    assert model.predict([[-9.0, -9.0]]) == [2]


def test_singular_and_indefinite_matrices(rng):
    X, y = covariances(rng, 400)
    lift = rng.standard_normal((9, 6))
    lift[0] = 0
    assert late_error(lift @ X @ lift.T, y) < late_error(X, y) + 0.03
    assert late_error(X - X.mean(axis=0), y) < 0.4
    rows, y = subspaces(rng, 400, n=10, classes=2)
    assert late_error(dyad(rows), y) < 0.25


def test_channels_may_have_different_units(rng):
    X, y = covariances(rng, 400)
    units = 10.0 ** np.array([-13, -13, -13, -5, -5, -5])
    assert late_error(X * np.outer(units, units), y) < late_error(X, y) + 0.03


def test_ridge_equals_the_batch_solution_across_compressions(rng):
    Z, Y, weights, ridge = rng.standard_normal((600, 7)), rng.standard_normal((600, 2)), rng.random(600), Ridge(7, 2)
    scores = np.hstack([ridge.learn(Z[t : t + 8], Y[t : t + 8], weights[t : t + 8]) for t in range(0, 600, 8)])
    for t in (3, 300, 599):
        weighted = Z[:t].T * weights[:t]
        exact = np.linalg.solve(weighted @ Z[:t] + RIDGES[2] * np.eye(7), weighted @ Y[:t])
        assert scores[2, t] == pytest.approx(Z[t] @ exact, abs=1e-9)


@both
def test_describe(rng, stream):
    facts = AutoMatrixClassifier().fit(*stream(rng, 50)).model_.learner.describe()
    assert sum(facts["shares"].values()) == pytest.approx(1)
    assert facts["spectrum"] == sorted(facts["spectrum"], reverse=True) and facts["spectrum"][0] > 0


def test_refusals(rng):
    X, y = covariances(rng, 10)
    X[7, 0, 1] *= 2
    with pytest.raises(DataError, match="7.*not symmetric"):
        AutoMatrixClassifier().fit(X * 1e-26, y)
    with pytest.raises(DataError, match="not square"):
        AutoMatrixClassifier().fit(X[:, :4], y)
    with pytest.raises(LimitError, match="GB"):
        AutoMatrixClassifier().fit(csr_array((2, 2**27)), [0, 1])
    learner = AutoMatrixClassifier().fit(*subspaces(rng, 10)).model_.learner
    state = copy.deepcopy(learner.state())
    state["near"]["labels"][0] = 99
    with pytest.raises(ModelFileError):
        learner.restore(state)
