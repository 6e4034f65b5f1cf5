"""What readers yield and what a model takes."""

import dataclasses
from typing import Any

from winnow._jit import Array
from winnow.learners.batch import Instances


@dataclasses.dataclass
class Examples:
    """Consecutive rows, with their features numbered and their labels as given. A missing value may be NaN in `X`."""

    X: Instances
    #: Numbers, with NaN for a row without a label, or else strings or objects, with None for one.
    labels: Array | None = None
    weights: Array | None = None
    base: Array | None = None
    #: Objects: a string, or None, for each row.
    tags: Array | None = None
    #: The file, and the line in it where each row begins, for error messages.
    source: str | None = None
    lines: Array | None = None
    #: Missing values that the reader has left out of `X` already, and bad rows that it has skipped.
    missing: int = 0
    skipped: int = 0
    #: The bytes of input that these rows came from, if known, for a progress bar.
    size: int = 0

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: slice) -> "Examples":
        """Some of the rows. The counts go with the piece that begins at the first row."""
        by_row = {name: getattr(self, name) for name in ("X", "labels", "weights", "base", "tags", "lines")}
        counts: dict[str, Any] = (
            {} if rows.start else {"missing": self.missing, "skipped": self.skipped, "size": self.size}
        )
        return Examples(source=self.source, **{k: v[rows] for k, v in by_row.items() if v is not None}, **counts)

    def locate(self, row: int) -> str:
        if self.source is None:
            return f"Row {row}"
        unit = "line" if self.lines is not None and not self.source.endswith(".npz") else "row"
        return f"{self.source}, {unit} {row + 1 if self.lines is None else self.lines[row]}"
