"""A geometry and a matching loss that the library lacks work everywhere that its own do."""

from typing import ClassVar

import numpy as np
import pytest
from scipy import sparse

import winnow
from winnow import losses
from winnow.errors import SettingError
from winnow.geometry import Geometry, check_laws


class Tsallis(Geometry):
    """F = −2c·Σ√w. Its weights differ by many orders of magnitude, and its dual weights have a ceiling."""

    c: float = 1.0

    ceiling: ClassVar[float] = 0.0

    def potential(self, w):
        return -2 * self.c * np.sum(np.sqrt(w))

    def link(self, w):
        return -self.c / np.sqrt(w)

    def inverse_link(self, theta):
        return (self.c / np.minimum(theta, 0.0)) ** 2

    def origin(self, n):
        return -self.c * np.sqrt(n)


class Asinh(losses.Loss):
    steepness: ClassVar[float] = 1.0

    def transfer(self, a):
        return np.arcsinh(a)

    def value(self, a, y):
        return a * np.arcsinh(a) - np.hypot(1, a) - y * a + np.cosh(y)


steps = pytest.mark.parametrize("step", ["explicit", "implicit", "dual_averaging"])


def learner(step, rate=0.2):
    return winnow.MirrorRegressor(Tsallis(), Asinh(), step, rate, n_features=4)


@pytest.fixture
def rows(rng):
    X = rng.normal(size=(80, 4)) * (rng.random((80, 4)) < 0.7)
    return X, np.arcsinh(X @ [0.6, 0.1, 0.4, 0.05])


def test_they_obey_the_laws():
    check_laws(Tsallis(), trials=200)
    losses.check_laws(Asinh())


@steps
def test_every_form_of_input_gives_the_same_weights(step, rows):
    X, y = rows
    dense, singly = learner(step).fit(X, y), learner(step)
    for x, target in zip(X, y, strict=True):
        singly.learn_one({f"x{j}": value for j, value in enumerate(x)}, target)
    diagonal = learner(step).fit(X[:, None] * np.eye(4), y).coef_.diagonal()
    for weights in singly.coef_, learner(step).fit(sparse.csr_array(X), y).coef_, diagonal:
        np.testing.assert_allclose(weights, dense.coef_, rtol=1e-8)
    assert dense.score(X, y) > 0.95


@steps
@pytest.mark.parametrize("on_matrices", [False, True])
def test_certifying_saving_and_resuming(step, on_matrices, rows, rng, tmp_path):
    X, y = rows
    if on_matrices:
        Q = np.linalg.qr(rng.normal(size=(4, 4)))[0]
        X = Q * X[:, None] @ Q.T
    assert winnow.certify(learner(step), X, y).holds
    winnow.save(learner(step).fit(X[:30], y[:30]), tmp_path / "m")
    resumed = winnow.load(tmp_path / "m", geometry=Tsallis(), loss=Asinh()).partial_fit(X[30:], y[30:])
    np.testing.assert_allclose(resumed.coef_, learner(step).fit(X, y).coef_, atol=1e-10)


def test_an_implicit_step_stays_under_the_ceiling_at_any_rate():
    x, model = np.array([[1.0, 0.0, 0.0, 0.0]]), learner("implicit", 1e6).set_params(fit_intercept=False)
    assert model.fit(x, [3.0]).predict(x) == pytest.approx(3.0, abs=1e-4)


def test_load_refuses_another_part(rows, tmp_path):
    winnow.save(learner("explicit").fit(*rows), tmp_path / "m")
    with pytest.raises(SettingError, match=r"Tsallis\(c=1.0\), not Tsallis\(c=2.0\)"):
        winnow.load(tmp_path / "m", geometry=Tsallis(2.0), loss=Asinh())
    with pytest.raises(SettingError, match=r"Asinh\(\), not Square"):
        winnow.load(tmp_path / "m", geometry=Tsallis(), loss=losses.Square())


def test_a_part_that_cannot_be_compiled_is_named(rows):
    class Kinked(Tsallis):
        def inverse_link(self, theta):
            return np.where(theta < 0, 1 / theta**2, np.inf)

    class Huber(losses.Loss):
        def transfer(self, a):
            return np.clip(a, -1, 1)

    with pytest.raises(SettingError, match="Kinked.inverse_link.*np.where"):
        winnow.MirrorRegressor(Kinked()).fit(*rows)
    with pytest.raises(SettingError, match="Huber.transfer.*np.clip"):
        winnow.MirrorRegressor(loss=Huber()).fit(*rows)


@pytest.mark.parametrize(
    ("members", "law"),
    [({"inverse_link": lambda self, theta: 1 / theta**2}, "ceiling"), ({"origin": lambda self, n: 0.0}, "origin")],
)
def test_a_geometry_that_leaves_its_domain_breaks_a_law(members, law):
    with pytest.raises(AssertionError, match=law):
        check_laws(type("Wrong", (Tsallis,), members | {"__module__": __name__})())


@pytest.mark.parametrize("loss", losses.LOSSES.values())
def test_our_losses_obey_the_laws(loss):
    losses.check_laws(loss())


@pytest.mark.parametrize(
    ("members", "law"),
    [
        ({"transfer": lambda self, a: np.tanh(a)}, "derivative"),
        ({"transfer": lambda self, a: -a, "value": lambda self, a, y: -((a + y) ** 2) / 2}, "convex"),
        ({"steepness": 0.5}, "steepness"),
        ({"lowest": 0.0}, "range"),
        ({"value": lambda self, a, y: Asinh.value(self, a, y) - 1}, "perfect"),
    ],
)
def test_a_wrong_loss_breaks_a_law(members, law):
    with pytest.raises(AssertionError, match=law):
        losses.check_laws(type("Wrong", (Asinh,), members | {"__module__": __name__})())
