"""Learning in rounds. The result depends on the partitions and the number of streams, and never on the scheduling.

In a round, each stream reads a chunk and reports its features and labels, so that all number them alike. Each then
learns its chunk in a copy of the model, but for a few rows that are held back. The coordinator merges the copies, uses
those rows to judge how boldly to add their moves, and learns them itself.
"""

import collections
import contextlib
import dataclasses
import itertools
import math
import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, whole
from winnow.evaluate import Summary
from winnow.features.columns import Column
from winnow.features.examples import Examples
from winnow.features.vocabulary import Vocabulary
from winnow.learners import merging
from winnow.model import Model
from winnow.parallel import partitions as parts
from winnow.parallel.boldness import choose_boldness
from winnow.parallel.cluster import future_of, shared, threads_of
from winnow.parallel.copies import Orders, learn_batches, learn_copy, started
from winnow.readers.options import ReadOptions

#: The coordinator learns about this many first rows alone, taken from all the streams.
WARM_UP = 1024
# A round has this many rows for each that came before. What a copy misses by not seeing the others' rows depends on
# that share, so the number of rounds grows only as the logarithm, until a stream's chunks reach the most values.
_GROWTH, _MOST_VALUES = 0.5, 2**24
_HELD_SHARE, _FEWEST_HELD, _MOST_HELD = 1 / 16, 128, 1024


@dataclasses.dataclass(eq=False)
class _Place:
    """How far a stream has got in a partition, and its chunk for the coming round."""

    number: int
    position: int = 0
    values: int = 0
    partition: Any = None
    chunk: Any = None
    survey: Any = None


class Rounds:
    """Trains `model`. A partition is a path, (X, y, sample weights), or a Dask `Delayed` of those.

    Stream s takes partitions s, s + `streams`... in turn. By default there is one for each thread of the cluster.
    """

    def __init__(
        self,
        client: Any,
        model: Model,
        partitions: Sequence[Any],
        options: ReadOptions,
        check: Callable[[Examples], None],
        streams: int | None = None,
    ) -> None:
        self.client, self.model, self.partitions, self.threads = client, model, partitions, threads_of(client)
        self.streams = min(len(self.threads) if streams is None else whole("streams", streams), len(partitions))
        blank = Model(model.recipe, model.features.encoding)
        self.reading = parts.Reading(uuid.uuid4().hex, blank, model.features.state(model.width), options, check)
        #: The rounds that were merged, and the size of the model as it is sent.
        self.merges = self.model_bytes = 0
        self.skipped, self._revisiting = 0, False
        #: The most rows and values in a partition that has been read to its end.
        self._longest = self._largest = 0

    def run(self, passes: int, summary: Summary | None = None) -> Iterator[int]:
        """Yields the model's rows after each round, when it is whole. `summary` scores the rows of the first pass."""
        for done in range(1, passes + 1):
            yield from self._one_pass(summary if done == 1 else None)
            self._revisiting = done < passes
            self.model.revisit(self._revisiting)

    def _one_pass(self, summary: Summary | None) -> Iterator[int]:
        numbers, rows = range(len(self.partitions)), self.model.rows
        queues = [collections.deque(map(_Place, numbers[s :: self.streams])) for s in range(self.streams)]
        try:
            self._settle_columns(sorted((place for queue in queues for place in queue), key=lambda place: place.number))
            self._reading = shared(self.client, self.reading)
            coming = self._read(queues, rows)
            while coming:
                current, count = self._advance(queues, coming)
                learning = self._dispatch(current, summary is not None, last=not any(queues))
                rows += count
                coming = self._read(queues, rows)  # The workers read on while the coordinator merges.
                self._finish(*learning, summary)
                yield self.model.rows
        finally:
            if any(queues):
                with contextlib.suppress(OSError):
                    self.client.run(parts.close_files, self.reading.run, on_error="ignore")

    def _placing(self, place: _Place) -> dict[str, Any]:
        """A stream stays with the worker that has its file open, for as long as that lives."""
        return {"workers": [self.threads[place.number % self.streams % len(self.threads)]], "allow_other_workers": True}

    def _chunk(self, reading: Any, place: _Place, rows: int, values: int) -> Any:
        placing, partition = self._placing(place), self.partitions[place.number]
        if place.partition is None:
            place.partition = future_of(self.client, partition, **placing)
        request = parts.Request(place.number, place.position, rows, values)
        return self.client.submit(parts.read_chunk, reading, place.partition, request, pure=False, **placing)

    def _settle_columns(self, places: list[_Place]) -> None:
        """The first rows decide the shape of the input and the kinds of its columns for all the partitions."""
        for place in places:
            if self.model.features.space is not None:
                return
            chunk = self._chunk(shared(self.client, self.reading), place, WARM_UP, _MOST_VALUES // 16)
            found = self.client.submit(parts.survey, chunk, False, 0.0, 0, 0, pure=False).result()
            if found.rows:
                self.reading = dataclasses.replace(self.reading, features=found.held.features)
                self.model.features.restore(found.held.features)

    def _read(self, queues: list[collections.deque[_Place]], rows_so_far: int) -> list[list[_Place]]:
        """Have each stream read its share of a round, from several partitions if they are small."""
        busy, warming = [queue for queue in queues if queue], rows_so_far < WARM_UP
        coming, classifies = [], self.model.recipe.task == "classify"
        for queue in busy:
            rows = math.ceil((WARM_UP if warming else _GROWTH * rows_so_far) / len(busy))
            fitting = min(rows // self._longest, _MOST_VALUES // self._largest) if self._longest else 1
            count = min(max(fitting, 1), len(queue))
            fewest, most = (math.ceil(total / len(busy) / count) for total in (_FEWEST_HELD, _MOST_HELD))
            held = (1.0, 0, rows) if warming else (_HELD_SHARE, fewest, most)
            coming.append([queue[k] for k in range(count)])
            for place in coming[-1]:
                place.chunk = self._chunk(self._reading, place, math.ceil(rows / count), _MOST_VALUES // count)
                place.survey = self.client.submit(parts.survey, place.chunk, classifies, *held, pure=False)
        return coming

    def _advance(
        self, queues: list[collections.deque[_Place]], coming: list[list[_Place]]
    ) -> tuple[list[list[_Place]], int]:
        """Wait for the surveys, and move the streams on. Returns the places as they were read, and their rows."""
        current = [[dataclasses.replace(place, survey=place.survey.result()) for place in each] for each in coming]
        rows = 0
        for place, read in zip(itertools.chain(*coming), itertools.chain(*current), strict=True):
            place.position += read.survey.rows
            place.values += read.survey.values
            rows += read.survey.rows
            self.skipped += 0 if self._revisiting else read.survey.skipped
            if read.survey.held.is_last:
                queues[place.number % self.streams].remove(place)
                self._longest = max(self._longest, place.position)
                self._largest = max(self._largest, place.values)
        return current, rows

    def _dispatch(self, current: list[list[_Place]], scored: bool, last: bool) -> tuple[list[Any], list[Examples]]:
        """Set the streams learning. Returns the futures of their copies, and the rows left for the coordinator."""
        model, places = self.model, [place for stream in current for place in stream if place.survey.rows]
        slots = {place.number: self._take_in(place.survey.held) for place in places}
        model.classes.declare(label for place in places for label in place.survey.labels)
        if learner := model.learner:
            model.grow(learner, model.width)
        alone = not (learner and merging.prepare(learner))
        # A learner of mistakes jumps at each one, so it does best to end on the plain average, with no row held back.
        averages = last and not alone and model.recipe.task == "classify" and not (learner and learner.probabilistic)
        held, shares = [], collections.defaultdict(list)
        for place in places:
            batches = [] if averages else place.survey.held.batches
            if (rest := place.survey.rows - sum(map(len, batches))) and alone:
                batches = place.chunk.result().batches
            elif rest:
                shares[place.number % self.streams].append((place, rest))
            held += [parts.renumbered(examples, slots[place.number], model.width) for examples in batches]
        futures, message = [], shared(self.client, self._packed()) if shares else None
        for stream in shares.values():
            chunks = [place.chunk for place, _ in stream]
            orders = Orders(
                [(rows, slots[place.number]) for place, rows in stream], scored, self._revisiting, model.recipe
            )
            placing = self._placing(stream[0][0])
            futures.append(self.client.submit(learn_copy, message, orders, *chunks, pure=False, priority=1, **placing))
        return futures, held

    def _take_in(self, chunk: parts.Chunk) -> Array | None:
        """Add the chunk's new columns and features to the model's. Returns their slots there, if those may differ."""
        features, kinds = self.model.features, {name: Column(*column) for name, *column in chunk.features["kinds"]}
        for name, column in kinds.items():
            if (known := features.schema.kinds.get(name, column)).kind != column.kind:
                raise DataError(
                    f"Column {name!r} is read as {known.kind} in one partition and {column.kind} in another."
                )
        features.declare({n: c for n, c in kinds.items() if n not in features.schema.kinds})
        slots = None
        if chunk.features["vocabulary"] is not None and not features.vocabulary.bits:
            theirs = Vocabulary()
            theirs.restore(chunk.features["vocabulary"])
            slots = features.vocabulary.map_from(theirs).astype(np.uint32)
        self.model.width = max(self.model.width, chunk.width, len(features.vocabulary))
        return slots

    def _packed(self) -> bytes:
        """The model without the names of its features. As bytes, no task can change it."""
        model = self.model
        assert model.learner is not None
        message = pickle.dumps((model.features.space, model.classes, model.width, model.learner.state()), protocol=5)
        self.model_bytes = len(message)
        return message

    def _finish(self, futures: list[Any], held: list[Examples], summary: Summary | None) -> None:
        model, results = self.model, self.client.gather(futures)
        if results:
            states, rows, missing, _ = zip(*results, strict=True)
            copies = [started(model, pickle.loads(state)) for state in states]
            if len(copies) == 1:
                model.learner = copies[0]
                model.revisit(self._revisiting)
            elif blend := merging.merge(model.learner, copies, rows, lambda: started(model)):
                blend(choose_boldness(model, blend, held))
            model.rows, model.missing = model.rows + sum(rows), model.missing + sum(missing)
            self.merges += 1
        own = learn_batches(model, held, summary is not None)
        if summary:
            for each in *(result[-1] for result in results), own:
                summary.absorb(each)
