import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss

import winnow
from winnow import dask
from winnow.errors import DataError, SettingError
from winnow.parallel import partitions


def split(count, *arrays):
    return list(zip(*(np.array_split(array, count) for array in arrays), strict=True))


def loss(model, X, y):
    if model.task == "unsupervised":
        return model.predict(X).mean()
    if model.task == "regress":
        return np.mean((model.predict(X) - y) ** 2)
    return log_loss(y, model.predict_proba(X))


@pytest.mark.parametrize("streams", [2, 16])
@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (winnow.AutoClassifier(), 2),
        (winnow.AutoClassifier(), 4),
        (winnow.AutoRegressor(), 0),
        (winnow.MirrorClassifier(), 2),
        (winnow.MirrorRegressor("hyperbolic"), 0),
        (winnow.OnlinePCA(3), 0),
    ],
    ids=repr,
)
def test_held_out_loss_is_within_two_percent(model, classes, streams, here, rng):
    X = rng.normal(size=(24000, 12)) @ (np.eye(12) + 0.2 * rng.normal(size=(12, 12)))
    scores = X @ rng.normal(size=(12, max(classes, 1))) / 2
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1) if classes else scores[:, 0] + rng.normal(size=len(X))
    merged = dask.fit(clone(model), split(streams, X[:16000], y[:16000]), client=here, streams=streams)
    assert merged.n_rows_seen_ == 16000
    assert loss(merged, X[16000:], y[16000:]) < 1.02 * loss(model.fit(X[:16000], y[:16000]), X[16000:], y[16000:])


def test_forward_regression_merges_exactly(here, rng):
    X, weights = rng.normal(size=(6000, 5)) * [1, 1e3, 1e-3, 1, 1] + 3, rng.random(6000)
    y, model = X @ rng.normal(size=5) + rng.normal(size=6000), winnow.ForwardRegressor(fit_intercept=True)
    merged = dask.fit(clone(model), split(7, X, y, weights), client=here, streams=3)
    np.testing.assert_allclose(merged.coef_, model.fit(X, y, weights).coef_, rtol=1e-7)


def test_partitions_may_differ_in_units_that_they_reveal_late(here, rng):
    X = rng.normal(size=(16000, 3))
    X[5000:8000, 0] = 40 + 10 * X[5000:8000, 0]
    X[:12000, 1] = 0
    y = X @ [1.0, 2.0, 3.0] + 0.1 * rng.normal(size=len(X))
    merged = dask.fit(winnow.AutoRegressor(), split(2, X, y), client=here)
    np.testing.assert_allclose(merged.coef_, [1, 2, 3], atol=0.05)


def test_features_are_matched_by_name_and_classes_by_label(here, rng):
    def partition(labels):
        y = rng.choice(labels, 3000).tolist()
        return [{f"noise{rng.integers(300)}": 1, f"is {label}": 1} for label in y], y

    parts = [partition(["a", "b"]), partition(["c", "b"]), partition(["d", "a"])]
    for model in winnow.AutoClassifier(), winnow.MirrorClassifier("l1_ball"), winnow.Perceptron():
        dask.fit(model, parts, client=here, streams=3)
        assert [model.predict_one({f"is {label}": 1}) for label in "abcd"] == list("abcd")


@pytest.mark.parametrize("whole", [False, True], ids=["dyads", "matrices"])
@pytest.mark.parametrize(
    "model", [winnow.MatrixWinnow(rank=2, levels=(0.6, 0.1)), winnow.MatrixPerceptron(), winnow.AutoMatrixClassifier()]
)
def test_matrix_learners_find_a_subspace(model, whole, here, rng):
    y, X = rng.integers(2, size=3500), rng.normal(size=(3500, 6))
    X[:, :2] *= np.where(y, 10, 0.05)[:, None]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    X = X[:, :, None] * X[:, None, :] * 0.99 + 0.01 * np.eye(6) if whole else X
    merged = dask.fit(clone(model), split(4, X[:3000], y[:3000]), client=here)
    assert merged.score(X[3000:], y[3000:]) > model.fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) - 0.02


def test_a_complex_density_matrix_merges(here, rng):
    X = rng.normal(size=(5000, 3)) + 1j * rng.normal(size=(5000, 3))
    state = np.array([1, 1j, 0]) / 2**0.5
    y = np.abs(X @ state.conj()) ** 2 / np.linalg.norm(X, axis=1) ** 2
    W = dask.fit(winnow.MatrixEG(), split(2, X, y), client=here).coef_
    assert np.trace(W) == pytest.approx(1)
    assert (state.conj() @ W @ state).real > 0.95


def test_rectangular_winnow_merges(here, rng):
    X = rng.uniform(-0.4, 0.4, size=(3000, 2, 3))
    X[:, 0, 0] = y = rng.choice([-0.5, 0.5], 3000)
    assert dask.fit(winnow.RectangularWinnow(), split(2, X, y > 0), client=here).score(X, y > 0) > 0.99


@pytest.mark.parametrize(
    "model",
    [
        winnow.KernelClassifier(),
        winnow.MatrixWinnow(kernel="gaussian"),
        winnow.MirrorClassifier(average=True),
        winnow.OnlinePCA(method="capped"),
        winnow.Aggregator(),
        winnow.AdaBoost(),
    ],
    ids=repr,
)
def test_a_learner_that_cannot_be_merged_says_so_first(model):
    with pytest.raises(SettingError, match="cannot be merged"):
        dask.fit(model, "no such file")


def test_files_are_read_once_and_tasks_may_run_twice(tmp_path, here, twice, rng, monkeypatch):
    for name in "abc":
        words = rng.integers(500, size=(3000, 2))
        (tmp_path / f"{name}.vw").write_text("".join(f"{1 if a < 250 else -1} | w{a} v{b}\n" for a, b in words))
    opened, read = [], partitions.readers.read
    monkeypatch.setattr(partitions.readers, "read", lambda *given, **more: opened.append(1) or read(*given, **more))
    once = dask.fit(winnow.AutoClassifier(), tmp_path / "*.vw", client=here)
    assert len(opened) == 3 + 1  # The first rows are also read to judge the columns.
    assert dask.fit(winnow.AutoClassifier(), tmp_path / "*.vw", client=twice).weights_ == once.weights_
    assert not partitions._CURSORS


def test_empty_partitions_passes_and_going_on(here, rng):
    X = rng.normal(size=(3000, 2))
    parts = [(X[:0], X[:0, 0]), *split(50, X, X[:, 0])]
    model = dask.fit(winnow.AutoRegressor(passes=2), parts, client=here)
    assert dask.partial_fit(model, parts, client=here).n_rows_seen_ == 9000
    with pytest.raises(DataError, match="Partition 51.*infinity"):
        dask.partial_fit(model, [*parts, (X + np.inf, X[:, 0])], client=here)
    assert model.n_rows_seen_ == 9000
    assert model.score(X, X[:, 0]) > 0.999
