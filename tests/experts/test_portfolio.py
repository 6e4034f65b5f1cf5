import math

import numpy as np
import pytest

import winnow
from winnow import Portfolio, progressive
from winnow.errors import DataError


@pytest.fixture
def relatives(rng):
    return np.exp(rng.normal(0, 0.1, (200, 4)))


def test_reference_value():
    first = np.array([1 + 2 * math.log(2) * 3 / (3 - 2 * math.log(2)), 1, 1])  # It leads to (½, ¼, ¼).
    model = Portfolio(0.5).fit([first, [1.1, 0.9, 1]])
    assert model.coef_ == pytest.approx((0.518210271676, 0.23502054447, 0.246769183853), abs=1e-10)


def test_weights_use_only_earlier_rows(relatives):
    trace, w = progressive(model := Portfolio(0.3), relatives), np.full(4, 0.25)
    for x, held in zip(relatives, trace.predictions, strict=True):
        assert held == pytest.approx(w)
        w = w * np.exp(0.3 * x / (w @ x))
        w /= w.sum()
    assert model.coef_ == pytest.approx(w)
    assert model.wealth_ == pytest.approx((trace.predictions * relatives).sum(axis=1).prod())
    assert trace.losses.sum() == pytest.approx(-model.log_wealth_)


def test_prices_cut_and_saved_anywhere(relatives, tmp_path):
    prices = 50 * np.cumprod(np.r_[np.ones((1, 4)), relatives], axis=0)
    whole = Portfolio(prices=True).fit(prices)
    assert whole.wealth_ == pytest.approx(Portfolio().fit(relatives).wealth_)
    model = Portfolio(prices=True)
    for part in np.split(prices, [1, 1, 77]):
        model.partial_fit(part).predict(prices[:3])
        winnow.save(model, tmp_path / "m")
        model = winnow.load(tmp_path / "m")
    assert model.wealth_ == whole.wealth_ and np.array_equal(model.coef_, whole.coef_)


def test_best_constant_rebalanced_is_optimal(relatives):
    w, wealth = Portfolio.best_constant_rebalanced(relatives)
    assert (relatives / (relatives @ w)[:, None]).mean(axis=0).max() <= 1 + 1e-7
    assert wealth == pytest.approx((relatives @ w).prod())
    assert Portfolio.best_constant_rebalanced([[1, 2], [1, 0.5]] * 5)[1] == pytest.approx(1.125**5)


def test_bound_when_the_heaviest_asset_always_falls():
    rounds, r = 300, 0.5
    model, w, rows = Portfolio(r * math.sqrt(8 * math.log(3) / rounds)), np.ones(3), []
    for _ in range(rounds):
        rows.append(np.where(np.arange(3) == w.argmax(), r, 1.0))
        model.learn_one(rows[-1])
        w = model.coef_
    regret = math.log(Portfolio.best_constant_rebalanced(rows)[1]) - model.log_wealth_
    assert 0 < regret <= math.sqrt(rounds * math.log(3) / 2) / r


@pytest.mark.parametrize("value", [0.0, -0.02, np.nan])
def test_bad_relatives_are_refused_with_their_row(relatives, value):
    model = Portfolio().fit(relatives)
    wealth, relatives[7, 2] = model.wealth_, value
    with pytest.raises(DataError, match="Row 7.*positive price relative"):
        model.partial_fit(relatives)
    assert model.wealth_ == wealth


def test_assets_cannot_come_and_go():
    model = Portfolio()
    model.learn_one({"a": 1.1, "b": 0.9})
    for row in ({"a": 1.0}, {"a": 1.0, "b": 1.0, "c": 1.0}):
        with pytest.raises(DataError, match="asset"):
            model.learn_one(row)
    assert model.weights_["a"] > model.weights_["b"]
