"""Parquet. Its columns have types, and are read as those of a data frame are."""

import os
import shutil
from collections.abc import Iterator
from typing import Any

import numpy as np

from winnow.errors import DataError
from winnow.features.columns import NUMBER
from winnow.features.examples import Examples
from winnow.features.frames import Frame, from_frame
from winnow.readers.tables.database import Database, pattern
from winnow.readers.tables.lines import open_bytes
from winnow.readers.tables.sheet import Reading, Sheet

_BATCH_CELLS = 2**19
_VECTOR_ROWS = 2048


def read_parquet(reading: Reading) -> Iterator[Examples]:
    import duckdb

    with Database() as database:
        if reading.path == "-":  # The index is at the end, so a pipe has to be stored first.
            with open_bytes("-") as pipe, database.scratch.open("wb") as file:
                shutil.copyfileobj(pipe, file)
        path = str(database.scratch) if reading.path == "-" else reading.path
        try:
            yield from _read(reading, database.connection, pattern(path), os.path.getsize(path))
        except duckdb.Error as error:
            raise DataError(f"{reading.source} cannot be read as Parquet: {str(error).splitlines()[0]}") from None


def _read(reading: Reading, connection: Any, glob: str, size: int) -> Iterator[Examples]:
    table = "FROM read_parquet(?, hive_partitioning = false)"
    (count,) = connection.execute(f"SELECT count(*) {table}", [glob]).fetchone()
    result, sheet, done = connection.execute(f"SELECT * {table}", [glob]), None, 0
    vectors = max(_BATCH_CELLS // (_VECTOR_ROWS * len(result.description)), 1)
    while len(chunk := result.fetch_df_chunk(vectors)):
        # pandas stores its index as such a column.
        chunk = chunk.drop(columns=[name for name in chunk.columns if name.startswith("__index_level_")])
        frame = from_frame(chunk)
        if sheet is None:
            sheet = Sheet(reading, list(chunk.columns), frame.judge)
            if sheet.label is not None and reading.words is None:
                reading.words = frame.judge(sheet.label) != NUMBER or chunk.dtypes.iloc[sheet.label].kind == "b"
                reading.judge_labels(())
        if sheet.label is not None and reading.words:
            frame = _with_words(frame, sheet.label, chunk.iloc[:, sheet.label].astype("string").fillna("").tolist())
        rows = np.arange(len(chunk)) + done + 1
        yield from sheet.examples(frame.cells, rows, {}, size * len(chunk) // count)
        done += len(chunk)


def _with_words(frame: Frame, label: int, words: list[str]) -> Frame:
    return frame._replace(cells=lambda position: words if position == label else frame.cells(position))
