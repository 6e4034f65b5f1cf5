"""Regret bounds of density estimation, against the best mean in hindsight (Azoury and Warmuth 2001)."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.certificates.certificate import Certificate
from winnow.certificates.run import Run
from winnow.errors import DataError
from winnow.families import Bernoulli, Categorical, Family, Gaussian
from winnow.learners.density.rules import LastStep, MinimaxBernoulli, MinimaxGaussian, Shrunk


def certify_density(run: Run, comparator: Any) -> Certificate:
    """The rule's worst-case bound where it has one, and else the identity that any rule with a prior obeys."""
    certificate, family, rule = run.certificate(), run.learner.family, run.learner.rule
    x = np.vstack([run.learner.outcomes(part.X) for part in run.examples])[run.counted]
    weights, x = run.weights[:, None] * ~np.isnan(x), np.nan_to_num(x, nan=family.centre(x.shape[1]))
    if comparator is None:
        mean = np.empty(x.shape[1])
        Shrunk(family.centre(x.shape[1]), 0.0).predict(np.sum(weights * x, axis=0), weights.sum(axis=0), mean)
    elif np.shape(comparator) in ((), x.shape[1:]):
        mean = np.zeros(x.shape[1]) + comparator
    else:
        raise DataError(f"The comparator should be a mean for each of {x.shape[1]} columns.")
    certificate.comparator = mean
    if not certificate.assume("the comparator is a mean of the family", family.geometry.contains(mean)):
        return certificate
    certificate.comparator_loss = rival = _total(weights, family.log_loss(x, mean))

    regret = _worst_regret(family, rule, x)
    exact = _exact_loss(family, rule, x, weights) if isinstance(rule, Shrunk) and rule.count > 0 else None
    size = _total(weights, np.abs(family.log_loss(x, mean))) + 1e-4 * weights.sum() * len(x)
    if regret is not None and ((weights == 1).all() or exact is None):
        certificate.assume("every row is whole and has a sample weight of 0 or 1", (weights == 1).all())
        if isinstance(rule, MinimaxGaussian):
            certificate.assume("the run lasts for the whole horizon", len(x) == rule.rounds())
        certificate.terms["worst regret"] = regret
        certificate.conclude({"worst case": rival + regret}, size)
    elif exact is not None:
        certificate.conclude({"exact identity": exact}, size)
    else:
        certificate.notes.append(f"The {run.recipe.rule} rule has no bound for this family. The forward rule has.")
    if exact is not None and not math.isclose(exact, certificate.loss, rel_tol=1e-7, abs_tol=1e-9 * size):
        certificate.refute(f"By the rule's identity the loss should be {exact:.6g}.")
    return certificate


def _worst_regret(family: Family, rule: Any, x: Array) -> float | None:
    T, columns = x.shape
    if isinstance(family, Gaussian):
        squared_radius = float(np.sum((x - rule.mean) ** 2, axis=1).max())
        if isinstance(rule, MinimaxGaussian):
            return squared_radius * float(rule.factors.sum()) / 2
        factor = {0: 0.5 + 2 * math.log(T), 1: (1 + math.log(T)) / 2}.get(rule.count)
        return factor and squared_radius * factor
    if isinstance(rule, MinimaxBernoulli):
        ways = rule.log_factorials[-1] - rule.log_factorials - rule.log_factorials[::-1]
        return columns * float(np.logaddexp.reduce(ways + rule.log_best))
    if isinstance(rule, LastStep):
        return None if rule.categorical else columns * (math.log(T + 1) + 1) / 2
    n, copies = (columns, 1) if isinstance(family, Categorical) else (2, columns)
    if isinstance(family, Bernoulli | Categorical) and rule.mean == 1 / n and (added := rule.count / n) >= 0.5:
        # With at least ½ added to each count, the worst sequence is a constant one.
        gamma = math.lgamma
        return copies * (gamma(T + n * added) + gamma(added) - gamma(T + added) - gamma(n * added))
    return None


def _exact_loss(family: Family, rule: Shrunk, x: Array, weights: Array) -> float:
    """min_μ [a·Δ(μ₀, μ) + L_μ] + Σ (a + t)·Δ(μ_{t+1}, μ_t), where the last mean attains the minimum."""

    def divergences(mean: Any, other: Array) -> Array:
        return family.log_loss(mean, other) - family.log_loss(mean, mean)

    counts = rule.count + np.cumsum(weights, axis=0)
    means = (rule.count * rule.mean + np.cumsum(weights * x, axis=0)) / counts
    earlier = np.vstack([np.full(x.shape[1], rule.mean), means[:-1]])
    best = rule.count * divergences(rule.mean, means[-1]).sum() + _total(weights, family.log_loss(x, means[-1]))
    return float(best + np.sum(counts * divergences(means, earlier)))


def _total(weights: Array, losses: Array) -> float:
    return float(np.sum(weights * np.where(weights > 0, losses, 0.0)))
