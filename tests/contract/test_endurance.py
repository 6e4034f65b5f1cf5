"""The endurance benchmark, on short streams."""

import pytest
from sklearn.base import clone

from benchmarks.suites.endurance import WITHOUT_OUTLIERS, chunks, endure, error, learners

ROWS = 100_000
# The classifier's other geometries run the same code as the regressor's, and each costs a compilation.
LEARNERS = {
    name: model
    for name, (model, _) in learners().items()
    if not name.startswith("MirrorClassifier") or name.endswith("euclidean")
}
DEFAULTS = ["AutoClassifier", "AutoRegressor", "Aggregator auto"]
NEVER_FORGET = {
    "ForwardRegressor": "It is least squares on the whole past.",
    "Portfolio": "Its weights follow the gains of the whole past.",
    "Aggregator hedge": "It follows the expert with the least loss over the whole past.",
    "Aggregator adahedge": "It follows the expert with the least loss over the whole past.",
}


@pytest.mark.parametrize("name", LEARNERS)
def test_the_state_stays_finite_and_of_one_size(name):
    ending = endure(LEARNERS[name], ROWS)
    assert (ending.not_finite, ending.refused, ending.state_growth) == (0, 0, 0)
    assert ending.error < float("inf")


@pytest.mark.parametrize("name", DEFAULTS)
def test_the_defaults_recover_from_outliers(name):
    ending = endure(LEARNERS[name], ROWS)
    assert ending.error < 1.1 * ending.new_error + 0.005 < 0.13


@pytest.mark.parametrize("name", LEARNERS)
def test_it_still_learns_after_drift_and_constant_stretches(name):
    if reason := (NEVER_FORGET | {"Aggregator weighted_majority": "It takes votes, not forecasts."}).get(name):
        pytest.skip(reason)
    assert endure(LEARNERS[name], ROWS, WITHOUT_OUTLIERS).recovered()


@pytest.mark.parametrize("name", DEFAULTS)
def test_the_defaults_outlast_a_very_long_constant_stretch(name):
    """It is long enough for any scale that is forgotten at a fixed rate to reach rounding error."""
    model = clone(LEARNERS[name])
    for part, (rows, trouble) in enumerate([(10_000, ""), (700_000, "constant"), (20_000, "")]):
        for X, y in chunks(model, part, rows, trouble):
            model.partial_fit(X, y)
    assert error(model, *next(chunks(model, 2, 2000, "", seed=1))) < 0.13
