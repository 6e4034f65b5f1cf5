"""How far a run got in its data, kept in the model so that `--skip-learned` can go on from there."""

import zlib
from typing import Any

from winnow.cli.terminal import say
from winnow.errors import DataError
from winnow.features.examples import Examples
from winnow.learners.batch import Rows
from winnow.model import Model

# Data is known again by its first rows, so a file may be renamed, piped or appended to.
_ROWS_KNOWN = 32


class Bookmark:
    """Counts the rows of this run's data that the model has learned, over all passes."""

    def __init__(self, model: Model, head: list[Examples], passes: int | None, skip_learned: bool) -> None:
        self._model = model
        self._first = [_digest(part, t) for part in head for t in range(min(len(part), _ROWS_KNOWN))][:_ROWS_KNOWN]
        last = self._last_run() if skip_learned else {}
        self.passes: int = passes or last.get("passes", 1)
        #: The rows still to be passed over.
        self.to_skip: int = last.get("rows", 0)
        self._origin = model.rows - self.to_skip

    @property
    def position(self) -> int:
        return self._model.rows - self._origin

    def skip(self, examples: Examples) -> Examples | None:
        """What is left of these rows to learn."""
        skipped = min(self.to_skip, len(examples))
        self.to_skip -= skipped
        return examples if not skipped else examples[skipped:] if skipped < len(examples) else None

    def note(self, finished: bool) -> None:
        run = {"rows": self.position, "passes": self.passes, "finished": finished, "first": self._first}
        self._model.notes["last_run"] = run

    def _last_run(self) -> dict[str, Any]:
        last = self._model.notes.get("last_run")
        if last is None:
            raise DataError("--skip-learned needs a model from winnow train, which notes how far it got in its data.")
        if all(a == b for a, b in zip(last["first"], self._first, strict=False)):
            return last
        if not last["finished"]:
            raise DataError(
                "--skip-learned needs the data of the unfinished run, and this begins with other rows. "
                "Give the same files in the same order, or leave the option out to learn all of these."
            )
        say("warning: The model's last run finished, on other data, so no rows are skipped.")
        return {}


def _digest(examples: Examples, t: int) -> int:
    label = None if examples.labels is None else examples.labels[t : t + 1].tolist()
    arrays = examples.X.row(t) if isinstance(examples.X, Rows) else [examples.X[t]]
    return zlib.crc32(ascii(label).encode() + b"".join(array.tobytes() for array in arrays))
