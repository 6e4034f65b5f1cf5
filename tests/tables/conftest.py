import types

import numpy as np
import pytest

from winnow.features.encoder import Features
from winnow.readers.options import ReadOptions
from winnow.readers.tables import delimited, json_lines, layout, lines, parser, read_table


def _named(features, rows):
    names = features.names(range(rows.width))
    return [{names[j]: "nan" if np.isnan(row[j]) else row[j] for j in np.flatnonzero(row)} for row in rows.to_dense()]


@pytest.fixture
def named():
    """Rows as dicts of their non-zero features."""
    return _named


@pytest.fixture
def read(tmp_path):
    """Write a file and read it. An error in the data is kept beside the rows before it."""

    def read(content, name="t.csv", features=None, grow=True, **options):
        path, features = tmp_path / name, features or Features()
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        found = types.SimpleNamespace(rows=[], labels=[], lines=[], batches=[], error=None, features=features)
        format = name.removesuffix(".gz").rpartition(".")[2]
        try:
            for batch in read_table(path, format, features, ReadOptions(**options), grow):
                found.batches.append(batch)
                found.rows += _named(features, batch.X)
                found.lines += batch.lines.tolist()
                found.labels += [] if batch.labels is None else batch.labels.tolist()
        except ValueError as error:
            found.error = str(error)
        return found

    return read


@pytest.fixture(params=["long way", "short cut"])
def small_blocks(monkeypatch, request):
    """Judge a file on few rows, and cut it into many blocks."""
    if request.param == "short cut":
        monkeypatch.setattr(parser, "LONG_BLOCK", 1)
        monkeypatch.setattr(json_lines, "_MANY_LINES", 0)
        monkeypatch.setattr(json_lines, "_FEW_LINES", 0)
    monkeypatch.setattr(lines, "PEEK_BYTES", 64)
    monkeypatch.setattr(layout, "judged_rows", lambda width: 5)
    monkeypatch.setattr(layout, "_HEAD_ROWS", 5)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    monkeypatch.setattr(delimited, "BYTES_A_COLUMN", 1)
    monkeypatch.setattr(json_lines, "BLOCK_BYTES", 100)
    monkeypatch.setattr(json_lines, "_JUDGED_ROWS", 5)
