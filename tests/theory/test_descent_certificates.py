import json

import numpy as np
import pytest
from scipy import optimize, sparse

import winnow
from winnow import datasets
from winnow.certificates import advise, certify_examples
from winnow.errors import DataError
from winnow.flow import flow
from winnow.geometry import GEOMETRIES, Geometry, as_geometry
from winnow.learners import steps, tuning
from winnow.losses import Loss


@pytest.fixture
def data(rng):
    X = rng.uniform(-1, 1, (60, 5)) * (rng.random((60, 5)) < 0.7)
    return X, X @ rng.dirichlet(np.ones(5)) + 0.1 * rng.normal(size=60), rng.uniform(0.5, 1.5, 60)


def by_definition(geometry, rate, X, y, weights, u):
    """The explicit step's certificate, with every divergence taken between whole weight vectors."""
    theta = np.full(len(u), geometry.origin(len(u)))
    total = geometry.divergence(u, w := geometry.inverse_link(theta))
    for x, target, weight in zip(X, y, weights, strict=True):
        theta = theta - rate * weight * (w @ x - target) * x
        total += geometry.divergence(w, w := geometry.inverse_link(theta))
    return total / rate, (total - geometry.divergence(u, w)) / rate


@pytest.mark.parametrize("name", GEOMETRIES)
def test_every_geometry(name, data):
    (X, y, weights), u = data, np.array([0.1, 0.2, 0.3, 0.15, 0.25])
    found = winnow.certify(winnow.MirrorRegressor(name, "square", "explicit", 0.2, False), X, y, u, weights)
    regrets = [found.bounds[key] - found.comparator_loss for key in ("divergence and movement", "exact certificate")]
    assert found.holds and regrets == pytest.approx(by_definition(as_geometry(name), 0.2, X, y, weights, u))

    model = winnow.MirrorRegressor(name)
    found = winnow.certify(model, sparse.csr_array(X), y, sample_weight=weights)
    assert found.holds and found.loss == pytest.approx(weights @ winnow.progressive(model, X, y, weights).losses)
    assert found.bounds["exact certificate"] <= found.bounds["divergence and movement"]
    assert found.bounds["divergence and movement"] <= found.bounds.get("divergence and curvature", np.inf) + 1e-9
    assert found.comparator_loss < weights @ (X @ u - y) ** 2 / 2
    assert winnow.certify(model, X, y, found.comparator, weights).bound == pytest.approx(found.bound)


@pytest.mark.parametrize("loss", ["square", "hinge", "softmax"])
def test_implicit_steps_for_many_classes(loss, data):
    X, _, weights = data
    y = np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)]
    found = winnow.certify(winnow.MirrorClassifier("euclidean", loss, "implicit", 3.0), X, y, sample_weight=weights)
    assert found.holds and found.comparator[0].shape == (3, 5)


def test_the_implicit_certificate_by_definition(data):
    X, y, _ = data
    u, w, total = np.ones(5), np.zeros(5), 0.0
    for x, target in zip(X, y, strict=True):
        new = w - 2 * (w @ x - target) / (1 + 2 * x @ x) * x
        total += ((w @ x - target) ** 2 - (new @ x - target) ** 2) / 2 - (new - w) @ (new - w) / 4
        w = new
    found = winnow.certify(winnow.MirrorRegressor("euclidean", "square", "implicit", 2, False), X, y, u)
    assert found.holds and found.bound - found.comparator_loss == pytest.approx(total + (u @ u - (u - w) @ (u - w)) / 4)


def test_the_default_classifier_in_several_batches(data):
    X, y = data[0], data[0][:, :3].argmax(axis=1)
    whole, model = winnow.certify(winnow.MirrorClassifier(), X, y), winnow.MirrorClassifier()._new_model()
    examples = winnow.MirrorClassifier()._examples(model, X, y, None, learn=True)
    pieces = certify_examples(model, [examples[:1], examples[1:40], examples[40:]])
    assert whole.holds and pieces.as_dict() == json.loads(json.dumps(whole.as_dict()))
    assert model.coefficients()[0] == pytest.approx(winnow.MirrorClassifier().fit(X, y).coef_)


def test_hindsight_finds_the_best_comparator(data):
    X, y, _ = data
    y = y - X[:, 0]
    best = {"euclidean": np.linalg.lstsq(X, y)[1][0], "entropy": optimize.nnls(X, y)[1] ** 2}
    for name, squares in best.items():
        found = winnow.certify(winnow.MirrorRegressor(name, fit_intercept=False), X, y)
        assert found.comparator_loss == pytest.approx(squares / 2, rel=1e-3)


class Cubic(Geometry):
    def potential(self, w):
        return np.sum(w**2 / 2 + np.abs(w) ** 3 / 3)

    def link(self, w):
        return w + w * np.abs(w)

    def inverse_link(self, theta):
        return np.sign(theta) * (np.sqrt(1 + 4 * np.abs(theta)) - 1) / 2


class LogCosh(Loss):
    sign: float = 1.0

    def value(self, a, y):
        return np.log(np.cosh(a - y))

    def gradient(self, a, y):
        return self.sign * np.tanh(a - y)


def test_a_users_parts_are_certified_and_a_wrong_gradient_is_not(data):
    assert winnow.certify(winnow.MirrorRegressor(Cubic(), LogCosh()), *data[:2]).holds
    assert winnow.certify(winnow.MirrorRegressor(Cubic(), LogCosh(-1.0)), *data[:2], np.zeros(5)).holds is False


class Scaled(steps.Explicit):
    factor: float = 1.0

    def adjust(self, descent, shift, weight):
        descent.steps[0] *= self.factor


@pytest.mark.parametrize("factor", [-1.0, 0.0, 0.999, 1.0])
def test_a_wrong_update_fails_its_certificate(factor, data, monkeypatch):
    monkeypatch.setitem(steps.STEPS, "explicit", Scaled(False, factor))
    found = winnow.certify(winnow.MirrorRegressor(step="explicit", learning_rate=0.1), *data[:2])
    assert found.holds is (factor == 1) and (found.loss > found.bound) == (factor <= 0)
    assert ("FAILS" in str(found)) == (factor != 1)


def test_nothing_is_claimed_when_an_assumption_fails(data):
    for settings, comparator, statement in [
        ({"step": "explicit"}, None, "the rate is constant"),
        ({"geometry": "simplex"}, np.ones(5), "domain"),
        ({"fit_intercept": False}, (np.ones(5), 1.0), "intercept"),
        ({"geometry": "burg", "learning_rate": 30, "fit_intercept": False}, None, "shortened"),
    ]:
        found = winnow.certify(winnow.MirrorRegressor(**settings), *data[:2], comparator)
        assert (found.bound, found.holds) == (None, None) and statement in found.failed[0]
    with pytest.raises(DataError, match=r"shape \(5,\)"):
        winnow.certify(winnow.MirrorRegressor(), *data[:2], np.ones(3))


@pytest.mark.parametrize("name", ["euclidean", "simplex", "l1_ball", "binary_entropy", "pnorm"])
def test_the_tuned_closed_form_against_an_adversary(name, rng):
    """Each label is the comparator's, pushed away from the learner's prediction."""
    geometry, X, u, y = as_geometry(name), rng.choice([-1.0, 1.0], (150, 8)), np.eye(8)[0], []
    B = max(geometry.curvature(x, np.zeros(8)) for x in X)
    D, L = geometry.divergence(u, geometry.inverse_link(np.zeros(8))), 150 * 0.3**2 / 2
    model = winnow.MirrorRegressor(name, "square", "explicit", tuning.square_loss_rate(B, D, L), False)
    for x in X:
        y.append(x @ u + np.copysign(0.3, x @ u - model.predict_one(x)))
        model.learn_one(x, y[-1])
    found = winnow.certify(model, X, y, u)
    assert found.holds and found.bounds["closed form"] == pytest.approx(L + 2 * np.sqrt(L * B * D) + B * D)


def test_closed_forms_without_noise_and_for_positive_weights(rng):
    X, y, u = datasets.hadamard(64, return_comparator=True)
    for name, rate, bound in [("simplex", 1, np.log(64)), ("euclidean", 1 / 64, 32)]:
        found = winnow.certify(winnow.MirrorRegressor(name, "square", "explicit", rate, False), X, y, u)
        assert found.holds and found.bound == pytest.approx(bound)
    X = rng.random((100, 8))
    found = winnow.certify(winnow.MirrorRegressor("entropy", "square", "explicit", 0.3, False), X, X[:, 0])
    assert found.loss < found.bounds["closed form"] < 8


def test_advice_follows_the_product_of_norms():
    X, y, u = datasets.hadamard(64, return_comparator=True)
    products = advise(X, y, u).products
    assert (products["euclidean"], products["l1_ball"]) == pytest.approx((64, 2 * np.log(128)))
    for rotated, best in [(False, "simplex"), (True, "euclidean")]:
        X, y = datasets.hadamard(64, rotated)
        advice = advise(sparse.csr_array(X), y)
        model = winnow.MirrorRegressor(advice.geometry, learning_rate=advice.learning_rate, fit_intercept=False)
        assert advice.best == best and winnow.progressive(model, X, y).losses.sum() <= advice.bounds[best] + 1e-6
    X, y = datasets.majority(300, 200)
    assert advise(X, -y).best == "l1_ball"


@pytest.mark.parametrize("step", ["explicit", "implicit"])
@pytest.mark.parametrize("name", ["euclidean", "simplex"])
def test_both_steps_converge_to_the_flow(name, step, data):
    X, y = data[0][:4], 3 * data[1][:4]
    limit = flow(X, y, [0.0, 1.0], name)[1]
    models = (winnow.MirrorRegressor(name, "square", step, 1 / passes, False, passes=passes) for passes in (20, 200))
    coarse, fine = (np.abs(model.fit(X, y).coef_ - limit).max() for model in models)
    assert coarse / fine == pytest.approx(10, rel=0.2)
