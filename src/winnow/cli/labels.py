"""What the first labels say about the task, and holding the later ones to it."""

import unicodedata
import warnings
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.cli.source import HEAD_ROWS, Source
from winnow.errors import DataError, LimitError, SettingError
from winnow.features.examples import Examples
from winnow.features.labels import Classes
from winnow.report.text import as_given, briefly

# So many labels, nearly all different, are ids or measurements.
_ENOUGH_LABELS, _DISTINCT_SHARE = 100, 0.95


class Labels:
    """`task` is None if the labels are to decide. `stated` says that it came from `--task`, which is never doubted."""

    def __init__(self, source: Source, task: str | None, stated: bool) -> None:
        self._guessed, self._stated = task is None, stated
        head = source.head()
        first = _first_labels(head, HEAD_ROWS)
        self.task = task or _guess(first, source.name, bool(source.classes))
        if source.classes and self.task != "classify":
            raise SettingError(f"--classes is for classifying, but the task is {self.task}.")
        are_words = any(part.labels is not None and part.labels.dtype == object for part in head)
        self.declared = _as_labels(source.classes, are_words)
        #: The first labels, kept until there are enough to tell classes from ids.
        self._sample: list[Any] = []
        self._sampled_rows = 0

    def declare_in(self, classes: Classes) -> None:
        classes.declare(self.declared)
        self._stated |= any(isinstance(label, float) and label % 1 for label in classes.numbers)

    def check(self, examples: Examples) -> None:
        labels = examples.labels
        if labels is None or self.task != "classify" or self.declared:
            return
        if labels.dtype.kind in "iuf" and not self._stated:
            self._check_numbers(examples, labels)
        if self._sampled_rows < HEAD_ROWS:
            self._sample += _first_labels([examples], HEAD_ROWS - self._sampled_rows)
            self._sampled_rows += len(examples)
            count, distinct = len(self._sample), len(set(self._sample))
            if count >= _ENOUGH_LABELS and distinct > _DISTINCT_SHARE * count:
                raise LimitError(
                    f"{examples.source} has {distinct:,} different labels in its first {count:,}. Is the label an id, "
                    "or a number to regress on? If these really are classes, declare them with --classes."
                )

    def warn_of_lookalikes(self, classes: Classes) -> None:
        """Labels come back as given, so `Spam` and `spam.` are classes of their own, which is seldom meant."""
        first: dict[str, str] = {}
        for label in (label for label in classes.numbers if isinstance(label, str)):
            twin = first.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
            if twin != label and label not in self.declared:
                warnings.warn(
                    f"The labels {twin!r} and {label!r} are two classes. "
                    "If they are one, spell them alike. If not, declare them with --classes.",
                    stacklevel=1,
                )
                return

    def _check_numbers(self, examples: Examples, labels: Array) -> None:
        sizes = np.abs(labels)
        odd = (sizes > 0) & (sizes != 1) if self._guessed else sizes > np.floor(sizes)
        if odd.any():
            row = int(odd.argmax())
            cause = (
                "the first labels were only 0, 1 and -1, which means classify"
                if self._guessed
                else "this is a classifier"
            )
            raise DataError(
                f"{examples.locate(row)}: the label is {as_given(labels[row].item())}, but {cause}. "
                "Say which is meant with --task classify or --task regress."
            )


def _first_labels(head: list[Examples], rows: int) -> list[Any]:
    found: list[Any] = []
    for examples in head:
        if examples.labels is not None and rows > 0:
            found += [label for label in examples.labels[:rows].tolist() if label is not None and label == label]
        rows -= len(examples)
    return found


def _guess(labels: list[Any], source: str, declared: bool) -> str:
    if declared:
        return "classify"
    if not labels:
        raise DataError(f"{source} begins with no labels, so the task is unknown. If they come later, give --task.")
    if any(isinstance(label, str) for label in labels) or set(labels) <= {0, 1, -1}:
        return "classify"
    if any(label % 1 for label in labels):
        return "regress"
    raise SettingError(
        f"The labels of {source} are whole numbers ({briefly(sorted(map(as_given, set(labels))))}), which may be "
        "classes or amounts. Say which with --task classify or --task regress."
    )


def _as_labels(words: list[str], are_words: bool) -> list[Any]:
    """Declared classes, of the kind that the reader gives."""
    try:
        return words if are_words else [as_given(float(word)) for word in words]
    except ValueError:
        raise SettingError(f"The labels are numbers, but --classes has {briefly(words)}.") from None
