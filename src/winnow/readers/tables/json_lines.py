"""JSON Lines. Each line is a dict, so keys may appear at any row. Those of the first rows get a kind, as columns do."""

import contextlib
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
    judged_rows,
)
from winnow.features.entries import Cells
from winnow.features.examples import Examples
from winnow.readers.tables import flat
from winnow.readers.tables.keys import Row, judge_keys, spelt
from winnow.readers.tables.lines import Block, open_lines
from winnow.readers.tables.parser import LONG_BLOCK
from winnow.readers.tables.sheet import AWAITED_ROWS, Reading, taken

BLOCK_BYTES = 2**17  # Its dicts then stay in the processor's cache.
_JUDGED_ROWS = judged_rows(1)
# The short cut is worth compiling once a file has had many lines, and worth calling unless a block has few.
_MANY_LINES, _FEW_LINES = 5000, 50
_FLAT: dict[Column | None, int] = {NUMBER: flat.NUMBER, CATEGORY: flat.STRING, IGNORED: flat.ANY}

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
        label, weight = judge_keys(reading, _parse(Block(head, 1, 0), {})[0][:_JUDGED_ROWS], is_cut_short)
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


def _popped(rows: list[Row], key: str) -> list[str]:
    return [spelt(row.pop(key, None)) for row in rows]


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
