"""Long input is learned by a copy before it is screened. That must never show."""

import numpy as np
import pytest
from scipy import sparse

from winnow import MirrorClassifier, Winnow
from winnow.errors import DataError

pytestmark = pytest.mark.parametrize("form", [np.array, sparse.csr_array])


@pytest.fixture
def stream(rng, monkeypatch):
    monkeypatch.setattr("winnow.model._BATCH_WORK", 500)
    X = rng.random((1000, 4))
    return X, X[:, 0] > X[:, 1]


@pytest.mark.parametrize("model", [MirrorClassifier, Winnow])
def test_infinity_in_the_last_row_changes_nothing(stream, form, model):
    X, y = stream
    model = model().fit(form(X), y)
    before, prediction = model.coef_, model.predict_one(X[0])
    X[-1, 2] = np.inf
    for call in lambda: model.partial_fit(form(X), np.append(y[1:], 7)), lambda: model.predict(form(X)):
        with pytest.raises(DataError, match="Row 999: a value is infinity"):
            call()
    assert np.array_equal(model.coef_, before) and model.predict_one(X[0]) == prediction
    assert (model.n_rows_seen_, len(model.classes_)) == (1000, 2)
    model.learn_one(X[1], not model.predict_one(X[1]))
    assert not np.array_equal(model.coef_, before)


def test_a_refused_first_call_leaves_a_new_model(stream, form):
    (X, y), model = stream, MirrorClassifier()
    X[-1, 2] = np.inf
    with pytest.raises(DataError):
        model.partial_fit(form(X), y)
    assert not hasattr(model, "model_")


def test_a_late_missing_value_is_a_zero(stream, form):
    X, y = stream
    X[900, 1] = 0.0
    expected = MirrorClassifier().fit(form(X), y)
    scores, X[900, 1] = expected.decision_function(form(X)), np.nan
    model = MirrorClassifier().fit(form(X), y)
    assert (model.n_rows_seen_, model.n_missing_) == (1000, 1)
    assert model.decision_function(form(X)) == pytest.approx(scores, rel=1e-12)


def test_single_rows_go_on_from_what_the_copy_learned(stream, form):
    (X, y), long, short = stream, MirrorClassifier(), MirrorClassifier()
    for model, cuts in (long, [10]), (short, range(10, 1000, 10)):
        for rows in np.split(np.arange(1000), cuts):
            model.partial_fit(form(X[rows]), y[rows], [False, True]).predict_one(X[0])
        model.learn_one(X[0], y[0])
    assert np.array_equal(long.coef_, short.coef_)
