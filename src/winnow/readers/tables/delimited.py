"""CSV and TSV, a block of lines at a time, so that memory is flat and every row keeps its line number."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError
from winnow.features.columns import NUMBER, Column, folded, judge_text
from winnow.features.examples import Examples
from winnow.features.texts import Texts
from winnow.readers.tables.database import Database
from winnow.readers.tables.layout import judge_decimal, read_layout
from winnow.readers.tables.lines import Block, Lines, open_lines
from winnow.readers.tables.parser import Parser
from winnow.readers.tables.sheet import Reading, Sheet

BLOCK_BYTES = 2**22
# DuckDB sets up each column anew for each block, so a wide table needs longer blocks.
BYTES_A_COLUMN = 2**12

_TOTALS = ("total", "totals", "grand total", "sum")


def read_delimited(reading: Reading) -> Iterator[Examples]:
    with open_lines(reading.path, reading.source, reading.options.encoding) as lines, Database() as database:
        table, size = _Table(reading, lines, database), BLOCK_BYTES
        while (block := lines.take(size)).text:
            yield from table.examples(block)
            size = max(BLOCK_BYTES, BYTES_A_COLUMN * table.parser.width * (not table.parser.has_split))


class _Table:
    """A file whose first rows have been judged."""

    def __init__(self, reading: Reading, lines: Lines, database: Database) -> None:
        self.reading, self.lines, features = reading, lines, reading.features
        self.dialect, names, sample, hint = read_layout(lines, reading)
        self.first_column = sample[0]
        if reading.decimal is None:
            untold = (cells for name, cells in zip(names, sample, strict=True) if not features.schema.told_kind(name))
            reading.decimal = judge_decimal(reading.source, itertools.chain(*untold), self.dialect.delimiter)

        def judge(position: int) -> Column:
            date_format = reading.options.date_format or features.schema.date_format(names[position])
            return judge_text(names[position], sample[position], reading.decimal or ".", date_format)

        try:
            self.sheet = sheet = Sheet(reading, names, judge)
        except DataError as error:
            raise DataError(f"{error}{hint}") if hint else error from None
        if sheet.label is not None:
            reading.judge_labels(sample[sheet.label])
        wanted = {*(at for at, _, _ in sheet.plan), sheet.label, sheet.weight}
        numbers = [at for at, _, column in sheet.plan if column == NUMBER]
        others = [sheet.weight, sheet.label if reading.words is False else None]
        self.numeric = {at for at in [*numbers, *others] if at is not None}
        self.parser = Parser(database, self.dialect, len(names), sorted(at for at in wanted if at is not None), numbers)
        for at in self.numeric:
            self.parser.adapt(at, sample[at], reading.decimal or ".")

    def examples(self, block: Block) -> Iterator[Examples]:
        reading, parser, lines = self.reading, self.parser, self.lines
        numbers, faults = np.arange(block.line_count) + block.first_line, dict[int, str]()
        matrix, cells = parser.split(block, reading.decimal or ".") or (None, None)
        if cells is None:
            cells = parser.parse(block.text, block.line_count, reading.decimal or ".", serial=False)
            if cells is None or _has_blank_row(cells):
                cells, numbers, faults = self._tidied(block)
        unconverted = {
            at: list(cells[at]) for at in self.numeric & cells.keys() if not isinstance(cells[at], np.ndarray)
        }
        if reading.decimal is None:
            texts = itertools.chain(*unconverted.values())
            reading.decimal = judge_decimal(reading.source, texts, self.dialect.delimiter)
        for at, texts_of_column in unconverted.items():
            parser.adapt(at, texts_of_column, reading.decimal or ".")
        if len(numbers) and parser.width > 1 and self._ends_with_totals(cells.get(0)) and lines.ends_here():
            faults[int(numbers[-1])] = "it is a row of totals"
        return self.sheet.examples((cells | unconverted).__getitem__, numbers, faults, lines.progress(), matrix)

    def _tidied(self, block: Block) -> tuple[dict[int, Any], Array, dict[int, str]]:
        """The cells by column, the line of each row, and what is wrong with the rows that are left out."""
        reading, parser = self.reading, self.parser
        text, starts, faults, rest = self.dialect.tidy(block, parser.width, self.lines.ended)
        self.lines.put_back(rest, unfinished=bool(rest))
        if (cells := parser.parse(text, len(starts), reading.decimal or ".", serial=True)) is None:
            raise DataError(f"{reading.source} cannot be read from line {block.first_line} on: {parser.error}.")
        return cells, np.array(starts, np.int64), faults

    def _ends_with_totals(self, first_column: Any) -> bool:
        if not isinstance(first_column, list | Texts) or folded(last := first_column[-1]) not in _TOTALS:
            return False
        return list(first_column).count(last) == 1 >= self.first_column.count(last)


def _has_blank_row(cells: dict[int, Any]) -> bool:
    blank: Any = True
    for column in cells.values():
        if isinstance(column, list):
            blank = blank & ~np.fromiter(map(bool, map(str.strip, column)), bool, len(column))
        else:
            blank = blank & np.isnan(column)
        if not blank.any():
            return False
    return True
