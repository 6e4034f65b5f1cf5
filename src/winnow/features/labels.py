"""Labels as numbered classes, or as targets."""

import contextlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import LimitError, RowError
from winnow.limits import MAX_CLASSES


class Classes:
    """The classes seen or declared so far. Labels compare as Python values, so 1, 1.0 and True are one class.

    Of two classes, number 1 is the positive one. That is the later in sort order if both were declared. Otherwise it is
    the label 1, or else the second to appear.
    """

    def __init__(self, numbers: dict[Any, int] | None = None) -> None:
        self.numbers: dict[Any, int] = numbers or {}

    def __len__(self) -> int:
        return len(self.numbers)

    def copy(self) -> "Classes":
        return Classes(dict(self.numbers))

    def add(self, label: Any) -> int:
        if label not in self.numbers:
            if len(self) == MAX_CLASSES:
                raise LimitError(
                    f"There are more than {MAX_CLASSES:,} classes. Is the label an id, or a number to regress on?"
                )
            first = next(iter(self.numbers.values()), None)
            self.numbers[label] = int(label == 1) if first is None else 1 - first if len(self) == 1 else len(self)
        return self.numbers[label]

    def declare(self, labels: Iterable[Any]) -> None:
        new = [label for label in _in_order(dict.fromkeys(map(_plain, labels))) if not _is_missing(label)]
        if not self.numbers and len(new) > 1:
            self.numbers[new[0]] = 0
        for label in new:
            self.add(label)

    def ordered(self) -> tuple[Array, Array]:
        """The labels as users see them, sorted if they can be, and the number of each."""
        labels = _in_order(self.numbers)
        array = np.fromiter(labels, object, len(labels))
        if len(set(map(type, labels))) == 1 and isinstance(labels[0], int | float | str):
            array = np.array(labels)
        return array, np.array([self.numbers[label] for label in labels], int)

    def encode(self, labels: Array) -> tuple[Array, dict[int, Any]]:
        """The number of each row's class (NaN for no label), and the rows where new classes first appear.

        The new classes get the numbers that `add` will give them in that order, but are not added.
        """
        if labels.dtype.kind in "biuf" and len(self) == 2:
            negative, positive = sorted(self.numbers, key=self.numbers.__getitem__)
            if ((is_positive := labels == positive) | (labels == negative)).all():
                return is_positive.astype(np.float64), {}
        found, codes = factorize(labels)
        grown, numbers, new = self.copy(), np.full(len(found), np.nan), {}
        firsts = np.full(len(found), len(labels))
        np.minimum.at(firsts, codes, np.arange(len(labels)))
        for code in np.argsort(firsts).tolist():
            if not _is_missing(label := found[code]):
                if isinstance(label, float) and np.isinf(label):
                    raise RowError(firsts[code], "the label is infinity")
                if label not in grown.numbers:
                    new[int(firsts[code])] = label
                numbers[code] = grown.add(label)
        return numbers[codes], new


def distinct(labels: Array) -> list[Any]:
    """As Python values."""
    if labels.dtype.kind in "biuf":
        return np.unique(labels, return_counts=True)[0].tolist()  # Counting makes it sort, far faster than it hashes.
    return list(map(_plain, dict.fromkeys(labels.tolist())))


def factorize(labels: Array) -> tuple[list[Any], Array]:
    """The distinct labels as Python values, and the position of each row's label among them."""
    if labels.dtype.kind in "biuf":
        found = distinct(labels)
        return found, np.searchsorted(np.array(found, labels.dtype), labels)
    values = labels.tolist()
    position = {label: code for code, label in enumerate(dict.fromkeys(values))}
    return list(map(_plain, position)), np.fromiter(map(position.__getitem__, values), np.intp, len(values))


def as_targets(labels: Array) -> Array:
    """Regression targets as floats, with NaN for a row that has none."""
    if labels.dtype.kind not in "biuf":
        values = labels.tolist()
        for row, value in enumerate(values):
            try:
                values[row] = np.nan if _is_missing(_plain(value)) else float(value)
            except (TypeError, ValueError):
                raise RowError(row, f"the target {value!r} is not a number") from None
        labels = np.array(values)
    targets = np.ascontiguousarray(labels, np.float64)
    if np.isinf(targets).any():
        raise RowError(int(np.isinf(targets).argmax()), "the target is infinity")
    return targets


def unlabelled(labels: Array) -> Array:
    """Which rows have no label."""
    if labels.dtype != object:
        return labels != labels
    found, codes = factorize(labels)
    return np.array(list(map(_is_missing, found)), bool)[codes]


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _is_missing(label: Any) -> bool:
    return label is None or (label == label) is not True  # NaN and pandas' NA are not equal to themselves.


def _in_order(labels: Iterable[Any]) -> list[Any]:
    with contextlib.suppress(TypeError):
        return sorted(labels)
    return list(labels)
