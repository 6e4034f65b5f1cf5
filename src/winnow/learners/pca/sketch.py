"""The compiled half of subspace tracking: several covariance matrices in the coordinates of one small basis.

A row costs one pass over the basis. All the rest happens in its coordinates, whatever the width of the data.
"""

import math

import numpy as np

from winnow._jit import Array, Struct, add_multiple, assign_multiple, compiled, direct, dot, four_dots, inlined, scratch
from winnow.learners.arrays import aligned_zeros, padded
from winnow.learners.bases import orthogonalise, orthonormalise_row, squared_distance
from winnow.learners.batch import Batch, Rows

#: The share of its past that each running mean and covariance forgets with each row.
RATES = np.array([0, 1 / 2048, 1 / 256, 1 / 48, 1 / 8])
#: An expert follows the top subspace of a blend of them. The slower ones fill in what a few recent rows cannot tell.
EXPERTS = {
    "all rows": (1, 0, 0, 0, 0),
    "thousands of rows": (0, 1, 0, 0, 0),
    "hundreds of rows": (0, 0.3, 0.7, 0, 0),
    "dozens of rows": (0, 0.2, 0.2, 0.5, 0.1),
    "the last few rows": (0, 0, 0.05, 0.4, 0.55),
}
BLENDS = np.array(list(EXPERTS.values()), float)
#: A row over 100 standard deviations from the mean is learned as if it were at 3. If more follow, each doubles the
#: recent variance, so a real change of scale is soon accepted.
OUTLYING, REINED_IN = 100.0, 3.0
#: No expert falls behind by more than the loss of this many rows, so that it soon leads when the stream turns its way.
PATIENCE = 8.0
#: A shorter memory must be ahead of the next longer by this many rows' loss, or chance would often pick it.
HANDICAP = 0.5


@inlined
def _centre(X: Rows, t: int, origin: Array, x: Array) -> float:
    """Make x row t less the origin, and give its squared norm."""
    slots, values = X.row(t)
    assign_multiple(x, -1.0, origin, len(x))
    if X.dense:
        add_multiple(x, 1.0, values, len(values))
    else:
        for i in range(len(slots)):
            x[slots[i]] += values[i]
    return dot(x, x)


@compiled
def reconstruct(batch: Batch, mean: Array, components: Array, x: Array, z: Array) -> int:
    """Score rows by their squared distance from a fixed subspace. Returns the number done before any overflows."""
    for t in range(len(batch.y)):
        whole = _centre(batch.X, t, mean, x)
        if not whole < 1e300:
            return t
        batch.scores[t, 0] = squared_distance(x, whole, components, z)
    return len(batch.y)


class Sketch(Struct):
    """Coordinates are along the first `size` rows of `basis`, from `anchor`. Those beyond `size` are zero."""

    anchor: Array  # (width,)
    basis: Array  # (room, width)
    means: Array  # (rates, room)
    covariances: Array  # (rates, room, room)
    lost: Array  # (rates,): the variance along directions that were cut from the basis.
    frames: Array  # (experts, k, room): orthonormal rows that span each expert's subspace.
    behind: Array  # (experts,): loss beyond the leader's.
    size: int
    #: The rows learned, and their total weight.
    count: int
    weight: float
    typical_loss: float
    rates: Array = scratch()
    blends: Array = scratch()
    x: Array = scratch()
    z: Array = scratch()
    offset: Array = scratch()
    losses: Array = scratch()
    blend: Array = scratch()
    jitter: Array = scratch()

    @classmethod
    def start(cls, k: int, room: int) -> "Sketch":
        """Every expert begins with the first k coordinate axes."""
        rates, experts = len(RATES), len(BLENDS)
        return cls(
            anchor=np.zeros(k),
            basis=np.eye(room, k),
            means=aligned_zeros((rates, room)),
            covariances=aligned_zeros((rates, room, room)),
            lost=np.zeros(rates),
            frames=padded(np.tile(np.eye(k), (experts, 1, 1)), experts, k, room),
            behind=np.zeros(experts),
            size=k,
            count=0,
            weight=0.0,
            typical_loss=0.0,
            rates=RATES,
            blends=BLENDS,
            x=np.zeros(k),
            z=aligned_zeros((room,)),
            offset=aligned_zeros((room,)),
            losses=np.zeros(experts),
            blend=aligned_zeros((room, room)),
            jitter=2e-4 * np.sin(np.arange(1.0, k * room + 1) ** 2).reshape(room, k).T.copy(),
        )

    def leader(self) -> int:
        best, handicap = 0, HANDICAP * self.typical_loss
        for expert in range(len(self.behind)):
            if self.behind[expert] + handicap * expert < self.behind[best] + handicap * best:
                best = expert
        return best

    def error(self, expert: int) -> float:
        """The squared distance of the point z from an expert's subspace."""
        offset, frame = self.offset, self.frames[expert]
        assign_multiple(offset, 1.0, self.z, len(offset))
        for r in range(len(self.rates)):
            add_multiple(offset, -self.blends[expert, r], self.means[r], len(offset))
        return squared_distance(offset, dot(offset, offset), frame, self.blend[0])

    def variance(self, r: int) -> float:
        total = 0.0
        for i in range(self.size):
            total += self.covariances[r, i, i]
        return total

    def learn(self, outside: float, weight: float) -> None:
        """Learn the row with coordinates z. Its remainder x, of squared norm `outside`, joins the basis."""
        z, offset = self.z, self.offset
        if outside > 1e-26 * dot(z, z):
            z[self.size] = math.sqrt(outside)
            assign_multiple(self.basis[self.size], 1 / z[self.size], self.x, len(self.x))
            self.size += 1
        self.rein_in()
        self.count += 1
        self.weight += weight
        share = weight / self.weight
        self.rank_experts(share * self.count)
        for r in range(len(self.rates)):
            step = max(share, 1 - math.exp(-self.rates[r] * share * self.count))
            self.lost[r] *= 1 - step
            for i in range(len(z)):
                offset[i] = z[i] - self.means[r, i]
                self.means[r, i] += step * offset[i]
            for i in range(self.size):
                row, factor = self.covariances[r, i], step * offset[i]
                for j in range(len(row)):
                    row[j] = (1 - step) * (row[j] + factor * offset[j])

    def rein_in(self) -> None:
        """Pull a far outlier towards the mean. Its square would drown all else in the covariances for good."""
        z, mean, distance = self.z, self.means[-1], 0.0
        for i in range(len(z)):
            distance += (z[i] - mean[i]) * (z[i] - mean[i])
        variance = max(self.variance(0), self.variance(-1))
        if self.count >= 16 and 0 < OUTLYING * OUTLYING * variance < distance:
            for i in range(len(z)):
                z[i] = mean[i] + (z[i] - mean[i]) * REINED_IN * math.sqrt(variance / distance)

    def rank_experts(self, weight: float) -> None:
        for expert in range(len(self.losses)):
            self.losses[expert] = self.error(expert)
            self.behind[expert] += weight * self.losses[expert]
        leader = self.leader()
        least = self.behind[leader]
        self.typical_loss += (self.losses[leader] - self.typical_loss) / min(self.count, 32)
        for expert in range(len(self.losses)):
            self.behind[expert] = min(self.behind[expert] - least, PATIENCE * self.typical_loss)

    def iterate(self, expert: int) -> None:
        """One step of subspace iteration on an expert's blend of the covariances."""
        frame, blend, start, room = self.frames[expert], self.blend, self.offset, len(self.z)
        trace = 1e-300
        for r in range(len(self.rates)):
            trace += self.blends[expert, r] * self.variance(r)
        for i in range(self.size):
            for j in range(room):
                blend[i, j] = 0.0
            for r in range(len(self.rates)):
                if self.blends[expert, r] > 0:
                    add_multiple(blend[i], self.blends[expert, r] / trace, self.covariances[r, i], room)
        axis = 0
        for i in range(len(frame)):
            row = frame[i]
            for j in range(room):
                # Without jitter, a frame would never find directions that are exactly orthogonal to it.
                start[j] = row[j] + self.jitter[i, j]
            for j in range(0, self.size, 4):
                a, b, c, d = blend[j], blend[j + 1], blend[j + 2], blend[j + 3]
                row[j], row[j + 1], row[j + 2], row[j + 3] = four_dots(start, a, b, c, d)
            for j in range(self.size, room):
                row[j] = 0.0
            axis = orthonormalise_row(frame, i, blend[: self.size], axis, start)


@direct
@compiled
def track(sketch: Sketch, batch: Batch, first: int, learn: bool, compressed: bool) -> int:
    """Run from row `first` until the basis is full or a row overflows. Returns the number of the next row."""
    x, anchor, experts, k = sketch.x, sketch.anchor, len(sketch.frames), sketch.frames.shape[1]
    due, t = compressed, first
    while True:
        if due:
            for expert in range(experts):
                sketch.iterate(expert)
        if t == len(batch.y) or sketch.size == len(sketch.basis):
            return t
        if not _centre(batch.X, t, anchor, x) < 1e300:
            return t
        learns = learn and batch.weight[t] > 0
        if learns and sketch.count == 0:
            assign_multiple(anchor, 1.0, x, len(x))
        outside = orthogonalise(x, sketch.basis, sketch.size, sketch.z)
        batch.scores[t, 0] = outside + sketch.error(sketch.leader())
        if learns and sketch.count == 0:
            sketch.count, sketch.weight = 1, batch.weight[t]
        elif learns:
            sketch.learn(outside, batch.weight[t])
        # An iteration costs as much as k rows do. A full basis is about to be compressed, which brings one anyway.
        period = min(1 + sketch.count // 16, max(k * 3 // 4, 4))
        due, t = learns and sketch.count % period == 0 and sketch.size < len(sketch.basis), t + 1
