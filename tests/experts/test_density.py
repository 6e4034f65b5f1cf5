import itertools
import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, xlogy

import winnow
from winnow import DensityEstimator, families, progressive
from winnow.errors import DataError, SettingError
from winnow.learners.density.rules import MinimaxGaussian

COIN_RULES = ("laplace", "krichevsky_trofimov", "last_step_minimax", "minimax")
GRID = np.linspace(1e-9, 30, 300_001)
MEMBERS = [
    (families.Gaussian(), lambda m: stats.norm(m).logpdf, np.linspace(-15, 15, 300_001), 1e-4),
    (families.Bernoulli(), lambda m: stats.bernoulli(m).logpmf, np.arange(2), 1),
    (families.Poisson(), lambda m: stats.poisson(m).logpmf, np.arange(40), 1),
    (families.Gamma(2.5), lambda m: stats.gamma(2.5, scale=m / 2.5).logpdf, GRID, 1e-4),
]


def column(values):
    return np.array(values, float)[:, None]


def regret(model, X):
    family = families.as_family(model.family)
    return progressive(model, X).losses.sum() - family.log_loss(X, X.mean(axis=0)).sum()


@pytest.mark.parametrize(("family", "log_density", "outcomes", "spacing"), MEMBERS)
def test_families_are_the_usual_distributions(family, log_density, outcomes, spacing):
    p, q = log_density(0.3)(outcomes), log_density(0.8)(outcomes)
    assert family.log_loss(outcomes, 0.3) == pytest.approx(-p)
    assert family.relative_entropy(0.3, 0.8) == pytest.approx(spacing * np.exp(p) @ (p - q), rel=1e-6)


@pytest.mark.parametrize("family", [families.Categorical(), *(member[0] for member in MEMBERS)], ids=repr)
def test_relative_entropy_is_the_cumulants_divergence(family):
    p, q = np.array([0.2, 0.3, 0.5]), np.array([0.5, 0.25, 0.25])
    a, b = family.natural(p), family.natural(q)
    assert family.mean(a) == pytest.approx(p)
    assert family.relative_entropy(p, q) == pytest.approx(family.cumulant(b) - family.cumulant(a) - (b - a) @ p)


def test_reference_values():
    kinds = families.Bernoulli(), families.Poisson(), families.Gamma()
    expected = 0.582685302043, 0.205751224096, 0.355829253012
    assert [family.relative_entropy(0.3, 0.8) for family in kinds] == pytest.approx(expected, abs=1e-10)
    assert MinimaxGaussian.over(4).factors == pytest.approx((0.578384399414, 0.41015625, 0.3125, 0.25), abs=1e-10)
    rules, X = ("maximum_likelihood", "forward", "minimax"), column([1, -1, 0.5, 1])
    regrets = [regret(DensityEstimator("gaussian", rule, 4), X) for rule in rules]
    assert regrets == pytest.approx((1.62847222222, 0.7890625, 0.658332824707), abs=1e-10)
    chances = [DensityEstimator("bernoulli", rule, 4).fit(column([1, 1])).mean_[0] for rule in COIN_RULES]
    assert chances == pytest.approx((0.75, 0.833333333333, 0.870967741935, 0.868098159509), abs=1e-10)
    regrets = [regret(DensityEstimator("bernoulli", rule, 4), column([1, 1, 0, 1])) for rule in COIN_RULES]
    assert regrets == pytest.approx((0.746391695079, 0.99325177301, 1.18000624645, 1.16899308543), abs=1e-10)


def test_coin_bounds_on_every_sequence():
    T = 7
    sequences = [column(bits) for bits in itertools.product([0, 1], repeat=T)]
    laplace, kt, last, nml = ([regret(DensityEstimator("bernoulli", r, T), X) for X in sequences] for r in COIN_RULES)
    assert max(laplace) == pytest.approx(math.log(T + 1))
    assert max(kt) <= math.log(T) / 2 + math.log(2)
    assert max(nml) < max(last) <= math.log(T + 1) / 2 + 0.5
    assert np.ptp(nml) < 1e-12


def test_minimax_value_at_a_long_horizon(rng):
    X = column(rng.random(1000) < 0.2)
    assert regret(DensityEstimator("bernoulli", "minimax", 1000), X) == pytest.approx(3.6964, abs=5e-5)


def test_gaussian_bounds_against_an_adversary():
    T = 100
    value = MinimaxGaussian.over(T).factors.sum() / 2
    bounds = {"maximum_likelihood": 0.5 + 2 * math.log(T), "forward": (1 + math.log(T)) / 2, "minimax": value + 1e-9}
    for rule, bound in bounds.items():
        model, rows = DensityEstimator(rule=rule, horizon=T), []
        for _ in range(T):
            rows.append(-1.0 if model.predict_one([0.0]) > 0 else 1.0)
            model.learn_one(rows[-1:])
        assert value - 1e-9 <= regret(DensityEstimator(rule=rule, horizon=T), column(rows)) <= bound


@pytest.mark.parametrize("name", ["poisson", "gamma"])
def test_loss_identity_with_a_prior(rng, name):
    x, a, prior, family = rng.poisson(3, 50) + 1.0, 2.5, 0.7, families.as_family(name)
    trace = progressive(model := DensityEstimator(name, "maximum_likelihood", None, prior, a), column(x))
    means = np.r_[trace.predictions, model.mean_]
    best = a * family.relative_entropy(prior, means[-1]) + family.log_loss(x, means[-1]).sum()
    moves = sum((a + t) * family.relative_entropy(means[t], means[t - 1]) for t in range(1, 51))
    assert trace.losses.sum() == pytest.approx(best + moves)


@pytest.mark.parametrize(("rule", "alpha"), [("laplace", 1), ("kt", 0.5)])
def test_categorical_worst_case(rule, alpha):
    worst = gammaln(30 + 4 * alpha) + gammaln(alpha) - gammaln(30 + alpha) - gammaln(4 * alpha)
    assert regret(DensityEstimator("categorical", rule), np.eye(4)[[2] * 30]) == pytest.approx(worst)


def test_categories_as_one_hot_rows_codes_or_words():
    codes = [0, 1, 1, 2, 0, 1]
    usual = progressive(DensityEstimator("categorical", "last_step_minimax"), np.eye(3)[codes])
    assert usual.losses == pytest.approx(-xlogy(np.eye(3)[codes], usual.predictions).sum(axis=1))
    for X in (column(codes), [{"colour": ("red", "green", "blue")[code]} for code in codes]):
        trace = progressive(DensityEstimator("categorical", "last_step_minimax", n_categories=3), X)
        assert np.array_equal(trace.predictions, usual.predictions) and np.array_equal(trace.losses, usual.losses)


def test_a_zero_in_a_dict_is_an_outcome():
    assert DensityEstimator("bernoulli", "laplace").fit([{"x": 0}, {"x": 0}, {"x": 1}]).mean_ == pytest.approx([0.4])


def test_missing_values_weights_cuts_and_saves(rng, tmp_path):
    X, weights = rng.normal(size=(60, 3)), rng.choice([0, 1, 0.3], 60)
    X[rng.random(X.shape) < 0.2] = np.nan
    whole = progressive(DensityEstimator(), X, sample_weight=weights)
    winnow.save(DensityEstimator().fit(X[:23], sample_weight=weights[:23]), tmp_path / "m")
    model = winnow.load(tmp_path / "m")
    model.score(X)
    assert np.array_equal(progressive(model, X[23:], sample_weight=weights[23:]).losses, whole.losses[23:])
    assert model.mean_ == pytest.approx(weights @ np.nan_to_num(X) / (1 + weights @ ~np.isnan(X)))


def test_refusals():
    with pytest.raises(DataError, match="Row 1.*0 or 1"):
        DensityEstimator("bernoulli").fit(column([1, 0.5]))
    with pytest.raises(DataError, match="Row 3.*horizon"):
        DensityEstimator("bernoulli", "minimax", 3).fit(column([1, 0, 1, 1]))
    for settings in (("poisson", "laplace"), ("gaussian", "minimax"), ("categorical",), ("gamma", "forward", None, 0)):
        with pytest.raises(SettingError):
            DensityEstimator(*settings).fit(column([1]))
