"""NumPy's .npz: rows or matrices in `X`, and any labels in `y`. They are read in pieces, and never unpickled."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy

from winnow._jit import Array
from winnow.errors import DataError, WinnowError
from winnow.features.encoder import Features
from winnow.features.examples import Examples
from winnow.limits import require_memory
from winnow.readers.options import ReadOptions

_PIECE_VALUES = 2**18
_PIECE_ROWS = 2**14


class _Stored:
    """An array in an archive, to be taken from its first row on."""

    def __init__(self, archive: zipfile.ZipFile, name: str, kinds: str) -> None:
        path, member = archive.filename, archive.getinfo(f"{name}.npy")
        self.file = archive.open(member)
        read_header = npy.read_array_header_1_0 if npy.read_magic(self.file) == (1, 0) else npy.read_array_header_2_0
        self.shape, by_columns, self.dtype = read_header(self.file)
        if self.dtype.kind not in kinds or not self.dtype.itemsize:
            raise DataError(f"{path}: {name} holds {self.dtype} values. Save numbers, or strings for y, not objects.")
        size = math.prod(self.shape) * self.dtype.itemsize
        if not self.shape or min(self.shape) < 0 or size != member.file_size - self.file.tell():
            raise DataError(f"{path}: {name} declares the shape {self.shape}, which is not the rows that it holds.")
        self.row_values = math.prod(self.shape[1:])
        require_memory(
            max(self.dtype.itemsize, 32) * self.row_values, f"{path}: one row of {name}", "Use smaller ones."
        )
        self.whole: Array | None = None
        if by_columns:
            require_memory(2 * size, f"{path}: {name}, stored by columns,", "Save it with np.ascontiguousarray.")
            self.whole = np.frombuffer(self.file.read(size), self.dtype).reshape(self.shape, order="F")

    def take(self, first: int, last: int) -> Array:
        if self.whole is not None:
            return self.whole[first:last].copy()
        data = bytearray(self.file.read((last - first) * self.row_values * self.dtype.itemsize))
        return np.frombuffer(data, self.dtype).reshape(last - first, *self.shape[1:])


def read_archive(path: str, features: Features, options: ReadOptions, grow: bool) -> Iterator[Examples]:
    for first, X, y, size in _pieces(path):
        # In a row of real numbers NaN is a missing value. In a matrix it has no meaning.
        refused = np.isinf(X) if X.ndim == 2 and X.dtype.kind != "c" else ~np.isfinite(X)
        bad: Any = refused.any(axis=tuple(range(1, X.ndim)))
        if y is not None and y.dtype.kind == "f":
            bad |= np.isinf(y)
        kept, skipped = np.flatnonzero(~bad), int(bad.sum())
        if skipped and not options.skip_bad_rows:
            kept, skipped = kept[: bad.argmax()], 0
        if len(kept) < len(X):
            X, y = X[kept], None if y is None else y[kept]
        if len(kept) or skipped:
            try:
                instances = features.encode(X, grow)
            except DataError as error:
                raise DataError(f"{path}: {error}") from None
            yield Examples(instances, y, source=path, lines=first + 1 + kept, skipped=skipped, size=size)
        if bad.any() and not options.skip_bad_rows:
            raise DataError(f"{path}, row {first + 1 + bad.argmax()}: a value is infinity, or NaN in a matrix.")


def _pieces(path: str) -> Iterator[tuple[int, Array, Any, int]]:
    """The number of a first row, rows, their labels, and about how many bytes of the file they took up."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            if "X" not in names:
                raise DataError(f"{path} has no array named X, only {names[:12]}. Use np.savez(path, X=X, y=y).")
            X, y = _Stored(archive, "X", "biufc"), _Stored(archive, "y", "biufSU") if "y" in names else None
            count = X.shape[0]
            if len(X.shape) not in (2, 3) or not X.row_values:
                raise DataError(f"{path}: X must be rows (T, n) or matrices (T, m, n), but its shape is {X.shape}.")
            if y and (y.shape[0] != count or y.row_values != 1):
                raise DataError(
                    f"{path}: y must have one label for each of {count:,} rows, but its shape is {y.shape}."
                )
            size = sum(member.compress_size for member in archive.infolist())
            step = min(max(_PIECE_VALUES // max(X.row_values, y.dtype.itemsize if y else 0), 1), _PIECE_ROWS)
            for first in range(0, count, step):
                last = min(first + step, count)
                yield first, X.take(first, last), y and _labels(y.take(first, last)), size * (last - first) // count
    except WinnowError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError) as error:
        raise DataError(f"{path} is not a whole .npz file: {error}.") from None


def _labels(y: Array) -> Array:
    return y.reshape(-1).astype(str).astype(object) if y.dtype.kind in "SU" else y.reshape(-1)
