"""Values computed in 50-digit arithmetic, and the laws of a divergence."""

import numpy as np
import pytest

import winnow
from winnow import datasets
from winnow.certificates.descent import movement
from winnow.certificates.design import Design
from winnow.geometry import GEOMETRIES, Euclidean, L1Ball, PNorm, Simplex, as_geometry, check_laws
from winnow.geometry.laws import random_dual
from winnow.learners import tuning
from winnow.losses import Logistic, Poisson, Softmax

u, w, x = np.array([[0.2, 0.3, 0.5], [0.5, 0.25, 0.25], [1, -1, 0.5]])
S = np.array([[1, -1, 0.5], [0, 1, 1], [-1, 0.5, 0]]), np.array([1, 0, 0.5])


def close(value):
    return pytest.approx(value, rel=1e-10, abs=1e-10)


def regressor(geometry, rate, loss="square", step="explicit"):
    return winnow.MirrorRegressor(geometry, loss, step, rate, fit_intercept=False)


def after_one_step(geometry, start, **settings):
    model = regressor(geometry, 0.5, **settings).partial_fit([x], [1], sample_weight=[0])
    weights = model.model_.learner.descent.weights
    weights.set_duals(weights.geometry.link(start)[None])
    return model.partial_fit([x], [1]).coef_


def test_divergences():
    cases = [("euclidean", w), ("simplex", w), ("binary_entropy", w), ("entropy", 2 * w), ("burg", w), ("pnorm", w)]
    assert [as_geometry(name).divergence(u, point) for name, point in cases] == close(
        [0.0775, 0.218011910943, 0.342987250245, 0.524864730383, 0.64082199452, 0.0546277116657]
    )


def test_matching_losses():
    values = Logistic().value(0.375, 0.8), Poisson().value(0.375, 2), Softmax().value(x, u)
    assert values == close((0.0977208406017, 0.0912857757381, 0.375303905577))


@pytest.mark.parametrize(
    ("geometry", "start", "expected"),
    [
        ("euclidean", w, [0.8125, -0.0625, 0.40625]),
        ("entropy", w, [0.683418970587, 0.182903907237, 0.292279611542]),
        ("simplex", w, [0.58986492508, 0.157865971216, 0.252269103705]),
        ("binary_entropy", w, [0.577495365186, 0.196058678518, 0.280423418347]),
        (PNorm(3), w, [0.842814471352, 0.0123236268059, 0.340904976256]),
        (L1Ball(2), np.zeros(3), [0.557788577424, -0.557788577424, 0.247328721861]),
    ],
)
def test_explicit_steps(geometry, start, expected):
    assert after_one_step(geometry, start) == close(expected)


@pytest.mark.parametrize(
    ("geometry", "loss", "s"),
    [(Euclidean(), "square", -0.147058823529), (Simplex(), "square", -0.2398078228)]
    + [(Euclidean(), "logistic", -0.161644281725)],
)
def test_implicit_steps(geometry, loss, s):
    assert after_one_step(geometry, w, loss=loss, step="implicit") == close(
        geometry.inverse_link(geometry.link(w) - s * x)
    )


def test_exact_certificate():
    found = winnow.certify(regressor("simplex", 0.5), *S, u)
    assert (found.loss, found.comparator_loss, found.bound - 0.8325) == close((0.933229603294, 0.8325, 0.202956430891))


def test_dual_averaging_bound():
    rates, total, activations = 1 / np.sqrt([1, 2, 3]), np.zeros(3), []
    for rate, row, target in zip(rates, *S, strict=True):
        activations.append(Simplex().inverse_link(-rate * total) @ row)
        total += (activations[-1] - target) * row
    errors, design = activations - S[1], Design(S[0], Simplex(), 3)
    moved = movement(design, 0.0, errors, np.array(activations), rates)
    assert (errors @ errors / 2, moved, moved + design.distance(u) / rates[-1]) == close(
        (0.93861253036, 0.331796980781, 0.451237948047)
    )


@pytest.mark.parametrize(
    ("n", "expected"), [(4, 2.17637844761), (16, 4.587), (64, 6.919), (256, 9.218), (1024, 11.509)]
)
def test_hadamard_problem(n, expected):
    def squared_errors(geometry, rate, rotated=False):
        return 2 * winnow.progressive(regressor(geometry, rate), *datasets.hadamard(n, rotated)).losses.sum()

    assert squared_errors("simplex", 1) == pytest.approx(expected, abs=1e-10 if n == 4 else 5e-4)
    assert squared_errors("euclidean", 1 / n) == close(n)
    assert squared_errors("euclidean", 1 / n, True) == squared_errors(L1Ball(np.sqrt(n)), 1 / n**2, True) == close(n)


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ((0.5, 0), (1.27846454276, 0.192966637999, 7.18224295334)),
        ((0.5, 0.1), (0.725657218106, 0.27520336328, 14.4014481254)),
    ],
)
def test_winnow_tuning(levels, expected):
    best = tuning.winnow_tuning(levels)
    assert (*best, 1 / tuning.winnow_progress(best, levels)) == close(expected)


def test_winnow_run():
    model, X = winnow.Winnow(), [[0, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 1], [0, 1, 0, 1]]
    assert winnow.progressive(model, X, [-1, 1, 1, -1]).mistakes == 3
    assert model.coef_[0] == close([0.897780369167, 0.0696161356903, 0.0696161356903, 0.0696161356903])


def test_margin_bounds():
    X, y = [[0.25, 1, -1], [-0.25, 1, 0]], [1, -1]
    bounds = [
        winnow.certify(model, X, y, [1, 0, 0]).bound for model in (winnow.NormalizedWinnow(), winnow.BalancedWinnow())
    ]
    assert (tuning.margin_tuning(0.25, 1).rate, *bounds) == close((0.255412811883, 34.7838871629, 56.7300765188))


@pytest.mark.parametrize("name", GEOMETRIES)
def test_laws_of_a_divergence(name, rng):
    geometry = as_geometry(name)
    check_laws(geometry)
    a, b = (geometry.inverse_link(random_dual(geometry, 5, rng)) for _ in range(2))
    assert (geometry.divergence(a, b) == close(geometry.divergence(b, a))) == (name == "euclidean")


def test_the_laws_catch_a_wrong_link():
    class Wrong(Euclidean):
        def potential(self, w):
            return w @ w

    with pytest.raises(AssertionError, match="gradient of the potential"):
        check_laws(Wrong())
