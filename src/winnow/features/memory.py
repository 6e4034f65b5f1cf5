"""What a model remembers of its features."""

import functools
from collections.abc import Sequence
from typing import Any

from winnow.errors import DataError
from winnow.features.coder import Coder
from winnow.features.columns import IGNORED, NUMBER, Column
from winnow.features.dicts import DictReader, Key
from winnow.features.schema import Encoding, Schema
from winnow.features.vocabulary import PLAIN
from winnow.learners.base import State
from winnow.learners.batch import Space

_NOTED = ("columns", "positions", "label", "weight", "word_labels")


class Memory:
    """The shape of the input, the kinds of its columns, and which feature has which slot."""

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

    @property
    def keeps_missing(self) -> bool:
        """Whether the learner tells a missing value from a zero, so that zeros must be kept."""
        return self.coder.keeps_zeros

    @keeps_missing.setter
    def keeps_missing(self, keeps: bool) -> None:
        self.coder.keeps_zeros = keeps

    def _told(self, name: str) -> Column | None:
        return IGNORED if name in (self.label, self.weight) else self.schema.told_kind(name)

    def keys_are_names(self) -> bool:
        """Whether no setting or table gives any key a meaning of its own."""
        is_told = self.schema.told or self.schema.kinds or self.label or self.weight
        return self.coder.is_plain() and not is_told

    def declare(self, kinds: dict[str, Column], required: bool = False) -> None:
        """Fix the kinds of more columns or keys."""
        schema = self.schema
        self.schema = Schema(schema.told, schema.kinds | kinds, len(kinds) if required else schema.required)
        vars(self).pop("dicts", None)

    @functools.cached_property
    def dicts(self) -> DictReader:
        return DictReader(self._key, self.coder, self.numeric_only)

    def _key(self, name: str) -> Key:
        if self.columns is not None:
            name = self.schema.known_name(name) or name
        column = self.schema.kinds.get(name) or self._told(name)
        number = self.coder.number_code(name) if column in (None, NUMBER) else -1
        return Key(name, IGNORED if column == IGNORED else column, number)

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
                described[name] = "ignored (a date)"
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
