"""The rounds that a booster plays, and the votes that they leave."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from winnow._jit import Array
from winnow.learners.base import Learner, State
from winnow.learners.batch import Batch, Rows
from winnow.learners.boosting.updates import Corrective, TotallyCorrective


class Hypotheses(Protocol):
    """A weak learner, and the hypotheses that it has given."""

    def trainer(self, X: Rows, labels: Array, classes: int, rows: Array) -> Callable[[Array], Array]:
        """A function that adds a hypothesis for a distribution on these `rows` of X, and returns what it predicts."""

    def truncate(self, count: int) -> None:
        """Keep only the first hypotheses."""

    def vote(self, X: Rows, votes: Array, scores: Array) -> None:
        """Add each hypothesis's vote to the score of the class that it predicts."""


class Committee(Learner):
    """One weighted vote. Learning plays more rounds on the rows that it is given, and then scores those same rows."""

    saved = ("hypotheses", "votes", "edges")
    variable = ("votes", "edges")

    def __init__(self, hypotheses: Hypotheses, rounds: int, totally: bool, precision: float | None) -> None:
        self.hypotheses, self.rounds, self.totally, self.precision = hypotheses, rounds, totally, precision
        self.votes, self.edges = np.zeros(0), np.zeros(0)

    def run(self, batch: Batch, learn: bool) -> None:
        self._score(batch)
        if learn and (rows := np.flatnonzero(~np.isnan(batch.y) & (batch.weight > 0))).size:
            try:
                self._boost(batch, rows)
            finally:
                self.hypotheses.truncate(len(self.votes))
            self._score(batch)

    def _score(self, batch: Batch) -> None:
        batch.scores[:] = 0.0
        if batch.scores.shape[1] == 2:
            batch.scores[:, 1] = batch.base
        self.hypotheses.vote(batch.X, self.votes, batch.scores)

    def _boost(self, batch: Batch, rows: Array) -> None:
        labels, classes = batch.y[rows].astype(np.int64), batch.scores.shape[1]
        # A wrong prediction has the margin that gives random guessing no edge. With two classes that is −1.
        wrong = -1 / (classes - 1)
        theta = np.log(batch.weight[rows]) - (batch.scores[rows, labels] - batch.scores[rows].mean(axis=1))
        update = TotallyCorrective(theta, self.precision, self.rounds) if self.totally else Corrective(theta)
        train, edges = self.hypotheses.trainer(batch.X, labels, classes, rows), []
        for _ in range(self.rounds):
            margins = np.where(train(update.d) == labels, 1.0, wrong)
            if (edge := float(update.d @ margins)) <= update.useless:
                break
            edges.append(edge)
            if not update.add(margins, edge):
                break
        self.votes, self.edges = np.append(self.votes, update.alphas * (1 - wrong)), np.append(self.edges, edges)


class Booster(Learner):
    """A committee for all the classes together, or one for each against the rest.

    The totally corrective update needs the second. With many classes a positive margin does not make a row right, so
    it would stop long before the classes were told apart.
    """

    probabilistic = True

    def __init__(self, weak: Callable[[], Hypotheses], rounds: int, totally: bool, precision: float | None) -> None:
        self.weak, self.settings, self.totally = weak, (rounds, totally, precision), totally
        self.committees = [Committee(weak(), *self.settings)]

    def grow(self, width: int, classes: int) -> None:
        self.outputs = classes
        while self.totally and classes > 2 and len(self.committees) <= classes:
            self.committees.append(Committee(self.weak(), *self.settings))

    def run(self, batch: Batch, learn: bool) -> None:
        joint, *separate = self.committees
        joint.run(batch, learn and not separate)
        for c, committee in enumerate(separate):
            y, scores = np.where(np.isnan(batch.y), np.nan, batch.y == c), np.empty((len(batch), 2))
            committee.run(batch.replace(y=y, scores=scores), learn)
            batch.scores[:, c] += scores[:, 1] - scores[:, 0]

    def describe(self) -> dict[str, Any]:
        return {"hypotheses": sum(len(committee.votes) for committee in self.committees)}

    def state(self) -> State:
        return {"committees": [committee.state() for committee in self.committees]}

    def restore(self, state: State) -> None:
        for committee, saved in zip(self.committees, state["committees"], strict=True):
            committee.restore(saved)
