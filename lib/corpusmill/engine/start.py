"""Choosing the executor of a run, and the memory that each of its tasks may use."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from corpusmill.engine.executor import Executor
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.engine.spark_session import spark_context
from corpusmill.setting import size_bytes

_MB = 1 << 20


@contextmanager
def open_executor(
    settings: SparkSettings, spark: Any = None, java_computes: bool = False
) -> Iterator[Executor]:
    """`spark` is None to start Spark, False to do without, or a SparkSession or executor to use.

    With `java_computes`, a JVM of our own is tuned for MLlib and not for a quick start.
    """
    given_bytes = size_bytes(settings.task_memory) if settings.task_memory else 0
    if isinstance(spark, Executor):
        yield spark
    elif spark is False:
        cores = settings.cores or os.cpu_count() or 1
        budget_bytes = given_bytes or _local_budget_bytes(cores)
        yield InlineExecutor(budget_bytes, settings.partitions, slots=cores, cores=cores)
    else:
        with spark_context(settings, None if spark is True else spark, java_computes) as context:
            if given_bytes:
                budget_bytes = given_bytes
            elif re.fullmatch(r"local(\[.*\])?", context.master or ""):
                budget_bytes = _local_budget_bytes(context.defaultParallelism)
            else:
                budget_bytes = executor_budget_bytes(dict(context.getConf().getAll()))
            yield SparkExecutor(context, budget_bytes, settings.partitions)


def _local_budget_bytes(slots: int) -> int:
    return min(max(_machine_memory_bytes() // 4 // slots, 256 * _MB), 1024 * _MB)


def _machine_memory_bytes() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # no control group, or one without a limit
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def executor_budget_bytes(properties: dict[str, str]) -> int:
    """The memory that an executor leaves for Python, per task slot."""

    def memory(name: str, default: str = "0") -> int:
        value = properties.get(f"spark.executor.{name}", default)
        return size_bytes(f"{value}m" if value.isdigit() else value)

    factor = float(properties.get("spark.executor.memoryOverheadFactor", 0.1))
    overhead = memory("memoryOverhead") or max(int(memory("memory", "1g") * factor), 384 * _MB)
    cores = int(properties.get("spark.executor.cores", 1))
    slots = max(cores // int(properties.get("spark.task.cpus", 1)), 1)
    return max((memory("pyspark.memory") or overhead) // slots, 64 * _MB)
