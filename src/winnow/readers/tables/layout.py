"""Judging a delimited file from its first rows: its delimiter, its header and its decimal mark."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from winnow.errors import DataError, SettingError
from winnow.features.columns import TEXT, folded, judged_rows
from winnow.readers.options import ReadOptions
from winnow.readers.tables.lines import Lines
from winnow.readers.tables.records import Dialect, has_width
from winnow.readers.tables.sheet import AWAITED_ROWS, Reading

# The header is looked for among this many rows.
_HEAD_ROWS = 40
# Lines that are each one message are neither split nor unquoted. The delimiter is a control character.
_WHOLE_LINES = Dialect("\x1f", "")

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
    #: What to add to a complaint about the columns, if the supposed header may be a row of data.
    hint: str


class _Head(NamedTuple):
    fit: tuple[bool, bool, float]
    dialect: Dialect
    line: int
    cells: list[str]
    end: int


def read_layout(lines: Lines, reading: Reading) -> Layout:
    """Take all up to the end of the header from `lines`."""
    dialect, names = _read_header(lines, reading)
    count = judged_rows(len(names))

    def first_rows(text: bytes) -> Iterator[tuple[int, list[bytes], int]]:
        return itertools.islice(dialect.rows(text), count)

    needed = count if reading.must_judge(names) else 1
    text = lines.peek(4 * count, lambda text: len(list(first_rows(text))) >= needed, AWAITED_ROWS * (needed > 1))
    rows = first_rows(text)
    width = max((column + 1 for column, name in enumerate(names) if name), default=1)
    whole = [cells + [b""] * (len(names) - len(cells)) for _, cells, _ in rows if has_width(cells, len(names), width)]
    sample = [tuple(map(bytes.decode, column)) for column in itertools.islice(zip(*whole, strict=False), len(names))]
    sample = sample or [()] * len(names)
    # A delimiter at the end of each line leaves a column with neither name nor cells.
    while len(names) > width and not "".join(sample[-1]).strip():
        del names[-1], sample[-1]
    return Layout(dialect, [name or f"Unnamed: {at}" for at, name in enumerate(names)], sample, _hint(reading, names))


def _read_header(lines: Lines, reading: Reading) -> tuple[Dialect, list[str]]:
    options, dialects, known = reading.options, _dialects(reading), set(map(folded, reading.expected_names()))
    given = list(options.columns)

    def best(text: bytes) -> _Head | None:
        heads = (_head(text, dialect, options, known) for dialect in dialects)
        return max(filter(None, heads), key=lambda head: head.fit, default=None)

    def has_come(text: bytes) -> bool:
        return (head := best(text)) is not None and (head.fit[0] or options.header_line is not None)

    awaited = "a line that names its columns. If it has none, name them with --columns."
    if (head := best(lines.peek(2 * _HEAD_ROWS + (options.header_line or 0), has_come, awaited))) is None:
        where = f" from line {options.header_line} on" if options.header_line else ""
        raise DataError(f"{lines.source} is empty{where}.")
    names = [cell.strip() for cell in head.cells]
    if given and not (options.header_line or list(map(folded, names)) == list(map(folded, given))):
        return head.dialect, given
    if options.header_line == 0:
        return head.dialect, given or list(map(str, range(len(names))))
    if options.header_line is None and not head.fit[0] and _is_data(names, head.line):
        raise DataError(
            f"{lines.source}, line {head.line} has numbers where the column names should be. Give the line of the "
            "names with --header-line. If there are none, give them with --columns, or number the columns from 0 "
            "with --header-line 0."
        )
    lines.put_back(lines.take(1).text[head.end :])
    return head.dialect, given or names


def _hint(reading: Reading, names: list[str]) -> str:
    features, label = reading.features, reading.label if reading.grow else None
    columns = features.columns or list(features.schema.told)
    wanted = list(dict.fromkeys(filter(None, [label, *columns])))
    if not columns or reading.options.columns or not set(map(folded, wanted)).isdisjoint(map(folded, names)):
        return ""
    example = ",".join(wanted[:3]) + ",..." * (len(wanted) > 3 or not features.columns)
    return f" If it has no header, name its columns in order, as in --columns {example}"


def _dialects(reading: Reading) -> list[Dialect]:
    options = reading.options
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
    kinds = list(map(reading.features.schema.told_kind, options.columns))
    if kinds == [TEXT] and delimiter is None and options.quote is None:
        return [_WHOLE_LINES]
    return [Dialect(each, quote) for each in delimiter or ("\t,;|" if reading.format == "tsv" else ",;\t|")]


def _head(text: bytes, dialect: Dialect, options: ReadOptions, known: set[str]) -> _Head | None:
    """The likeliest header in this dialect, and how well the rows fit it."""
    rows = (row for row in dialect.rows(text) if row[0] >= (options.header_line or 0))
    first = list(itertools.islice(rows, _HEAD_ROWS))
    if not first:
        return None
    if options.columns:
        line, cells, end = first[0]
        share = sum(has_width(others, len(options.columns)) for _, others, _ in first) / len(first)
        return _Head((True, True, share), dialect, line, list(map(bytes.decode, cells)), end)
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
