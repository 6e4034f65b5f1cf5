"""Dates and timestamps: their spellings, and the features that they stand for. Times with a zone are taken in UTC."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError
from winnow.features.cells import NO_VALUE, joined

ISO = "ISO 8601"
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.,]*(?: ?(?:Z|UTC|[-+][\d:]+))?)?")

_DAYS = [
    *("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"),
]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_DATE_LIKE = re.compile(
    r"(?:\d{1,4}([-/.])\d\d?\1\d{1,4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?,? \d{4})(?: \d\d?:.*)?"
)
_PLAIN_ISO = re.compile(r"(?:(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?)?\n)*+")

# pandas parses dates faster than `strptime` does, but is slow to import.
_WORTH_AN_IMPORT = 10_000

_ORIGIN = datetime(2000, 1, 1)
_YEAR = 365.25 * 86400
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTHS = [
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
]
_HOURS = ["", *(f"{hour:02}h" for hour in range(1, 24))]  # A plain date has no hour, so midnight is the baseline.


def judge_format(column: str, cells: Sequence[str], given: str | None) -> str | None:
    """The format of most of these cells, if they are dates. None of them is missing."""

    def read(cells: Sequence[str], format: str) -> list[datetime | None]:
        return [moment(cell, format) for cell in cells]

    if given and 2 * read(cells, given).count(None) < len(cells):
        return given
    if 2 * sum(map(bool, map(ISO_DATE.fullmatch, cells))) > len(cells):
        return ISO
    likely = list(filter(_DATE_LIKE.fullmatch, cells))
    if 2 * len(likely) <= len(cells):
        return None
    formats = [day + time for day in _DAYS for time in _TIMES if any(read(likely[:3], day + time))]
    ranked = sorted(((format, read(likely, format)) for format in formats), key=lambda pair: pair[1].count(None))
    if not ranked or 2 * ranked[0][1].count(None) >= len(likely):
        return None
    (best, moments), *others = ranked
    for other, other_moments in others:
        if other_moments.count(None) == moments.count(None) and other_moments != moments:
            raise DataError(
                f"The dates in column {column!r}, such as {likely[0]!r}, may have the day or the month first. "
                f"Say which with --date-format '{best}' or --date-format '{other}'."
            )
    return best


def moment(value: Any, format: str = ISO) -> datetime | None:
    """A date, a timestamp or the text of one, in UTC. None if it is none of these."""
    try:
        if isinstance(value, str):
            text = value.strip()
            if format == ISO or ISO_DATE.fullmatch(text):
                value = datetime.fromisoformat(text.removesuffix("UTC").rstrip())
            else:
                value = datetime.strptime(text, format)
        elif isinstance(value, np.datetime64):
            value = value.astype("M8[us]").item()
        if isinstance(value, datetime):
            return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
    except (ValueError, OverflowError, re.error):
        return None
    return datetime(value.year, value.month, value.day) if isinstance(value, date) else None


def moments(cells: Sequence[str], format: str) -> tuple[Array, list[int]]:
    """The cells as datetime64, with NaT for a missing one, and the positions of those that hold something else."""
    text = (joined(cells, "\n") + "\n").replace("Z\n", "\n").replace("+00:00\n", "\n")
    if cells and _PLAIN_ISO.fullmatch(text):
        with contextlib.suppress(ValueError):
            return np.array(text.split("\n")[:-1], "M8[us]"), []
    position = dict(zip(dict.fromkeys(cells), itertools.count()))
    distinct, which = list(position), np.fromiter(map(position.__getitem__, cells), np.intp, len(cells))
    when, others = np.full(len(distinct), "NaT", "M8[us]"), np.zeros(len(distinct), bool)
    if len(distinct) > _WORTH_AN_IMPORT and format != ISO:
        import pandas as pd

        when[:] = pd.to_datetime(distinct, format=format, errors="coerce", utc=True).tz_localize(None)
    for i in np.flatnonzero(np.isnat(when)).tolist():
        when[i] = found = moment(distinct[i], format)
        others[i] = found is None and distinct[i].strip() not in NO_VALUE
    return when[which], np.flatnonzero(others[which]).tolist()


def features_of_one(when: datetime) -> tuple[float, list[str]]:
    """The years since 2000, and the weekday, month and hour as categories."""
    years = (when - _ORIGIN).total_seconds() / _YEAR
    return years, [_WEEKDAYS[when.weekday()], _MONTHS[when.month - 1], _HOURS[when.hour]]


def features_of_many(when: Array) -> tuple[Array, list[tuple[list[str], Array]]]:
    """As `features_of_one`, with NaN and empty categories for NaT. Categories come as names, and each row's choice."""
    years = (when - np.datetime64(_ORIGIN, "us")) / np.timedelta64(1, "s") / _YEAR
    days, months, hours = (when.astype(f"M8[{unit}]").view(np.int64) for unit in "DMh")
    return years, [
        ([*names, ""], np.where(np.isnat(when), -1, count % len(names)))
        for names, count in ((_WEEKDAYS, days + 3), (_MONTHS, months), (_HOURS, hours))
    ]
