"""Fitting linear models with MLlib, to the same objective as the other solvers."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from corpusmill.arrays import Array
from corpusmill.classify.labels import Outputs
from corpusmill.classify.settings import TrainSettings
from corpusmill.classify.solvers.objective import Fit, Shard, mean_history
from corpusmill.engine.executor import Executor
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.errors import InputError
from corpusmill.store.storage import Storage

_HEAP_BYTES_EACH = 560
"""L-BFGS holds some forty copies of a coefficient, in the two thirds of the heap for old data."""
_CERTAIN = 30.0
"""Stands for the infinite intercept of a label that every example has."""
_PRECONDITIONING_WEIGHT = 0.01
_FEWEST_WEAK_FEATURES = 1000
"""Among fewer, the direction that preconditioning costs would be missed."""

log = logging.getLogger("corpusmill")


def fit(executor: Executor, outputs: Outputs, settings: TrainSettings, shards: list[Shard]) -> Fit:
    from pyspark.ml.linalg import VectorUDT
    from pyspark.sql import functions, types

    assert isinstance(executor, SparkExecutor)
    jvm: Any = executor.context._jvm
    classes = len(outputs.names) if outputs.exclusive else 1
    check_heap(jvm.java.lang.Runtime.getRuntime().maxMemory(), shards[0].features, classes)
    numbers = types.ArrayType(types.DoubleType())
    schema = types.StructType().add("features", VectorUDT()).add("ys", numbers).add("ws", numbers)
    read = partial(_rows, outputs.exclusive)
    rows = executor.context.parallelize(shards, len(shards)).flatMap(read)
    frame = executor.sql_session().createDataFrame(rows, schema, verifySchema=False).cache()
    columns, histories = [], []
    try:
        for at, total in enumerate(np.sum([shard.totals for shard in shards], axis=0)):
            label, weight = (functions.col(name)[at] for name in ("ys", "ws"))
            own = frame.select("features", label.alias("label"), weight.alias("weight"))
            options: dict[str, Any] = {"maxIter": settings.iterations, "tol": settings.tolerance}
            options |= {"standardization": False, "weightCol": "weight"}
            fitting = _regression if outputs.task == "values" else partial(_logistic, outputs)
            with executor.explaining():
                found, history = fitting(own, settings.regularisation / total, options)
            columns.append(found)
            histories.append(history)
            steps = len(history) - 1
            log.info("model %d: loss %.5f after %d iterations", at + 1, history[-1], steps)
    finally:
        frame.unpersist()
    return np.hstack(columns), mean_history(histories)


def check_heap(heap_bytes: int, features: int, classes: int) -> None:
    """Refuse a model that is too large. Java would take minutes to run out of memory."""
    if features > (most := heap_bytes // _HEAP_BYTES_EACH // classes):
        raise InputError(
            f"{features * classes:,} coefficients are too many for MLlib in a driver of "
            f"{heap_bytes >> 20:,} MB. Set features.max to {most} or less, or run "
            "jobs/run_model.py with spark-submit and a larger --driver-memory."
        )


def _rows(exclusive: bool, shard: Shard) -> Iterator[Any]:
    from pyspark.ml.linalg import SparseVector

    rows, targets, weights = shard.read()
    targets = targets.argmax(axis=1)[:, None] * 1.0 if exclusive else targets
    for span, ys, ws in zip(pairwise(rows.indptr), targets.tolist(), weights.tolist(), strict=True):
        own = slice(*span)
        yield SparseVector(shard.features, rows.indices[own], rows.data[own]), ys, ws


def _logistic(outputs: Outputs, frame: Any, penalty: float, options: Any) -> tuple[Array, Array]:
    from pyspark.ml.classification import LogisticRegression

    family = "multinomial" if outputs.exclusive else "binomial"
    model = LogisticRegression(family=family, regParam=penalty, **options).fit(frame)
    intercepts = np.clip(model.interceptVector.toArray(), -_CERTAIN, _CERTAIN)
    found = np.vstack([model.coefficientMatrix.toArray().T, intercepts])
    return found, np.array(model.summary.objectiveHistory)


def _regression(frame: Any, penalty: float, options: Any) -> tuple[Array, Array]:
    """MLlib scales the target to unit deviation, and its penalty and its loss with it."""
    from pyspark.ml.regression import LinearRegression
    from pyspark.sql import functions

    deviation = frame.select(functions.stddev("label")).first()[0]
    model = LinearRegression(solver="l-bfgs", regParam=penalty * deviation, **options).fit(frame)
    found = np.append(model.coefficients.toArray(), model.intercept)[:, None]
    return found, np.array(model.summary.objectiveHistory) * deviation**2


def preconditioning_examples(
    executor: Executor, scratch: Storage, shards: list[Shard], regularisation: float
) -> list[Shard]:
    """Make two nearly weightless examples, without which MLlib does not converge on long texts.

    MLlib divides each feature by its deviation, whatever it is told. The penalty on a rare term
    then grows up to a million times, and L-BFGS crawls. These examples give every weak feature a
    deviation in keeping with the penalty. They cost the model one random direction among those.
    """
    squares = np.sum(executor.map(_squares, executor.deal(shards)), axis=0)
    weak = (squares > 0) & (squares < regularisation)
    if weak.sum() < _FEWEST_WEAK_FEATURES:
        return []
    row = weak * np.random.default_rng(1).choice([-1, 1], len(weak))
    rows = csr_array(np.array([row, -row]) * np.sqrt(regularisation / _PRECONDITIONING_WEIGHT))
    return executor.map(partial(_labelled_like, scratch, rows), shards[:1])


def _squares(shards: list[Shard]) -> Array:
    squares = np.zeros(shards[0].features)
    for rows, *_ in map(Shard.read, shards):
        squares += np.bincount(rows.indices, rows.data**2, len(squares))
    return squares


def _labelled_like(scratch: Storage, rows: csr_array, shard: Shard) -> Shard:
    _, targets, weights = shard.read()
    light = np.full((2, weights.shape[1]), _PRECONDITIONING_WEIGHT / 2)
    return Shard.of(scratch, rows, targets[[0, 0]], light)
