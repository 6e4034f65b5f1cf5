"""Judging JSON Lines from its first rows: the kind of each key, and which are the label and the weight."""

import difflib
import json
from typing import Any

from winnow.errors import DataError
from winnow.features.columns import CATEGORY, Column, folded, judge_text, present, warn_of_prose
from winnow.readers.tables.sheet import Reading

Row = dict[str, Any]


def judge_keys(reading: Reading, rows: list[Row], is_cut_short: bool) -> tuple[str | None, str | None]:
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
        reading.judge_labels(list(map(spelt, sample[label])))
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


def spelt(value: Any) -> str:
    """A label or a weight as a CSV file would have it."""
    return str(value) if type(value) in (str, int, float) else "" if value is None else json.dumps(value)
