"""CSV and TSV. DuckDB parses one block of lines at a time, so memory is flat and every row keeps its line number."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError
from winnow.features.cells import NO_VALUE
from winnow.features.columns import NUMBER, Column, judge_text
from winnow.features.examples import Examples
from winnow.readers.tables import database
from winnow.readers.tables.layout import Layout, judge_decimal, read_layout
from winnow.readers.tables.lines import Block, Lines, open_lines
from winnow.readers.tables.sheet import Reading, Sheet

BLOCK_BYTES = 2**22
# DuckDB sets up each column anew for each block, so a wide table needs longer blocks.
_BYTES_A_COLUMN = 2**12

_QUERY = """
SELECT {wanted} FROM read_csv(
    $path, columns = {{{columns}}}, auto_detect = false, header = false, hive_partitioning = false, parallel = false,
    compression = 'none', new_line = '\\n', delim = $delimiter, quote = $quote, escape = $quote, comment = '',
    decimal_separator = $decimal, nullstr = $missing, {verbatim} max_line_size = $size, buffer_size = $size
)"""


def read_delimited(reading: Reading) -> Iterator[Examples]:
    with open_lines(reading.path, reading.source, reading.options.encoding) as lines:
        features = reading.features
        expected = [reading.label] if reading.label and reading.grow else [*(features.columns or ()), reading.label]
        table = _Table(reading, read_layout(lines, reading.format, reading.options, list(filter(None, expected))))
        size = max(BLOCK_BYTES, _BYTES_A_COLUMN * table.width)
        with database.connect() as (connection, scratch):
            while (block := lines.take(size)).text:
                cells, numbers, faults = table.read(_Parser(connection, scratch, table), block, lines)
                yield from table.sheet.examples(cells.__getitem__, numbers, faults, lines.progress())


class _Table:
    """A file whose first rows have been judged."""

    def __init__(self, reading: Reading, layout: Layout) -> None:
        self.reading, (self.dialect, names, sample) = reading, layout
        # A delimiter at the end of each line leaves a column with neither name nor cells.
        while len(names) > 1 and not names[-1] and not "".join(sample[len(names) - 1]).strip():
            names = names[:-1]
        self.width, schema = len(names), reading.features.schema
        names = [name or f"Unnamed: {position}" for position, name in enumerate(names)]
        if reading.decimal is None:
            in_use = (cells for name, cells in zip(names, sample, strict=False) if not schema.told_kind(name))
            cells = itertools.chain.from_iterable(in_use)
            reading.decimal = judge_decimal(reading.source, cells, self.dialect.delimiter)

        def judge(position: int) -> Column:
            name = names[position]
            date_format = reading.options.date_format or schema.date_format(name)
            return judge_text(name, sample[position], reading.decimal or ".", date_format)

        self.sheet = sheet = Sheet(reading, names, judge)
        #: The columns to read, and those of them that DuckDB may convert.
        self.wanted = sorted({at for at, _, _ in sheet.plan} | {sheet.label, sheet.weight} - {None})  # type: ignore[type-var]
        numeric = [at for at, _, column in sheet.plan if column == NUMBER] + [sheet.weight]
        if sheet.label is not None:
            reading.judge_labels(sample[sheet.label])
            numeric += [sheet.label] * (reading.words is False)
        self.numeric = {at for at in numeric if at is not None}
        self.plain = {at for at in self.numeric if _is_plain(sample[at], reading.decimal)}

    def read(self, parser: "_Parser", block: Block, lines: Lines) -> tuple[dict[int, Any], Array, dict[int, str]]:
        """The cells by column, the line of each row, and the faults of the rows that are left out."""
        cells = parser.parse(block.text, self.plain, block.line_count)
        if cells is not None and not _has_blank_row(cells):
            numbers, faults = np.arange(block.line_count) + block.first_line, {}
        else:
            text, starts, faults, rest = self.dialect.tidy(block, self.width, lines.ended)
            lines.put_back(rest)
            numbers = np.array(starts, np.int64)
            cells = parser.parse(text, self.plain, len(starts)) or parser.parse(text, set(), len(starts))
            if cells is None:
                raise DataError(f"{self.reading.source} cannot be read from line {block.first_line} on: {parser.error}")
        if self.reading.decimal is None:
            texts = itertools.chain.from_iterable(cells[at] for at in self.numeric if isinstance(cells[at], list))
            self.reading.decimal = judge_decimal(self.reading.source, texts, self.dialect.delimiter)
        return cells, numbers, faults


class _Parser:
    def __init__(self, connection: Any, scratch: str, table: _Table) -> None:
        self.connection, self.scratch, self.table, self.error = connection, scratch, table, "rows went astray"

    def parse(self, text: bytes, numeric: set[int], count: int) -> dict[int, Any] | None:
        """The wanted columns, as floats if `numeric` and else as strings. None unless the text is `count` good rows."""
        import duckdb

        table = self.table
        if not text:
            return {at: [] for at in table.wanted}
        Path(self.scratch).write_bytes(text)
        # Columns go by their positions, so nothing from the file is ever part of the SQL.
        verbatim = [f"c{at}" for at in table.wanted if at not in numeric]
        query = _QUERY.format(
            wanted=", ".join(f"c{at}" for at in table.wanted),
            columns=", ".join(f"c{at}: '{'DOUBLE' if at in numeric else 'VARCHAR'}'" for at in range(table.width)),
            verbatim=f"force_not_null = {verbatim}," if verbatim else "",
        )
        delimiter, quote = table.dialect.delimiter.decode(), table.dialect.quote.decode()
        parameters = {
            "path": database.pattern(self.scratch),
            "delimiter": delimiter,
            "quote": quote,
            "decimal": table.reading.decimal or ".",
            "missing": [word for word in ("", "NA", "NULL", "null", "?") if {delimiter, quote}.isdisjoint(word)],
            "size": len(text) + 64,
        }
        try:
            found = list(self.connection.execute(query, parameters).fetchnumpy().values())
        except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
            self.error = str(error).partition("\n")[0]
            return None
        if len(found[0]) != count:
            return None
        columns = zip(table.wanted, found, strict=True)
        return {at: np.ma.filled(cells, np.nan) if at in numeric else cells.tolist() for at, cells in columns}


def _is_plain(cells: tuple[str, ...], decimal: str | None) -> bool:
    """Whether DuckDB is likely to read such cells as numbers."""
    text = "".join(itertools.filterfalse(NO_VALUE.__contains__, cells))
    return not text.encode().translate(None, f"0123456789eE+- {decimal or '.'}".encode())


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
