"""A disk cache for compiled loops.

Numba's own watches only the loop's file, shares an index between processes, and fails on a damaged entry or a
read-only folder. Here each specialisation is one file, written atomically, checksummed, and stamped with the sources
of every module that the loop could have inlined. Any entry that does not pass is compiled again.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import re
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from (winnow[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(*items: object) -> str:
    return hashlib.blake2b(repr(items).encode(), digest_size=8).hexdigest()


@functools.cache
def _read(module: str) -> tuple[int, list[str]]:
    """The checksum of one of our modules, and every name that it imports from the package."""
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    for path in (f"{stem}.py", f"{stem}/__init__.py"):
        if os.path.exists(path):
            source = Path(path).read_bytes()
            imports = [
                (parent.decode(), re.findall(r"\w+", names.decode())) for parent, names in _IMPORT.findall(source)
            ]
            modules = [parent for parent, _ in imports]
            return zlib.crc32(source), modules + [f"{p}.{n}" for p, names in imports for n in names if n.islower()]
    return 0, []


def is_ours(module: str) -> bool:
    return module.startswith("winnow.")


def source_stamp(modules: set[str]) -> str:
    """A digest of the sources of `modules` and of all that they import from the package."""
    checksums: dict[str, int] = {}
    pending = list(modules)
    while pending:
        if (module := pending.pop()) not in checksums:
            checksums[module], imports = _read(module)
            pending += imports
    return digest(sorted(checksums.items()), numba.__version__)


class DiskCache(caching.NullCache):
    """The cache of one compiled function."""

    def __init__(self, function: Any) -> None:
        self.module, self.name = function.__module__, function.__qualname__

    def _entry(self, signature: Any, context: Any) -> tuple[Path, bytes] | None:
        """Where this specialisation is kept, and its stamp. Users' own code is never kept: we cannot watch it."""
        modules = {self.module}.union(*(getattr(argument, "modules", ()) for argument in signature))
        if not all(map(is_ours, modules)):
            return None
        folder = Path(numba.config.CACHE_DIR or user_cache_dir("winnow-learn", False), digest(PACKAGE, sys.version))
        key = digest(str(signature), context.codegen().magic_tuple(), numba.config.BOUNDSCHECK)
        return folder / f"{self.module}.{self.name}-{key}", source_stamp(modules).encode()

    def load_overload(self, signature: Any, context: Any) -> Any:
        if entry := self._entry(signature, context):
            path, stamp = entry
            with contextlib.suppress(OSError):
                header, _, payload = path.read_bytes().partition(b"\n")
                if header == b"%s %d" % (stamp, zlib.crc32(payload)):
                    rtsys.initialize(context)
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        logging.getLogger("winnow.compile").info("compiling %s", self.name)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        entry = self._entry(signature, result.target_context)
        if entry is None or result.library.has_dynamic_globals:
            return
        path, stamp = entry
        payload = serialize.dumps(result._reduce())
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(b"%s %d\n%s" % (stamp, zlib.crc32(payload), payload))
            os.replace(file.name, path)
