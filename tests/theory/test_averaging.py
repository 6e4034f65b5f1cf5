import numpy as np
import pytest
from scipy import sparse

import winnow
from winnow.errors import SettingError


@pytest.mark.parametrize(("geometry", "rate"), [("euclidean", "auto"), ("simplex", 20.0), ("pnorm", "auto")])
def test_the_average_is_that_of_the_weights_each_row_met(geometry, rate, rng, tmp_path):
    X = rng.normal(size=(80, 12)) * (rng.random((80, 12)) < 0.3)
    y, weights = np.where(rng.random(80) < 0.1, np.nan, rng.random(80)), rng.choice([0, 0.5, 1], 80)
    online, met = winnow.MirrorRegressor(geometry, "logistic", learning_rate=rate), []
    winnow.progressive(online, X[:1], y[:1], [0])
    settings = online.get_params() | {"average": True}
    for t in range(80):
        met.append([*online.coef_, online.intercept_, online.predict(X[t : t + 1])[0]])
        winnow.progressive(online, X[t : t + 1], y[t : t + 1], weights[t : t + 1])
    mean = np.average(met, axis=0, weights=weights * ~np.isnan(y))[:-1]
    for rows in (X, sparse.csr_array(X)):
        model = winnow.MirrorRegressor(**settings)
        assert winnow.progressive(model, rows, y, weights).predictions == pytest.approx(np.array(met)[:, -1])
        assert [*model.coef_, model.intercept_] == pytest.approx(mean, abs=1e-9)
        assert model.predict(rows) == pytest.approx(1 / (1 + np.exp(-X @ mean[:-1] - mean[-1])))

        winnow.progressive(half := winnow.MirrorRegressor(**settings), rows[:33], y[:33], weights[:33])
        half.predict(rows)
        winnow.save(half, tmp_path / "m")
        winnow.progressive(resumed := winnow.load(tmp_path / "m"), rows[33:], y[33:], weights[33:])
        assert (resumed.coef_ == model.coef_).all()


def test_features_that_arrive_late_have_rested_at_their_start(rng):
    rows = [{f"f{j}": rng.normal() for j in rng.integers(t + 1, size=2)} for t in range(60)]
    y, (whole, single) = (
        rng.random(60),
        (winnow.MirrorRegressor("simplex", "logistic", average=True, n_features=64) for _ in "ab"),
    )
    for row, target in zip(rows, y, strict=True):
        single.learn_one(row, target)
    assert single.weights_ == whole.fit(rows, y).weights_
    assert [single.predict_one(row) for row in rows] == pytest.approx(whole.predict(rows))


def test_averaging_lowers_the_risk_of_a_noisy_run(rng):
    X, u = rng.normal(size=(2000, 5)), np.array([1, -1, 0, 0, 0.5])
    y = rng.random(2000) < 1 / (1 + np.exp(-X @ u))
    last, mean = (winnow.MirrorClassifier(learning_rate=0.2, average=flag).fit(X, y).coef_[0] for flag in (False, True))
    assert np.linalg.norm(mean - u) < np.linalg.norm(last - u) / 2


def test_matrices_are_refused():
    with pytest.raises(SettingError, match="average"):
        winnow.MirrorRegressor(average=True).fit(np.ones((2, 2, 2)), [1, 2])
