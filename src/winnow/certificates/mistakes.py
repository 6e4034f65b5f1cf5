"""Mistake bounds with noise, for vectors and matrices alike.

Each mistake lowers the divergence to a comparator by at least g − η·(its hinge loss), so M ≤ (D + ηH)/g. With more
than two classes every mistake is also one of some class against the rest, and the classes' bounds add up.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.certificates.certificate import Certificate
from winnow.certificates.design import Comparator, Design
from winnow.certificates.hindsight import Search
from winnow.certificates.run import Run
from winnow.learners.tuning import Tuning, checked_levels, margin_progress, normalized_progress, winnow_progress

# Eigenvalues and norms are computed, so they may pass a limit by this much.
_SLACK = 1e-9


class Case:
    """A run of a threshold learner, with the levels (a, b) at which a comparator's hinge loss begins."""

    def __init__(self, run: Run, design: Design, levels: tuple[float, float], bias: float = 0.0) -> None:
        self.run, self.design, self.levels, self.bias = run, design, levels, bias
        self.outputs = run.learner.outputs
        self.signs = np.where(run.y[:, None] == (np.arange(self.outputs) if self.outputs > 1 else 1), 1.0, -1.0)
        self.goals = np.where(self.signs > 0, *levels)
        self.certificate = Certificate(run.trace.wrong[run.counted].sum().item(), measure="mistakes")  # type: ignore[index]
        run.assume_unweighted(self.certificate)
        if run.base.any():
            self.certificate.assume("no row has an offset", False)

    def measure(self, u: Comparator) -> tuple[Array, Array]:
        """D and H for each output."""
        distances = np.array([self.design.distance(w) for w in u.weights]) + u.intercepts**2 / 2
        shortfalls = self.signs * (self.goals - self.design.scores(u))
        return distances, np.where(shortfalls > 1e-14 * np.abs(self.levels).max(), shortfalls, 0.0).sum(axis=0)

    def choose(self, given: Any, bound: Callable[[Array, Array], Array], strength: float) -> Comparator | None:
        """The user's comparator, or one that nearly minimises the bound. None if an assumption fails."""
        design, certificate = self.design, self.certificate
        if given is not None:
            u = design.read(given, self.run, self.outputs, self.bias)
        elif certificate.failed:
            return None
        else:
            search, gap = Search(design, self.outputs, self.bias), self.levels[0] - self.levels[1]
            stages = (functools.partial(self._rounded_hinge, share * gap) for share in (0.2, 0.02, 0.002))
            found = [search.improve(objective, strength, 80) for objective in stages]
            u = min(found, key=lambda u: bound(*self.measure(u)).sum())
        certificate.comparator = design.shown(u, self.run, self.bias)
        inside = all(map(design.contains, u.weights))
        certificate.assume(f"the comparator is in the domain of {design.geometry!r}", inside)
        certificate.assume("the comparator has an intercept only if the learner has", self.bias or not any(u[1]))
        if inside:
            distances, hinges = self.measure(u)
            certificate.comparator_loss = float(hinges.sum())
            certificate.terms["divergence D of the comparator from the start"] = float(distances.sum())
        return None if certificate.failed else u

    def conclude(self, given: Any, rate: float, progress: float, more: Callable[..., Any] | None = None) -> Certificate:
        """M ≤ (D + ηH)/g, and any `more` bounds from the comparator and its hinge loss."""
        self.certificate.terms |= {"rate η": rate, "progress g": progress}
        self.certificate.assume("the rate and the threshold make the progress g positive", progress > 0)
        if (u := self.choose(given, lambda D, H: D + rate * H, 1 / rate)) is not None:
            D, H = (float(terms.sum()) for terms in self.measure(u))
            self.certificate.conclude({"(D + ηH)/g": (D + rate * H) / progress} | (more(u, H) if more else {}))
        return self.certificate

    def assume_unit_interval(self) -> None:
        lowest, highest = self.design.extremes()
        what = "entry" if type(self.design) is Design else "eigenvalue"
        self.certificate.assume(f"every {what} of every instance is in [0, 1]", max(-lowest, highest - 1) <= _SLACK)

    def _rounded_hinge(self, width: float, activations: Array) -> tuple[float, Array]:
        shortfalls = self.signs * (self.goals - activations)
        slopes = np.clip(0.5 + shortfalls / (2 * width), 0, 1)
        return float(np.sum(slopes * (shortfalls + width * (1 - slopes)))), -self.signs * slopes


def winnow_bound(case: Case, given: Any, tuning: Tuning, dyads: bool = False) -> Certificate:
    """Winnow's bound (Littlestone 1988, Warmuth 2007)."""
    case.assume_unit_interval()
    progress = winnow_progress(tuning, case.levels) if tuning.rate < 700 else -math.inf

    def free_of_n(u: Comparator, hinge: float) -> dict[str, float]:
        # Only the comparator's range and one more dimension for each mistake matter.
        first = math.exp(case.design.origin)
        values = np.concatenate([case.design.whole_spectrum(w, 0.0) for w in u.weights])
        distance = case.design.geometry.divergence(values[values > 0], np.full(np.count_nonzero(values), first))
        return {"free of n": (distance + tuning.rate * hinge) / (progress - first)} if first < progress else {}

    return case.conclude(given, tuning.rate, progress, free_of_n if dyads else None)


def normalized_bound(case: Case, given: Any, tuning: Tuning) -> Certificate:
    """The bound of normalised weights: at a threshold for levels in [0, 1], or else at 0 for levels ±margin."""
    if case.levels[1] >= 0:
        case.assume_unit_interval()
        return case.conclude(given, tuning.rate, normalized_progress(tuning, case.levels))
    case.certificate.terms["size X of the instances"] = size = float(np.abs(case.design.extremes()).max())
    return case.conclude(given, tuning.rate, margin_progress(tuning.rate, case.levels[0], size))


def certify_perceptron(run: Run, given: Any) -> Certificate:
    """M ≤ H + X²U² + XU√H, and Novikoff's (X/γ)² if the comparator separates the classes by a margin γ."""
    d = run.learner.descent
    case = Case(run, _design(run), (1.0, -1.0), d.bias)
    case.certificate.terms["radius X of the instances"] = radius = math.sqrt(case.design.radius() ** 2 + d.bias)

    def bound(distances: Array, hinges: Array) -> Array:
        return hinges + 2 * radius**2 * distances + radius * np.sqrt(2 * distances * hinges)

    if (u := case.choose(given, bound, 2 * radius**2)) is None:
        return case.certificate
    distances, hinges = case.measure(u)
    bounds = {"H + X²U² + XU√H": bound(distances, hinges).sum()}
    if (margins := (case.signs * case.design.scores(u)).min(axis=0)).min() > 0:
        bounds["(X/γ)²"] = np.sum(2 * radius**2 * distances / margins**2)
    return case.certificate.conclude(bounds)


def certify_winnow(run: Run, given: Any) -> Certificate:
    return winnow_bound(Case(run, _design(run), checked_levels(run.recipe.levels)), given, _tuning(run))


def certify_normalized(run: Run, given: Any) -> Certificate:
    levels, margin = getattr(run.recipe, "levels", None), run.recipe.margin
    case = Case(run, _design(run), (margin, -margin) if levels is None else checked_levels(levels))
    return normalized_bound(case, given, _tuning(run))


def _design(run: Run) -> Design:
    weights = run.learner.descent.weights
    return Design(run.X, weights.geometry, weights.n)


def _tuning(run: Run) -> Tuning:
    return Tuning(run.learner.rate, run.learner.descent.threshold)
