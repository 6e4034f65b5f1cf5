"""The forward algorithm against its definition and its bound."""

import numpy as np
import pytest

from winnow import ForwardRegressor, progressive


def test_reference_values():
    trace = progressive(ForwardRegressor(), [[1, 0], [1, 1], [0.5, 2]], [1, -1, 0.5])
    np.testing.assert_allclose(trace.predictions, [0, 0.2, -0.354838709677], atol=1e-10)


@pytest.mark.parametrize("n", [1, 7, 8, 20])
def test_it_matches_solving_afresh_and_ends_at_the_ridge_solution(rng, n):
    X, y, weights = rng.normal(size=(60, n)), rng.normal(size=60), rng.uniform(0.5, 2, 60)
    model = ForwardRegressor(0.3, fit_intercept=True)
    predictions = progressive(model, X, y, weights).predictions
    A, b = 0.3 * np.eye(n + 1), np.zeros(n + 1)
    for x, target, weight, prediction in zip(np.c_[X, np.ones(60)], y, weights, predictions, strict=True):
        A += weight * np.outer(x, x)
        assert prediction == pytest.approx(x @ np.linalg.solve(A, b), abs=1e-10)
        b += weight * target * x
    np.testing.assert_allclose(np.r_[model.coef_, model.intercept_], np.linalg.solve(A, b), atol=1e-10)


def test_the_bound_holds_against_an_adversary(rng):
    model, X, y, total = ForwardRegressor(), rng.normal(size=(300, 4)) * [1, 1e4, 1e-3, 1], np.zeros(300), 0.0
    for t, x in enumerate(X):
        prediction = model.predict_one(x)
        y[t] = -1.0 if prediction > 0 else 1.0
        total += (prediction - y[t]) ** 2
        model.learn_one(x, y[t])
    A = np.eye(4) + X.T @ X
    assert total <= y @ y - y @ X @ np.linalg.solve(A, X.T @ y) + np.linalg.slogdet(A)[1]
