"""The executor that runs tasks in Spark.

It uses RDD jobs. Blocks are opaque bytes to Spark, and an RDD shuffle moves those about five times
as fast as a DataFrame does, without the seconds that the SQL engine takes to start.
"""

import ctypes
import gc
import logging
import re
import sys
import threading
import time
import zipimport
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa

from corpusmill.engine.executor import FAN_OUT, Executor, Item, Regrouping, Result, in_item_order
from corpusmill.engine.interrupts import interrupts_kept
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.store.reader import forget_footers
from corpusmill.store.syncing import sync_written

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext

_LABEL = "spark.job.description"
_PROGRESS_SECONDS = 15
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""A segment's links are many small objects, which frequent collections would walk in vain."""
_OBJECTS_WORTH_FREEZING = 10_000
"""So many outlive a task when it has loaded libraries or kernels."""

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it

log = logging.getLogger("corpusmill")


class SparkExecutor(Executor):
    is_remote = True

    def __init__(self, context: "SparkContext", budget_bytes: int, partitions: int | None) -> None:
        self.context = context
        self.budget_bytes = budget_bytes
        self.forced_partitions = partitions

    @property
    def slots(self) -> int:
        return self.context.defaultParallelism

    def slots_of_each(self, tasks: int) -> int:
        """In local mode, a few tasks may use the cores and memory of the idle slots too."""
        is_local = re.fullmatch(r"local(\[.*\])?", self.context.master or "")
        return max(self.slots // max(tasks, 1), 1) if is_local else 1

    def cores_of_each(self, tasks: int) -> int:
        return self.slots_of_each(tasks) * int(self.context.getConf().get("spark.task.cpus", "1"))

    @contextmanager
    def labelled(self, description: str) -> Iterator[None]:
        before = self._set_label(description)
        try:
            with interrupts_kept():
                yield
        finally:
            self._set_label(before)

    @interrupts_kept()
    def _set_label(self, description: str | None) -> str | None:
        """Name the coming jobs of this thread in Spark's interface. Returns the name before."""
        from py4j.protocol import Py4JError

        with suppress(Py4JError, OSError):  # Java may be gone, which the job has reported
            before = self.context.getLocalProperty(_LABEL)
            self.context.setLocalProperty(_LABEL, cast(str, description))
            return before
        return None

    @interrupts_kept()
    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if not items:
            return []
        tasks = self._spread(self.batches(items))
        return in_item_order(self._collect(tasks.map(partial(_call, partial(_each, work)))))

    @interrupts_kept()
    def shuffle(
        self,
        produce: Callable[[Item], Iterable[tuple[int, Any]]],
        items: Sequence[Item],
        consume: Callable[[int, Iterator[Any]], Result],
        partitions: int,
        regrouping: Regrouping | None = None,
    ) -> list[Result]:
        if not items:
            return self.map(lambda index: consume(index, iter(())), range(partitions))
        messages: RDD[Any] = self._spread(items).flatMap(partial(_call, produce))
        messages = messages.mapPartitions(_until_synced)
        for stride in relay_strides(partitions):
            messages = (
                messages.mapPartitionsWithIndex(partial(_relay, stride, partitions))
                .partitionBy(partitions, int)
                .values()
            )
            if regrouping and regrouping.group_size == stride:
                messages = messages.mapPartitions(partial(_regroup, regrouping))
        arrived = messages.partitionBy(partitions, int).values()
        consumed = arrived.mapPartitionsWithIndex(partial(_consume, consume))
        results = self._collect(consumed)
        with self.explaining():  # or its files fill the disks until Java collects garbage
            consumed.cleanShuffleDependencies()
        return results

    def _spread(self, items: Sequence[Item]) -> "RDD[Item]":
        return self.context.parallelize(items, len(items))

    def _collect(self, results: "RDD[Result]") -> list[Result]:
        with self.explaining(), self._progress():
            return results.mapPartitions(_until_synced).collect()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException  # what a SparkSession makes of the former

        try:
            yield
        except (Py4JError, PySparkException) as error:
            raise _explain(error) from error

    @contextmanager
    def _progress(self) -> Iterator[None]:
        done, first_seen = threading.Event(), dict[int, tuple[float, int]]()

        def report() -> None:
            while not done.wait(_PROGRESS_SECONDS):
                tracker = self.context.statusTracker()
                for info in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())):
                    now, finished = time.monotonic(), info.numCompletedTasks
                    since, before = first_seen.setdefault(info.stageId, (now, finished))
                    left = (now - since) / max(finished - before, 1) * (info.numTasks - finished)
                    guess = ""
                    if finished > before:
                        guess = f", about {timedelta(seconds=round(left))} left"
                    log.info("    %d of %d tasks%s", finished, info.numTasks, guess)

        threading.Thread(target=report, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def relay_strides(partitions: int) -> list[int]:
    """For each round before the last, the size of the groups of partitions that it sorts into."""
    strides = []
    stride = FAN_OUT
    while stride < partitions:
        strides.append(stride)
        stride *= FAN_OUT
    return strides[::-1]


def relay_for(sender: int, destination: int, stride: int, partitions: int) -> int:
    """The one partition of the destination's group through which this sender goes."""
    group = destination - destination % stride
    return group + sender % min(stride, partitions - group)


def _relay(stride: int, partitions: int, sender: int, messages: Iterable[Any]) -> Iterator[Any]:
    return ((relay_for(sender, sent[0], stride, partitions), sent) for sent in messages)


def _regroup(regrouping: Regrouping, relayed: Iterable[Any]) -> Iterable[Any]:
    return _call(regrouping.recut, (message for _, message in relayed))


def _each(work: Callable[[Item], Result], batch: list[Item]) -> list[Result]:
    return [work(item) for item in batch]


def _call(work: Callable[[Item], Result], item: Item) -> Result:
    _lighten_worker()
    _release_freed_memory()
    return work(item)


def _consume(consume: Callable[..., Result], index: int, messages: Iterable[Any]) -> list[Result]:
    _lighten_worker()
    _release_freed_memory()
    return [consume(index, iter(messages))]


def _until_synced(results: Iterable[Result]) -> Iterator[Result]:
    yield from results
    sync_written()


def _lighten_worker() -> None:
    """Spare a reused worker up to 100 ms a task.

    Between tasks it collects garbage, which walks every object of numba, and re-reads the
    directory of each zip file that it has imported from. Dropped importers are remade on demand.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if len(gc.get_objects()) > _OBJECTS_WORTH_FREEZING:
        gc.freeze()
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]


def _release_freed_memory() -> None:
    """Allocators keep what a worker's earlier tasks freed, which would add to this task's peak."""
    forget_footers()
    pa.default_memory_pool().release_unused()
    if _malloc_trim:
        _malloc_trim(0)


def _explain(error: Exception) -> CorpusmillError:
    """The cause of a failed job in one line, without the stack traces around it."""
    text = str(error)
    if raised := re.search(r"^corpusmill\.errors\.(\w+): (.*)", text, re.MULTILINE):
        return (InputError if raised[1] == InputError.__name__ else CorpusmillError)(raised[2])
    if missing := re.search(r"^ModuleNotFoundError: .*", text, re.MULTILINE):
        return CorpusmillError(
            f"the executors' Python lacks a package ({missing[0]}). Point PYSPARK_PYTHON at an "
            "environment in which corpusmill is installed."
        )
    python = re.findall(r"^(?!java|org|py4j)[\w.]*(?:Error|Exception|Invalid): .*", text, re.M)
    lines = python or [line for line in text.splitlines() if line.startswith(": ")] or [text]
    return CorpusmillError(f"a Spark task failed: {lines[-1].lstrip(': ').splitlines()[0]}")
