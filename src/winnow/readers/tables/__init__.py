"""Tables in files: CSV, TSV, Parquet and JSON Lines."""

import os
from collections.abc import Iterator

from winnow.errors import DataError
from winnow.features.encoder import Features
from winnow.features.examples import Examples
from winnow.readers.options import ReadOptions
from winnow.readers.tables.delimited import read_delimited
from winnow.readers.tables.json_lines import read_json_lines
from winnow.readers.tables.parquet import read_parquet
from winnow.readers.tables.sheet import Reading


def read_table(
    path: str | os.PathLike[str], format: str, features: Features, options: ReadOptions, grow: bool
) -> Iterator[Examples]:
    """The rows of a file, or of standard input for "-". A bad row raises after the good rows before it are yielded."""
    reading, rows = Reading(os.fspath(path), format, features, options, grow), 0
    for examples in {"parquet": read_parquet, "jsonl": read_json_lines}.get(format, read_delimited)(reading):
        rows += len(examples) + examples.skipped
        yield examples
    if not rows:
        raise DataError(f"{reading.source} has no rows.")
