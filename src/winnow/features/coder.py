"""From named cells to rows of slots."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.features import dates
from winnow.features.columns import NUMBER, TEXT
from winnow.features.entries import NAME, VALUE, WORD_PAIRS, WORDS, Cells, Filler, Room, code, lowered
from winnow.features.interactions import Interactions
from winnow.features.schema import Encoding, Placed, listed, non_numeric
from winnow.features.sums import summed
from winnow.features.texts import Texts, row_by_row
from winnow.features.vocabulary import CATEGORY, NAMESPACE, PLAIN, Vocabulary
from winnow.learners.batch import Rows

#: The code of a number that no interaction names.
PLAIN_NUMBER = code(PLAIN, 0, NAME)


class Coder:
    """Each method gives sparse rows with their interactions, and the count of missing values left out of them."""

    def __init__(self, encoding: Encoding) -> None:
        self.vocabulary = Vocabulary(encoding.bits)
        self.interactions = Interactions(listed(encoding.interactions))
        self.word_mode = WORD_PAIRS if encoding.word_pairs else WORDS
        self.keeps_zeros = False

    def is_plain(self) -> bool:
        """Whether a number is one feature with a slot of its own."""
        return not self.interactions and not self.vocabulary.bits

    def number_code(self, name: str) -> int:
        return code(PLAIN, self.interactions.field(name), NAME)

    def codes(self, name: str) -> tuple[int, int, int]:
        """The codes of a column's category, of its words and of its linear time."""
        field, namespace = self.interactions.field(name), self.vocabulary.group(name, NAMESPACE)
        category = self.vocabulary.group(name, CATEGORY)
        return code(category, field, VALUE), code(namespace, field, self.word_mode), code(namespace, field, NAME)

    def from_cells(self, cells: Cells, grow: bool, *numbers: Array) -> tuple[Rows, int]:
        since, text = len(self.vocabulary), cells.text
        cells = cells._replace(codes=np.asarray(cells.codes, np.int64))
        has_words = len(text) < 2**12 or (cells.codes & WORDS).any()
        room = Room(len(cells.starts) - 1, len(cells.codes), len(text), len(text) // 3 * int(has_words))
        filler = Filler.start(self.vocabulary, self.keeps_zeros, room, *numbers)
        missing, rows = filler.fill(cells, grow), filler.rows
        rows.values, rows.slots = rows.values[: rows.starts[-1]], rows.slots[: rows.starts[-1]]
        if self.interactions:
            rows = self.interactions.expand(rows, filler.value_fields, self.vocabulary, since, grow)
        return rows, missing

    def from_columns(
        self, plan: Sequence[Placed], numbers: Array, others: Sequence[Any], grow: bool
    ) -> tuple[Rows, int]:
        """The plan's numeric columns side by side, and its others, each converted as its kind says."""
        numeric = [(PLAIN, name, name) for _, name, column in plan if column == NUMBER]
        times: list[Array] = []
        texts: list[tuple[int, Texts]] = []
        count, missing = len(numbers), 0
        for (_, name, column), values in zip(non_numeric(plan), others, strict=True):
            category, words, time = self.codes(name)
            if column.kind == "date":
                years, parts = dates.features_of_many(values)
                numeric.append((time >> 32, "years", name))
                times.append(years)
                texts += [(category, Texts.of(names)[which]) for names, which in parts]
            elif column == TEXT:
                texts.append((words, Texts.of(list(map(lowered, values)))))
                missing += values.count("")
            else:
                texts.append((category, values))
                missing += values.count_empty()
        groups, names, owners = zip(*numeric, strict=True) if numeric else ((), (), ())
        slots = self.vocabulary.slots(np.array(groups, np.int64), names, grow)
        number_codes = slots << 32 | np.array(list(map(self.number_code, owners)), np.int64)
        codes = np.tile(np.array([each for each, _ in texts], np.int64), count)
        text = row_by_row([column for _, column in texts])
        cells = Cells(text, codes, 1.0, np.arange(count + 1) * len(texts), missing)
        return self.from_cells(cells, grow, np.column_stack([numbers, *times]) if times else numbers, number_codes)

    def from_sparse(self, rows: Rows, names: Sequence[str] | None, grow: bool) -> tuple[Rows, int]:
        """The rows of a sparse matrix, whose column j is called `names[j]`, or else "j"."""
        since, starts = len(self.vocabulary), rows.starts - rows.starts[0]
        used, firsts, which = np.unique(rows.slots[rows.starts[0] : rows.starts[-1]], True, True)
        order = np.argsort(firsts)
        called = [str(j) if names is None else names[j] for j in used[order].tolist()]
        rank = np.argsort(order)[which]
        slots, values = self.vocabulary.slots(PLAIN, called, grow)[rank], rows.stored()
        left_out = np.isnan(values) & bool(self.vocabulary.bits)
        kept = (slots >= 0) & ~left_out
        starts = np.concatenate([[0], np.cumsum(kept)])[starts]
        rows = Rows(values[kept], slots[kept].astype(np.uint32), starts, len(self.vocabulary))
        if self.interactions:
            fields = np.array(list(map(self.interactions.field, called)), np.int32)[rank][kept]
            rows = self.interactions.expand(rows, fields, self.vocabulary, since, grow)
        return summed(rows) if self.vocabulary.bits else rows, int(left_out.sum())


def side_by_side(columns: Sequence[Array], count: int) -> Array:
    """The columns as one C-ordered matrix."""
    return np.ascontiguousarray(np.array(columns, np.float64).reshape(len(columns), count).T)
