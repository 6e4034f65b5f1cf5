"""Regret bounds of the expert rules and the portfolio.

The usual statements take losses in [0, 1]. These use each round's measured range instead, which is never looser.
"""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, compiled
from winnow.certificates.certificate import Certificate
from winnow.certificates.design import Design
from winnow.certificates.hindsight import Search
from winnow.certificates.run import Run
from winnow.errors import DataError
from winnow.geometry import Simplex
from winnow.learners.experts.charges import Tangent
from winnow.learners.experts.exponential import switching_cost
from winnow.learners.experts.portfolio import best_constant_rebalanced


def certify_aggregator(run: Run, comparator: Any) -> Certificate:
    """The comparator is a mixture of the experts, one's index, or for fixed share an index for each row."""
    recipe, certificate, state = run.recipe, run.certificate(), run.learner.round
    X, y, weights = run.table(state.panel.absent)[run.counted], (run.y - run.base)[:, None], run.weights[:, None]
    if not certificate.assume("no expert sleeps", X.size and not np.isnan(X).any()):
        return certificate
    charge, blend = state.panel.charge, (run.trace.predictions[run.counted] - run.base)[:, None]
    losses, charges = weights * charge.loss.value(X, y), weights * charge.of(X, blend, y)
    switching = recipe.alpha if recipe.rule == "fixed_share" else 0.0
    rates = (
        _rates(charges, state.rule.rate, switching) if recipe.rule in ("hedge", "eg", "fixed_share") else np.zeros(0)
    )

    def objective(forecasts: Array) -> tuple[float, Array]:
        return float(np.sum(weights * charge.loss.value(forecasts, y))), weights * charge.loss.gradient(forecasts, y)

    if comparator is None and switching:
        comparator = _best_path(losses, _switch_costs(X.shape[1], switching) / rates[:, None])
    elif comparator is None and isinstance(charge, Tangent):
        # The weights sum to 1, so the search may work on differences from the blend, which are better conditioned.
        search = Search(Design(X - blend, Simplex(), X.shape[1]), 1, 0.0)
        comparator = search.improve(lambda a: objective(a + blend), 0.0, 300).weights[0]
    elif comparator is None:
        comparator = losses.sum(axis=0).argmin()
    u, path = _read(comparator, X, bool(switching))
    certificate.comparator = u if path is None else path
    if path is not None:
        rival = float(np.take_along_axis(losses, path[:, None], 1).sum())
    else:  # Without the gradient trick a mixture pays its experts' losses, not that of its own forecast.
        rival = objective(X @ u[:, None])[0] if isinstance(charge, Tangent) else float(losses.sum(axis=0) @ u)
    certificate.comparator_loss = rival
    if not certificate.assume("the comparator's weights are a distribution", Simplex().contains(u)):
        return certificate

    distance = Simplex().divergence(u, np.full(len(u), 1 / len(u)))
    if recipe.rule == "auto":
        certificate.notes.append(
            "The default rule forgets and guards against outliers, and has no bound. The others do."
        )
        return certificate
    if recipe.rule == "weighted_majority":
        return _majority(run, certificate, X, distance)
    if recipe.rule == "ml_poly":
        return _polynomial(run, certificate, charges, u)
    if recipe.rule == "adahedge":
        ranges, log_n = np.ptp(charges, axis=1), math.log(max(len(u), 2))
        by_ranges = math.sqrt(ranges @ ranges * log_n) + ranges.max() * (2 + 4 / 3 * log_n)
        return certificate.conclude(
            {"twice the mixability gap": rival + 2 * state.rule.gap, "ranges": rival + by_ranges}
        )

    penalty = distance / rates[-1]
    if switching:
        switches = np.zeros(len(X) - 1, int) if path is None else 1 * (np.diff(path) != 0)
        penalty += np.sum(_switch_costs(len(u), switching)[switches] / rates[:-1])
        certificate.terms["switches"] = float(switches.sum())
    bounds = {"divergence and ranges": rival + penalty + _mixability_gap(charges, rates)}
    if state.rule.rate and not isinstance(charge, Tangent) and charges.max() <= 1:
        bounds["small loss"] = rates[0] * (rival + penalty) / -math.expm1(-rates[0])
    return certificate.conclude(bounds)


def certify_portfolio(run: Run, comparator: Any) -> Certificate:
    """The loss is minus the log-wealth, and the comparator is a constant rebalanced portfolio."""
    certificate, X = run.certificate(), run.table()
    X = (X / np.vstack([X[:1], X[:-1]]) if run.recipe.prices else X)[run.counted]
    with np.errstate(all="ignore"):
        u = certificate.comparator = (
            best_constant_rebalanced(X)[0] if comparator is None else _read(comparator, X, False)[0]
        )
    if not certificate.assume("the comparator's weights are a distribution", Simplex().contains(u)):
        return certificate
    certificate.comparator_loss = rival = -float(run.weights @ np.log(X @ u))
    charges = -X * (run.weights * np.exp(run.losses))[:, None]
    rates = _rates(charges, run.learner.round.rule.rate)
    penalty = Simplex().divergence(u, np.full(len(u), 1 / len(u))) / rates[-1]
    bounds = {"divergence and ranges": rival + penalty + _mixability_gap(charges, rates)}
    return certificate.conclude(bounds, 1e-4 * len(X))


def _read(comparator: Any, X: Array, may_switch: bool) -> tuple[Array, Array | None]:
    """The weights that the comparator starts with, and its expert in each round if it switches."""
    given, (rounds, n) = np.asarray(comparator), X.shape
    if given.dtype.kind in "iu" and given.shape in ((), (rounds,) * may_switch) and 0 <= given.min() <= given.max() < n:
        return np.eye(1, n, given.flat[0])[0], given if given.ndim else None
    if given.shape != (n,) or given.dtype.kind not in "biuf":
        raise DataError(f"The comparator should be {n} weights, or the index of a column.")
    return given.astype(float), None


def _rates(charges: Array, constant: float, switching: float = 0.0) -> Array:
    """The rate of each round. A tuned one is all but infinite until the charges differ."""
    if constant:
        return np.full(len(charges), constant)
    curvatures = np.append(0.0, np.ptp(charges[:-1], axis=1) ** 2 / 4)
    sums = np.maximum.accumulate(curvatures) + np.cumsum(curvatures)
    rounds, n = charges.shape
    radii = math.log(max(n, 2)) + np.arange(rounds) * switching_cost(n, switching)
    return np.minimum.accumulate(np.sqrt(radii / np.maximum(sums, 1e-300)))


def _mixability_gap(charges: Array, rates: Array) -> float:
    """At most η·range²/8 a round, by Hoeffding's lemma, and never more than the range."""
    ranges = np.ptp(charges, axis=1)
    return float(ranges @ np.minimum(rates * ranges / 8, 1.0))


def _switch_costs(n: int, share: float) -> Array:
    """What staying and switching add to the comparator's divergence."""
    return np.array([-math.log1p(-share), math.log(n / share)])


def _best_path(losses: Array, costs: Array) -> Array:
    path = np.zeros(len(losses), np.int64)
    _viterbi(losses.copy(), costs[:, 1] - costs[:, 0], path)
    return path


@compiled
def _viterbi(totals: Array, penalties: Array, path: Array) -> None:
    """The sequence of experts with the least loss plus penalties[t] for a switch after round t."""
    for t in range(len(totals)):
        for i in range(totals.shape[1]):
            if t:
                totals[t, i] += min(totals[t - 1, i], totals[t - 1, path[t - 1]] + penalties[t - 1])
            if totals[t, i] < totals[t, path[t]]:
                path[t] = i
    for t in range(len(totals) - 2, -1, -1):
        if totals[t, path[t + 1]] <= totals[t, path[t]] + penalties[t]:
            path[t] = path[t + 1]


def _majority(run: Run, certificate: Certificate, X: Array, distance: float) -> Certificate:
    """M ≤ (ln n + m·ln(1/β))/ln(2/(1 + β))."""
    beta, extreme = run.recipe.beta, (X.min(axis=1)[:, None] == X) | (X.max(axis=1)[:, None] == X)
    run.assume_unweighted(certificate)
    certificate.assume("the votes of each row take at most two values", extreme.all())
    cost = distance - (certificate.comparator_loss or 0.0) * math.log(beta)
    return certificate.conclude({"weighted majority": cost / math.log(2 / (1 + beta))})


def _polynomial(run: Run, certificate: Certificate, charges: Array, u: Array) -> Certificate:
    """R_i² ≤ Φ·(B² + Q_i), where the potential Φ = Σ_i (R_i)₊²/(B² + Q_i) gains at most Σ_i r_i²/(B² + Q_i) a round."""
    rule, rival = run.learner.round.rule, certificate.comparator_loss or 0.0
    if isinstance(run.learner.round.panel.charge, Tangent):  # The blend's own charge is 0, so regrets are −charges.
        squares = charges**2
        peaks = np.full(len(squares), rule.floor) if rule.floor else np.maximum.accumulate(squares.max(axis=1))
        scales = peaks[:, None] + np.cumsum(squares, axis=0)
        before = np.vstack([0 * scales[:1] + rule.floor, scales[:-1]])
        potential = np.sum(squares / np.maximum(np.where(before > 0, before, scales), 1e-300))
        return certificate.conclude({"potential": rival + u @ np.sqrt(potential * scales[-1])})
    certificate.assume("loss_range is set, and no regret exceeds it", 0 < rule.floor >= rule.peak)
    potential = len(u) * (1 + math.log1p(len(charges)))
    return certificate.conclude({"potential": rival + u @ np.sqrt(potential * (rule.floor + rule.squares[: len(u)]))})
