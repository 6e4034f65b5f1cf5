"""Certificates of the expert rules, portfolios, density estimation, forward regression and PCA."""

import itertools

import numpy as np
import pytest
from scipy import sparse

import winnow
from winnow.learners import tuning

RULES = [
    {"rule": "hedge", "learning_rate": 0.7},
    {"rule": "hedge"},
    {"rule": "eg"},
    {"rule": "eg", "learning_rate": 2.0, "loss": "absolute"},
    {"rule": "fixed_share", "learning_rate": 3.0, "alpha": 0.05},
    {"rule": "fixed_share"},
    {"rule": "adahedge"},
    {"rule": "ml_poly"},
    {"rule": "ml_poly", "loss_range": 1.0},
    {"rule": "ml_poly", "loss_range": 1.0, "gradient": False},
    {"rule": "weighted_majority"},
]


@pytest.mark.parametrize("settings", RULES, ids=str)
def test_expert_bounds_on_hostile_and_drifting_streams(settings, rng):
    model, X, hostile = winnow.Aggregator(**settings), 1.0 * rng.integers(2, size=(200, 4)), []
    for x in X:
        hostile.append(float(model.predict_one(x) < 0.5))
        model.learn_one(x, hostile[-1])
    for y in (hostile, X[np.arange(200), np.arange(200) // 50], X[:, 2]):
        found = winnow.certify(model, X, y)
        assert found.holds and found.bound < 200 / 0.41
        assert winnow.certify(model, X, y, found.comparator).bound == found.bound
        assert winnow.certify(model, X, y, 1).holds and winnow.certify(model, X, y, [0.1, 0.2, 0.3, 0.4]).holds


def test_tuned_hedge_is_within_the_textbook_bounds(rng):
    X, y = rng.integers(2, size=(400, 8)) * (rng.random((400, 8)) < np.linspace(0.1, 1, 8)), np.zeros(400)
    best, D = X.sum(axis=0).min(), np.log(8)
    for rate, regret in [
        (tuning.hedge_rate(D, 400), np.sqrt(200 * D)),
        (tuning.small_loss_rate(D, best), np.sqrt(2 * best * D) + D),
    ]:
        found = winnow.certify(winnow.Aggregator("hedge", "absolute", rate), X, y)
        assert found.comparator_loss == best and found.loss <= found.bound <= best + regret


def test_fixed_share_is_compared_with_the_switching_expert(rng):
    X, path = rng.random((300, 5)), np.arange(300) // 100
    found = winnow.certify(winnow.Aggregator("fixed_share", "absolute", 2.0), X, X[np.arange(300), path])
    assert found.holds and (found.comparator == path).all() and found.terms["switches"] == 2


def test_sleeping_experts_and_rules_without_a_bound():
    found = winnow.certify(winnow.Aggregator("hedge"), [[1, np.nan], [1, 2]], [1, 2])
    assert found.holds is None and found.failed == ["no expert sleeps"]
    for model in (winnow.Aggregator(), winnow.OnlinePCA(1), winnow.DensityEstimator("poisson", "maximum_likelihood")):
        found = winnow.certify(model, [[1, 3], [1, 2]], [1, 2])
        assert found.bound is None and "no bound" in str(found)


def test_portfolio(rng):
    X = rng.uniform(0.8, 1.25, (300, 4))
    r, model = (X.min(axis=1) / X.max(axis=1)).min(), winnow.Portfolio(0.1)
    found = winnow.certify(model, X)
    assert found.loss == pytest.approx(-np.log(model.fit(X).wealth_))
    assert (
        found.comparator_loss < found.loss <= found.bound < found.comparator_loss + np.log(4) / 0.1 + 30 / (8 * r * r)
    )
    prices = np.cumprod(np.r_[[np.ones(4)], X], axis=0)
    assert winnow.certify(winnow.Portfolio(0.1, prices=True), prices).bound == pytest.approx(found.bound)


@pytest.mark.parametrize(
    ("rule", "attained"), [("laplace", True), ("kt", True), ("last_step", False), ("minimax", True)]
)
def test_bernoulli_bounds_on_every_sequence(rule, attained):
    model = winnow.DensityEstimator("bernoulli", rule, horizon=6)
    found = [winnow.certify(model, np.c_[list(bits)]) for bits in itertools.product([0, 1], repeat=6)]
    assert all(one.holds for one in found)
    assert (min(one.bound - one.loss for one in found) < 1e-9) == attained


@pytest.mark.parametrize("rule", ["maximum_likelihood", "forward", "minimax"])
def test_gaussian_bounds(rule, rng):
    for X in (np.c_[(-1.0) ** np.arange(50)], np.ones((50, 2)), rng.normal(size=(50, 3))):
        found = winnow.certify(winnow.DensityEstimator("gaussian", rule, horizon=50), X)
        assert (
            found.holds and list(found.bounds) == ["worst case"] and found.comparator == pytest.approx(X.mean(axis=0))
        )


@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma", "categorical"])
def test_the_identity_with_weights(family, rng):
    X = np.eye(3)[rng.integers(3, size=40)] if family == "categorical" else rng.poisson(3, (40, 3))
    found = winnow.certify(winnow.DensityEstimator(family, prior_count=1.5), X, sample_weight=rng.random(40))
    assert found.holds and found.bounds == {"exact identity": pytest.approx(found.loss)}


def test_forward_regression(rng):
    found = winnow.certify(winnow.ForwardRegressor(), [[1, 0], [1, 1], [0.5, 2]], [1, -1, 0.5])
    assert found.terms["ln det(A/λ)"] == pytest.approx(2.74084002393)
    assert 2 * (found.bound - found.loss) == pytest.approx(2.74084002393 - 0.94494276795)
    X, y, weights = sparse.random_array((80, 6), density=0.5, rng=0), rng.choice([-1.0, 1.0], 80), rng.random(80)
    model = winnow.ForwardRegressor(0.3, fit_intercept=True)
    found = winnow.certify(model, X, y, sample_weight=weights)
    assert found.holds and found.comparator[0] == pytest.approx(model.fit(X, y, weights).coef_)


def test_capped_pca(rng):
    X = np.eye(4)[np.arange(120) // 60] + 0.05 * rng.normal(size=(120, 4))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    fixed = winnow.certify(winnow.OnlinePCA(1, "capped"), X)
    assert fixed.holds and fixed.comparator_loss == pytest.approx(np.linalg.eigvalsh(X.T @ X)[:3].sum())
    assert fixed.bound == pytest.approx((fixed.comparator_loss + 3 * np.log(4 / 3)) / (1 - np.exp(-1)))
    bases = np.eye(4)[np.arange(120) // 60, None]
    moving = winnow.certify(winnow.OnlinePCA(1, "capped", share=0.01), X, comparator=bases)
    assert moving.holds and moving.bound < fixed.comparator_loss / 3
    assert winnow.certify(winnow.OnlinePCA(1, "capped"), X, comparator=bases).holds is None


def test_the_default_learners_are_close_to_their_best_lane(rng):
    X = rng.normal(size=(500, 4))
    for model, y in [
        (winnow.AutoClassifier(), X[:, 0] > X[:, 1]),
        (winnow.AutoRegressor(), X[:, 0] + rng.normal(size=500)),
    ]:
        found = winnow.certify(model, X, y)
        assert found.holds and 0 < found.bound - found.comparator_loss < np.log(501) + 4
