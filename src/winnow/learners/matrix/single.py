"""One real row in the coordinates of a span, without the arrays that a batch has to set up."""

import math

import numpy as np

from winnow._jit import Array, compiled, direct, dot
from winnow.learners.batch import Batch, Rows
from winnow.learners.lengths import is_moderate
from winnow.learners.matrix.span import Span, add_products


class SingleRow:
    """After `take`, `batch` holds the coordinates of the row's unit vector, with room for one more."""

    def __init__(self, span: Span) -> None:
        self.span, self.length = span, np.ones(1)
        self.batch = Batch(np.zeros((1, 0)), np.zeros(1), np.zeros(1), np.zeros(1), np.zeros((1, 1)))

    def take(self, given: Batch) -> bool:
        """False unless it is one row, with no offset and a length that needs no care."""
        if len(given.y) != 1 or not isinstance(given.X, Rows):
            return False
        span, batch = self.span, self.batch
        if batch.X.size != span.rank + 2:
            batch.X = np.zeros((1, span.rank + 2))
        if batch.scores is not given.scores:
            batch.scores = given.scores
        self.length[0] = length = _coordinates(given, batch, span.places, span.store, span.rank)
        return length > 0


@direct
@compiled
def _coordinates(given: Batch, batch: Batch, places: Array, Q: Array, rank: int) -> float:
    values, z = given.X.row(0)[1], batch.X[0]
    length, batch.y[0], batch.weight[0] = math.sqrt(dot(values, values)), given.y[0], given.weight[0]
    for j in range(len(z)):
        z[j] = 0.0
    add_products(given.X, 0, places, Q, z[:rank])
    for j in range(rank):
        z[j] /= length
    return length if is_moderate(length) and given.base[0] == 0 else 0.0
