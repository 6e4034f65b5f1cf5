"""A race means something only if the NumPy version does the same work."""

import numpy as np
import pytest

import winnow
from benchmarks import textbook
from benchmarks.streams import positive_rows


def scores(model, X, y):
    model.start(X.shape[1])
    return np.array([model.step(x, None if y is None else y[t]) for t, x in enumerate(X)])


@pytest.mark.parametrize(
    "name", ["Winnow", "NormalizedWinnow", "BalancedWinnow", "MatrixWinnow", "MatrixPerceptron", "RectangularWinnow"]
)
def test_the_classifiers_predict_alike(name):
    X, y = positive_rows("classify", 200, 6)
    found = winnow.progressive(getattr(winnow, name)(), X - 0.9, y).predictions
    assert np.array_equal(found, scores(getattr(textbook, name)(), X - 0.9, y) >= 0)


def test_the_others_score_alike():
    X, y = positive_rows("regress", 200, 6)
    for ours, theirs in (
        (winnow.MatrixEG(learning_rate=1.0), textbook.MatrixEG),
        (winnow.ForwardRegressor(), textbook.Forward),
    ):
        assert winnow.progressive(ours, X, y).predictions == pytest.approx(scores(theirs(), X, y))
    assert winnow.Portfolio(0.05).fit(X).wealth_ == pytest.approx(scores(textbook.Portfolio(), X, None).prod())
    capped = winnow.OnlinePCA(method="capped").fit(X / 4)
    assert capped.expected_loss_ == pytest.approx(scores(textbook.CappedPCA(), X / 4, None).sum())
    assert winnow.progressive(winnow.DensityEstimator(), X).losses == pytest.approx(textbook.Gaussian().fit(X).losses)
