"""A model's memory of what its features are."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from winnow.errors import DataError, RowError
from winnow.features import frames
from winnow.features.arrays import as_instances, as_table
from winnow.features.coder import Coder, side_by_side
from winnow.features.columns import CATEGORY, IGNORED, NUMBER, Column, complaint, convert
from winnow.features.dicts import DictReader, Key
from winnow.features.entries import Cells
from winnow.features.examples import Examples
from winnow.features.schema import Encoding, Placed, Schema
from winnow.features.vocabulary import PLAIN
from winnow.learners.base import State
from winnow.learners.batch import Instances, Rows, Space

__all__ = ["Encoding", "Features"]

_NOTED = ("columns", "positions", "label", "weight", "word_labels")


class Features:
    """Turns input into instances, and remembers which feature has which slot."""

    def __init__(self, encoding: Encoding | None = None) -> None:
        self.encoding = encoding or Encoding()
        self.schema = Schema.from_encoding(self.encoding)
        self.coder = Coder(self.encoding)
        self.vocabulary, self.interactions = self.coder.vocabulary, self.coder.interactions
        #: Fixed by the first input that is learned from.
        self.space: Space | None = None
        #: The names of that input's columns if it was a table, or else their number if it was an array.
        self.columns: list[str] | None = None
        self.positions: int | None = None
        #: The label and weight columns of a file, and whether its labels are words or numbers.
        self.label: str | None = None
        self.weight: str | None = None
        self.word_labels: bool | None = None
        #: What the learner needs: a label in every file that it learns from, and columns that are all numbers.
        self.needs_label = False
        self.numeric_only = False
        #: Whether a learner that started on a fixed number of features can take more.
        self.widens = False

    def encode(self, X: Any, grow: bool) -> Instances:
        """An array, a sparse matrix, a data frame or a list of dicts. Unless `grow`, new features are left out."""
        return self._encode(X, grow)[0]

    def examples(self, X: Any, grow: bool) -> Examples:
        """As `encode`, with the count of the missing values that have no slot to be NaN in."""
        instances, missing = self._encode(X, grow)
        return Examples(instances, missing=missing)

    def _encode(self, X: Any, grow: bool) -> tuple[Instances, int]:
        try:
            if isinstance(X, list | tuple) and (isinstance(X[0], Mapping) if X else True):
                return self.from_cells(self.dicts.read(X), grow) if X else (self._no_rows(), 0)
            if frames.is_frame(X):
                return self._from_frame(frames.from_frame(X), grow)
            if (table := as_table(X, self._has_words())) is not None:
                return self._from_frame(frames.from_array(table), grow)
            return self._from_instances(as_instances(X), grow)
        except RowError as error:
            raise DataError(f"Row {error.row}: {error.cause}.") from None

    def _no_rows(self) -> Rows:
        return Rows.from_dense(np.zeros((0, self.space.shape[-1] if self.space and self.space.shape else 0)))

    def _has_words(self) -> bool:
        return bool(self.schema.told) or not {NUMBER}.issuperset(self.schema.kinds.values())

    def _from_instances(self, X: Instances, grow: bool) -> tuple[Instances, int]:
        is_rows = isinstance(X, Rows)
        shape = (X.width,) if is_rows else X.shape[1:]
        is_plain = self.coder.is_plain() and not self._has_words()
        if self.space is None and (is_plain or not is_rows):
            if grow:
                self.space, self.positions = Space(shape, not is_rows and np.iscomplexobj(X)), shape[-1]
            return X, 0
        if self.space and self.space.shape == shape and is_plain and len(self.vocabulary) <= shape[-1]:
            return X, 0
        if not is_rows or (self.space and len(self.space.shape) == 2):
            assert self.space is not None
            if len(self.space.shape) == len(shape) == 1:
                self._check_width(shape[0], self.space.shape[0])
            expected = f"of shape {self.space.shape}" if self.space.shape else "that are real rows"
            raise DataError(
                f"X has {shape[-1]} features, but the model is expecting instances {expected}, not {shape}."
            )
        if X.dense or self._has_words():
            return self._from_frame(frames.from_array(X.to_dense()), grow)
        self._check_width(X.width, self._array_width())
        if self.space is None and grow:
            self.positions = X.width
        self.open_stream(grow)
        return self.coder.from_sparse(X, self.columns, grow)

    def _array_width(self) -> int | None:
        return self.positions if self.columns is None else len(self.columns)

    def _check_width(self, width: int, expected: int | None, source: str = "X") -> None:
        if expected not in (None, width):
            raise DataError(f"{source} has {width} features, but the model is expecting {expected} features as input.")

    def _from_frame(self, frame: frames.Frame, grow: bool) -> tuple[Instances, int]:
        count, width = frame.shape
        names = frame.names if frame.names and all(isinstance(name, str) for name in frame.names) else None
        if names is None:
            self._check_width(width, self._array_width())
        offered = dict(enumerate(names or self.columns or map(str, range(width))))
        plan = self.plan(offered, frame.judge, grow, "X", named=names is not None)
        if frame.matrix is not None and self._is_dense(plan):
            order = [position for position, _, _ in plan]
            return Rows.from_dense(frame.matrix if order == list(range(width)) else frame.matrix[:, order]), 0
        columns = []
        for position, name, column in plan:
            values, others = convert(column, cells := frame.cells(position))
            if others:
                raise RowError(others[0], complaint(name, column, cells[others[0]]))
            columns.append(values)
        return self.assemble(plan, columns, count, grow)

    def plan(
        self, offered: dict[int, str], judge: Callable[[int], Column], grow: bool, source: str, named: bool = True
    ) -> list[Placed]:
        """How to read a table with these columns, by position. `judge` says what a column looks like."""
        schema, first = self.schema, self.space is None
        self._require_rows()
        if first:
            schema.check_told(list(offered.values()), source)
        elif self.positions and not set(map(str, range(self.positions))) <= set(offered.values()):
            self._check_width(len(offered), self.positions, source)
            offered = {position: str(j) for j, position in enumerate(offered)}
        self._name_positions()
        known, others = schema.match(offered, source)
        if self._array_width() is not None and not grow:
            others = {at: name for at, name in others.items() if self.slot_of_key(name) is not None or self.positions}
        new = self._judged(others, judge, source, check_shared=not (grow or first or known))
        # Each file may have its own way to write dates.
        known = [
            Placed(at, name, found if column.kind == "date" and (found := judge(at)).kind == "date" else column)
            for at, name, column in known
        ]
        plan = [placed for placed in known + new if placed.column != IGNORED]
        if first and not plan:
            raise DataError(f"{source} has 0 feature(s) (shape=(n, 0)) while a minimum of 1 is required.")
        if first:
            self.interactions.check(name for _, name, _ in plan)
        if grow and (new or first):
            self._adopt(new, plan, named)
        return plan

    def _judged(
        self, columns: dict[int, str], judge: Callable[[int], Column], source: str, check_shared: bool
    ) -> list[Placed]:
        """The kinds of columns that no table has had. Dicts or sparse text may have brought their features before."""
        if not columns and not check_shared:
            return []
        slots = self.vocabulary.slots(PLAIN, columns.values(), grow=False) if self.coder.vocabulary.bits == 0 else None
        numeric = {
            name for name, slot in zip(columns.values(), () if slots is None else slots, strict=False) if slot >= 0
        }
        grouped = self._group_names() if len(numeric) < len(columns) else {}
        if check_shared and slots is not None and not numeric and grouped.keys().isdisjoint(columns.values()):
            example = "".join(f", such as {name!r}" for name in self.names(range(min(len(self.vocabulary), 1))))
            raise DataError(f"{source} shares no column with the model's features{example}.")
        placed = []
        for position, name in columns.items():
            column = self._told(name) or (NUMBER if name in numeric and name not in grouped else judge(position))
            if column == NUMBER and name not in numeric and grouped.get(name):
                column = CATEGORY
            placed.append(Placed(position, name, self.usable(name, column, source)))
        return placed

    def usable(self, name: str, column: Column, source: str) -> Column:
        """A learner that takes numbers only ignores dates, and refuses words."""
        if not self.numeric_only or column in (NUMBER, IGNORED):
            return column
        if column.kind == "date":
            return IGNORED
        raise DataError(
            f"Column {name!r} of {source} is not numeric, and this learner takes numbers only. "
            f"Leave it out with --ignore {name!r}."
        )

    def _group_names(self) -> dict[str, bool]:
        """The columns and namespaces that have features of their own, and whether those are categories."""
        paths = self.vocabulary.state(len(self.vocabulary))["groups"]
        return {
            path[0][1].encode("latin-1").decode(errors="replace"): bool(path[0][0]) for path in sorted(paths) if path
        }

    def _told(self, name: str) -> Column | None:
        return IGNORED if name in (self.label, self.weight) else self.schema.told_kind(name)

    def _adopt(self, new: list[Placed], plan: list[Placed], named: bool) -> None:
        first, numeric = self.space is None, all(column == NUMBER for _, _, column in plan)
        if first:
            self.space = Space((len(plan),) if numeric and self.coder.is_plain() else ())
            self.columns, self.positions = ([name for _, name, _ in new], None) if named else (None, len(new))
        else:
            unseen = [name for _, name, column in new if column != IGNORED and self.slot_of_key(name) is None]
            self._check_widening(unseen[:1])
        self.declare({name: column for _, name, column in new}, required=first)
        if first and self.space and self.space.shape:
            self.vocabulary.slots(PLAIN, (name for _, name, _ in plan))

    def declare(self, kinds: dict[str, Column], required: bool = False) -> None:
        """Fix the kinds of more columns or keys."""
        schema = self.schema
        self.schema = Schema(schema.told, schema.kinds | kinds, len(kinds) if required else schema.required)
        vars(self).pop("dicts", None)

    def _is_dense(self, plan: Sequence[Placed]) -> bool:
        fits = self.space is None or (self.space.shape == (len(plan),) and len(self.vocabulary) == len(plan))
        return fits and self.coder.is_plain() and all(column == NUMBER for _, _, column in plan)

    def assemble(self, plan: Sequence[Placed], columns: Sequence[Any], count: int, grow: bool) -> tuple[Rows, int]:
        """Rows from converted columns, and the count of the missing values that are not in them as NaN."""
        if self._is_dense(plan):
            return Rows.from_dense(side_by_side(columns, count)), 0
        return self.coder.from_columns(plan, columns, count, grow)

    @functools.cached_property
    def dicts(self) -> DictReader:
        return DictReader(self._key, self.coder.codes, self.numeric_only)

    def _key(self, name: str) -> Key:
        if self.columns is not None:
            name = self.schema.known_name(name) or name
        column = self.schema.kinds.get(name) or self._told(name)
        number = self.coder.number_code(name) if column in (None, NUMBER) else -1
        return Key(name, IGNORED if column == IGNORED else column, number)

    def from_cells(self, cells: Cells, grow: bool) -> tuple[Rows, int]:
        """Rows from what `dicts` has read."""
        self.open_stream(grow)
        since = len(self.vocabulary)
        found = self.coder.from_cells(cells, grow)
        if self.space and self.space.shape and not self.widens and len(self.vocabulary) > since:
            new = self.vocabulary.names([since])
            self.vocabulary.truncate(since)
            self._check_widening(new)
        return found

    def _check_widening(self, new: list[str]) -> None:
        if new and self.space and self.space.shape and not self.widens:
            raise DataError(
                f"{new[0]!r} is a new feature, but this learner was started for exactly {self.space.shape[0]}. "
                "Leave it out, or start on dicts or sparse text, where features may appear at any row."
            )

    def open_stream(self, grow: bool) -> None:
        """Get ready for features that come by name. Column j of the arrays that the model has learned is "j"."""
        self._require_rows()
        if self.space is None and grow:
            self.space = Space()
        self._name_positions()

    def _require_rows(self) -> None:
        if self.space and len(self.space.shape) == 2:
            raise DataError(f"The model takes matrices of shape {self.space.shape}, not rows of features.")

    def _name_positions(self) -> None:
        """An array's columns get their names only when something asks for them by name."""
        if self.space and self.space.shape and not len(self.vocabulary):
            self.vocabulary.slots(PLAIN, map(str, range(self.space.shape[0])))

    def slot_of_key(self, key: Any) -> int | None:
        """The slot of a number under this key of a dict, if it is a known feature and nothing else follows from it."""
        if self.space is None or len(self.space.shape) == 2 or not self.coder.is_plain():
            return None
        self._name_positions()
        name, _, number = self._key(str(key))
        slot = self.vocabulary.slot(PLAIN, name, grow=False) if number >= 0 else -1
        return slot if slot >= 0 else None

    def describe(self) -> dict[str, str]:
        """How each column is read."""
        said = {
            "text": "text (words and word pairs)" if self.encoding.word_pairs else "text (words)",
            "date": "date (time, weekday, month and hour)",
        }
        described = {name: said.get(column.kind, column.kind) for name, column in self.schema.kinds.items()}
        for name, column in self.schema.kinds.items():
            if column == IGNORED and not self._told(name):
                described[name] = "ignored (a date, and this learner takes numbers only)"
        return described | {name: role for name, role in ((self.weight, "weight"), (self.label, "label")) if name}

    def names(self, slots: Sequence[int]) -> list[str]:
        """What users call the features in these slots."""
        return self.vocabulary.names(slots) if len(self.vocabulary) else [str(slot) for slot in slots]

    def mark(self) -> Any:
        """A cheap note of the present, for `undo` to go back to if the rows encoded since are refused."""
        return self.space, self.schema, self.columns, self.positions, len(self.vocabulary)

    def undo(self, mark: Any) -> None:
        self.space, self.schema, self.columns, self.positions, width = mark
        self.vocabulary.truncate(width)
        vars(self).pop("dicts", None)

    def state(self, width: int) -> State:
        """All that is known of the first `width` slots. A reader in another thread may have gone further."""
        schema, space = self.schema, self.space
        is_array = space and space.shape and not schema.kinds and width <= space.shape[-1]
        return {
            "space": space and [list(space.shape), space.complex],
            "kinds": [[name, *column] for name, column in schema.kinds.items()],
            "required": schema.required,
            "vocabulary": None if is_array else self.vocabulary.state(width),
            **{name: getattr(self, name) for name in _NOTED},
        }

    def restore(self, state: State) -> None:
        self.space = state["space"] and Space(tuple(state["space"][0]), state["space"][1])
        kinds = {name: Column(*column) for name, *column in state["kinds"]}
        self.schema = Schema(self.schema.told, kinds, state["required"])
        vars(self).update({name: state[name] for name in _NOTED})
        vars(self).pop("dicts", None)
        if state["vocabulary"] is not None:
            self.vocabulary.restore(state["vocabulary"])

    def __getstate__(self) -> dict[str, Any]:
        """The reader of dicts holds numbers of groups, which are not kept."""
        return {name: value for name, value in vars(self).items() if name != "dicts"}
