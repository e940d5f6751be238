"""Choosing the executor of a run, and the memory that each of its tasks may use."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from corpusmill.engine.cluster_executor import ClusterExecutor
from corpusmill.engine.connect_executor import ConnectExecutor
from corpusmill.engine.connect_session import connect_session, connect_target
from corpusmill.engine.executor import Executor
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.engine.resources import SMALLEST_BUDGET_BYTES, Machine
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.engine.spark_session import (
    launched_java,
    needs_java,
    require_pyspark,
    spark_context,
)
from corpusmill.errors import CorpusmillError
from corpusmill.setting import size_bytes

CONNECT_BUDGET_BYTES = 384 << 20
"""Platforms that refuse RDDs give a worker 1 GB, for this, its libraries and Spark's batches."""

log = logging.getLogger("corpusmill")


@contextmanager
def open_executor(
    settings: SparkSettings, spark: Any = None, java_computes: bool = False
) -> Iterator[Executor]:
    """Give the executor that `spark` stands for, and stop whatever was started for it afterwards.

    `spark` is None to start Spark, False to do without, or else what to use: a SparkSession, the
    URL of a Connect server, an executor, or what `started_early` gave. With `java_computes`, a JVM
    of our own is tuned for MLlib and not for a quick start.
    """
    given_bytes = size_bytes(settings.task_memory) if settings.task_memory else 0
    if isinstance(spark, Executor):
        yield spark
    elif spark is False:
        cores = settings.cores or os.cpu_count() or 1
        budget_bytes = given_bytes or Machine.here().budget_bytes(cores)
        yield InlineExecutor(budget_bytes, settings.partitions, slots=cores, cores=cores)
    else:
        require_pyspark()
        spark = None if spark is True else spark
        if (target := connect_target(spark)) is not None:
            with connect_session(target, settings) as session:
                on_frames = ConnectExecutor(session, CONNECT_BUDGET_BYTES, settings.partitions)
                yield _budgeted(on_frames, given_bytes, most_bytes=CONNECT_BUDGET_BYTES)
        else:
            with spark_context(settings, spark, java_computes) as context:
                on_rdds = SparkExecutor(context, SMALLEST_BUDGET_BYTES, settings.partitions)
                yield _budgeted(on_rdds, given_bytes)


@contextmanager
def started_early(settings: SparkSettings, spark: Any) -> Iterator[Any]:
    """Launch Java at once if Spark is ours to start. This is for a run that is sure to have work.

    The block gets what to pass to `open_executor` as `spark`. If Java is missing, that is left for
    `open_executor` to say.
    """
    with ExitStack() as cleanup:
        if spark is None or spark is True:
            with suppress(CorpusmillError):
                require_pyspark()
                if needs_java() and connect_target(spark) is None:
                    spark = cleanup.enter_context(launched_java(settings))
        yield spark


def _budgeted(
    executor: ClusterExecutor, given_bytes: int, most_bytes: int | None = None
) -> ClusterExecutor:
    executor.resources.check_address_space()
    if given_bytes:
        executor.budget_bytes = given_bytes
    else:
        room_bytes = max(executor.room_bytes(), SMALLEST_BUDGET_BYTES)
        executor.budget_bytes = min(room_bytes, most_bytes or room_bytes)
    if shortfall := executor.shortfall():
        log.warning("%s", shortfall)
    return executor
