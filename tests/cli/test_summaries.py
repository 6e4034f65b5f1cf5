import re
import sys
from pathlib import Path

import numpy as np
import pytest

from winnow.evaluate import Summary
from winnow.trace import Trace


def summarised(task, cuts, *columns, detailed=True):
    summary = Summary(task, detailed)
    for pieces in zip(*(np.split(column, cuts) for column in columns), strict=True):
        summary.add(Trace(*pieces))
    return summary


@pytest.mark.parametrize("cuts", [[], [1, 2, 300, 301]])
def test_regression_figures_match_numpy_at_any_offset(rng, cuts):
    y, weights = 1e9 + rng.normal(size=1000), rng.integers(0, 3, 1000).astype(float)
    predictions = y + rng.normal(size=1000)
    y[::7] = np.nan
    summary = summarised("regress", cuts, predictions, (predictions - y) ** 2 / 2, y, weights)
    predictions, y, weights = (column[~np.isnan(y) & (weights > 0)] for column in (predictions, y, weights))
    errors = predictions - y
    expected = np.sqrt(np.average(errors**2, weights=weights)), np.average(abs(errors), weights=weights)
    assert tuple(summary.figures().values()) == pytest.approx(expected)
    assert summary.figures("constant")["rmse"] == pytest.approx(np.sqrt(np.cov(y, aweights=weights, ddof=0)))
    assert summary.figures("previous")["mae"] == pytest.approx(np.average(abs(np.diff(y)), weights=weights[1:]))


def test_class_baselines_count_by_importance():
    y, weights = np.array([0.0, 1, 1, 2]), np.array([5.0, 1, 1, 1])
    summary = summarised("classify", [2], y, y, y, weights, y == 2)
    assert summary.figures()["error_rate"] == 1 / 8
    entropy = -sum(p * np.log(p) for p in (5 / 8, 2 / 8, 1 / 8))
    assert summary.figures("constant") == pytest.approx({"error_rate": 3 / 8, "log_loss": entropy})
    assert summary.figures("previous")["error_rate"] == 2 / 3


def test_memory_does_not_grow_with_the_stream():
    ones = np.ones(2_000_000)
    summary = summarised("regress", 40, ones, ones, ones, ones)
    assert 64 <= len(summary.curve) < 160 and 700 < len(summary.residuals) <= 1500


def test_the_report_is_self_contained_and_keeps_text_as_text(winnow):
    text = Path("data.csv").read_text().replace("a,b", "<script>a</script>,$b^$").replace("yes", "<img src=x>")
    Path("odd.csv").write_text(text)
    for _ in range(2):
        winnow("train odd.csv --label y --certify --report run.html")
    page = Path("run.html").read_text()
    assert not re.search(r"<script|<img|<link|https?:", page) and "&lt;script&gt;a" in page
    for title in "Log loss so far", "The bound", "Calibration", "Who led when", "Strongest features", "previous label":
        assert title in page


def test_reports_on_regressors_and_matrix_learners(winnow):
    winnow("compare data.csv --label a --ignore y --learner auto --learner mirror --report run.html")
    assert "Residuals" in Path("run.html").read_text()
    winnow("train data.csv --label y --learner matrix-winnow --report run.html")
    assert "Spectrum" in Path("run.html").read_text()
    winnow("train data.csv --label y --learner matrix-winnow --set kernel=gaussian --model m")
    facts = winnow("inspect m --json").json
    assert facts["spectrum"] and not facts["strongest"]


def test_a_missing_extra_is_reported_before_training(winnow, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    errors = winnow("train data.vw --report run.html", status=1).err
    assert "[plot]" in errors and "Reading" not in errors
