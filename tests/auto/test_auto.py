"""The default learners: their guarantee, their indifference to units, and what each kind of lane is there for."""

import numpy as np
import pytest
from scipy import sparse, special

import winnow
from winnow import AutoClassifier, AutoRegressor, datasets, progressive


def stream(rng, rows=1500, n=8, task="classify"):
    X = rng.normal(size=(rows, n)) @ (np.eye(n) + 0.3 * rng.normal(size=(n, n)))
    X[:, -1] = rng.integers(3, size=rows)
    w = rng.normal(size=n)
    noisy = X @ w + (rng.logistic(size=rows) if task == "classify" else 0.5 * rng.normal(size=rows))
    return X, (noisy > 0).astype(int) if task == "classify" else noisy, w


def loss(model, X, y):
    return progressive(model, X, y).losses[1:].mean()


BOTH = pytest.mark.parametrize(("model", "task"), [(AutoClassifier, "classify"), (AutoRegressor, "regress")])


@pytest.mark.parametrize("classes", [2, 4])
def test_the_log_loss_is_within_the_bound_of_the_best_lane_against_an_adversary(rng, classes):
    model, total = AutoClassifier().partial_fit(np.zeros((0, 5)), [], classes=range(classes)), 0.0
    for t, x in enumerate(rng.normal(size=(600, 5))):
        chances = model.predict_proba_one(x)
        label = min(chances, key=chances.get) if t // 100 % 2 else int(x[0] > 0)
        total -= np.log(chances[label])
        model.learn_one(x, label)
    mixture, best, bound = model.model_.learner.guarantee()
    assert mixture == pytest.approx(total, rel=1e-5)
    assert total <= bound <= best + np.log(22 * 601) + 1e-6


def test_the_weighted_square_loss_is_within_the_bound_of_the_best_lane(rng):
    X = rng.normal(size=(3000, 5))
    y = np.where(np.arange(3000) // 300 % 2, X[:, 0], -30 * X[:, 1]) + rng.standard_cauchy(3000)
    mixture, best, bound = AutoRegressor().fit(X, y, rng.uniform(0.1, 2, 3000)).model_.learner.guarantee()
    assert 0 < mixture <= bound <= best + np.log(22 * 3001) + 1e-6


@BOTH
@pytest.mark.parametrize("change", [lambda x: x * 1e9, lambda x: x * 1e-9, lambda x: x + 1e6])
@pytest.mark.parametrize("column", [0, -1])
def test_the_units_and_offset_of_a_column_do_not_matter(rng, model, task, change, column):
    X, y, _ = stream(rng, task=task)
    changed = X.copy()
    changed[:, column] = change(X[:, column])
    assert loss(model(), changed, y) == pytest.approx(loss(model(), X, y), rel=2e-3)


@pytest.mark.parametrize(("scale", "shift"), [(1e9, 0), (1e-9, 0), (1e60, 0), (1, 1e6)])
def test_the_units_and_offset_of_the_target_do_not_matter(rng, scale, shift):
    X, y, _ = stream(rng, task="regress")
    assert loss(AutoRegressor(), X, y * scale + shift) / scale**2 == pytest.approx(
        loss(AutoRegressor(), X, y), rel=1e-3
    )


@BOTH
def test_the_weights_are_in_the_users_units(rng, model, task):
    X, y, w = stream(rng, 20_000, task=task)
    units = 10.0 ** rng.integers(-6, 6, X.shape[1])
    fitted = model().fit((X + 100) * units, y)
    np.testing.assert_allclose(np.ravel(fitted.coef_) * units, w, atol=0.15 if task == "classify" else 0.03)
    rows = (X[:500] + 100) * units
    linear = rows @ np.ravel(fitted.coef_) + fitted.intercept_
    if task == "classify":  # A mixture of probabilities is not linear in the log-odds of near certainties.
        np.testing.assert_allclose(special.expit(linear), fitted.predict_proba(rows)[:, 1], atol=0.01)
    else:
        np.testing.assert_allclose(linear, fitted.predict(rows), atol=1e-4)


def test_the_entropic_lanes_take_over_among_many_irrelevant_features():
    X, y = datasets.majority(1000, 2000, 5)
    model = AutoClassifier()
    assert progressive(model, X, y).mistakes < 80
    lanes = model.model_.learner.lanes.mixture.losses[:7]
    assert "entropic" in model.model_.learner.design.names()[lanes.argmin()]
    assert np.array_equal(np.sign(X[:, np.argsort(-np.abs(model.coef_[0]))[:5]].sum(axis=1)) > 0, y > 0)


@BOTH
def test_it_follows_a_change_and_pays_little_for_being_able_to(rng, model, task):
    X, y, w = stream(rng, 8000, task=task)
    a = X @ w
    ideal = np.logaddexp(0, -(2 * y - 1) * a) if task == "classify" else (y - a) ** 2 / 2
    flipped = np.where(np.arange(8000)[:, None] < 4000, X, -X)
    losses = progressive(model(), flipped, y).losses
    assert losses[2000:4000].mean() < 1.02 * ideal[2000:4000].mean()
    assert losses[5000:].mean() < 1.3 * ideal[5000:].mean()


def test_probabilities_are_calibrated(rng):
    X, y, _ = stream(rng, 20_000)
    chances = progressive(AutoClassifier(), X, y).probabilities[:, 1]
    bins = np.minimum((chances * 5).astype(int), 4)
    assert np.abs(np.bincount(bins, y - chances) / np.bincount(bins)).max() < 0.03


def test_a_constant_column_that_moves_does_not_blow_up_a_prediction(rng):
    X, y, _ = stream(rng, 3000, task="regress")
    X = np.c_[X, np.r_[np.full(2000, 7.0), 1e9 * rng.normal(size=1000)]]
    assert np.abs(progressive(AutoRegressor(), X, y).predictions - y)[500:].max() < 4


@BOTH
def test_outliers_leave_little_trace(rng, model, task):
    X, y, _ = stream(rng, 6000, task=task)
    spoilt, targets = X.copy(), y.copy()
    spoilt[500:3000:500, 0] = 1e12
    if task == "regress":
        targets[700] = -1e12
    assert (
        progressive(model(), spoilt, targets).losses[4000:].mean()
        < 1.05 * progressive(model(), X, y).losses[4000:].mean()
    )


def test_a_missing_value_in_a_column_far_from_zero_counts_as_typical(rng):
    X, y, _ = stream(rng, 4000, task="regress")
    gaps = rng.random(4000) < 0.2
    filled, missing = X.copy(), X.copy()
    filled[gaps, 0], missing[:, 0] = 0, np.where(gaps, np.nan, X[:, 0] + 1e6)
    late = [progressive(AutoRegressor(), rows, y).losses[1000:].mean() for rows in (missing, filled)]
    assert late[0] < 1.05 * late[1]


@pytest.mark.parametrize("n", [20, 140, 2000])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_wide_stream_gives_one_model_however_it_is_cut_or_stored(rng, tmp_path, n, classes):
    X = rng.uniform(1, 2, (400, n)) * (rng.random((400, n)) < np.r_[0.9, 0.9, np.full(n - 2, 3 / n)])
    y = rng.integers(classes, size=400)
    whole = AutoClassifier().fit(X, y)
    pieces = AutoClassifier()
    for start in range(0, 400, 17):
        pieces.partial_fit(sparse.csr_array(X[start : start + 17]), y[start : start + 17], classes=range(classes))
        winnow.save(pieces, tmp_path / "m")
        pieces = winnow.load(tmp_path / "m")
    assert np.array_equal(whole.predict_proba(X), pieces.predict_proba(X))


def test_classes_may_appear_mid_stream(rng):
    y = np.r_[rng.integers(2, size=300), rng.integers(5, size=900)]
    X = np.eye(5)[y] * 4 + rng.normal(size=(1200, 5))
    model = AutoClassifier().partial_fit(X, np.array(list("abcde"))[y])
    assert model.score(X, np.array(list("abcde"))[y]) > 0.97


def test_sample_weights_choose_between_two_concepts_whatever_their_scale(rng):
    X, heavy = rng.normal(size=(3000, 2)), rng.random(3000) < 0.5
    y, weights = np.where(heavy, X[:, 0], -X[:, 0]), np.where(heavy, 9.0, 1.0)
    for scale in (1e-6, 1, 1e6):
        assert AutoRegressor().fit(X, y, weights * scale).coef_[0] == pytest.approx(0.8, abs=0.1)


def _long_stream(rng, task, drift=0.0):
    X = rng.normal(size=(120_000, 6))
    scores = np.vecdot(X, 0.5 + np.cumsum(drift * rng.normal(size=X.shape), axis=0))
    return X, scores > rng.logistic(size=len(X)) if task == "classify" else scores + rng.normal(size=len(X))


def _rests(model, X, y):
    """The share of these rows on which the second-order lanes rest."""
    rested = []
    for x, label in zip(X, y.tolist(), strict=True):
        model.learn_one(x, label)
        rested.append(not model.model_.learner.lanes.pace.second_order)
    return np.mean(rested)


@BOTH
def test_the_second_order_lanes_rest_on_a_steady_stream_until_it_changes(rng, model, task):
    (X, y), model = _long_stream(rng, task), model()
    losses = progressive(model, X[:100_000], y[:100_000]).losses
    margins = (2 * y - 1 if task == "classify" else 1) * X.sum(axis=1) / 2
    ideal = np.logaddexp(0, -margins) if task == "classify" else (y - margins) ** 2 / 2
    assert losses[50_000:].mean() < 1.002 * ideal[50_000:100_000].mean()
    assert _rests(model, X[100_000:100_800], y[100_000:100_800]) == pytest.approx(7 / 8, abs=0.01)
    model.partial_fit(-X[:3000], y[:3000])
    assert _rests(model, -X[3000:3100], y[3000:3100]) == 0


@BOTH
def test_nothing_rests_on_a_stream_that_drifts(rng, model, task):
    X, y = _long_stream(rng, task, drift=0.01)
    assert _rests(model().fit(X[:-100], y[:-100]), X[-100:], y[-100:]) == 0


@BOTH
def test_a_resting_model_may_be_cut_and_resumed(rng, model, task, tmp_path):
    X, y = _long_stream(rng, task)
    winnow.save(model().fit(X[:100_003], y[:100_003]), tmp_path / "m")
    resumed = winnow.load(tmp_path / "m").partial_fit(X[100_003:], y[100_003:])
    assert np.array_equal(resumed.coef_, model().fit(X, y).coef_)
