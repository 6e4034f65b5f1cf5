"""Relative loss bounds of mirror descent, for any geometry and any convex loss.

They rest on one identity (Kivinen and Warmuth 1997). A step θ ← θ − η·g gives, for every u,
η·g·(w_t − u) = Δ(u, w_t) − Δ(u, w_{t+1}) + Δ(w_t, w_{t+1}), and by convexity the left side is at least η times the
round's regret. In the dual form Δ(u, w) = F(u) + F*(θ) − u·θ the sums telescope, so no round needs a pass over w.
"""

import itertools
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.certificates.certificate import ROUNDING, Certificate
from winnow.certificates.design import Comparator, Design, inner
from winnow.certificates.hindsight import Search
from winnow.certificates.recorder import recording
from winnow.certificates.run import Run
from winnow.certificates.spectral import symmetric_design
from winnow.geometry import Entropy, Simplex
from winnow.learners.matrix.dyads import DyadLearner
from winnow.losses import Square


class Evidence:
    """A recorded run of a `MirrorLearner`. Tables are (rows, outputs)."""

    def __init__(self, run: Run) -> None:
        d = run.learner.descent
        self.run, self.loss, self.bias, self.implicit = run, d.loss, d.bias, not d.step.overshoots
        self.certificate = Certificate(0.0)
        #: The rate at which each row was predicted, if that is known.
        self.rates: Array | None = None
        (self._read_trace if isinstance(run.learner, DyadLearner) else self._record)(run)
        self.weights, self.intercepts = run.weights[:, None], d.intercepts
        self.shift, self.targets = run.base[:, None] - d.threshold, d.target_table(run.y)
        self.total, self.errors = self.objective(self.before)
        self.errors *= self.started
        self.certificate.loss = self.total

    def _record(self, run: Run) -> None:
        d = run.learner.descent
        geometry = d.weights.geometry
        with recording(run.learner, sum(map(len, run.examples)), self.implicit, geometry.smooth) as notes:
            rows = run.counted
        self.duals = d.weights.duals()
        if self.duals.ndim == 3:
            self.design = symmetric_design(run.X, geometry, self.duals.shape[-1])
        else:
            self.design = Design(run.X, geometry, d.weights.n)
        self.before, self.after, self.steps = notes.before[rows], notes.after[rows], notes.steps[rows]
        self.curvatures = notes.curvatures[rows, None]
        # An automatic rate is 0 until a gradient has some curvature. No earlier one can move the weights or cause
        # regret, so those count as 0, and any rate describes their rows.
        self.rate, self.started = np.where(d.rates > 0, d.rates, 1.0), np.vstack([notes.rates[1:], d.rates])[rows] > 0
        self.rates = np.where(notes.rates > 0, notes.rates, np.maximum(notes.rates.max(axis=0), self.rate))[rows]

    def _read_trace(self, run: Run) -> None:
        """For a regressor on dyads, whose loop runs in coordinates of its own."""
        learner, self.before = run.learner, (run.trace.predictions[run.counted] - run.base)[:, None]
        self.design, self.duals = symmetric_design(run.X, Simplex(), int(learner.dimension)), learner.duals()
        self.curvatures, self.started = np.full(self.before.shape, 0.25), learner.descent.rates > 0
        self.rate = np.where(self.started, learner.descent.rates, 1.0)
        if learner.rate:
            self.rates = np.full(self.before.shape, learner.rate)
        if run.recipe.budget:
            self.certificate.assume("the budget drops no direction", run.recipe.budget >= min(run.X.shape))

    def objective(self, activations: Array) -> tuple[float, Array]:
        """The total loss, and its derivative in each activation."""
        a, loss = activations + self.shift, self.loss
        errors = loss.transfer(a) - self.targets if loss.coupled else loss.gradient(a, self.targets)
        return float(np.sum(self.run.weights @ loss.value(a, self.targets))), self.weights * errors

    def followed_its_rule(self) -> bool:
        """Whether the final weights are the sum of the steps that the rule calls for."""
        steps = self.steps if self.implicit else self.rate * self.errors
        if self.implicit:  # The gradient is taken on both sides of the new activation, in case it lies at a kink.
            slack = 1e-6 * (1 + np.abs(self.after) + np.abs(self.before))
            low, high = (self.rate * self.objective(self.after + side * slack)[1] for side in (-1, 1))
            slack = 1e-4 * self.rate * self.weights * self.loss.coupled + 1e-6 * np.abs(steps)
            if not ((low - slack <= steps) & (steps <= high + slack)).all():
                return False
        for theta, intercept, s in zip(self.duals, self.intercepts, steps.T, strict=True):
            size = np.abs(theta).max() + np.linalg.norm(s) * np.max(self.design.scales()) * np.sqrt(len(s))
            if not np.abs(theta - self.design.start() + self.design.combination(s)).max() <= 1e-7 * size:
                return False
            if not abs(intercept + self.bias * s.sum()) <= 1e-7 * np.abs(s).sum():
                return False
        return True


def certify_descent(run: Run, comparator: Any) -> Certificate:
    e, d = Evidence(run), run.learner.descent
    design, certificate = e.design, e.certificate
    if comparator is None:
        # A trace of the bound's own penalty keeps u finite where the classes are separable.
        u = Search(design, len(e.rate), e.bias).improve(e.objective, 1e-4 / e.rate.max(), 200)
    else:
        u = design.read(comparator, run, len(e.rate), e.bias)
    certificate.comparator = design.shown(u, run, e.bias)
    with np.errstate(all="ignore"):
        certificate.comparator_loss = rival = e.objective(design.scores(u))[0]
    certificate.assume("the rate is constant, or the step is dual averaging", not d.radius or d.step.averages)
    certificate.assume(f"the comparator is in the domain of {design.geometry!r}", all(map(design.contains, u.weights)))
    certificate.assume("the comparator has an intercept only if the learner has", e.bias or not u.intercepts.any())
    if design.geometry.ceiling < np.inf and not e.implicit and e.rates is not None:
        wanted = np.vstack([e.rates[1:], e.rate]) * e.errors
        whole = np.allclose(e.steps, wanted, rtol=1e-6, atol=1e-12 * np.abs(wanted).max())
        certificate.assume("no step was shortened to stay in the domain", whole)
    if certificate.failed:
        return certificate

    distances = np.array([design.distance(w) for w in u.weights]) + u.intercepts**2 / 2
    penalty = float(np.sum(distances / e.rate))
    certificate.terms = {"divergence of the comparator from the start": distances.sum(), "last rate": e.rate.min()}
    regret, size = _exact_regret(e, u)
    bounds = {"exact certificate": rival + regret}
    if not e.implicit and e.rates is not None:
        with np.errstate(all="ignore"):
            moves = [movement(design, e.bias, *c) for c in zip(e.errors.T, e.before.T, e.rates.T, strict=True)]
        bounds["divergence and movement"] = rival + penalty + sum(moves)
        bounds |= _closed_forms(e, e.rates, rival, penalty)
        size += 1e-4 * sum(abs(design.conjugate(theta)) / rate for theta, rate in zip(e.duals, e.rate, strict=True))
    certificate.conclude(bounds, size + abs(rival) + penalty)
    if not e.followed_its_rule():
        certificate.refute("The weights are not where the step rule should have taken them.")
    return certificate


def _exact_regret(e: Evidence, u: Comparator) -> tuple[float, float]:
    """[Δ(u, w₁) − Δ(u, w_end) ± Σ Δ between successive weights]/η, and the size of the terms that cancel in it."""
    start = e.design.start()
    progress = np.array([inner(w, theta - start) for w, theta in zip(u.weights, e.duals, strict=True)])
    progress += u.intercepts * e.intercepts
    paid = e.steps * e.after / e.rate if e.implicit else e.errors * e.before
    gain = e.total - e.objective(e.after)[0] if e.implicit else 0.0
    size = np.abs(paid).sum() + inner(np.abs(u.weights), np.abs(e.duals) + np.abs(start)) / e.rate.min()
    return float(np.sum(progress / e.rate) + paid.sum() + gain), float(size)


def movement(design: Design, bias: float, errors: Array, activations: Array, rates: Array) -> float:
    """Σ Δ(w_t, v_t)/η_t for one output, where w_t has θ₁ − η_t·Σ_{s<t} g_s and v_t is one step on (Nesterov 2009).

    The sum telescopes while the rate stays the same.
    """
    start, total = design.start(), float(errors @ activations)
    gradients, intercept = np.zeros_like(start), 0.0
    for first, last in itertools.pairwise([0, *np.flatnonzero(np.diff(rates)) + 1, len(rates)]):
        rate = rates[first]
        total -= design.conjugate(start - rate * gradients) / rate + rate * intercept**2 / 2
        gradients = gradients + design.combination(errors, slice(first, last))
        intercept += bias * errors[first:last].sum()
        total += design.conjugate(start - rate * gradients) / rate + rate * intercept**2 / 2
    return total if np.isfinite(total) else np.inf


def _closed_forms(e: Evidence, rates: Array, rival: float, penalty: float) -> dict[str, float]:
    """The bounds that follow from a curvature B, in which the learner's own weights no longer appear."""
    bounds, curvature = {}, np.inf
    if e.design.geometry.smooth:
        bounds["divergence and curvature"] = rival + penalty + float(np.sum(rates * e.errors**2 * e.curvatures)) / 2
        e.certificate.terms["largest curvature B"] = curvature = float(np.max(e.weights * e.curvatures))
    elif _is_positive_regression(e):
        # The theorem clips predictions at a limit Y on the targets. Take one so high that it never acts.
        curvature = float(e.weights.max() * e.design.X.max() * max(e.targets.max(), e.before.max()))
    if (rates == e.rate).all() and (e.rate == e.rate[0]).all() and curvature > 0:
        room = 1 - e.rate[0] * curvature * e.loss.steepness
        if room > 0:
            bounds["closed form"] = rival / room + (penalty if type(e.loss) is Square else penalty / room)
        elif room > -ROUNDING and rival <= ROUNDING**2 * e.total and type(e.loss) is Square:
            bounds["closed form"] = penalty
    return bounds


def _is_positive_regression(e: Evidence) -> bool:
    parts = (type(e.design), type(e.design.geometry), type(e.loss)) == (Design, Entropy, Square)
    return parts and not e.bias and not e.shift.any() and min(e.design.X.min(), e.targets.min()) >= 0
