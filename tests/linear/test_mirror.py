"""The compiled loop against a plain NumPy transcription of the update rules."""

import numpy as np
import pytest
from scipy import optimize, sparse

import winnow
from winnow.errors import DataError, SettingError
from winnow.geometry import GEOMETRIES, Geometry, check_laws
from winnow.losses import LOSSES


def transcription(geometry, loss, step, rate, X, targets, weights):
    """The activations of each row, with whole weight vectors recomputed from θ at every use."""
    n, outputs = X.shape[1], targets.shape[1]
    start = np.tile(np.r_[np.full(n, geometry.origin(n)), 0.0], (outputs, 1))  # The last column is the intercept.
    theta, rates, seen = start.copy(), np.full(outputs, 0.0 if rate == "auto" else rate), [[] for _ in start]

    def activate(theta, x):
        return np.array([geometry.inverse_link(row[:n]) @ x[:n] + row[n] for row in theta])

    def error(a, y):
        return loss.transfer(a) - y if loss.coupled else loss.gradient(a, y)

    def implicit(x, y, eta, explicit):
        def after(s):
            return activate(theta - np.outer(s, x), x)

        if loss.coupled:
            return optimize.root(lambda s: s - eta * error(after(s), y), np.zeros(outputs), tol=1e-13).x
        if not explicit[0]:
            return explicit
        return [optimize.bisect(lambda s: s - eta[0] * error(after([s]), y)[0], 0, 1.001 * explicit[0], xtol=1e-14)]

    for x, y, weight in zip(np.c_[X, np.ones(len(X))], targets, weights, strict=True):
        a = activate(theta, x)
        yield a
        g = weight * error(a, y)
        for c in np.flatnonzero(g) if rate == "auto" else ():
            seen[c].append(g[c] ** 2 * (geometry.curvature(x[:n], theta[c, :n]) + 1))
            old, rates[c] = rates[c], 2 ** (np.floor(np.log2(geometry.radius(n) / (max(seen[c]) + sum(seen[c])))) / 2)
            if step == "dual_averaging" and old:
                theta[c] = start[c] + rates[c] / old * (theta[c] - start[c])
        steps = implicit(x, y, rates * weight, rates * g) if step == "implicit" else rates * g
        for c, s in enumerate(steps):
            reach = np.max(-s * x[:n] / (geometry.ceiling - theta[c, :n]))
            theta[c] -= (s if reach < 1 else s / (2 * reach)) * x


def compare(geometry, loss_name, step, rate):
    rng = np.random.default_rng(0)
    X, weights = rng.uniform(-1, 1, (25, 11)) * (rng.random((25, 11)) < 0.5), rng.uniform(0.5, 1.5, 25)
    loss, settings = LOSSES[loss_name](), {"geometry": geometry, "step": step, "learning_rate": rate}
    if loss_name in ("softmax", "hinge"):
        y = rng.integers(3 if loss.coupled else 2, size=25)
        model, targets = winnow.MirrorClassifier, np.eye(3)[y] if loss.coupled else 2.0 * y[:, None] - 1
    else:
        y = rng.random(25)
        model, targets = winnow.MirrorRegressor, y[:, None]
    expected = np.array(list(transcription(geometry, loss, step, rate, X, targets, weights)))
    for rows in (X, sparse.csr_array(X)):
        trace = winnow.progressive(model(loss=loss, **settings), rows, y, weights)
        if trace.scores is None:
            np.testing.assert_allclose(trace.predictions, loss.transfer(expected[:, 0]), atol=1e-9)
        else:
            np.testing.assert_allclose(trace.scores[:, -expected.shape[1] :], expected, atol=1e-9)


@pytest.mark.parametrize("steps", [("explicit", "dual_averaging"), ("implicit",)], ids="+".join)
@pytest.mark.parametrize("loss", ["square", "logistic", "hinge", "poisson", "softmax"])
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_loop_matches_numpy(geometry, loss, steps):
    for step in steps:
        for rate in (0.3, "auto"):
            compare(GEOMETRIES[geometry](), loss, step, rate)


class Cubic(Geometry):
    def potential(self, w):
        return np.sum(w**2 / 2 + np.abs(w) ** 3 / 3)

    def link(self, w):
        return w + w * np.abs(w)

    def inverse_link(self, theta):
        return np.sign(theta) * (np.sqrt(1 + 4 * np.abs(theta)) - 1) / 2


def test_a_users_geometry_runs_in_the_same_loop(tmp_path):
    check_laws(Cubic())
    compare(Cubic(), "square", "dual_averaging", "auto")
    model = winnow.MirrorRegressor(Cubic()).fit(np.eye(3), [1, 2, 3])
    winnow.save(model, tmp_path / "m")
    with pytest.raises(ValueError, match="your own geometry, Cubic"):
        winnow.load(tmp_path / "m")
    assert (winnow.load(tmp_path / "m", geometry=Cubic()).coef_ == model.coef_).all()


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (winnow.MirrorRegressor(loss="hinge"), "cannot regress"),
        (winnow.MirrorClassifier(loss="poisson"), "cannot classify"),
        (winnow.MirrorClassifier(loss=winnow.losses.Hinge(0), step="implicit"), "never leaves"),
        (winnow.MirrorRegressor(loss="log_likelihood"), "positive activation"),
        (winnow.MirrorRegressor(geometry="simplx"), "Did you mean 'simplex'"),
        (winnow.MirrorRegressor(learning_rate=-1), "positive"),
    ],
)
def test_a_senseless_pairing_says_why(model, reason):
    with pytest.raises(SettingError, match=reason):
        model.fit(np.eye(2), [0, 1])


def test_divergence_is_an_error_that_says_how_far_it_got():
    X = np.random.default_rng(0).normal(size=(200, 5))
    model = winnow.MirrorRegressor(learning_rate=10)
    with pytest.raises(DataError, match="diverged") as error:
        model.partial_fit(X, X[:, 0])
    assert f"The {model.n_rows_seen_} rows before it were learned" in str(error.value)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_the_automatic_rate_is_safe_from_tiny_starting_weights(geometry):
    X = sparse.random_array((50, 2**20), density=2e-5, rng=0, format="csr")
    assert np.abs(winnow.progressive(winnow.MirrorRegressor(geometry), X, np.ones(50)).predictions).max() < 10
    assert np.abs(winnow.MirrorRegressor(geometry).fit(X, np.ones(50)).coef_).max() < 100


@pytest.mark.parametrize("geometry", ["simplex", "l1_ball", "pnorm"])
def test_the_running_normaliser_survives_huge_swings(geometry):
    rng = np.random.default_rng(1)
    X = rng.choice([0, 0, 0, -1, 1], (300, 6)) * 10.0 ** rng.integers(-2, 4, (300, 1))
    model = winnow.MirrorClassifier(geometry, learning_rate=1.0).fit(sparse.csr_array(X), rng.integers(2, size=300))
    weights = model.model_.learner.descent.weights
    np.testing.assert_allclose(
        model.coef_[0], weights.geometry.inverse_link(weights.duals()[0]), rtol=1e-8, atol=1e-300
    )


def test_winnow_does_not_overflow_on_rows_outside_its_domain(rng):
    X = rng.normal(size=(3000, 4)) * 100
    assert np.isfinite(winnow.Winnow().fit(X, rng.random(3000) < 0.5).decision_function(X)).all()


@pytest.mark.parametrize("geometry", ["simplex", "l1_ball", "pnorm"])
def test_whole_rows_and_sparse_rows_may_alternate(geometry, rng):
    X, y = rng.normal(size=(60, 4)) * (rng.random((60, 4)) < 0.8), rng.normal(size=60)
    dense, mixed = (winnow.MirrorRegressor(geometry).fit(rows, y) for rows in (X, sparse.csr_array(X)))
    np.testing.assert_allclose(mixed.coef_, dense.coef_, rtol=1e-9)
