"""JSON Lines. Each line is a dict, so keys may appear at any row. Those of the first rows get a kind, as columns do."""

import contextlib
import difflib
import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, RowError
from winnow.features.columns import (
    CATEGORY,
    IGNORED,
    NUMBER,
    Column,
    folded,
    judge_text,
    judged_rows,
    present,
    warn_of_prose,
)
from winnow.features.entries import Cells
from winnow.features.examples import Examples
from winnow.readers.tables import flat
from winnow.readers.tables.lines import Block, open_lines
from winnow.readers.tables.parser import LONG_BLOCK
from winnow.readers.tables.sheet import AWAITED_ROWS, Reading, taken

BLOCK_BYTES = 2**17  # Its dicts then stay in the processor's cache.
_JUDGED_ROWS = judged_rows(1)
# The short cut is worth compiling once a file has had many lines, and worth calling unless a block has few.
_MANY_LINES, _FEW_LINES = 5000, 50
_FLAT: dict[Column | None, int] = {NUMBER: flat.NUMBER, CATEGORY: flat.STRING, IGNORED: flat.ANY}

Row = dict[str, Any]
#: The cells of some rows, and their lines, labels and weights.
_Read = tuple[Cells, Array, Array | None, Array | None]


def read_json_lines(reading: Reading) -> Iterator[Examples]:
    with open_lines(reading.path, reading.source, reading.options.encoding) as lines:
        head = lines.peek(_JUDGED_ROWS, lambda text: _needs_no_more(reading, text), AWAITED_ROWS)
        if head.lstrip().startswith(b"["):
            raise DataError(
                f"{reading.source} is a JSON array. JSON Lines has one object on each line, and no list. "
                "Convert it with jq -c '.[]'"
            )
        is_cut_short = not lines.ended and head.count(b"\n") < _JUDGED_ROWS
        label, weight = _judge(reading, _parse(Block(head, 1, 0), {})[0][:_JUDGED_ROWS], is_cut_short)
        is_long = is_table = False
        while (block := lines.take(LONG_BLOCK if is_table else BLOCK_BYTES)).text:
            faults: dict[int, str] = {}
            found = _read_as_table(reading, block, label, weight) if is_long else None
            cells, numbers, labels, weights = found or _read_as_dicts(reading, block, label, weight, faults)
            X, missing = reading.features.from_cells(cells, reading.grow)
            examples = Examples(X, labels, weights, lines=numbers, missing=missing, size=lines.progress())
            yield from reading.deliver(examples, faults)
            is_long, is_table = lines.line > _MANY_LINES, found is not None


def _read_as_dicts(
    reading: Reading, block: Block, label: str | None, weight: str | None, faults: dict[int, str]
) -> _Read:
    rows, starts = _parse(block, faults)
    numbers = np.array(starts, np.int64)
    labels = None if label is None else reading.labels(_popped(rows, label), numbers, faults)
    weights = None if weight is None else reading.weights(_popped(rows, weight), numbers, faults)
    cells = _cells(reading, rows, starts, faults)
    if faults or cells is None:
        good = reading.good_rows(numbers, faults)
        rows, numbers, labels, weights = (taken(each, good) for each in (rows, numbers, labels, weights))
        cells = reading.features.dicts.read(rows)
    return cells, numbers, labels, weights


def _read_as_table(reading: Reading, block: Block, label: str | None, weight: str | None) -> _Read | None:
    """The same, if the block is a table of numbers and categories with no fault."""
    dicts, count, faults = reading.features.dicts, block.line_count, dict[int, str]()
    first = _parse(Block(block.text[: block.text.index(b"\n")], 1, 1), {})[0]
    roles = {label: {True: flat.WORD, False: flat.NUMBER}.get(reading.words), weight: flat.NUMBER}  # type: ignore[arg-type]
    kinds: Any = {key: roles.get(key, _FLAT.get(dicts.key(key).column)) for row in first for key in row}
    features = [key for key, kind in kinds.items() if key not in roles and kind != flat.ANY]
    if not features or None in kinds.values() or not kinds.keys() >= roles.keys() - {None} or count < _FEW_LINES:
        return None
    if (columns := flat.split(block.text, count, kinds)) is None:
        return None
    numbers = np.arange(count) + block.first_line
    labels = None if label is None else reading.labels(columns[label], numbers, faults)
    weights = None if weight is None else reading.weights(columns[weight], numbers, faults)
    cells = dicts.from_columns({key: columns[key] for key in features}, count)
    # Hashed features may share a slot, so a missing number must be left out and not be NaN.
    is_fine = not faults and not (reading.features.vocabulary.bits and np.isnan(cells.values).any())
    return (cells, numbers, labels, weights) if is_fine else None


def _parse(block: Block, faults: dict[int, str]) -> tuple[list[Row], list[int]]:
    rows, numbers, decode = [], [], json.JSONDecoder(strict=False).decode
    for number, line in enumerate(block.text.decode().split("\n"), block.first_line):
        try:
            row = decode(line)
        except (ValueError, RecursionError) as error:
            if line.strip():
                faults[number] = f"it is not one whole JSON object ({getattr(error, 'msg', 'it is too large')})"
            continue
        if isinstance(row, dict):
            rows.append(row)
            numbers.append(number)
        else:
            faults[number] = "it is not a JSON object"
    return rows, numbers


def _needs_no_more(reading: Reading, head: bytes) -> bool:
    """Whether these first lines of a slow pipe can be answered. Only a new model judges the kinds of keys."""
    keys = {key for row in _parse(Block(head, 1, 0), {})[0] for key in row}
    return bool(keys) and (reading.features.space is not None or not reading.must_judge(keys))


def _judge(reading: Reading, rows: list[Row], is_cut_short: bool) -> tuple[str | None, str | None]:
    """Fix the kinds of the keys in the first rows, and find those of the label and the weight."""
    if not rows:
        return reading.label, reading.weight
    features, sample = reading.features, dict[str, list[Any]]()
    for row in rows:
        for key, value in row.items():
            sample.setdefault(key, []).append(value)
    if is_cut_short and reading.label and folded(reading.label) not in map(folded, sample):
        sample[reading.label] = []  # The first messages of a pipe may come without labels.
    keys = list(sample)
    label, weight = (None if position is None else keys[position] for position in reading.find_roles(keys))
    if label is not None:
        reading.judge_labels(list(map(_spelt, sample[label])))
    for name in features.schema.told:  # Its key may come later, so only a near miss is refused.
        if folded(name) not in map(folded, keys) and (near := difflib.get_close_matches(name, keys, 1, 0.75)):
            raise DataError(f"{reading.source} has no key {name!r}. Did you mean {near[0]!r}?")
    if reading.grow and features.space is None:
        kinds = {key: _kind(reading, key, values) for key, values in sample.items() if key not in (label, weight)}
        features.declare(_nested_kinds(reading, rows) | {key: column for key, column in kinds.items() if column})
    return label, weight


def _nested_kinds(reading: Reading, rows: list[Row]) -> dict[str, Column]:
    """Strings in nested objects are categories unless they spell numbers or dates, like those at the top."""
    schema, strings = reading.features.schema, dict[str, list[str]]()
    objects = [(key, value) for row in rows for key, value in row.items() if type(value) is dict]
    for path, nested in objects:  # It grows as deeper objects are found.
        if schema.told_kind(path) is None:
            for key, value in nested.items():
                if type(value) is str:
                    strings.setdefault(f"{path}.{key}", []).append(value)
                elif type(value) is dict:
                    objects.append((f"{path}.{key}", value))
    kinds = {path: _kind(reading, path, values) for path, values in strings.items()}
    return {path: column for path, column in kinds.items() if column and column != CATEGORY}


def _kind(reading: Reading, key: str, values: list[Any]) -> Column | None:
    if told := reading.features.schema.told_kind(key):
        return told
    cells = present([str(value) for value in values])
    if not cells or any(isinstance(value, dict | list) for value in values):
        return None
    column = judge_text(key, cells, ".", reading.options.date_format)
    if column == CATEGORY:
        warn_of_prose(key, cells)
    return reading.features.usable(key, column, reading.source)


def _spelt(value: Any) -> str:
    """A label or a weight as a CSV file would have it."""
    return str(value) if type(value) in (str, int, float) else "" if value is None else json.dumps(value)


def _popped(rows: list[Row], key: str) -> list[str]:
    return [_spelt(row.pop(key, None)) for row in rows]


def _cells(reading: Reading, rows: list[Row], lines: list[int], faults: dict[int, str]) -> Cells | None:
    """The cells of the rows, if all are good. Otherwise the bad ones are added to `faults`."""
    with contextlib.suppress(RowError):
        cells = reading.features.dicts.read(rows)
        if not np.isinf(values := np.array(cells.values, float)).any():
            return cells._replace(values=values)
    for row, line in zip(rows, lines, strict=True):
        try:
            if any(map(math.isinf, reading.features.dicts.read([row]).values)):
                faults.setdefault(line, "a value is infinity")
        except RowError as error:
            faults.setdefault(line, error.cause)
    return None
