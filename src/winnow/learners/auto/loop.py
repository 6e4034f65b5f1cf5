"""One row through all the lanes: predict, weigh the lanes, and learn."""

import math

import numpy as np

from winnow._jit import Array, Struct, compiled, direct, log, prefetch, scratch
from winnow._jit import vectors as v
from winnow._jit.vectors import load, store
from winnow.learners.auto.lanes import MOST_SECOND_ORDER, SECOND_ORDER, STACKED
from winnow.learners.auto.mixture import Mixture
from winnow.learners.auto.pace import Pace
from winnow.learners.auto.scaling import Scaled
from winnow.learners.auto.stack import Stack
from winnow.learners.auto.steps import bounded, settle
from winnow.learners.auto.target import Target
from winnow.learners.batch import Batch

#: How many rows it takes to tell which features of a wide stream are frequent.
TELLING_ROWS = 32
# Of many classes, one that the mixture gave less probability than this learns nothing from being wrong.
_NEGLIGIBLE = 1e-3
# Of two, a row teaches nothing if the wrong class had less than this, unless the stream drifts.
_SURE = 1e-4
# An unsure lane's log-odds are divided by √(1 + this·variance).
TEMPERING = 0.2


class Lanes(Struct):
    """All the state of a default learner."""

    classifies: bool = scratch()
    scaled: Scaled
    stack: Stack
    mixture: Mixture
    target: Target
    #: The recent variance of each lane's log-odds.
    doubt: Array
    # For the row in hand, (outputs, lanes):
    activations: Array = scratch()
    variances: Array = scratch()
    tempering: Array = scratch()
    chances: Array = scratch()
    spare_scores: Array = scratch()
    pace: Pace = scratch()
    #: Whether a new feature becomes a column.
    admitting: bool = True
    mean_weight: float = 0.0
    #: Lanes look better than they are on rows that they have learned, so those must not move the stack or the mixture.
    revisiting: bool = scratch(default=False)

    def activate(self, c: int, base: float) -> None:
        """Each lane's activation for one output."""
        scaled, activations = self.scaled, self.activations[c]
        tail, tail_variance = scaled.diagonal.sums(c, 0, scaled.tail)
        head, head_variance = scaled.diagonal.sums(c, scaled.tail, scaled.diagonal.count)
        first, variance = tail + head, tail_variance + head_variance
        second = scaled.full.activation(c) + v.tile(tail, 4)  # The first four diagonal lanes stand in for the rest.
        store(self.variances[c], 0, variance)
        store(self.variances[c], SECOND_ORDER, v.tile(tail_variance, 4))
        factors = v.splat(activations, 1.0, 16)
        if self.classifies:
            doubt = v.join(0.6 * variance + 0.4 * load(self.doubt, 0, 8), load(self.doubt, SECOND_ORDER, 8))
            factors = v.rough_rsqrt(1 + doubt * TEMPERING)
            store(self.tempering[c], 0, factors)
        own, bias = v.join(first, v.tile(second, 8)) * factors, 1.0 if len(self.activations) == 1 else 0.0
        stacked = self.stack.activation(own, self.target.level(), math.sqrt(self.target.noise), bias)
        store(activations, 0, v.join(v.tile(own, 8), v.join(v.part(own, SECOND_ORDER, 4), stacked)) + base)

    def predict(self, scores: Array, base: float) -> None:
        """The mixture's prediction, its log-odds, or its log-probabilities."""
        activations, chances, outputs, mixture = self.activations, self.chances, len(self.activations), self.mixture
        for c in range(outputs):
            self.activate(c, base if self.classifies else 0.0)
        if not self.classifies:
            scores[0] = base + self.target.origin + self.target.unit * mixture.mean(load(activations, 0, 16))
        elif outputs == 1:
            odds = v.exp(bounded(load(activations, 0, 16)))
            store(chances, 0, 1 / (1 + odds))
            store(chances, 16, odds / (1 + odds))
            scores[0] = log(mixture.mean(load(chances, 16, 16)) / mixture.mean(load(chances, 0, 16)))
        else:
            peak, normaliser = load(activations, 0, 16), v.splat(chances, 0.0, 16)
            for c in range(outputs):
                peak = v.maximum(peak, load(activations, 16 * c, 16))
            for c in range(outputs):
                store(chances, 16 * c, v.exp(bounded(load(activations, 16 * c, 16) - peak)))
                normaliser += load(chances, 16 * c, 16)
            for c in range(outputs):
                store(chances, 16 * c, load(chances, 16 * c, 16) / normaliser)
                scores[c] = log(mixture.mean(load(chances, 16 * c, 16)))

    def add_variance(self, new: int) -> None:
        """Count in the features that the row has just brought, which had no scale when it was predicted."""
        added = self.scaled.diagonal.unseen_variance() * new
        for variances in self.variances:
            store(variances, 0, load(variances, 0, 16) + v.tile(added, 16))

    def weigh(self, y: float, weight: float) -> None:
        if self.classifies:
            self.mixture.learn_probabilities(load(self.chances, 16 * int(y), 16), weight)
        elif self.target.unit:
            self.mixture.learn_errors(self.target.scaled(y) - load(self.activations, 0, 16), weight, self.target.noise)

    def learn_stack(self, margins: v.Vector, sign: float, weight: float) -> None:
        if self.pace.stack and not self.revisiting:
            self.stack.belief.learn(0, margins, sign, weight)

    def learn_output(self, c: int, margins: v.Vector, sign: float, weight: float) -> None:
        step, curvature = settle(v.tile(margins, 8), load(self.variances[c], 0, 8), sign, weight)
        second = load(self.doubt, SECOND_ORDER, 4)
        if self.pace.second_order:
            second = self.scaled.full.learn(c, v.part(margins, SECOND_ORDER, 4), sign, weight)
            second += load(self.variances[c], SECOND_ORDER, 4)
        self.scaled.diagonal.update(c, step, curvature)
        if (sign > 0 or (sign < 0 and len(self.activations) == 1)) and not self.revisiting:
            seen, doubt = v.join(load(self.variances[c], 0, 8), v.tile(second, 8)), load(self.doubt, 0, 16)
            store(self.doubt, 0, doubt + (seen - doubt) * max(0.05, 1 / self.scaled.rows))

    def learn_class(self, y: int, weight: float) -> None:
        activations, chances, outputs = self.activations, self.chances, len(self.activations)
        if outputs == 1:
            if self.mixture.mean(load(chances, 16 - 16 * y, 16)) * weight < _SURE and not self.mixture.sees_drift():
                return
            margins, sign = load(activations, 0, 16), 2.0 * y - 1
            self.learn_stack(v.part(margins, STACKED, 4), sign, weight)
            self.learn_output(0, margins / load(self.tempering, 0, 16), sign, weight)
            return
        # Each class learns against the rest. The stack sees the rest as their mean by probability.
        rivals, mass = v.splat(chances, 0.0, 16), 1e-30
        for c in range(outputs):
            chance = load(chances, 16 * c, 16)
            mixed = self.mixture.mean(chance)
            if c != y:
                rivals, mass = rivals + load(activations, 16 * c, 16) * mixed, mass + mixed
            if c == y or mixed > _NEGLIGIBLE:
                margins = v.log(chance / v.maximum(1 - chance, 1e-7))
                store(chances, 16 * c, margins)
                self.learn_output(c, margins / load(self.tempering, 16 * c, 16), 1.0 if c == y else -1.0, weight)
        self.stack.show(load(activations, 16 * y, 16) - rivals * (1 / mass), 0.0, 1.0, 0.0)
        self.learn_stack(load(chances[y], STACKED, 4), 1.0, weight)

    def learn_target(self, y: float, weight: float) -> None:
        target = self.target
        if not self.revisiting:
            self.stack.restart_lost(self.activations[0], target.scaled(y), math.sqrt(target.noise))
        errors = target.scaled(y) - load(self.activations, 0, 16)
        # After a quiet stretch an error can be a million deviations, and the stack's intercept is kept in deviations.
        self.learn_stack(bounded(v.part(errors, STACKED, 4) / math.sqrt(target.noise)), 0.0, weight)
        self.learn_output(0, errors, 0.0, weight)
        if not self.revisiting:
            target.observe_error(self.mixture.mean(errors), weight / min(self.scaled.rows, 200))
            self.scaled.diagonal.noise = target.noise

    def needs_room(self) -> bool:
        """Whether Python must rearrange the state before the row in hand is learned."""
        crowded = self.scaled.rows >= TELLING_ROWS and len(self.scaled.columns.slots) > MOST_SECOND_ORDER
        return (self.admitting and (self.scaled.novel or crowded)) or self.target.misfit() != 1


@direct
@compiled
def run_lanes(lanes: Lanes, batch: Batch, first: int, learn: bool, weighed: bool) -> int:
    """Go on from row `first`, which may be scored and `weighed` already. Returns the next row that needs room."""
    X, scaled = batch.X, lanes.scaled
    table = scaled.diagonal.table
    for t in range(first, len(batch.y)):
        weight, base, fresh = batch.weight[t], batch.base[t], not (weighed and t == first)
        y = batch.y[t] - (0.0 if lanes.classifies else base)
        scaled.read(X, t)
        if not X.dense and table.size > 2**16 and t + 1 < len(batch.y):
            for slot in X.row(t + 1)[0]:
                prefetch(table, np.int64(slot) + 1)
        X.prefetch(t)
        lanes.predict(batch.scores[t] if fresh else lanes.spare_scores, base)
        if not learn or math.isnan(y) or weight == 0:
            continue
        if fresh and not lanes.revisiting:
            lanes.weigh(y, weight)
        if lanes.needs_room():
            return t
        lanes.pace.set(lanes.mixture, scaled.rows, scaled.full.size * len(lanes.activations))
        moved = scaled.measure_columns(not lanes.pace.stack)
        if not lanes.classifies:
            moved |= lanes.target.observe(y, scaled.rows == 0)
        if scaled.novel:
            new, rescaled = scaled.measure_sparse(X, t)
            lanes.add_variance(new)
            moved |= rescaled
        if moved:
            scaled.read(X, t)
            lanes.predict(lanes.spare_scores, base)
        scaled.rows += 1
        lanes.mean_weight += (weight - lanes.mean_weight) / scaled.rows
        if scaled.is_outlier():
            continue
        if lanes.classifies:
            lanes.learn_class(int(y), weight / lanes.mean_weight)
        elif lanes.target.unit:
            lanes.learn_target(y, weight / lanes.mean_weight)
    return len(batch.y)
