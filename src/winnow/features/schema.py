"""Which columns a model knows, and of what kind each is."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from winnow.errors import DataError, SettingError, suggest
from winnow.features.columns import CATEGORY, IGNORED, NUMBER, TEXT, Column, folded
from winnow.learners.base import Settings


class Encoding(Settings):
    """How columns, keys and namespaces become features."""

    #: Columns that are bags of words, and whether neighbouring words also count as pairs.
    text: Sequence[str] = ()
    word_pairs: bool = False
    #: Columns whose numbers are only names.
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    #: Pairs "a*b" of columns or namespaces whose features are multiplied together; "*" is all pairs.
    interactions: Sequence[str] = ()
    #: Hash the features into 2**bits slots, so that memory is bounded and names are lost.
    bits: int | None = None


class Placed(NamedTuple):
    """A column of some input, under the name that the model has for it."""

    position: int
    name: str
    column: Column


def non_numeric(plan: Sequence[Placed]) -> list[Placed]:
    return [placed for placed in plan if placed.column != NUMBER]


class Names:
    """Finds a name as it is, or else whatever its padding and case, if that leaves no doubt."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = {name: position for position, name in enumerate(names)}
        self.loose: dict[str, int | None] | None = None

    def find(self, name: str) -> int | None:
        if name in self.exact:
            return self.exact[name]
        if self.loose is None:
            self.loose = {}
            for known, position in self.exact.items():
                self.loose[folded(known)] = None if folded(known) in self.loose else position
        return self.loose.get(folded(name))


class Schema:
    """The kinds that the settings tell, and those that have been judged from tables. It is replaced, never changed."""

    def __init__(self, told: dict[str, Column], kinds: dict[str, Column], required: int = 0) -> None:
        self.told, self.kinds = told, kinds
        #: The model's first table had the first so many of `kinds`. Every later table must have them too.
        self.required = required
        self._told = list(told.values()), Names(told)
        self._known = list(kinds), Names(kinds)

    @classmethod
    def from_encoding(cls, encoding: Encoding) -> "Schema":
        told: dict[str, Column] = {}
        for column, names in (TEXT, encoding.text), (CATEGORY, encoding.categorical), (IGNORED, encoding.ignore):
            for name in listed(names):
                if told.setdefault(name, column) != column:
                    raise SettingError(f"Column {name!r} cannot be both {told[name].kind} and {column.kind}.")
        return cls(told, {})

    def told_kind(self, name: str) -> Column | None:
        position = self._told[1].find(name) if self.told else None
        return None if position is None else self._told[0][position]

    def known_name(self, name: str) -> str | None:
        position = self._known[1].find(name)
        return None if position is None else self._known[0][position]

    def date_format(self, name: str) -> str | None:
        column = self.kinds.get(self.known_name(name) or name, NUMBER)
        return column.date_format if column.kind == "date" else None

    def check_told(self, names: Sequence[str], source: str) -> None:
        """Refuse a setting that names a column that is not there."""
        lookup = Names(names)
        for name, column in self.told.items():
            if lookup.find(name) is None:
                setting = {"category": "categorical", "ignored": "ignore"}.get(column.kind, column.kind)
                is_list = all(lookup.find(part) is not None for part in name.split(","))
                hint = f"Name one column at a time: --{setting} A --{setting} B." if is_list else suggest(name, names)
                raise DataError(f"{source} has no feature column {name!r}, which `{setting}` names. {hint}")

    def match(self, offered: dict[int, str], source: str) -> tuple[list[Placed], dict[int, str]]:
        """The known columns among those offered, in the model's order, and then the others."""
        positions, names = list(offered), list(offered.values())
        lookup, placed, others = Names(names), [], dict(offered)
        if len(lookup.exact) < len(names):
            twice = next(name for position, name in enumerate(names) if lookup.exact[name] != position)
            raise DataError(f"{source} has two columns named {twice!r}. Rename one.")
        for number, (name, column) in enumerate(self.kinds.items()):
            found = lookup.find(name)
            if found is not None and (names[found] == name or names[found] not in self.kinds):
                if others.pop(positions[found], None) is not None:
                    placed.append(Placed(positions[found], name, column))
            elif number < self.required and column != IGNORED:
                unknown = [other for other in names if self.known_name(other) is None]
                hint = f" Its other columns are {', '.join(map(repr, unknown[:12]))}." if unknown else ""
                raise DataError(f"{source} has no column {name!r}, which the model was trained on.{hint}")
        return placed, others


def listed(names: Any) -> list[str]:
    """A setting that names columns, as a list. It may be one name, and an array's columns go by their numbers."""
    if names is None:
        return []
    return list(map(str, names)) if isinstance(names, Iterable) and not isinstance(names, str) else [str(names)]
