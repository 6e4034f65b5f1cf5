"""Numeric arrays and sparse matrices as instances."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, LimitError
from winnow.learners.batch import Instances, Rows
from winnow.limits import MAX_FEATURES


def are_strings(X: Any) -> bool:
    """Whether X is a list, a 1D array or a series of strings. Its first few may be missing."""
    is_flat = isinstance(X, list | tuple) or (len(getattr(X, "shape", ())) == 1 and not hasattr(X, "tocsr"))
    return is_flat and any(isinstance(cell, str) for cell in itertools.islice(X, 32))


def as_table(X: Any, has_words: bool) -> Array | None:
    """X as rows of objects, if it holds words or the model has columns that may. None if it is for `as_instances`."""
    if hasattr(X, "tocsr") or (isinstance(X, np.ndarray) and X.dtype.kind in "biufc"):
        return None
    try:
        array = np.asarray(X)
    except ValueError:
        raise DataError(
            "The rows of X have different lengths. Use dicts for rows with features of their own."
        ) from None
    if array.ndim != 2 or array.dtype.kind not in "OUSM" or not array.size:
        return None
    array = np.array(X, object)  # A list's numbers stay numbers beside its words.
    try:
        array.astype(np.float64)
    except ValueError:
        return array
    except TypeError:
        if not any(isinstance(cell, Mapping | list | set | complex) for cell in array.flat):
            return array
        raise
    return array if has_words else None


def as_instances(X: Any) -> Instances:
    """Real rows become `Rows`; matrices and complex rows stay arrays. Nothing is copied without need."""
    if hasattr(X, "tocsr"):
        return _from_sparse(X)
    X = np.asarray(X.astype(np.result_type(X, float)).filled(np.nan) if hasattr(X, "filled") else X)
    if X.ndim not in (2, 3):
        raise DataError(
            f"Expected a 2D array of rows or a 3D array of matrices, got a {X.ndim}D array instead. "
            "Reshape your data with X.reshape(-1, 1) for one feature or X.reshape(1, -1) for one row."
        )
    if 0 in X.shape[1:]:
        raise DataError(f"Found array with 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    X = np.ascontiguousarray(X, np.complex128 if X.dtype.kind == "c" else np.float64)
    return Rows.from_dense(X) if X.ndim == 2 and X.dtype.kind == "f" else X


def _from_sparse(X: Any) -> Instances:
    if X.ndim != 2:
        raise DataError(f"Expected a 2D sparse matrix, got {X.ndim}D. Reshape your data with X.reshape(1, -1).")
    if X.shape[1] > MAX_FEATURES:
        raise LimitError(f"X has {X.shape[1]:,} columns, and the limit is {MAX_FEATURES:,}. Hash them into fewer.")
    if X.dtype.kind == "c":
        return as_instances(X.toarray())
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    slots = np.ascontiguousarray(X.indices, np.int32).view(np.uint32)
    if len(slots) and slots.max() >= X.shape[1]:
        raise DataError("The sparse matrix is damaged: it has an index outside its shape.")
    return Rows(np.ascontiguousarray(X.data, np.float64), slots, X.indptr.astype(np.int64), X.shape[1])
