"""Dicts of known keys and categories are read by one compiled call, which must agree with the long way round."""

import collections
import decimal
import sys

import numpy as np
import pytest
from contract.subjects import saved

import winnow
from winnow.errors import DataError
from winnow.one_row import OneRow

VALUES = [0.5, -1.0, 0.0, 3, -1, True, np.float64(0.25), np.float32(2), np.int64(4), "red", "blue"]
ODD_VALUES = [None, np.nan, " red", "NA", "1.5", np.str_("red"), decimal.Decimal("0.5"), ["red"], {"inner": 1.0}]
KEYS = ["a", "b", np.str_("c"), 1, "1", np.int64(2), "ü"]
NAMES = [*map(str, range(30)), "a b", "a\0b", "", "\ud800", "😀", "long " * 3, "long " * 99]


def stream(rng, values, keys=KEYS, rows=400):
    """Keys in any order, and never the same object twice."""
    X = [
        {"".join(key) if type(key) is str else key: values[rng.integers(len(values))] for key in some}
        for some in (rng.permutation(np.array(keys, object))[: rng.integers(len(keys) + 1)] for _ in range(rows))
    ]
    return X, rng.random(rows).tolist()


@pytest.mark.parametrize(
    ("keys", "values"), [(KEYS, VALUES), (KEYS, 3 * VALUES + ODD_VALUES), (NAMES, VALUES[:-2]), (NAMES + [1], VALUES)]
)
@pytest.mark.parametrize("form", [dict, collections.OrderedDict])
@pytest.mark.parametrize(
    ("name", "settings"), [("AutoRegressor", {}), ("AutoRegressor", {"ignore": "b"}), ("MirrorRegressor", {})]
)
def test_one_at_a_time_is_as_in_a_batch(rng, name, form, settings, keys, values):
    X, y = stream(rng, values, keys, 200)
    model, whole = getattr(winnow, name)(**settings), getattr(winnow, name)(**settings).partial_fit(X, y)
    for x, target in zip(map(form, X), y, strict=True):
        if hasattr(model, "model_"):
            assert model.predict_one(x) == model.predict([x])[0]
        model.learn_one(x, target)
    assert saved(model) == saved(whole)


@pytest.mark.parametrize("settings", [{}, {"ignore": "other"}])
def test_known_cells_are_not_read_in_python_and_keep_their_references(rng, monkeypatch, settings):
    X, y = stream(rng, VALUES, [key for key in KEYS if key not in (1, 2, "c")])
    model = winnow.AutoRegressor(**settings).fit(X, y)
    expected = [model.predict_one(x) for x in X]
    monkeypatch.delattr(OneRow, "_stage_new")
    references = sys.getrefcount(VALUES[6]), sys.getrefcount(KEYS[0])
    found = [model.predict_one(x) for x in X]
    assert (sys.getrefcount(VALUES[6]), sys.getrefcount(KEYS[0])) == references
    assert found == expected


@pytest.mark.parametrize(("value", "cause"), [(10**400, "too large"), (-np.inf, "infinity")])
def test_a_known_key_with_a_bad_value_is_refused(value, cause):
    model = winnow.MirrorRegressor()
    for _ in range(3):
        model.learn_one({"a": 1.0}, 1.0)
    before = saved(model)
    with pytest.raises(DataError, match=cause):
        model.learn_one({"new": 1.0, "a": value}, 1.0)
    assert saved(model) == before


def test_a_known_key_outside_the_domain_is_not_predicted():
    model = winnow.DensityEstimator("poisson")
    for _ in range(3):
        model.learn_one({"a": 1})
    with pytest.raises(DataError, match="whole numbers"):
        model.predict_one({"a": 0.5})
