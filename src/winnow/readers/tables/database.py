"""A DuckDB connection that reads local files and does nothing else."""

import contextlib
import glob
import os
import tempfile
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def connect() -> Iterator[tuple[Any, str]]:
    """A connection, and the path of a scratch file."""
    import duckdb

    config: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 2}
    with tempfile.TemporaryDirectory(prefix="winnow-") as folder, duckdb.connect(config=config) as connection:
        connection.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
        yield connection, os.path.join(folder, "rows")


def pattern(path: str) -> str:
    """DuckDB takes a path for a glob or a URL. This matches the one local file."""
    return glob.escape(os.path.abspath(path))
