"""The bound of the forward algorithm for regression (Vovk 2001; Azoury and Warmuth 2001)."""

from typing import Any

import numpy as np

from winnow.certificates.certificate import Certificate
from winnow.certificates.design import Comparator, Design
from winnow.certificates.run import Run
from winnow.geometry import Euclidean


def certify_forward(run: Run, comparator: Any) -> Certificate:
    """L ≤ L_u + ½λ‖u‖² + ½Y²·ln det(A/λ). The default comparator is the ridge solution, which minimises it."""
    certificate, bias, ridge = run.certificate(), float(run.recipe.fit_intercept), run.recipe.regularization
    design, y, weights = Design(run.X, Euclidean(), run.width), run.y - run.base, run.weights
    gram, sums = design.X.T * weights @ design.X, bias * design.combination(weights)[:, None]
    A = np.block([[gram + ridge * np.eye(run.width), sums], [sums.T, bias * weights.sum() + ridge]])
    # Scaled to a unit diagonal, the small eigenvalues survive columns in very different units.
    scales = np.sqrt(A.diagonal())
    values, vectors = np.linalg.eigh(A / scales / scales[:, None])
    values = np.maximum(values, 1e-15)
    if comparator is None:
        b = np.append(design.combination(weights * y), bias * weights @ y)
        solution = vectors @ (b / scales @ vectors / values) / scales
        u = Comparator(solution[None, :-1], bias * solution[-1:])
    else:
        u = design.read(comparator, run, 1, bias)
    certificate.comparator = design.shown(u, run, bias)
    certificate.comparator_loss = rival = float(weights @ (design.scores(u)[:, 0] - y) ** 2) / 2
    certificate.assume("the comparator has an intercept only if the learner has", bias or not u.intercepts.any())
    log_det, squared_target = np.log(values * scales**2 / ridge).sum(), np.max(weights * y * y)
    certificate.terms = {"largest target Y": float(np.sqrt(squared_target)), "ln det(A/λ)": float(log_det)}
    penalty = ridge * (design.distance(u.weights[0]) + u.intercepts[0] ** 2 / 2)
    return certificate.conclude({"log determinant": rival + penalty + squared_target * log_det / 2})
