"""A DuckDB connection that reads local files and does nothing else."""

import contextlib
import functools
import glob
import os
import tempfile
from pathlib import Path
from typing import Any


class Database(contextlib.ExitStack):
    """A connection and the path of a scratch file, each made when it is first needed and gone on exit."""

    @functools.cached_property
    def connection(self) -> Any:
        import duckdb

        config: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        connection = self.enter_context(duckdb.connect(config=config | {"threads": 2}))
        connection.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
        return connection

    @functools.cached_property
    def scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="winnow-")), "rows")


def pattern(path: str) -> str:
    """DuckDB takes a path for a glob or a URL. This matches the one local file."""
    return glob.escape(os.path.abspath(path))
