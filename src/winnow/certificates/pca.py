"""The bound of capped online PCA (Warmuth and Kuzmin 2008)."""

import math
from typing import Any

import numpy as np

from winnow import matrices
from winnow.certificates.certificate import Certificate
from winnow.certificates.run import Run
from winnow.errors import DataError


def certify_pca(run: Run, comparator: Any) -> Certificate:
    """The expected loss is at most (ηL + D)/(1 − e^−η). The comparator is k orthonormal rows, or such for each row."""
    recipe = run.recipe
    if recipe.method != "capped":
        return run.without_bound(f"The {recipe.method} method has no bound. method='capped' has one.")
    certificate, X, weights = run.certificate(), run.table()[run.counted], run.weights
    certificate.terms["loss of the subspaces drawn"] = certificate.loss
    certificate.loss, certificate.measure = run.learner.expected_loss, "expected loss"
    (T, n), k = X.shape, recipe.n_components
    basis = matrices.eigendecomposition(X.T * weights @ X)[1][:k] if comparator is None else np.asarray(comparator)
    if basis.shape not in ((k, n), (T, k, n)):
        raise DataError(f"The comparator should have shape {(k, n)}, or {(T, k, n)} if it changes, not {basis.shape}.")
    certificate.comparator, bases = basis, basis.reshape(-1, k, n)
    residuals = X - (matrices.adjoint(bases) @ (bases @ X[..., None]))[..., 0]
    certificate.comparator_loss = rival = float(weights @ np.sum(residuals**2, axis=1))
    switches = int(np.any(bases[1:] != bases[:-1], axis=(1, 2)).sum())

    lengths = weights * np.sum((X / recipe.radius) ** 2, axis=1)
    certificate.assume("every row, times the root of its weight, is within the radius", lengths.max() <= 1 + 1e-5)
    certificate.assume("the comparator's rows are orthonormal", np.allclose(bases @ matrices.adjoint(bases), np.eye(k)))
    if not certificate.assume("the comparator changes only if share is positive", recipe.share or not switches):
        return certificate
    d, share, rate = n - k, recipe.share, recipe.learning_rate
    distance = d * math.log(n / d) - (T - 1) * d * math.log1p(-share * k / n)
    if switches:
        distance += switches * min(k, d) * math.log(n / (share * d))
    certificate.terms["divergence D of the comparator from the start"] = distance
    return certificate.conclude({"small loss": (rate * rival + recipe.radius**2 * distance) / -math.expm1(-rate)})
