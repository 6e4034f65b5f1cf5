"""A model's memory of what its features are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from winnow.errors import DataError
from winnow.features.arrays import as_instances
from winnow.learners.base import Settings, State
from winnow.learners.batch import Instances, Rows, Space


class Encoding(Settings):
    """How columns, keys and namespaces become features."""

    #: Columns that are bags of words, and whether neighbouring words also count as pairs.
    text: Sequence[str] = ()
    word_pairs: bool = False
    #: Columns whose numbers are only names.
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    #: Pairs "a*b" of columns or namespaces whose features are multiplied together; "*" is all pairs.
    interactions: Sequence[str] = ()
    #: Hash the features into 2**bits slots, so that memory is bounded and names are lost.
    bits: int | None = None


class Features:
    """Turns input into instances, and remembers which feature has which slot."""

    def __init__(self, encoding: Encoding | None = None) -> None:
        self.encoding = encoding or Encoding()
        #: Fixed by the first input that is learned from.
        self.space: Space | None = None
        #: The names of the input columns, if it was a table, and those of its label and weight columns, if in a file.
        self.columns: list[str] | None = None
        self.label: str | None = None
        self.weight: str | None = None

    def encode(self, X: Any, grow: bool) -> Instances:
        """An array, a sparse matrix, a data frame or a list of dicts. Unless `grow`, new features are left out."""
        instances = as_instances(X)
        shape = (instances.width,) if isinstance(instances, Rows) else instances.shape[1:]
        space = Space(shape, not isinstance(instances, Rows) and np.iscomplexobj(instances))
        if self.space is None and grow:
            self.space = space
        elif self.space is not None and self.space.shape != shape:
            raise DataError(
                f"X has {shape[-1]} features, but the model is expecting {self.space.shape[-1]} features as input."
            )
        return instances

    def names(self, slots: Sequence[int]) -> list[str]:
        """What users call the features in these slots."""
        return [str(slot) for slot in slots]

    def mark(self) -> Any:
        """A cheap note of the present, for `undo` to go back to if the rows encoded since are refused."""
        return self.space

    def undo(self, mark: Any) -> None:
        self.space = mark

    def state(self, width: int) -> State:
        """All that is known of the first `width` slots. A reader in another thread may have gone further."""
        return {"space": self.space and [list(self.space.shape), self.space.complex]}

    def restore(self, state: State) -> None:
        self.space = state["space"] and Space(tuple(state["space"][0]), state["space"][1])
