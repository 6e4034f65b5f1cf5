import copy
import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.decomposition import PCA, IncrementalPCA

import winnow
from winnow import OnlinePCA, progressive
from winnow.errors import DataError, ModelFileError, SettingError
from winnow.learners.bases import strongest


def spiked(rng, rows, n=60, k=4, noise=0.3):
    frame = np.linalg.qr(rng.standard_normal((n, k)))[0].T
    return rng.standard_normal((rows, k)) * np.linspace(5, 2, k) @ frame + noise * rng.standard_normal((rows, n)) + 3


@pytest.mark.parametrize("n", [6, 60])
def test_agrees_with_batch_pca_on_a_steady_stream(rng, n):
    X = spiked(rng, 1500, n)
    ours, batch = OnlinePCA(4).fit(X), PCA(4).fit(X)
    assert np.abs(ours.components_ @ batch.components_.T) == pytest.approx(np.eye(4), abs=0.01)
    assert ours.components_ @ ours.components_.T == pytest.approx(np.eye(4), abs=1e-12)
    assert ours.explained_variance_ == pytest.approx(batch.explained_variance_, rel=0.01)
    assert ours.explained_variance_ratio_ == pytest.approx(batch.explained_variance_ratio_, rel=0.01)
    assert ours.mean_ == pytest.approx(X.mean(axis=0))


def test_loss_is_the_reconstruction_error_before_learning(rng):
    X, model = spiked(rng, 120), OnlinePCA(3)
    losses = progressive(OnlinePCA(3), X).losses
    model.learn_one(X[0])
    for x, loss in zip(X[1:], losses[1:], strict=True):
        assert np.square(x - model.inverse_transform(model.transform_one(x))).sum() == pytest.approx(loss)
        assert model.predict_one(x) == pytest.approx(loss)
        model.learn_one(x)


def test_batching_saving_pickling_and_sparsity_change_nothing(rng, tmp_path):
    X = spiked(rng, 300) * (rng.random((300, 60)) < 0.6)
    whole, model, parts = progressive(OnlinePCA(4), X).losses, OnlinePCA(4), []
    for rows in np.split(X, [1, 37, 38, 200]):
        parts.append(progressive(model, csr_array(rows)).losses)
        assert model.transform(csr_array(X)) == pytest.approx(model.transform(X))
        winnow.save(model, tmp_path / "model")
        model = pickle.loads(pickle.dumps(winnow.load(tmp_path / "model")))
    assert np.concatenate(parts) == pytest.approx(whole, rel=1e-9)


@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e6)])
def test_units_and_offset_do_not_matter(rng, scale, offset):
    X = spiked(rng, 300)
    plain, moved = (progressive(OnlinePCA(4), rows).losses[1:] for rows in (X, X * scale + offset))
    assert moved / scale**2 == pytest.approx(plain, rel=1e-4)


def test_follows_drift_far_better_than_incremental_pca(rng):
    X, peer, theirs = np.vstack([spiked(rng, 400) for _ in range(4)]), IncrementalPCA(4), []
    for start in range(0, len(X) - 50, 50):
        ahead = X[start + 50 : start + 100]
        peer.partial_fit(X[start : start + 50])
        theirs.append(np.square(ahead - peer.inverse_transform(peer.transform(ahead))).sum(axis=1).mean())
    assert progressive(OnlinePCA(4), X).losses[50:].mean() < 0.4 * np.mean(theirs)


def test_finds_directions_exactly_orthogonal_to_the_old(rng):
    X = np.zeros((700, 50))
    X[:500, 10:12], X[500:, 30:32] = rng.standard_normal((500, 2)), rng.standard_normal((200, 2))
    losses = progressive(OnlinePCA(2), X).losses
    assert losses[10:500].max() < 1e-12
    assert losses[-100:].mean() < 0.01


def test_survives_a_constant_stretch_and_an_outlier(rng):
    X = spiked(rng, 1200)
    X[:100], X[400] = X[0], 1e12
    losses = progressive(OnlinePCA(4), X).losses
    assert not losses[1:100].any()
    assert losses[-300:].mean() < 1.3 * 56 * 0.3**2


def test_sample_weights(rng):
    X, weights = spiked(rng, 200), rng.integers(3, size=200)
    model, kept = OnlinePCA(4).fit(X, sample_weight=weights), weights > 0
    assert model.mean_ == pytest.approx(np.average(X, 0, weights))
    assert model.predict(X) == pytest.approx(OnlinePCA(4).fit(X[kept], sample_weight=1e6 * weights[kept]).predict(X))


def test_open_ended_streams(rng):
    X, model = spiked(rng, 150, n=9), OnlinePCA(3)
    X[:40, 5:] = 0
    assert model.transform_one({"a": 1.0}).tolist() == [0, 0, 0]
    rows = [{f"x{j}": value for j, value in enumerate(x) if value} for x in X.tolist()]
    for row in rows:
        model.learn_one(row)
    assert model.transform_one(rows[0] | {"new": 1.0}) == pytest.approx(OnlinePCA(3).fit(X).transform(X[:1])[0])


def test_frames_out(rng):
    frame = OnlinePCA(2).set_output(transform="pandas").fit_transform(spiked(rng, 20))
    assert list(frame.columns) == ["onlinepca0", "onlinepca1"]


@pytest.mark.parametrize("first", [0, 200])
def test_merged_workers_do_as_well_as_one(rng, first):
    X = spiked(rng, 1600)
    model = OnlinePCA(4).partial_fit(X[:first])
    workers = [copy.deepcopy(model).partial_fit(part) for part in np.array_split(X[first:1400], 4)]
    model.model_.learner.merge([worker.model_.learner for worker in workers])
    assert model.score(X[1400:]) == pytest.approx(OnlinePCA(4).fit(X[:1400]).score(X[1400:]), rel=0.003)


def test_refusals(rng):
    with pytest.raises(SettingError, match="n_features=3"):
        OnlinePCA(4).fit(np.eye(3))
    with pytest.raises(SettingError, match="capped"):
        OnlinePCA(method="caped").fit(np.eye(3))
    with pytest.raises(DataError, match="overflow"):
        OnlinePCA(1).fit([[1.0, 2.0], [1e200, 0.0]])
    learner = OnlinePCA().fit(spiked(rng, 10)).model_.learner
    with pytest.raises(ModelFileError):
        learner.restore({"sketch": learner.state()["sketch"] | {"size": 10**6}})


@pytest.mark.parametrize("rank", [0, 3, 12, 30])
def test_the_strongest_directions_are_orthonormal_and_hold_nearly_the_most_variance(rng, rank):
    F = rng.standard_normal((30, rank)) * 0.7 ** np.arange(rank)
    top, values = strongest(F @ F.T, 12), np.linalg.eigvalsh(F @ F.T)
    assert top @ top.T == pytest.approx(np.eye(12), abs=1e-13)
    assert np.square(F - top.T @ top @ F).sum() <= 1.2 * values[:-12].sum() + 1e-12


@pytest.mark.parametrize("scale", [1e8, 1e12])
def test_one_huge_column_does_not_hide_the_other_components(rng, scale):
    X = 3 * rng.standard_normal((2000, 2)) @ np.linalg.qr(rng.standard_normal((60, 2)))[0].T
    X += 0.05 * rng.standard_normal(X.shape)
    X[:, 7] = scale * rng.standard_normal(len(X))
    model, noise = OnlinePCA(3).fit(X), 57 * 0.05**2
    assert model.predict(X).mean() == pytest.approx(noise, rel=0.05)
    assert model.predict(X[:50]) == pytest.approx(model.predict(X)[:50], rel=0.01)
