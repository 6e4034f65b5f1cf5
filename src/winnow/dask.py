"""Fitting and predicting on a Dask cluster. Partitions learn in parallel and are merged in rounds.

The data is a Dask array or data frame with `y` partitioned alike, a list of (X, y) or (X, y, sample_weight) partitions
(or futures of them), or files: paths or patterns, with the command line's options as keywords, such as `label="y"`.

The work runs on `client` (a Dask client or a scheduler's address), or on a local cluster of `workers` processes that is
started for the call, or else on Dask's current client.
"""

import copy
import dataclasses
import functools
import os
import pickle
from typing import Any, TypeVar

import numpy as np

from winnow import readers
from winnow.errors import DataError, SettingError, import_extra, whole
from winnow.estimators.base import Estimator, _require_labels, declare_classes
from winnow.features.examples import Examples
from winnow.learners.base import Recipe
from winnow.learners.merging import require_mergeable
from winnow.model import Model
from winnow.parallel.cluster import connected, future_of, local_cluster, shared
from winnow.parallel.partitions import expanded
from winnow.parallel.rounds import Rounds
from winnow.readers.options import ReadOptions

__all__ = ["fit", "local_cluster", "partial_fit", "predict", "predict_proba"]

dask = import_extra("dask", "dask")
E = TypeVar("E", bound=Estimator)


def fit(estimator: E, X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> E:
    """Fit `estimator` afresh, and return it. The keywords are `client`, `workers`, `streams` and those of files.

    `streams` partitions are learned at once, by default one for each thread of the cluster. The model depends on that
    number, and not on which worker does what, or dies.
    """
    passes = whole("passes", estimator.passes)
    return _train(estimator, estimator._new_model(), passes, X, y, sample_weight, **options)


def partial_fit(estimator: E, X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> E:
    """As `fit`, going on from the estimator's state. A call that fails leaves it as it was."""
    model = copy.deepcopy(vars(estimator).get("model_")) or estimator._new_model()
    return _train(estimator, model, 1, X, y, sample_weight, **options)


def predict(estimator: Estimator, X: Any, **options: Any) -> Any:
    """The predictions in row order: a NumPy array, or for a Dask collection with no cluster named, a lazy one."""
    return _apply(estimator, "predictions", X, **options)


def predict_proba(estimator: Any, X: Any, **options: Any) -> Any:
    """As `predict`, with the probability of each of `classes_`."""
    if not hasattr(estimator, "predict_proba"):
        raise SettingError(f"This {type(estimator).__name__} gives no probabilities.")
    return _apply(estimator, "probabilities", X, **options)


def _train(
    estimator: E,
    model: Model,
    passes: int,
    *data: Any,
    client: Any = None,
    workers: int | None = None,
    streams: int | None = None,
    **reading: Any,
) -> E:
    require_mergeable(model.recipe)
    partitions, options, before = _partitions(*data), ReadOptions(**reading), model.rows
    if model.recipe.task == "classify" and any(isinstance(label, str) for label in model.classes.numbers):
        options = dataclasses.replace(options, classes=options.classes or tuple(model.classes.numbers))
    with connected(client, workers) as client:
        rounds = Rounds(client, model, partitions, options, functools.partial(_check_labels, model.recipe), streams)
        estimator._follow(rounds.run(passes), model, None)
    if model.rows == before:
        raise DataError("The partitions have no rows.")
    estimator._adopt(model)
    return estimator


def _check_labels(recipe: Recipe, examples: Examples) -> None:
    if recipe.task != "unsupervised":
        if examples.labels is None:
            raise DataError(f"{examples.source} has no labels, so there is nothing to learn from it.")
        _require_labels(examples)
        declare_classes(Model(recipe), examples)


def _partitions(X: Any, y: Any = None, sample_weight: Any = None) -> list[Any]:
    if dask.is_dask_collection(X):
        blocks = _blocks(X)
        columns = [_blocks_beside(X, column, len(blocks)) for column in (y, sample_weight)]
        return [dask.delayed(part) for part in zip(blocks, *columns, strict=True)]
    parts = [X] if isinstance(X, str | os.PathLike) else X
    if not isinstance(parts, list | tuple) or not parts or y is not None or sample_weight is not None:
        raise DataError("Give a Dask array or data frame with its y, a list of (X, y) partitions, or paths of files.")
    if all(isinstance(part, str | os.PathLike) for part in parts):
        return list(expanded(parts))
    return list(map(_partition, parts))


def _partition(part: Any) -> Any:
    """(X, y, sample weights), lazily if the part or any of those is a future or a `Delayed`."""
    if _is_lazy(part):
        return dask.delayed(_completed)(part)
    return dask.delayed(_completed(part)) if any(map(_is_lazy, _completed(part))) else _completed(part)


def _completed(part: Any) -> tuple[Any, ...]:
    return (*part, None, None)[:3] if isinstance(part, tuple) else (part, None, None)


def _is_lazy(value: Any) -> bool:
    return dask.is_dask_collection(value) or isinstance(value, import_extra("distributed", "dask").Future)


def _blocks(X: Any) -> list[Any]:
    """The partitions of a collection, each of whole rows."""
    if hasattr(X, "rechunk"):
        return list(X.rechunk(dict.fromkeys(range(1, X.ndim), -1)).to_delayed().ravel())
    return X.to_delayed()


def _blocks_beside(X: Any, column: Any, count: int) -> list[Any]:
    if column is None:
        return [None] * count
    if hasattr(X, "chunks") and not np.isnan(X.shape[0]) and not hasattr(column, "divisions"):
        column = import_extra("dask.array", "dask").asarray(column)
        column = column.rechunk({0: X.chunks[0]}) if column.shape[0] == X.shape[0] else column
    if not dask.is_dask_collection(column) or len(blocks := _blocks(column)) != count:
        raise DataError("y and sample_weight must be Dask collections with the same rows and partitions as X.")
    return blocks


def _apply(estimator: Any, field: str, X: Any, client: Any = None, workers: int | None = None, **reading: Any) -> Any:
    message, options = pickle.dumps(estimator._fitted(), protocol=5), ReadOptions(**reading)
    if dask.is_dask_collection(X) and client is None and workers is None:
        arrays, model, blocks = import_extra("dask.array", "dask"), dask.delayed(message), _blocks(X)
        labels = estimator.classes_ if estimator.task == "classify" else np.zeros(0)
        tail, dtype = ((len(labels),), float) if field == "probabilities" else ((), labels.dtype)
        lazy = (dask.delayed(_predicted)(model, (block,), field, options) for block in blocks)
        counts = X.chunks[0] if hasattr(X, "chunks") else [np.nan] * len(blocks)
        return arrays.concatenate(
            [arrays.from_delayed(p, (n, *tail), dtype) for p, n in zip(lazy, counts, strict=True)]
        )
    partitions = _partitions(X)
    with connected(client, workers) as client:
        model = shared(client, message)
        sent = (future_of(client, part) for part in partitions)
        futures = [client.submit(_predicted, model, part, field, options, pure=False) for part in sent]
        return np.concatenate(client.gather(futures))


def _predicted(message: bytes, partition: Any, field: str, options: ReadOptions) -> Any:
    model: Model = pickle.loads(message)  # A learner has working space of its own, so threads cannot share one.
    if isinstance(partition, str):
        words = tuple(label for label in model.classes.numbers if isinstance(label, str))
        options = dataclasses.replace(options, classes=options.classes or words)
        batches: Any = readers.read([partition], model.features, options, grow=False)
    else:
        batches = [model.features.examples(partition[0], grow=False)]
    found = [getattr(trace, field) for examples in batches for trace in model.run(examples, learn=False)]
    return np.concatenate(found or [getattr(next(model.run(model.features.examples([], False), False)), field)])
