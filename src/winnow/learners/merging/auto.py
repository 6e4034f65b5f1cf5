"""The default learners merge lane by lane, once all the copies see the features in the same units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from winnow._jit import Array, compiled
from winnow.learners.auto.diagonal import COLUMN, INVERSE_SCALE
from winnow.learners.auto.full import FullLanes
from winnow.learners.auto.lanes import MOST_SECOND_ORDER, SPARE
from winnow.learners.auto.learner import AutoLearner
from winnow.learners.auto.loop import Lanes
from winnow.learners.auto.opening import OPENING_ROWS
from winnow.learners.auto.scaling import Scaled
from winnow.learners.merging import Blend, share_added
from winnow.learners.merging.beliefs import pool

_MEANS, _EVIDENCE = np.s_[..., :SPARE], np.s_[..., 8 : 8 + SPARE]


def prepare_lanes(learner: AutoLearner) -> bool:
    """Fix the columns. The opening must be over, and a target must have varied, so that it has a unit."""
    lanes, scaled = learner.lanes, learner.lanes.scaled
    if scaled.rows <= OPENING_ROWS or not (lanes.classifies or lanes.target.unit):
        return False
    lanes.admitting &= learner.width <= MOST_SECOND_ORDER
    if lanes.admitting and (new := np.flatnonzero(scaled.diagonal.table[1:, 0, COLUMN] == 0)).size:
        learner.add_columns(new.astype(np.uint32))
    return True


def merge_lanes(lanes: Lanes, copies: Sequence[Lanes]) -> Blend:
    rows = np.array([copy.scaled.rows - lanes.scaled.rows for copy in copies]) + 1e-9
    if not lanes.classifies:
        _share_target(lanes, copies, rows)
    _share_units(lanes.scaled, [copy.scaled for copy in copies])
    _pool_full(lanes.scaled.full, [copy.scaled.full for copy in copies], rows.mean())
    _pool_full(lanes.stack.belief, [copy.stack.belief for copy in copies], rows.mean())
    mixtures = [copy.mixture for copy in copies]
    lanes.mixture.shares[:] = np.average([mixture.shares for mixture in mixtures], 0, rows)
    lanes.mixture.heaviest = max(mixture.heaviest for mixture in mixtures)
    _add_up(lanes.mixture, mixtures, "losses", "loss", "rows")
    lanes.doubt[:] = np.average([copy.doubt for copy in copies], 0, rows)
    lanes.mean_weight = float(np.average([copy.mean_weight for copy in copies], 0, rows))
    _add_up(lanes.scaled, [copy.scaled for copy in copies], "rows")
    diagonal = lanes.scaled.diagonal
    return _pool_diagonal(diagonal.table, [copy.scaled.diagonal.table for copy in copies], diagonal.constants[0])


def _add_up(own: Any, copies: Sequence[Any], *names: str) -> None:
    for name in names:
        before = getattr(own, name)
        setattr(own, name, before + sum(getattr(copy, name) - before for copy in copies))


def _share_target(lanes: Lanes, copies: Sequence[Lanes], rows: Array) -> None:
    leader = max((copy.target for copy in copies), key=lambda target: target.unit)
    for each in lanes, *copies:
        if (factor := each.target.unit / leader.unit) != 1:
            each.scaled.diagonal.table[_MEANS] *= factor
            each.scaled.full.mean[...] *= factor
            each.target.noise *= factor**2
    lanes.target.unit, lanes.target.column = leader.unit, leader.column
    noise = float(np.average([copy.target.noise for copy in copies], 0, rows))
    lanes.scaled.diagonal.noise = lanes.target.noise = noise


def _share_units(scaled: Scaled, copies: Sequence[Scaled]) -> None:
    """Each feature takes the frame of the copy that found it widest."""

    def widest(inverses: Array) -> Array:
        return np.where(inverses > 0, inverses, np.inf).argmin(axis=0)

    sparse = np.array([copy.diagonal.table[:, 0, INVERSE_SCALE] for copy in copies])
    sparse = np.take_along_axis(sparse, widest(sparse)[None], 0)[0]
    leaders = widest(np.array([copy.columns.inverse for copy in copies])), np.arange(len(scaled.columns.slots))
    frames = {
        name: np.array([getattr(copy.columns, name) for copy in copies])[leaders]
        for name in ("centre", "inverse", "gaps", "gauges")
    }
    for each in scaled, *copies:
        _reframe(each, sparse, frames["centre"], frames["inverse"])
    scaled.diagonal.table[:, 0, INVERSE_SCALE] = sparse
    for name, values in frames.items():
        getattr(scaled.columns, name)[...] = values


@compiled
def _reframe(scaled: Scaled, sparse: Array, centre: Array, inverse: Array) -> None:
    columns, diagonal = scaled.columns, scaled.diagonal
    for row in range(1, len(sparse)):
        own = diagonal.table[row, 0, INVERSE_SCALE]
        if own > sparse[row]:
            diagonal.rescale(row, 0.0, float(own) / float(sparse[row]))
    for i in range(len(centre)):
        old = columns.inverse[i]
        if old and inverse[i] and (old != inverse[i] or columns.centre[i] != centre[i]):
            shift, ratio = (centre[i] - columns.centre[i]) * old, old / inverse[i]
            diagonal.rescale(int(columns.slots[i]) + 1, shift, ratio)
            if i + 1 < scaled.full.size:
                scaled.full.reframe(i + 1, shift, ratio)


def _pool_full(full: FullLanes, copies: Sequence[FullLanes], rows: float) -> None:
    prior, drift, intercept_drift = full.constants
    drifted = np.minimum(full.diagonal + rows * drift, prior)
    drifted[:, 0] = np.minimum(full.diagonal[:, 0] + rows * intercept_drift, 100.0)
    pool(full, copies, drifted)


def _pool_diagonal(table: Array, copies: Sequence[Array], prior: Array) -> Blend:
    """Adding is Bayes' rule for each weight alone. Averaging weighs each copy by the evidence that it gained."""
    theta, evidence = table[_MEANS].copy(), table[_EVIDENCE].copy()
    moves, weighed, gains = (np.zeros_like(theta) for _ in range(3))
    for copy in copies:
        move, gain = copy[_MEANS] - theta, copy[_EVIDENCE] - evidence
        # A lane that forgets may move a weight and end with less evidence than it had.
        gain = np.maximum(gain, np.float32(1e-6) * (move != 0))
        moves += move
        weighed += gain * move
        gains += gain
    past = evidence + prior[:SPARE]
    averaged, added = weighed / np.maximum(gains, np.float32(1e-30)), (past * moves + weighed) / (past + gains)
    table[_EVIDENCE] = evidence + gains
    activity = gains / np.maximum(gains.max(axis=0), np.float32(1e-30))

    def blend(boldness: float) -> None:
        table[_MEANS] = theta + averaged + share_added(boldness, activity) * (added - averaged)

    return blend
