import numpy as np
import pytest
import scipy.linalg

from winnow import matrices as m
from winnow.errors import DataError, RowError

A = np.array([[0.35, 0.15], [0.15, 0.65]])
B = np.array([[0.6, -0.2], [-0.2, 0.4]])


def densities(rng, count, n, rank=None):
    G = rng.normal(size=(count, n, rank or n, 2)) @ [1, 1j]
    W = G @ m.adjoint(G)
    return W / np.trace(W, axis1=1, axis2=2).real[:, None, None]


def test_reference_values():
    assert m.decompose(A)[0] == pytest.approx([0.287867965644, 0.712132034356], abs=1e-10)
    assert m.relative_entropy(A, B) == pytest.approx(0.398171340982, abs=1e-10)
    assert m.relative_entropy(A, 2 * B) == pytest.approx(0.705024160422, abs=1e-10)
    evidence, posterior = m.bayes_rule(A, B)
    assert evidence == pytest.approx(0.409669708576, abs=1e-10)
    assert posterior[np.triu_indices(2)] == pytest.approx([0.447886589723, -0.0546654178641, 0.552113410277], abs=1e-10)
    evidence, posterior = m.bayes_rule(m.dyad([0.6, 0.8]), B)
    assert evidence == pytest.approx(0.278546911242, abs=1e-10)
    assert posterior == pytest.approx(m.dyad([3, 4]))


def test_spectral_functions_on_complex_stacks(rng):
    W = densities(rng, 5, 4)
    assert m.expm(W) == pytest.approx(scipy.linalg.expm(W))
    assert m.expm(m.logm(W)) == pytest.approx(W)
    assert m.mixture(*m.eigendecomposition(W)) == pytest.approx(W)
    with pytest.raises(DataError, match="positive"):
        m.logm(-A)


def test_a_measurement_has_the_dot_product_for_its_mean(rng):
    W, X = densities(rng, 2, 4)
    outcomes, probabilities = m.measure(W, X)
    assert probabilities.sum() == pytest.approx(1)
    assert outcomes @ probabilities == pytest.approx(m.dot(W, X))
    assert m.variance(W, 1e-200 * X[0]) == pytest.approx(m.dot(W, m.dyad(X[0])))


def test_relative_entropy_is_infinite_only_outside_the_range(rng):
    (U,), (W,) = densities(rng, 1, 4, rank=2), densities(rng, 1, 4)
    assert m.relative_entropy(U, U) == pytest.approx(0, abs=1e-12)
    assert m.relative_entropy(1e-26 * U, 1e-26 * W) * 1e26 == pytest.approx(m.relative_entropy(U, W))
    assert m.relative_entropy(W, U) == np.inf


def test_the_evidences_of_the_bayes_rule_add_up(rng):
    U, first, *likelihoods = densities(rng, 6, 3)
    W, loss = first, 0.0
    for likelihood in likelihoods:
        bound = m.dot(W, likelihood)
        evidence, W = m.bayes_rule(W, likelihood)
        assert evidence <= bound
        loss -= np.log(evidence)
    regret = m.relative_entropy(U, first) - m.relative_entropy(U, W)
    assert loss == pytest.approx(regret - m.dot(U, m.logm(likelihoods)).sum())


def test_the_product_of_singular_matrices_is_the_limit_of_their_roots(rng):
    P, Q = densities(rng, 2, 4, rank=3)
    roots = [m.spectral(lambda w: np.where(w > 1e-12, np.abs(w) ** 2.0**-20, 0), M) for M in (P, Q)]
    assert m.commutative_product(P, Q) == pytest.approx(np.linalg.matrix_power(roots[0] @ roots[1], 2**20), abs=1e-5)
    with pytest.raises(DataError, match="no posterior"):
        m.bayes_rule(m.dyad([1, 0]), m.dyad([1, 1]))


@pytest.mark.parametrize("scale", [1e-26, 1.0, 1e26j])
def test_bad_instances_are_named_at_any_scale(rng, scale):
    X = densities(rng, 9, 12) * abs(scale)
    X = X if scale.imag else X.real.copy()
    X *= 1 + 1e-7 * rng.normal(size=X.shape)
    X[1] = 0
    m.check_instances(X)
    X[7, 3, 2] = np.inf
    with pytest.raises(RowError, match=r"row 7: .*infinity"):
        m.check_instances(X)
    X[4, 2, 9] += 1e-4 * abs(scale)
    with pytest.raises(RowError, match="row 4: the matrix is not"):
        m.check_instances(X)
    with pytest.raises(RowError, match="not square"):
        m.check_instances(X[:, :3])
