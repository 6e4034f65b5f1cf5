"""Mirror descent merges in the dual space, where its steps add up in every geometry, for vectors and for matrices."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.learners.descent import Descent, rounded_root
from winnow.learners.matrix.dyads import DyadLearner
from winnow.learners.merging import Blend, share_added
from winnow.limits import require_memory


def merge_duals(learner: Any, copies: Sequence[Any], rows: Sequence[int], fresh: Any) -> Blend:
    if hasattr(learner, "members"):
        teams = zip(*(each.members for each in (learner, fresh, *copies)), strict=True)
        blends = [merge_duals(member, others, rows, new) for member, new, *others in teams]

        def blend_all(boldness: float) -> None:
            for each in blends:
                each(boldness)

        return blend_all

    view = _JointSpan([learner, *copies]) if isinstance(learner, DyadLearner) else _Whole()
    start = view.duals(fresh)
    descent: Descent | None = getattr(learner, "descent", None)
    shrinking = _merge_rates(descent, [copy.descent for copy in copies]) if descent else np.ones((1 + len(copies), 1))

    def moved(each: Any) -> Array:
        """For each output, θ − θ₁ and then the intercept."""
        theta = (view.duals(each) - start).reshape(len(start), -1)
        return np.column_stack([theta, each.descent.intercepts if descent else np.zeros(len(theta))])

    past = shrinking[0][:, None] * moved(learner)
    added, averaged, activity = past.copy(), np.zeros_like(past), np.zeros(past.shape)
    for copy, count, ratio in zip(copies, rows, shrinking[1:], strict=True):
        own = moved(copy)
        averaged += count / sum(rows) * own
        move = ratio[:, None] * own - past
        added += move
        activity += np.abs(move) ** 2
    # The entries of a matrix mean nothing one by one: they depend on the basis.
    activity = activity / activity.max(initial=1e-300) if start.ndim == 2 else np.ones(1)
    geometry = getattr(descent and descent.weights, "geometry", None)
    if geometry is not None and geometry.ceiling < math.inf:  # An average stays within the domain. A sum may not.
        added = averaged

    def blend(boldness: float) -> None:
        merged = averaged + share_added(boldness, activity) * (added - averaged)
        view.set_duals(learner, start + merged[:, :-1].reshape(start.shape))
        if descent:
            descent.intercepts[:] = merged[:, -1].real

    return blend


class _Whole:
    """Θ as the learner gives it."""

    def duals(self, learner: Any) -> Array:
        return (learner if hasattr(learner, "duals") else learner.descent.weights).duals()

    def set_duals(self, learner: Any, theta: Array) -> None:
        (learner if hasattr(learner, "duals") else learner.descent.weights).set_duals(theta)


class _JointSpan:
    """Θ − θ₁ for learners of dyads, in a basis of all their spans together, so that no n × n matrix is formed."""

    def __init__(self, learners: Sequence[DyadLearner]) -> None:
        size = 48 * learners[0].width * sum(each.span.rank for each in learners)
        require_memory(size, "The directions of all the streams", "Set `budget`, or use fewer workers.")
        spans = [each.span.directions(np.eye(each.span.rank), each.width) for each in learners]
        self.basis = np.linalg.qr(np.hstack(spans))[0]

    def duals(self, learner: DyadLearner) -> Array:
        return learner.moves_within(self.basis)[None]

    def set_duals(self, learner: DyadLearner, theta: Array) -> None:
        learner.set_moves_within(self.basis, theta[0])


def _merge_rates(d: Descent, copies: Sequence[Descent]) -> Array:
    """Tune the rate to all the gradients. Returns by how much that shrinks the steps of `d` and of each copy."""
    rates = np.array([each.rates for each in (d, *copies)])
    d.target_size = max(copy.target_size for copy in copies)
    d.largest[:] = np.max([copy.largest for copy in copies], axis=0)
    d.total[:] += sum(copy.total - d.total for copy in copies)
    tuned = d.total > 0
    d.rates[tuned] = rounded_root(d.radius / (d.largest + d.total)[tuned])
    return np.divide(d.rates, rates, out=np.ones_like(rates), where=(rates > 0) & d.step.averages)
