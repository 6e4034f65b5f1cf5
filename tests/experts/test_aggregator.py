"""Expert rules: reference values, bounds against adversaries, sleeping, and the default's promises."""

import math

import numpy as np
import pytest
from scipy import sparse

import winnow
from winnow import Aggregator, progressive
from winnow.errors import SettingError
from winnow.learners.experts.recipes import RULES

LOSSES = np.array([[1, 0, 0.5], [0, 1, 0.5], [1, 0, 0.25]])


def on_losses(rule, **settings):
    """With a target of 0 and the absolute loss, a positive forecast is its own loss and the blend is w·ℓ."""
    return Aggregator(rule, loss="absolute", gradient=False, **settings)


def forecasts(rng, rows=600, experts=6):
    truth = np.cumsum(rng.normal(size=rows))
    noise = rng.normal(size=(rows, experts)) * np.linspace(0.5, 3, experts)
    return truth[:, None] + noise, truth + rng.normal(size=rows)


def rmse(model, X, y, rows=slice(None)):
    return math.sqrt(np.mean((progressive(model, X, y).predictions - y)[rows] ** 2))


@pytest.mark.parametrize(
    ("model", "total", "weights"),
    [
        (on_losses("hedge", learning_rate=1), 1.57674500058, (0.171371328164, 0.465835567267, 0.36279310457)),
        (
            on_losses("fixed_share", learning_rate=1, alpha=0.1),
            1.57808479712,
            (0.198399061846, 0.439459640062, 0.362141298091),
        ),
        (on_losses("adahedge"), None, (0.123611051783, 0.515602298429, 0.360786649788)),
        (on_losses("ml_poly", loss_range=1), None, (0, 0.572767845581, 0.427232154419)),
    ],
)
def test_reference_values(model, total, weights):
    trace = progressive(model, LOSSES, np.zeros(3))
    assert model.coef_ == pytest.approx(weights, abs=1e-10)
    if total:
        assert trace.losses.sum() == pytest.approx(total, abs=1e-10)
    if model.rule == "adahedge":
        assert model.model_.learner.round.rule.gap == pytest.approx(0.769230878667, abs=1e-10)


def play(model, rng, rounds, experts):
    """An adversary that charges the heavier half of the experts, except that it mostly spares the last."""
    w, losses, weights = np.full(experts, 1 / experts), [], []
    for _ in range(rounds):
        charged = 1.0 * (w >= np.median(w))
        charged[-1] *= rng.random() < 0.7
        losses.append(charged), weights.append(w)
        w = model.partial_fit(charged[None], [0.0]).coef_
    losses, weights = np.array(losses), np.array(weights)
    return losses, weights, (losses * weights).sum(axis=1)


@pytest.mark.parametrize("rate", [0.05, 0.25, 3.0])
def test_hedge_bounds(rng, rate):
    losses, _, paid = play(on_losses("hedge", learning_rate=rate), rng, 200, 8)
    best = losses.sum(axis=0).min()
    assert paid.sum() - best <= math.log(8) / rate + rate * 200 / 8
    assert paid.sum() <= (rate * best + math.log(8)) / (1 - math.exp(-rate))


def test_adahedge_bound(rng):
    losses, weights, paid = play(on_losses("adahedge"), rng, 200, 8)
    variance = np.sum(weights * (losses - paid[:, None]) ** 2)
    assert paid.sum() - losses.sum(axis=0).min() <= 2 * math.sqrt(variance * math.log(8)) + 2 + 4 / 3 * math.log(8)


def test_ml_poly_bound(rng):
    losses, _, paid = play(on_losses("ml_poly", loss_range=1), rng, 200, 8)
    regrets = paid[:, None] - losses
    assert (regrets.sum(axis=0) <= np.sqrt(8 * (1 + math.log(201)) * (1 + (regrets**2).sum(axis=0)))).all()


def test_fixed_share_tracks_where_hedge_cannot():
    rounds, experts, switches = 2000, 5, 3
    losses = 1.0 - np.eye(experts)[np.arange(rounds) // 500]
    alpha = switches / (rounds - 1)
    D = math.log(experts) + switches * math.log(experts / alpha) - (rounds - 1 - switches) * math.log(1 - alpha)
    rate = math.sqrt(8 * D / rounds)
    shared, plain = (
        progressive(on_losses(rule, learning_rate=rate, alpha=alpha), losses, np.zeros(rounds)).losses.sum()
        for rule in ("fixed_share", "hedge")
    )
    assert shared <= rate * rounds / 8 + D / rate < plain


def test_weighted_majority_is_the_vote_and_meets_its_bound(rng):
    model, w, wrong = Aggregator("weighted_majority", beta=0.6), np.ones(9), np.zeros(9)
    for _ in range(60):  # The adversary makes every prediction a mistake.
        votes = rng.choice([-1.0, 1.0], 9)
        prediction = model.predict_one(votes)
        assert prediction * (w @ votes) >= -1e-12 * w.sum() and abs(prediction) == 1
        model.learn_one(votes, -prediction)
        wrong += votes == prediction
        w = 0.6**wrong
    assert (math.log(9) + wrong.min() * math.log(1 / 0.6)) / math.log(2 / 1.6) >= 60
    assert Aggregator("weighted_majority").predict_one([0.0, 1.0]) == 1


def test_eg_is_the_simplex_mirror_learner(rng):
    X, y = forecasts(rng, 100)
    mirror = winnow.MirrorRegressor("simplex", "square", "explicit", 0.02, fit_intercept=False)
    assert Aggregator("eg", learning_rate=0.02).fit(X, y).coef_ == pytest.approx(mirror.fit(X, y).coef_)


def test_pinball_loss_finds_the_quantile(rng):
    X, y = np.tile([-3.0, 0.0, 3.0], (4000, 1)), rng.normal(size=4000)
    trace = progressive(Aggregator(loss="pinball", quantile=0.9), X, y)
    assert np.mean(y[500:] <= trace.predictions[500:]) == pytest.approx(0.9, abs=0.02)
    assert trace.losses == pytest.approx(np.maximum(0.9 * (y - trace.predictions), 0.1 * (trace.predictions - y)))


def test_default_matches_ml_poly_and_beats_it_under_change(rng):
    X, y = forecasts(rng)
    assert rmse(Aggregator(), X, y) < 1.02 * rmse(Aggregator("ml_poly"), X, y)
    X = y[:, None] + rng.normal(size=X.shape) * (3 - 2.7 * np.eye(6)[np.arange(600) // 100])
    assert rmse(Aggregator(), X, y) < 0.9 * rmse(Aggregator("ml_poly"), X, y)


@pytest.mark.parametrize("rule", ["auto", "hedge", "eg", "fixed_share", "adahedge", "ml_poly"])
def test_tuned_rules_have_no_units(rng, rule):
    X, y = forecasts(rng, 200)
    usual = Aggregator(rule).fit(X, y).coef_
    for scale, offset in ((1e-9, 0), (1e9, 0), (1, 1e6)):
        assert Aggregator(rule).fit(scale * X + offset, scale * y + offset).coef_ == pytest.approx(usual, abs=1e-6)


@pytest.mark.parametrize("row", [0, 1, 250, slice(None)])
def test_default_recovers_from_outliers(rng, row):
    X, y = forecasts(rng)
    late, broken, misread = slice(300, None), X.copy(), y.copy()
    broken[row, 4], misread[row] = 1e12, 1e12
    clean = rmse(Aggregator(), X, y, late)
    assert rmse(Aggregator(), broken, y, late) < 1.1 * clean
    if isinstance(row, int):
        assert rmse(Aggregator(), X, misread, late) < 1.1 * clean


def test_default_learns_after_a_constant_stretch(rng):
    X, y = forecasts(rng)
    padded = np.r_[np.full((3000, 6), 0.1), X], np.r_[np.full(3000, 0.1), y]
    assert rmse(Aggregator(), *padded, slice(3000, None)) < 1.05 * rmse(Aggregator(), X, y)


@pytest.mark.parametrize("rule", RULES)
def test_sleepers_have_no_weight(rng, rule):
    X, y = forecasts(rng, 100)
    X[rng.random(X.shape) < 0.3], X[:, 5], X[50] = np.nan, 1.0, np.nan
    trace = progressive(Aggregator(rule, trace_weights=True), X, y)
    awake = np.arange(100) != 50
    assert not trace.details[np.isnan(X)].any() and trace.predictions[50] == y[49]
    assert trace.details[awake].sum(axis=1) == pytest.approx(1)
    if rule != "weighted_majority":
        assert np.nansum(trace.details * X, axis=1)[awake] == pytest.approx(trace.predictions[awake])


def test_a_sleeper_keeps_its_share():
    model = Aggregator("hedge", learning_rate=1).fit([[1.0, 3.0, np.nan]] * 5, np.zeros(5))
    assert model.coef_[2] == pytest.approx(1 / 3)


@pytest.mark.parametrize("rule", RULES)
def test_cuts_saves_and_new_experts_change_nothing(rng, rule, tmp_path):
    X, y = forecasts(rng, 80, 20)
    rows = [{f"e{i}": x[i] for i in range(min(20, 2 + t // 3)) if rng.random() < 0.8} for t, x in enumerate(X)]
    weights = rng.choice([0, 1, 2.5], 80)
    whole = progressive(Aggregator(rule), rows, y, weights).predictions
    model, single = Aggregator(rule), []
    for t, row in enumerate(rows):
        single.append(progressive(model, [row], y[t : t + 1], weights[t : t + 1]).predictions[0])
        model.predict_one(rows[-1])
        if t % 25 == 0:
            winnow.save(model, tmp_path / "m")
            model = winnow.load(tmp_path / "m")
    assert np.array_equal(whole, single)


def test_a_zero_is_a_forecast_in_a_sparse_matrix(rng):
    X, y = forecasts(rng, 50)
    X[rng.random(X.shape) < 0.5] = 0
    assert np.array_equal(Aggregator().fit(sparse.csr_array(X), y).coef_, Aggregator().fit(X, y).coef_)


def test_a_zero_is_a_forecast_in_a_dict_and_an_absent_key_is_not():
    assert Aggregator().predict_one({"a": 0.0, "b": 2.0}) == 1
    table = pytest.importorskip("pandas").DataFrame({"a": [1.0, 2.0], "b": [2.0, 3.0]})
    assert Aggregator().fit(table, [1.5, 2.5]).predict_one({"b": 3.0}) == pytest.approx(3)


@pytest.mark.parametrize(
    "settings",
    [
        {"rule": "hegde"},
        {"learning_rate": 1},
        {"quantile": 0.9},
        {"rule": "fixed_share", "alpha": 1},
        {"loss": "hinge"},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(SettingError):
        Aggregator(**settings).fit(LOSSES, np.zeros(3))
