"""The bounds, against adversaries that read the learner's weights before they choose each instance."""

import math

import numpy as np
import pytest

from winnow import MatrixEG, MatrixPerceptron, MatrixWinnow, RectangularWinnow, datasets, progressive
from winnow.matrices import dot, dyad, unit


def forced_mistakes(model, candidates, rounds=120):
    """Each round, show the candidate on which the model is most narrowly wrong, short of a tie within rounding."""
    X, y = candidates(None)
    model.partial_fit(X[:1], y[:1], classes=[-1, 1], sample_weight=[0])
    for mistakes in range(rounds):
        X, y = candidates(model)
        margins = y * model.decision_function(X)
        wrong = np.flatnonzero((margins < -1e-12) | ((margins == 0) & (y < 0) & (mistakes == 0)))
        if not len(wrong):
            return mistakes
        worst = wrong[margins[wrong].argmax()]
        model.partial_fit(X[worst : worst + 1], y[worst : worst + 1])
    return rounds


def subspace_adversary(rng, n, k, full_rank=False):
    """The first k axes are the subspace. Positives hide in W's weakest directions and negatives in its strongest."""

    def candidates(model):
        W = model.coef_[0] if hasattr(model, "coef_") else np.diag(rng.random(n))
        inside, outside = np.linalg.eigh(W[:k, :k])[1].T, np.linalg.eigh(W[k:, k:])[1].T
        positives = np.hstack([np.repeat(inside, n - k, axis=0), np.tile(outside, (k, 1))])
        negatives = np.pad(outside, ((0, 0), (k, 0)))
        y = np.repeat([1, -1], [2 * len(positives), len(negatives)])
        X = np.vstack([positives, positives * np.where(np.arange(n) < k, 1, -1), negatives])
        if full_rank:
            X = dyad(X)
            X[y < 0] = np.cumsum(X[y < 0], axis=0)
        return X, y

    return candidates


@pytest.mark.parametrize("full_rank", [False, True])
@pytest.mark.parametrize(("n", "k"), [(6, 2), (36, 2)])
def test_mistake_bounds_for_subspaces(rng, n, k, full_rank):
    adversary = subspace_adversary(rng, n, k, full_rank)
    assert 0 < forced_mistakes(MatrixWinnow(rank=k), adversary) <= 7.183 * k * math.log(n / k)
    assert 0 < forced_mistakes(MatrixWinnow(rank=k, normalize=True), adversary) <= 2 * math.log(n / k) * (2 * k) ** 2
    if not full_rank:
        assert 0 < forced_mistakes(MatrixPerceptron(), adversary) <= 16 * k
        assert 0 < forced_mistakes(MatrixWinnow(initial_weight=0.04), adversary) <= 22.77 * k
        assert 0 < forced_mistakes(MatrixWinnow(kernel=lambda A, B: A @ B.T), adversary) <= 22.77 * k


def test_the_mistake_bound_with_noise():
    X, y, basis = datasets.hidden_subspace(2000, 50, 2, noise=0.02, return_comparator=True)
    inside = np.sum((X @ basis.T) ** 2, axis=1)
    hinge = np.where(y > 0, np.maximum(0.5 - inside, 0), inside).sum()
    assert progressive(MatrixWinnow(rank=2), X, y).mistakes <= 7.183 * (2 * math.log(25) + 1.278465 * hinge)


def test_winnow_is_far_ahead_on_instances_of_high_rank():
    X, y = datasets.high_rank_family(1200, 48, 2)
    ours = progressive(MatrixWinnow(rank=2, levels=(1, 0)), X, y).mistakes
    assert ours <= 3.592 * 2 * math.log(24)
    assert 6 * ours < progressive(MatrixPerceptron(levels=(1, 0)), X, y).mistakes <= 4 * 2 * 48


def test_the_rectangular_bound(rng):
    def candidates(model):
        X = np.zeros((2, 5, 9))
        if model is not None:
            left, _, right = np.linalg.svd(model.coef_[0, 1:, 1:] + 1e-3 * rng.normal(size=(4, 8)), full_matrices=False)
            X[:, 1:, 1:] = -left @ right
        X[:, 0, 0] = 0.25
        return X * [[[1]], [[-1]]], np.array([1, -1])

    assert 0 < forced_mistakes(RectangularWinnow(margin=0.25), candidates) <= 2 * 16 * math.log(14)


def test_learning_a_quantum_state_from_its_worst_measurements(rng):
    U = dyad(rng.normal(size=8) + 1j * rng.normal(size=8))
    model, W, total = MatrixEG(learning_rate=4), np.eye(8) / 8, 0.0
    for _ in range(40):
        values, V = np.linalg.eigh(U - W)
        X = (V * (values > 0)) @ V.conj().T
        total += 2 * progressive(model, X[None], [dot(U, X)]).losses[0]
        W = model.coef_
    assert 0.5 < total <= 3 * math.log(2) / 2


def test_the_square_loss_bound_for_any_labels(rng):
    X, y = unit(rng.normal(size=(1500, 40)) + 3 * np.eye(40)[0]), rng.random(1500)
    for U in (np.eye(40) / 40, dyad(np.eye(40)[0])):
        bound = 2 * np.sum((dot(U, dyad(X)) - y) ** 2) + math.log(40)
        assert 2 * progressive(MatrixEG(learning_rate=2), X, y).losses.sum() <= bound


def test_the_likelihood_of_counts_leads_to_the_state(rng):
    qubit = np.array([[1, 0], [0, 1], [1, 1], [1, -1], [1, 1j], [1, -1j]])
    X = unit([np.kron(a, b) for a in qubit for b in qubit])
    state = 0.97 * dyad([1, 0, 0, 1j]) + 0.03 * np.eye(4) / 4
    counts = rng.poisson(1e5 * dot(state, dyad(X)))
    assert MatrixEG("log_likelihood", passes=200).fit(X, counts).coef_ == pytest.approx(state, abs=0.01)
