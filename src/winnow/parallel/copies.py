"""What a worker does in a round: it learns its rows in a copy of the model."""

import collections
import dataclasses
import pickle
from collections.abc import Iterable

from winnow._jit import Array
from winnow.evaluate import Evaluation, Summary
from winnow.features.examples import Examples
from winnow.learners.base import Learner, Recipe, State
from winnow.model import Model
from winnow.parallel import partitions as parts


@dataclasses.dataclass
class Orders:
    #: For each chunk, how many rows to learn, and the slots of its features.
    chunks: list[tuple[int, Array | None]]
    scored: bool
    revisiting: bool
    recipe: Recipe


def learn_copy(message: bytes, orders: Orders, *chunks: parts.Chunk) -> tuple[bytes, int, int, Summary]:
    model = Model(orders.recipe)
    model.features.space, model.classes, model.width, state = pickle.loads(message)
    learner = model.learner = started(model, state)
    model.revisit(orders.revisiting)
    batches = (
        parts.renumbered(examples, slots, model.width)
        for chunk, (rows, slots) in zip(chunks, orders.chunks, strict=True)
        for examples in parts.between(chunk.batches, 0, rows)
    )
    summary = learn_batches(model, batches, orders.scored)
    return pickle.dumps(learner.state(), protocol=5), model.rows, model.missing, summary


def learn_batches(model: Model, batches: Iterable[Examples], scored: bool) -> Summary:
    evaluation = Evaluation("", model)
    for examples in batches:
        collections.deque(evaluation.run(examples, True) if scored else model.learn(examples), maxlen=0)
    return evaluation.summary


def started(model: Model, state: State | None = None) -> Learner:
    learner = model.start()
    model.grow(learner, model.width)
    if state is not None:
        learner.restore(state)
    return learner
