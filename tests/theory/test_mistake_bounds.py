"""The threshold learners against adversaries that see their weights."""

import numpy as np
import pytest
from scipy import sparse

import winnow
from winnow import datasets
from winnow.learners import tuning


def adversary(model, X, y, rounds=250, noise=0.0):
    """From a pool, always the row that the model gets wrong by the least, since that teaches it the least."""
    rng, chosen, labels = np.random.default_rng(0), [], []
    model = type(model)(**model.get_params()).partial_fit(X[:1], y[:1], classes=[-1, 1], sample_weight=[0])
    for _ in range(rounds):
        scores = model.decision_function(X)
        wrong = (scores >= 0) != (y > 0)
        chosen.append(np.where(wrong, np.abs(scores), np.inf).argmin() if wrong.any() else rng.integers(len(y)))
        labels.append(y[chosen[-1]] * (-1 if rng.random() < noise else 1))
        model.partial_fit(X[chosen[-1:]], labels[-1:])
    return X[chosen], np.array(labels)


def sparse_disjunction(n=64, k=2):
    X, y, u = datasets.disjunction(600, n, k, return_comparator=True)
    rng = np.random.default_rng(1)
    return X * np.maximum(rng.random(X.shape) < rng.random((600, 1)) ** 3, u), y, u


def cases():
    X, y, u = sparse_disjunction()
    yield winnow.Winnow(k=2), X, y, u, 3.592 * 2 * np.log(32)
    yield winnow.Winnow(k=2, levels=(0.5, 0)), X / 2, y, u, 7.183 * 2 * np.log(32)
    yield winnow.NormalizedWinnow(levels=(0.5, 0)), X, y, u / 2, 8 * np.log(32)
    X, y, u = datasets.majority(600, 64, 3, return_comparator=True)
    yield winnow.Perceptron(), X, y, 3 * u, 64 * 3
    yield winnow.NormalizedWinnow(margin=1 / 3), X, y, u, 18 * np.log(64)
    yield winnow.BalancedWinnow(margin=1 / 3), X, -y, -u, 18 * np.log(128)


@pytest.mark.parametrize(("model", "X", "y", "u", "textbook"), list(cases()))
def test_bounds_hold_against_an_adversary(model, X, y, u, textbook):
    clean = winnow.certify(model, *adversary(model, X, y), u)
    assert clean.comparator_loss == 0 and clean.bound / 5 < clean.loss <= clean.bound <= textbook * (1 + 1e-12)
    stream = adversary(model, X, y, noise=0.1)
    noisy, found = winnow.certify(model, *stream, u), winnow.certify(model, *stream)
    assert noisy.holds and noisy.comparator_loss > 0 and noisy.loss == winnow.progressive(model, *stream).mistakes
    assert found.holds and found.bound < 1.02 * noisy.bound
    assert winnow.certify(model, sparse.csr_array(stream[0]), stream[1], found.comparator).bound == pytest.approx(
        found.bound
    )


def test_the_noisy_tuning_achieves_its_bound():
    X, y, u = datasets.disjunction(2000, 100, 2, return_comparator=True)
    y[::20] *= -1
    H, D = 100, 2 * np.log(50)
    rate, threshold = tuning.noisy_winnow_tuning((1, 0), H, D)
    found = winnow.certify(winnow.Winnow(2, learning_rate=rate, threshold=threshold), X, y, u)
    assert found.comparator_loss == H and found.loss <= found.bound <= 2 * H + (1 + np.sqrt(1 + 2 * H / D)) * 2 * D
    assert found.bound < winnow.certify(winnow.Winnow(2), X, y, u).bound


def test_many_classes_add_their_bounds(rng):
    y = rng.integers(3, size=300)
    X = np.c_[np.eye(3)[y], rng.random((300, 29)) < 0.5]
    found = winnow.certify(winnow.Winnow(), X, np.array(["a", "b", "c"])[y], np.eye(3, 32))
    assert found.holds and found.bound == pytest.approx(3 * 3.591122 * np.log(32), rel=1e-6)
    assert winnow.certify(winnow.Perceptron(fit_intercept=True), X, y).holds


@pytest.mark.parametrize(
    ("model", "change", "statement"),
    [
        (winnow.Winnow(), {"X": 2 * np.eye(2)}, r"in [0, 1]"),
        (winnow.Winnow(), {"comparator": [-1, 1]}, "domain"),
        (winnow.Winnow(), {"sample_weight": [1, 2]}, "sample weight"),
        (winnow.Winnow(threshold=5), {}, "progress"),
        (winnow.NormalizedWinnow(), {"X": 10 * np.eye(2)}, "progress"),
        (winnow.BalancedWinnow(), {"comparator": [-1, 1]}, "domain"),
    ],
)
def test_nothing_is_claimed_when_an_assumption_fails(model, change, statement):
    found = winnow.certify(model, **{"X": np.eye(2), "y": [0, 1]} | change)
    assert found.bound is None and found.holds is None
    assert len(found.failed) == 1 and statement in found.failed[0] and f"NOT MET: {found.failed[0]}" in str(found)


def test_the_perceptron_suffers_from_irrelevant_features():
    def mistakes(model, n):
        return winnow.progressive(model, *datasets.disjunction(4000, n, 3)).mistakes

    assert (
        mistakes(winnow.Perceptron(True), 400)
        > 2.5 * mistakes(winnow.Perceptron(True), 100)
        > 15 * mistakes(winnow.Winnow(3), 400)
    )
