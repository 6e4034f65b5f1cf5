"""Where the rows of delimited text begin and end.

DuckDB refuses a stray quote, and reports neither the lines of its rows nor the rows before a bad one. So a block
that is not simply one good row a line is put in order here first.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from winnow.readers.tables.lines import Block

# A quote that has not closed within this many bytes is a stray one.
_LONGEST_QUOTED = 2**24


class Tidied(NamedTuple):
    #: Well-formed rows, and the line where each begins.
    text: bytes
    lines: list[int]
    #: What is wrong with each of the other rows, by line.
    faults: dict[int, str]
    #: The last lines, if they may be the start of a row that goes on in the next block.
    rest: bytes


def has_width(cells: list[bytes], width: int, least: int | None = None) -> bool:
    """Whether a row has so many cells, or down to `least`, apart from empty ones at its end."""
    return len(cells) >= (least or width) and not any(map(bytes.strip, cells[width:]))


class Dialect:
    """A cell is quoted if it starts with a quote that closes at its end. Any other quote is an ordinary character."""

    def __init__(self, delimiter: str, quote: str) -> None:
        self.delimiter, self.quote = delimiter.encode(), quote.encode()
        d, q = re.escape(self.delimiter), re.escape(self.quote) or b"\xff"  # No UTF-8 text has this byte.
        pad = b"" if delimiter == " " else b" *"

        def inside(excluded: bytes) -> bytes:
            return b"[^%b%b]*(?:%b%b[^%b%b]*)*" % (q, excluded, q, q, q, excluded)

        # Tab-separated text is often written without quoting. Two stray quotes in it must not swallow the rows between.
        content = b"(?:%b|%b)" % (inside(b"\n"), inside(b"\t")) if delimiter == "\t" else inside(b"")
        self._cell = re.compile(b"(?:%b%b(%b)%b%b|([^%b\n]*))([%b\n])" % (pad, q, content, q, pad, d, d))
        self._unclosed = re.compile(b"%b%b%b\\Z" % (pad, q, content))
        self._regular = b"(?>%b%b%b|(?!%b%b)[^%b\n]*)" % (q, content, q, pad, q, d)
        self._blank = re.compile(b"[%b%b \t]*\n" % (d, q))

    def split(self, text: bytes, start: int, final: bool = True) -> tuple[list[bytes], int] | None:
        """The cells of the row at `start`, and where it ends. None if it may go on past a text that is not `final`."""
        end = text.index(b"\n", start)
        if not self.quote or text.find(self.quote, start, end) < 0:
            return text[start:end].split(self.delimiter), end + 1
        cells = []
        for cell in self._cell.finditer(text, start):
            quoted, plain, after = cell.groups()
            may_go_on = quoted is None and not final and len(text) - cell.start() < _LONGEST_QUOTED
            if may_go_on and self._unclosed.match(text, cell.start()):
                return None
            cells.append(plain if quoted is None else quoted.replace(self.quote * 2, self.quote))
            if after == b"\n":
                break
        return cells, cell.end()

    def rows(self, text: bytes) -> Iterator[tuple[int, list[bytes], int]]:
        """The line, the cells and the end of each row that is not blank."""
        start, line = 0, 1
        while start < len(text):
            cells, end = self.split(text, start) or ([], len(text))
            if not self._blank.match(text, start):
                yield line, cells, end
            start, line = end, line + text.count(b"\n", start, end)

    def tidy(self, block: Block, width: int, final: bool) -> Tidied:
        """Drop blank rows, and rewrite odd ones with `width` cells."""
        cell, delimiter = self._regular, re.escape(self.delimiter)
        regular = re.compile(b"%b(?:%b%b){%d}\n" % (cell, delimiter, cell, width - 1)).match
        text, start, line = block.text, 0, block.first_line
        rows, lines, faults = [], [], {}
        while start < len(text):
            if match := self._blank.match(text, start):
                end = match.end()
            elif match := regular(text, start):
                end = match.end()
                rows.append(match[0])
                lines.append(line)
            elif split := self.split(text, start, final):
                cells, end = split
                if not has_width(cells, width):
                    faults[line] = f"it has {len(cells)} cell{'s' * (len(cells) > 1)}, and the header has {width}"
                else:
                    rows.append(self._written(cells[:width]))
                    lines.append(line)
            else:
                break
            start, line = end, line + text.count(b"\n", start, end)
        return Tidied(b"".join(rows), lines, faults, text[start:])

    def _written(self, cells: list[bytes]) -> bytes:
        quote = self.quote
        return self.delimiter.join(quote + cell.replace(quote, quote * 2) + quote for cell in cells) + b"\n"
