"""From the cells of a file to examples: the label, the weight, the features, and what is done about bad rows."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, suggest
from winnow.features.cells import composed, numbers
from winnow.features.coder import side_by_side
from winnow.features.columns import NUMBER, Column, complaint, convert, is_measurement, present
from winnow.features.encoder import Features
from winnow.features.examples import Examples
from winnow.features.labels import factorize
from winnow.features.schema import Names, Placed, non_numeric
from winnow.features.texts import Texts
from winnow.readers.options import ReadOptions

# Among labels that are words, "NA", "None" and "null" may be classes. Only programs write these.
_NO_LABEL = dict.fromkeys(["", "NaN", "#N/A", "<NA>", "\\N"])
#: Why a slow pipe's first rows get no answer yet.
AWAITED_ROWS = "up to 1,000 rows, to judge its columns on. A model that knows the columns (--resume) answers at once."


@dataclasses.dataclass
class Reading:
    """One pass over one file."""

    path: str
    format: str
    features: Features
    options: ReadOptions
    grow: bool

    def __post_init__(self) -> None:
        self.source = "standard input" if self.path == "-" else self.path
        self.label = self.options.label or self.features.label
        self.weight = self.options.weight or self.features.weight
        self.decimal = self.options.decimal
        #: Whether the labels are words or numbers. None until one has been seen.
        self.words = self.features.word_labels

    def expected_names(self) -> list[str]:
        """Column names that help to find a header."""
        schema = self.features.schema
        others = [] if self.label and self.grow else [*schema.kinds, *schema.told]
        return list(filter(None, [self.label, *others]))

    def must_judge(self, names: Iterable[str]) -> bool:
        """Whether any of these columns is to be read, and is of a kind that only its cells can tell."""
        features, schema = self.features, self.features.schema
        if not self.grow and features.columns is not None:
            return False
        if self.grow and self.label is None and features.needs_label:
            return False  # It is about to be refused.
        known = Names(dict.fromkeys(filter(None, [self.label, self.weight, *schema.kinds, *schema.told])))
        return any(known.find(name) is None and features.slot_of_key(name) is None for name in names)

    def find_roles(self, names: Sequence[str]) -> tuple[int | None, int | None]:
        """The positions of the label and the weight. Predicting does without those that the model remembers."""
        features, lookup, positions = self.features, Names(names), []
        if self.grow and self.label is None and features.needs_label:
            raise DataError(f"Name the column of {self.source} to predict with --label. {suggest('', names)}")
        for role, name, known in ("label", self.label, features.label), ("weight", self.weight, features.weight):
            positions.append(None if name is None else lookup.find(name))
            if name is not None and positions[-1] is None and (self.grow or name != known):
                raise DataError(f"{self.source} has no {role} column {name!r}. {suggest(name, names)}")
        if self.grow:
            features.label, features.weight = self.label, self.weight
        return positions[0], positions[1]

    def judge_labels(self, cells: Sequence[str]) -> None:
        """Labels are numbers if all are, or if most are and they could hardly be classes."""
        if self.words is None and any(cell.strip() not in _NO_LABEL for cell in cells):
            found = present(cells)
            others = numbers(found, self.decimal or ".")[1]
            self.words = (
                not found
                or any(cell.casefold() in ("true", "false") for cell in found)
                or np.isnan(numbers(self.options.classes)[0]).any().item()
                or (bool(others) and not (2 * len(others) < len(found) and is_measurement(found)))
            )
        if self.grow:
            self.features.word_labels = self.words

    def labels(self, cells: Any, lines: Array, faults: dict[int, str]) -> Array:
        if self.words is None:
            self.judge_labels(list(itertools.islice(filter(str.strip, cells), 1000)))
        if not self.words:
            return self.values(str(self.label), NUMBER, cells, lines, faults, "If it is a class, use --classes")
        distinct, codes = cells.factorized() if isinstance(cells, Texts) else factorize(np.array(cells, object))
        names = [composed(cell.strip()) for cell in distinct]
        return np.array([None if n in _NO_LABEL and n not in self.options.classes else n for n in names], object)[codes]

    def weights(self, cells: Any, lines: Array, faults: dict[int, str]) -> Array:
        weights = self.values(str(self.weight), NUMBER, cells, lines, faults, "A weight must be one")
        for row in np.flatnonzero(~(weights >= 0)):
            faults.setdefault(int(lines[row]), f"the weight in column {self.weight!r} is missing or negative")
        return weights

    def values(
        self, name: str, column: Column, cells: Any, lines: Array, faults: dict[int, str], remedy: str = ""
    ) -> Any:
        """The converted cells. Those that do not fit are added to `faults`."""
        values, others = convert(column, cells, self.decimal or ".")
        for count, row in enumerate(others):
            cause = "" if count else complaint(name, column, cells[row], remedy)  # Only the first is ever shown.
            faults.setdefault(int(lines[row]), cause)
        if column == NUMBER and (infinite := np.isinf(values)).any():
            for line in lines[infinite].tolist():
                faults.setdefault(line, f"the value in column {name!r} is infinity")
        return values

    def good_rows(self, lines: Array, faults: dict[int, str]) -> Array | slice:
        """The rows to go on with: all that are good if bad ones are skipped, or else those before the first bad one."""
        if not faults:
            return slice(None)
        return np.flatnonzero(~np.isin(lines, list(faults)) if self.options.skip_bad_rows else lines < min(faults))

    def deliver(self, examples: Examples, faults: dict[int, str]) -> Iterator[Examples]:
        examples.source, examples.skipped = self.source, len(faults) * self.options.skip_bad_rows
        if len(examples) or examples.skipped:
            yield examples
        if faults and not self.options.skip_bad_rows:
            where = f"{self.source}, {'row' if self.format == 'parquet' else 'line'} {min(faults)}"
            raise DataError(f"{where}: {faults[min(faults)]}. To go on past bad rows, use --skip-bad-rows.")


class Sheet:
    """The part that each column of a table plays."""

    def __init__(self, reading: Reading, names: Sequence[str], judge: Callable[[int], Column]) -> None:
        self.reading = reading
        self.label, self.weight = reading.find_roles(names)
        offered = {position: name for position, name in enumerate(names) if position not in (self.label, self.weight)}
        self._is_first = reading.features.space is None
        self.plan = reading.features.plan(offered, judge, reading.grow, reading.source)

    def examples(
        self, cells: Callable[[int], Any], lines: Array, faults: dict[int, str], size: int, numbers: Array | None = None
    ) -> Iterator[Examples]:
        """`cells` gives the column at a position. `faults` has the bad rows that were left out of it, by line.

        `numbers` may hold the numeric features already, side by side and with no infinity.
        """
        reading = self.reading

        def converted(plan: list[Placed]) -> list[Any]:
            return [reading.values(name, column, cells(at), lines, faults) for at, name, column in plan]

        if numbers is None:
            numbers = side_by_side(converted([placed for placed in self.plan if placed.column == NUMBER]), len(lines))
        others = converted(non_numeric(self.plan))
        labels = None if self.label is None else reading.labels(cells(self.label), lines, faults)
        weights = None if self.weight is None else reading.weights(cells(self.weight), lines, faults)
        if faults:
            good = reading.good_rows(lines, faults)
            lines, labels, weights, numbers, *others = (
                taken(each, good) for each in (lines, labels, weights, numbers, *others)
            )
        if self._is_first:
            self._is_first = False
            reading.features.check_categories(self.plan, others)
        rows, missing = reading.features.assemble(self.plan, numbers, others, reading.grow)
        yield from reading.deliver(Examples(rows, labels, weights, lines=lines, missing=missing, size=size), faults)


def taken(values: Any, rows: Array | slice) -> Any:
    if isinstance(values, list) and not isinstance(rows, slice):
        return list(map(values.__getitem__, rows.tolist()))
    return None if values is None else values[rows]
