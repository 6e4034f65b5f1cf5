"""From a block of lines to columns: by DuckDB's CSV reader, or by the short cut past it."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.features.cells import NO_VALUE
from winnow.readers.tables.database import Database, pattern
from winnow.readers.tables.lines import Block
from winnow.readers.tables.plain import Splitter
from winnow.readers.tables.records import Dialect

_QUERY = """
SELECT {wanted} FROM read_csv(
    $path, columns = {{{columns}}}, auto_detect = false, header = false, hive_partitioning = false,
    compression = 'none', new_line = '\\n', delim = $delimiter, quote = $quote, escape = $quote, comment = '',
    decimal_separator = $decimal, nullstr = $missing, parallel = $parallel, max_line_size = $size, buffer_size = $size
)"""
_PIECES = 4
#: A shorter block is not worth compiling the short cut for.
LONG_BLOCK = 2**20


class Parser:
    """Columns go by their positions, so nothing from a file is ever part of the SQL."""

    def __init__(
        self, database: Database, dialect: Dialect, width: int, wanted: list[int], features: list[int]
    ) -> None:
        """`features` are those of the `wanted` columns that are numeric features, in the model's order."""
        self.database, self.dialect, self.width, self.wanted, self.features = database, dialect, width, wanted, features
        #: Whether the last block took the short cut.
        self.has_split = False
        self.splitter: Splitter | None = None
        self.delimiter, self.quote = dialect.delimiter.decode(), dialect.quote.decode()
        #: The columns that DuckDB converts to numbers, and the spellings of a missing one that the file uses.
        self.plain: set[int] = set()
        self.missing = {""}
        self.error = ""

    def adapt(self, position: int, cells: Sequence[str], decimal: str) -> None:
        """Leave a numeric column to DuckDB if these cells of it have bare numbers only."""
        self.missing |= {word for word in NO_VALUE.intersection(cells) if {self.delimiter, self.quote}.isdisjoint(word)}
        text = "".join(map(str.strip, itertools.filterfalse(self.missing.__contains__, cells)))
        if text.encode().translate(None, f"0123456789eE+-{decimal}".encode()):
            self.plain.discard(position)
        else:
            self.plain.add(position)
        self.splitter = None

    def split(self, block: Block, decimal: str) -> tuple[Array | None, dict[int, Any]] | None:
        """The numeric features side by side if all are plain, and the other wanted columns. None if it takes DuckDB."""
        if (
            (len(block.text) < LONG_BLOCK and not self.has_split)
            or decimal != "."
            or self.delimiter in "+-.eE0123456789"
        ):
            return None
        matrix = self.features if self.plain.issuperset(self.features) else []
        if self.splitter is None:
            texts = [at for at in self.wanted if at not in self.plain]
            self.splitter = Splitter(self.dialect, self.width, matrix, sorted(self.plain.difference(matrix)), texts)
        found = self.splitter.split(block.text, block.line_count, self.missing)
        self.has_split = found is not None
        return found and (found[0] if matrix is self.features else None, found[1])

    def parse(self, text: bytes, count: int, decimal: str, serial: bool) -> dict[int, Any] | None:
        """The wanted columns, as floats or else as lists of strings. None unless the text is `count` good rows."""
        if not text:
            return {position: [] for position in self.wanted}
        # A thread that starts in mid-block cannot be sure of what is quoted.
        quoted = bool(self.quote) and self.quote.encode() in text
        return self._query(text, count, decimal, parallel=not (serial or quoted) and count > 100 * _PIECES)

    def _query(self, text: bytes, count: int, decimal: str, parallel: bool) -> dict[int, Any] | None:
        import duckdb

        scratch = self.database.scratch
        scratch.unlink(missing_ok=True)  # Writing over a file would make some file systems flush it to disk.
        scratch.write_bytes(text)
        parameters = {
            "path": pattern(str(scratch)),
            "delimiter": self.delimiter,
            "quote": self.quote,
            "decimal": decimal,
            "missing": [""],
            "parallel": parallel,
            "size": len(text) // (_PIECES if parallel else 1) + 64,
        }
        try:
            try:
                cells = self._fetch_apart(parameters)
            except duckdb.ConversionException:
                cells = self._fetch(self.wanted, set(), parameters)
        except (duckdb.InvalidInputException, duckdb.NotImplementedException) as error:
            self.error = str(error).partition("\n")[0]
            return None
        self.error = f"{len(cells[self.wanted[0]])} of its next {count} rows were found"
        return cells if len(cells[self.wanted[0]]) == count else None

    def _fetch_apart(self, parameters: dict[str, Any]) -> dict[int, Any]:
        """DuckDB would blank the words for a missing number in every column, and "NA" may be a class."""
        numeric, texts = sorted(self.plain), [at for at in self.wanted if at not in self.plain]
        if len(self.missing) == 1 or not numeric:
            return self._fetch(self.wanted, self.plain, parameters)
        cells = self._fetch(numeric, self.plain, parameters | {"missing": sorted(self.missing)})
        return cells | self._fetch(texts, set(), parameters) if texts else cells

    def _fetch(self, wanted: list[int], numeric: set[int], parameters: dict[str, Any]) -> dict[int, Any]:
        query = _QUERY.format(
            wanted=", ".join(f"c{at}" if at in numeric else f"coalesce(c{at}, '')" for at in wanted),
            columns=", ".join(f"c{at}: '{'DOUBLE' if at in numeric else 'VARCHAR'}'" for at in range(self.width)),
        )
        found = zip(wanted, self.database.connection.execute(query, parameters).fetchnumpy().values(), strict=True)
        return {at: np.ma.filled(cells, np.nan) if at in numeric else cells.tolist() for at, cells in found}
