"""Judging a delimited file from its first rows: its delimiter, its header and its decimal mark."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from winnow.errors import DataError, SettingError
from winnow.features.columns import folded, judged_rows
from winnow.readers.options import ReadOptions
from winnow.readers.tables.lines import Lines
from winnow.readers.tables.records import Dialect, has_width

# The header is looked for among this many rows.
_HEAD_ROWS = 40

_WHOLE = re.compile(r"[-+]?\d+")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+")
_MARKED = re.compile(r"(?m)^[^\w\n.,]*(\d[\d '’\xa0\u202f]*[.,][\d.,]*)(?:[eE][-+]?\d+)?[^\w\n]*$")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH = {
    point: re.compile(rf"[\d '’\xa0\u202f]+(?:(?:\{mark}\d{{3}})*\{point}\d+|(?:\{mark}\d{{3}}){{2,}})|0\{point}\d+")
    for point, mark in (".,", ",.")
}


class Layout(NamedTuple):
    dialect: Dialect
    names: list[str]
    #: The cells of the first rows, by column.
    sample: list[tuple[str, ...]]


class _Head(NamedTuple):
    fit: tuple[bool, bool, float]
    dialect: Dialect
    line: int
    cells: list[str]
    end: int


def read_layout(lines: Lines, format: str, options: ReadOptions, expected: Collection[str]) -> Layout:
    """Take all up to the end of the header from `lines`. `expected` are column names that help to find it."""
    text, known = lines.peek(2 * _HEAD_ROWS + (options.header_line or 0)), set(map(folded, expected))
    heads = [head for dialect in _dialects(format, options) if (head := _head(text, dialect, options, known))]
    if not heads:
        where = f" from line {options.header_line} on" if options.header_line else ""
        raise DataError(f"{lines.source} is empty{where}.")
    head = max(heads, key=lambda head: head.fit)
    names = [cell.strip() for cell in head.cells]
    if options.header_line == 0:
        names = list(map(str, range(len(names))))
    else:
        if options.header_line is None and not head.fit[0] and _is_data(names, head.line):
            raise DataError(
                f"{lines.source}, line {head.line} has numbers where the column names should be. Give the line of the "
                "names with --header-line, or --header-line 0 if there are none, which names the columns 0, 1, 2..."
            )
        lines.put_back(lines.take(1).text[head.end :])
    count = judged_rows(len(names))
    rows = itertools.islice(head.dialect.rows(lines.peek(4 * count)), count)
    width = max((column + 1 for column, name in enumerate(names) if name), default=1)
    whole = [cells + [b""] * (len(names) - len(cells)) for _, cells, _ in rows if has_width(cells, len(names), width)]
    sample = [tuple(map(bytes.decode, column)) for column in itertools.islice(zip(*whole, strict=False), len(names))]
    sample = sample or [()] * len(names)
    # A delimiter at the end of each line leaves a column with neither name nor cells.
    while len(names) > width and not "".join(sample[-1]).strip():
        del names[-1], sample[-1]
    return Layout(head.dialect, [name or f"Unnamed: {at}" for at, name in enumerate(names)], sample)


def _dialects(format: str, options: ReadOptions) -> list[Dialect]:
    quote = {None: '"', "none": ""}.get(options.quote, options.quote)
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.delimiter or "", options.delimiter)
    if quote is None or len(quote.encode()) > 1 or quote.isspace():
        raise SettingError(f"--quote takes one ASCII character or 'none', not {quote!r}.")
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in ("\n", "\r", quote)):
        raise SettingError(f"--delimiter takes one ASCII character, 'tab' or 'space', not {delimiter!r}.")
    if options.decimal not in (None, ".", ","):
        raise SettingError(f"--decimal takes '.' or ',', not {options.decimal!r}.")
    if (options.header_line or 0) < 0:
        raise SettingError("--header-line counts from 1, and 0 means that there is no header.")
    return [Dialect(each, quote) for each in delimiter or ("\t,;|" if format == "tsv" else ",;\t|")]


def _head(text: bytes, dialect: Dialect, options: ReadOptions, known: set[str]) -> _Head | None:
    """The likeliest header in this dialect, and how well the rows fit it."""
    rows = (row for row in dialect.rows(text) if row[0] >= (options.header_line or 0))
    first = list(itertools.islice(rows, _HEAD_ROWS))
    if not first:
        return None
    widths = Counter(len(cells) for _, cells, _ in first)
    usual = max(widths, key=lambda width: (widths[width], width))
    # A header may leave an index column unnamed, so an empty first cell does not count against a row.
    filled = [1 + sum(map(bool, map(bytes.strip, cells[1:]))) for _, cells, _ in first]

    def is_named(row: int) -> bool:
        return bool(known) and any(folded(cell.decode()) in known for cell in first[row][1])

    def is_full(row: int) -> bool:
        """A title fills fewer cells than the rows below it."""
        return filled[row] >= max(filled[row : row + 3])

    candidates = range(len(first) if options.header_line is None else 1)
    wide = [row for row in candidates if len(first[row][1]) >= usual - 1 and 2 * filled[row] > max(filled)]
    uncommented = [row for row in wide if not first[row][1][0].startswith(b"#")]
    row = next(itertools.chain(filter(is_named, [*uncommented, *candidates]), filter(is_full, wide), [0]))
    line, cells, end = first[row]
    share = sum(has_width(others, len(cells), filled[row]) for _, others, _ in first[row:]) / len(first)
    # A delimiter that the file lacks fits every row, as one column.
    fit = is_named(row), len(cells) > 1, share
    return _Head(fit, dialect, line, list(map(bytes.decode, cells)), end)


def _is_data(names: list[str], line: int) -> bool:
    """Whether a supposed header is more likely a row of data. Programs do number columns from 0 or 1."""
    names = list(filter(None, names))
    counted = line == 1 and any(names == [str(first + j) for j in range(len(names))] for first in (0, 1))
    return not counted and (all(map(_WHOLE.fullmatch, names)) or any(map(_FRACTION.fullmatch, names)))


def judge_decimal(source: str, cells: Iterable[str], delimiter: bytes) -> str | None:
    """The decimal mark of these cells, or None if no number has a point or a comma."""
    text = "\n".join(cells)
    if "," not in text and delimiter != b";":
        return "." if "." in text else None
    marked = _MARKED.findall(text)
    telling = list(itertools.filterfalse(_EITHER.fullmatch, marked))
    points, commas = (sum(map(bool, map(_WITH[point].fullmatch, telling))) for point in ".,")
    if points or commas:
        return "." if points >= commas else ","
    either = list(filter(_EITHER.fullmatch, marked))
    if doubtful := [cell for cell in either if delimiter == b";" or (delimiter != b"," and "," in cell)]:
        raise DataError(
            f"{source}: the mark in {doubtful[0]!r} may be a decimal mark or a thousands separator. "
            "Say which is the decimal mark with --decimal . or --decimal ,"
        )
    return "." if either else None
