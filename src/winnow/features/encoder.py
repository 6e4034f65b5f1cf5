"""From arrays, frames, dicts and the columns of files to what a learner takes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, RowError
from winnow.features import frames
from winnow.features.arrays import are_strings, as_instances, as_table
from winnow.features.coder import side_by_side
from winnow.features.columns import CATEGORY, IGNORED, NUMBER, Column, complaint, convert, warn_of_prose
from winnow.features.entries import Cells
from winnow.features.examples import Examples
from winnow.features.memory import Memory
from winnow.features.schema import Encoding, Placed, listed, non_numeric
from winnow.features.vocabulary import PLAIN
from winnow.learners.batch import Instances, Rows, Space
from winnow.limits import require_memory

__all__ = ["Encoding", "Features"]


class Features(Memory):
    """Turns input into instances. The same rows give the same features in whatever form they come."""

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
            if are_strings(X):
                return self._encode(self._messages(X), grow)
            if (table := as_table(X, self._has_words())) is not None:
                return self._from_frame(frames.from_array(table), grow)
            return self._from_instances(as_instances(X), grow)
        except RowError as error:
            raise DataError(f"Row {error.row}: {error.cause}.") from None

    def _messages(self, texts: Any) -> list[dict[str, Any]]:
        """Bare strings are the cells of the one text column, if the model has no other."""
        names = listed(self.encoding.text)
        if len(names) != 1 or sum(column != IGNORED for column in self.schema.kinds.values()) > 1:
            raise DataError(
                "X has bare strings, which suit only a model with one column, of text, such as "
                "AutoClassifier(text='message'). Otherwise give dicts, a data frame or a 2D array."
            )
        return [{names[0]: text} for text in texts]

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
        if X.dense or self._has_words() or self.keeps_missing:
            require_memory(8 * len(X) * X.width * (not X.dense), "The columns of X", "Pass fewer rows at once.")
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
            raise DataError(f"{source} has {width} features, but winnow is expecting {expected} features as input.")

    def _from_frame(self, frame: frames.Frame, grow: bool) -> tuple[Instances, int]:
        count, width = frame.shape
        names = frame.names if frame.names and all(isinstance(name, str) for name in frame.names) else None
        if names is None:
            self._check_width(width, self._array_width())
        offered = dict(enumerate(names or self.columns or map(str, range(width))))
        first = self.space is None
        plan = self.plan(offered, frame.judge, grow, "X", named=names is not None)
        if frame.matrix is not None and self._is_dense(plan):
            order = [position for position, _, _ in plan]
            return Rows.from_dense(frame.matrix if order == list(range(width)) else frame.matrix[:, order]), 0

        def converted(position: int, name: str, column: Column) -> Any:
            values, misfits = convert(column, cells := frame.cells(position))
            if misfits:
                raise RowError(misfits[0], complaint(name, column, cells[misfits[0]]))
            return values

        numbers = side_by_side([converted(*placed) for placed in plan if placed.column == NUMBER], count)
        others = [converted(*placed) for placed in non_numeric(plan)]
        if first:
            self.check_categories(plan, others)
        return self.assemble(plan, numbers, others, grow)

    def check_categories(self, plan: Sequence[Placed], others: Sequence[Any]) -> None:
        """Warn of text that no setting names, among the converted non-numeric columns of a model's first rows."""
        for (_, name, column), cells in zip(non_numeric(plan), others, strict=True):
            if column == CATEGORY and not self.schema.told_kind(name):
                warn_of_prose(name, cells)

    def plan(
        self, offered: dict[int, str], judge: Callable[[int], Column], grow: bool, source: str, named: bool = True
    ) -> list[Placed]:
        """How to read a table with these columns, by position. `judge` says what a column looks like."""
        schema, first = self.schema, self.space is None
        self._require_rows()
        if first:
            schema.check_told(list(offered.values()), source)
        elif self.positions:
            offered = self._numbered(offered, self.positions, source)
        self._name_positions()
        known, others = schema.match(offered, source)
        if self._array_width() is not None and not grow:
            others = {at: name for at, name in others.items() if self._is_known(name)}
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

    def _numbered(self, offered: dict[int, str], width: int, source: str) -> dict[int, str]:
        """The columns of a table for a model of arrays: those named 0, 1, 2... if it has them all, else by position."""
        places = {name: position for position, name in offered.items()}
        if all(str(j) in places for j in range(width)):
            return {places[str(j)]: str(j) for j in range(width)} | offered
        self._check_width(len(offered), width, source)
        return {position: str(j) for j, position in enumerate(offered)}

    def _is_known(self, name: str) -> bool:
        """Whether a column that no table has had is one of the model's arrays, or has come in its dicts since."""
        if self.positions and name.isdecimal() and int(name) < self.positions:
            return True
        return self.slot_of_key(name) is not None or name in self._group_names()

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

    def _adopt(self, new: list[Placed], plan: list[Placed], named: bool) -> None:
        first, numeric = self.space is None, all(column == NUMBER for _, _, column in plan)
        if first:
            self.space = Space((len(plan),) if numeric and self.coder.is_plain() else ())
            self.columns, self.positions = ([name for _, name, _ in new], None) if named else (None, len(new))
        else:
            self._check_widening([name for _, name, column in new if column != IGNORED and not self._is_known(name)])
        self.declare({name: column for _, name, column in new}, required=first)
        if first and self.space and self.space.shape:
            self.vocabulary.slots(PLAIN, (name for _, name, _ in plan))

    def _is_dense(self, plan: Sequence[Placed]) -> bool:
        fits = self.space is None or (self.space.shape == (len(plan),) and len(self.vocabulary) == len(plan))
        return fits and self.coder.is_plain() and all(column == NUMBER for _, _, column in plan)

    def assemble(self, plan: Sequence[Placed], numbers: Array, others: Sequence[Any], grow: bool) -> tuple[Rows, int]:
        """As `Coder.from_columns`. The count is of the missing values that are not in the rows as NaN."""
        if self._is_dense(plan):
            return Rows.from_dense(numbers), 0
        rows, missing = self.coder.from_columns(plan, numbers, others, grow)
        return self.with_gaps(rows), missing

    def from_cells(self, cells: Cells, grow: bool) -> tuple[Rows, int]:
        """Rows from what `dicts` has read."""
        self.open_stream(grow)
        since = len(self.vocabulary)
        rows, missing = self.coder.from_cells(cells, grow)
        if self.space and self.space.shape and not self.widens and len(self.vocabulary) > since:
            new = self.vocabulary.names([since])
            self.vocabulary.truncate(since)
            self._check_widening(new)
        return self.with_gaps(rows), missing

    def with_gaps(self, rows: Rows) -> Rows:
        """The rows with NaN for absent features, if a learner that tells the two apart would read them as zeros."""
        if not (self.keeps_missing and self.space and self.space.shape):
            return rows
        width = max(rows.width, *self.space.shape)
        require_memory(8 * len(rows) * width, "The columns of these rows", "Pass fewer rows at once.")
        present = rows.replace(values=np.ones(len(rows.values))).to_dense(width)
        return Rows.from_dense(np.where(present, rows.to_dense(width), np.nan))

    def _check_widening(self, new: list[str]) -> None:
        if new and self.space and self.space.shape and not self.widens:
            raise DataError(
                f"{new[0]!r} is a new feature, but this learner was started for exactly {self.space.shape[0]}. "
                "Leave it out, or start on dicts or sparse text, where features may appear at any row."
            )
