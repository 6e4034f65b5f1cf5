"""Products of pairs of features, made row by row."""

from collections.abc import Iterable, Sequence

import numpy as np

from winnow._jit import Array, compiled, shared
from winnow._jit.words import at, wide
from winnow.errors import LimitError, SettingError, suggest
from winnow.features.sums import summed
from winnow.features.vocabulary import Vocabulary
from winnow.learners.batch import Rows
from winnow.limits import require_memory

MAX_PRODUCTS = 2**22
_ANY = -1


class Interactions:
    """Pairs "a*b" of fields, which are columns, keys or namespaces. "*" is every pair of features.

    A field with itself gives each unordered pair once, squares included.
    """

    def __init__(self, pairs: Sequence[str] = ()) -> None:
        pairs = [pairs] if isinstance(pairs, str) else list(pairs)
        #: The number of each field that is named, from 1.
        self.fields: dict[str, int] = {}
        found: dict[frozenset[int], list[int]] = {}
        for pair in pairs:
            names = [name.strip() for name in str(pair).split("*")]
            if pair != "*" and (len(names) != 2 or not all(names)):
                raise SettingError(
                    f"An interaction is two columns or namespaces, as in 'a*b', or '*' for all pairs, not {pair!r}."
                )
            numbers = [self.fields.setdefault(name, len(self.fields) + 1) for name in names if name]
            found.setdefault(frozenset(numbers), numbers)
        self.pairs = np.array([[_ANY, _ANY]] if "*" in pairs else list(found.values()), np.int64).reshape(-1, 2)

    def __bool__(self) -> bool:
        return len(self.pairs) > 0

    def field(self, name: str) -> int:
        """The number of a field, or 0 if no pair names it."""
        return self.fields.get(name, 0)

    def check(self, known: Iterable[str]) -> None:
        """Refuse a name that is not among all the fields that there are."""
        known = list(known)
        for name in self.fields:
            if name not in known:
                raise SettingError(f"An interaction names {name!r}, which is not a feature. {suggest(name, known)}")

    def expand(self, rows: Rows, fields: Array, vocabulary: Vocabulary, since: int, grow: bool) -> Rows:
        """Sparse rows with their products after their own features. A zero or a missing value has no products.

        `fields` has the field of each of `rows.values`, or of each column if the rows are dense. `since` is the length
        of the vocabulary before these rows were looked up: later slots are renumbered, as `Vocabulary.renumber` does.
        """
        if len(fields) < (rows.width if rows.dense else rows.starts[-1]):
            raise ValueError("Every value needs a field.")
        fields, lengths = np.ascontiguousarray(fields, np.int32), np.diff(rows.starts)
        members, counts = np.empty((2, lengths.max(initial=0)), np.int64), np.empty(len(rows), np.int64)
        _count(rows, fields, self.pairs, members, counts)
        if (most := int(counts.max(initial=0))) > MAX_PRODUCTS:
            raise LimitError(
                f"The interactions make {most:,} products in one row, and the limit is {MAX_PRODUCTS:,}. "
                "Name fewer pairs, or smaller namespaces."
            )
        size = int(counts.sum() + lengths.sum())
        require_memory(12 * size, f"The interactions of {len(rows):,} rows", "Pass fewer rows at once.")
        out, done = Rows(np.empty(size), np.empty(size, np.uint32), np.zeros(len(rows) + 1, np.int64), 0), 0
        while (done := _multiply(rows, fields, self.pairs, members, counts, vocabulary, grow, out, done)) < len(rows):
            vocabulary.reserve(int(counts[done]))
        return vocabulary.renumber(summed(out) if vocabulary.bits else out, since if grow else len(vocabulary))


@shared
def _gather(rows: Rows, t: int, fields: Array, field: int, members: Array) -> int:
    """List the positions of a field's values in row t, and count them."""
    start, count = rows.starts[t], 0
    for i in range(start, rows.starts[t + 1]):
        if abs(rows.values[i]) > 0 and (field == _ANY or fields[i - start if rows.dense else i] == field):
            members[count] = i
            count += 1
    return count


@compiled
def _count(rows: Rows, fields: Array, pairs: Array, members: Array, counts: Array) -> None:
    for t in range(len(counts)):
        counts[t] = 0
        for p in range(len(pairs)):
            m = _gather(rows, t, fields, pairs[p, 0], members[0])
            same = pairs[p, 0] == pairs[p, 1]
            counts[t] += m * (m + 1) // 2 if same else m * _gather(rows, t, fields, pairs[p, 1], members[1])


@compiled
def _multiply(
    rows: Rows,
    fields: Array,
    pairs: Array,
    members: Array,
    counts: Array,
    vocabulary: Vocabulary,
    grow: bool,
    out: Rows,
    first: int,
) -> int:
    """Fill `out` from row `first` on, up to a row for whose products the vocabulary has no room."""
    values, slots, dense = rows.values, rows.slots, rows.dense
    for t in range(first, len(counts)):
        if grow and not vocabulary.has_room(counts[t], 0):
            return t
        start, end = rows.starts[t], out.starts[t]
        for i in range(start, rows.starts[t + 1]):
            if values[i] != 0:
                out.slots[end], out.values[end] = i - start if dense else wide(slots[i]), values[i]
                end += 1
        for p in range(len(pairs)):
            m = _gather(rows, t, fields, pairs[p, 0], members[0])
            n = _gather(rows, t, fields, pairs[p, 1], members[1])
            same = pairs[p, 0] == pairs[p, 1]
            for k in range(m):
                i = members[0, k]
                a = i - start if dense else wide(slots[i])
                for other in range(k if same else 0, n):
                    j = members[1, at(other)]
                    value = values[at(i)] * values[at(j)]
                    if value != 0:
                        b = j - start if dense else wide(slots[at(j)])
                        slot = vocabulary.product(a, b, same, grow)
                        out.slots[at(end)], out.values[at(end)] = max(slot, 0), value
                        end += slot >= 0
        out.starts[t + 1] = end
    return len(counts)
