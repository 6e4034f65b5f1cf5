import numpy as np
import pytest
from scipy import sparse

import winnow
from winnow import KernelClassifier, KernelRegressor, progressive
from winnow.errors import DataError, SettingError
from winnow.losses import Mistake


def rings(rng, rows=600, classes=2):
    y, angle = rng.integers(classes, size=rows), rng.uniform(0, 2 * np.pi, rows)
    return (1 + y + rng.normal(0, 0.1, rows))[:, None] * np.c_[np.cos(angle), np.sin(angle)], y


@pytest.mark.parametrize("step", ["explicit", "implicit"])
def test_a_kernel_is_gradient_descent_on_its_features(rng, step):
    X, y = rng.normal(size=(300, 3)) / 2, rng.normal(size=300)
    squares, settings = np.einsum("ti,tj->tij", X, X).reshape(300, 9), {"step": step, "learning_rate": 0.05}
    expected = progressive(winnow.MirrorRegressor(**settings), squares, y).predictions
    for model, rows in (
        (KernelRegressor("linear", **settings), squares),
        (KernelRegressor("polynomial", coef0=0, **settings), X),
        (KernelRegressor(lambda A, B: (A @ B.T) ** 2, budget=None, **settings), X),
    ):
        assert progressive(model, rows, y).predictions == pytest.approx(expected)


def test_square_loss_bound_against_an_adversary(rng):
    model = KernelRegressor(gamma=2.0, step="explicit", learning_rate=0.5, fit_intercept=False)
    X, y, loss = rng.normal(size=(100, 2)), np.zeros(100), 0.0
    for t, x in enumerate(X):
        prediction = model.predict_one(x)
        y[t] = -1.0 if prediction > 0 else 1.0
        loss += (prediction - y[t]) ** 2 / 2
        model.learn_one(x, y[t])
    K = np.exp(-2 * np.square(X[:, None] - X).sum(axis=2))
    u = np.linalg.solve(K + np.eye(100), y)  # It minimises the bound, 2·L_u + ‖u‖².
    assert loss <= np.sum((K @ u - y) ** 2) + u @ K @ u


def test_kernel_perceptron_stores_its_mistakes(rng):
    X, y = rings(rng)
    model = KernelClassifier(gamma=1.0, loss=Mistake(), step="explicit", learning_rate=1.0)
    assert progressive(model, X, y).mistakes == len(model.support_vectors_) < 60


@pytest.mark.parametrize("classes", [2, 3])
def test_default_has_no_units_and_keeps_its_budget(rng, classes):
    X, y = rings(rng, 1200, classes)
    usual = progressive(model := KernelClassifier(budget=80), X, y)
    assert usual.wrong[600:].mean() < 0.03 and len(model.support_vectors_) == 80
    moved = progressive(KernelClassifier(budget=80), X * [1e-6, 1e4] + [1, 1e9], y)
    assert np.mean(moved.predictions == usual.predictions) > 0.99
    X[300, 0] = 1e12
    assert progressive(KernelClassifier(), X, y).wrong[600:].mean() < 0.03


def test_regressor_has_no_units(rng):
    X = rng.uniform(-3, 3, (500, 1))
    y = np.sin(2 * X[:, 0])
    usual = progressive(KernelRegressor(), X, y).predictions
    assert np.std((usual - y)[250:]) < 0.05
    assert progressive(KernelRegressor(), X, 1e6 * y + 1e9).predictions[1:] == pytest.approx(1e6 * usual[1:] + 1e9)


@pytest.mark.parametrize("kernel", ["gaussian", "polynomial"])
def test_cuts_saves_and_containers_agree(rng, kernel, tmp_path):
    X = sparse.random_array((300, 600), density=0.05, rng=rng).tocsr()
    y, weights = (X @ rng.normal(size=(600, 3))).argmax(axis=1), rng.choice([0, 1, 2], 300)
    whole = KernelClassifier(kernel, budget=100).fit(X.toarray(), y, weights)
    model = KernelClassifier(kernel, budget=100)
    for rows in np.split(np.arange(300), [1, 6, 7, 150]):
        model.partial_fit(X[rows], y[rows], [0, 1, 2], weights[rows]).predict(X[:5])
        winnow.save(model, tmp_path / "m")
        model = winnow.load(tmp_path / "m")
    assert model.decision_function(X) == pytest.approx(whole.decision_function(X.toarray()), abs=1e-7)


def test_features_and_classes_may_appear_late():
    model = KernelClassifier()
    for t in range(90):
        name = "abc"[t % (2 if t < 30 else 3)]
        model.learn_one({name: 1.0}, name)
    assert [model.predict_one({name: 1.0}) for name in "abc"] == list("abc")


def test_refusals(rng):
    X, y = rings(rng, 20)
    for geometry in ("simplex", "entropy", "pnorm"):
        with pytest.raises(SettingError, match="not rotation invariant"):
            KernelClassifier(geometry=geometry).fit(X, y)
    X[11] = 1e200
    with pytest.raises(DataError, match="Row 11.*overflows"):
        KernelClassifier("polynomial").fit(X, y)
