import numpy as np
import pytest

import winnow
from winnow import OnlinePCA, progressive
from winnow._jit import compiled
from winnow.errors import DataError
from winnow.learners.pca.capped import take_corner
from winnow.learners.pca.rank_one import RankOne
from winnow.matrices import logm, recompose, unit
from winnow.projections import cap_log_weights, project_capped_simplex


def best_loss(X, k):
    return np.linalg.eigvalsh(X.T @ X)[:-k].sum()


def corners(weights, d):
    left, order = np.array(weights, float), np.arange(len(weights))
    return [(take_corner(left, order, d), order[:d].copy()) for _ in left if left.sum() > 1e-12]


def test_reference_corners():
    found = list(corners(project_capped_simplex([0.7, 0.2, 0.1], 0.5), 2))
    assert [share for share, _ in found] == pytest.approx([2 / 3, 1 / 3])
    assert [sorted(corner) for _, corner in found] == [[0, 1], [0, 2]]


@pytest.mark.parametrize("d", [1, 3, 7])
def test_corners_mix_back_to_the_weights(rng, d):
    weights, total = project_capped_simplex(rng.exponential(size=8) ** 3, 1 / d), np.zeros(8)
    for share, corner in corners(weights, d):
        total[corner] += share / d
    assert total == pytest.approx(weights, abs=1e-11)


def test_reference_run():
    model, totals = OnlinePCA(1, method="capped", learning_rate=2), [0.0]
    for x in [(1, 0, 0), (0.6, 0.8, 0), (0.8, 0.6, 0)]:
        model.learn_one(x)
        totals.append(model.expected_loss_)
    assert np.diff(totals) == pytest.approx([0.666666666667, 0.645070315067, 0.109849643918], abs=1e-11)
    assert np.linalg.eigvalsh(model.density_) == pytest.approx([0.00650065288067, 0.493499347119, 0.5], abs=1e-11)


@pytest.mark.parametrize("rate", [0.2, 1.0, 5.0])
@pytest.mark.parametrize("wobble", [0.0, 0.3])
def test_bound_against_an_adversary_that_picks_the_most_discarded_direction(rng, rate, wobble):
    n, k, X = 6, 2, [np.eye(6)[0]]
    model = OnlinePCA(k, method="capped", learning_rate=rate).fit(X)
    for _ in range(120):
        inside = np.linalg.eigh(model.density_[:3, :3])[1][:, -1]
        X.append(unit(np.pad(inside, (0, 3)) + wobble * rng.standard_normal(n)))
        model.learn_one(X[-1])
    bound = (rate * best_loss(np.array(X), k) + (n - k) * np.log(n / (n - k))) / -np.expm1(-rate)
    assert model.expected_loss_ <= bound


def test_fixed_share_meets_the_bound_for_switching_subspaces(rng):
    n, k, switches, rate = 8, 2, 3, 2.0
    X = np.vstack([unit(rng.standard_normal((150, k)) @ rng.standard_normal((k, n))) for _ in range(switches + 1)])
    d, share = n - k, switches / len(X)
    D = d * np.log(n / d) + switches * k * np.log(n / (share * d)) - (len(X) - 1) * d * np.log1p(-share * k / n)
    sharing, fixed = (OnlinePCA(k, "capped", rate, alpha).fit(X).expected_loss_ for alpha in (share, 0.0))
    assert sharing <= D / -np.expm1(-rate) < fixed


def test_draws_average_to_the_expected_loss_and_survive_saving(rng, tmp_path):
    X = unit(rng.standard_normal((600, 5)) * [2, 1.5, 1, 1, 1])
    model = OnlinePCA(2, "capped", 0.02, seed=1)
    losses = progressive(model, X).losses
    assert losses.sum() == pytest.approx(model.expected_loss_, rel=0.06)
    winnow.save(OnlinePCA(2, "capped", 0.02, seed=1).fit(X[:100]), tmp_path / "model")
    resumed = winnow.load(tmp_path / "model")
    assert np.square(X[100] - resumed.inverse_transform(resumed.transform_one(X[100]))).sum() == pytest.approx(
        losses[100]
    )
    assert progressive(resumed, X[100:150]).losses == pytest.approx(losses[100:150])
    assert progressive(OnlinePCA(2, "capped", 0.02, seed=2), X[:50]).losses != pytest.approx(losses[:50])


def test_radius(rng):
    X = unit(rng.standard_normal((20, 4)))
    with pytest.raises(DataError, match="radius"):
        OnlinePCA(method="capped").fit(3 * X)
    scaled, plain = OnlinePCA(method="capped", radius=3).fit(3 * X), OnlinePCA(method="capped").fit(X)
    assert scaled.expected_loss_ == pytest.approx(9 * plain.expected_loss_)


@compiled
def subtract(update, values, vectors, z):
    update.subtract(values, vectors, z)


@pytest.mark.parametrize("n", [1, 2, 7, 40])
@pytest.mark.parametrize("gap", [1.0, 1e-7, 1e-14, 0.0])
def test_a_rank_one_update_is_the_decomposition(rng, n, gap):
    """With eigenvalues in clusters, and rows of any size that are nearly orthogonal to some eigenvectors."""
    for size in 10.0 ** np.arange(-12, 7):
        values = np.sort(rng.integers(-3, 0, n) + gap * rng.random(n))
        vectors = np.linalg.qr(rng.standard_normal((n, n)))[0]
        z = size * rng.standard_normal(n) * rng.choice([1, 1, 1e-6, 1e-13, 0], n)
        theta = recompose(values, vectors) - np.outer(vectors @ z, vectors @ z)
        subtract(RankOne.start(n), values, vectors, z)
        tolerance = 2e-14 * (3 + z @ z)
        assert values == pytest.approx(np.linalg.eigvalsh(theta), abs=tolerance)
        assert recompose(values, vectors) == pytest.approx(theta, abs=tolerance)
        assert vectors.T @ vectors == pytest.approx(np.eye(n), abs=1e-14)


@pytest.mark.parametrize(("k", "rate", "share"), [(2, 1.0, 0.0), (9, 30.0, 0.0), (3, 2.0, 0.01)])
def test_a_long_run_is_the_textbooks(rng, k, rate, share):
    n = 12
    X, W, total = unit(rng.standard_normal((1500, n)) * np.linspace(1, 1.3, n)), np.eye(n) / n, 0.0
    theta = logm(W)
    for x in X:
        total += (n - k) * x @ W @ x
        logs, vectors = np.linalg.eigh(theta - rate * np.outer(x, x))
        logs = cap_log_weights(logs, 1 / (n - k))
        logs = np.log((1 - share) * np.exp(logs) + share / n) if share else logs
        theta, W = recompose(logs, vectors), recompose(np.exp(logs), vectors)
    model = OnlinePCA(k, "capped", rate, share).fit(X)
    assert model.expected_loss_ == pytest.approx(total, rel=1e-9)
    assert model.density_ == pytest.approx(W, abs=1e-9)
