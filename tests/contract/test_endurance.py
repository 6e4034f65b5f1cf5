"""The endurance benchmark, on short streams."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2]))

from benchmarks.suites.endurance import WITHOUT_OUTLIERS, endure, learners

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
    ending = endure(LEARNERS[name], ROWS, WITHOUT_OUTLIERS)
    assert ending.recovered() and ending.error < 0.25
