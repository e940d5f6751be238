"""The executor that runs tasks in Spark as RDD jobs.

Blocks are opaque bytes to Spark. An RDD shuffle moves those faster than a DataFrame does, and
without the seconds that the SQL engine takes to start.
"""

import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from corpusmill.engine.clock import count_as_waiting
from corpusmill.engine.cluster_executor import ClusterExecutor, Step
from corpusmill.engine.interrupts import interrupts_kept
from corpusmill.engine.progress import TaskCount, TaskProgress, is_watched
from corpusmill.engine.resources import Machine, Resources

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext

_LABEL = "spark.job.description"
_POLL_SECONDS, _WATCHED_POLL_SECONDS = 5.0, 0.2


class SparkExecutor(ClusterExecutor):
    def __init__(self, context: "SparkContext", budget_bytes: int, partitions: int | None) -> None:
        self.context = context
        self.budget_bytes = budget_bytes
        self.forced_partitions = partitions
        self._jobs_started = self._jobs_ended = 0

    @cached_property
    def resources(self) -> Resources:
        return Resources(dict(self.context.getConf().getAll()))

    @cached_property
    def scala_context(self) -> Any:
        return cast(Any, self.context)._jsc.sc()

    def sql_session(self) -> Any:
        from pyspark.sql import SparkSession

        return SparkSession.getActiveSession() or SparkSession(self.context)

    def running_slots(self) -> int:
        return self.context.defaultParallelism

    @cached_property
    def machine(self) -> Machine:
        return Machine.here() if self.resources.is_local else super().machine

    def executor_cores(self) -> int:
        """A standalone worker may offer more cores than its machine has, or fewer."""
        if stated := self.resources.executor_cores:
            return stated
        _ = self.machine  # from its task on, Spark knows of an executor
        scala = self.scala_context
        scala.listenerBus().waitUntilEmpty()
        executors = scala.statusStore().executorList(False)
        return max(executors.apply(at).totalCores() for at in range(executors.size()))

    def client_errors(self) -> tuple[type[Exception], ...]:
        from py4j.protocol import Py4JError

        return (Py4JError,)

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
        """Name the coming jobs of this thread in Spark's interface, and return the name before."""
        with suppress(OSError, *self.client_errors()):  # Java may be gone, as the job has reported
            before = self.context.getLocalProperty(_LABEL)
            self.context.setLocalProperty(_LABEL, cast(str, description))
            return before
        return None

    def run_steps(
        self, items: Sequence[Any], steps: Sequence[Step], partitions: int
    ) -> Iterable[tuple[int, Any]]:
        sent: RDD[Any] = self.context.parallelize(items, len(items))
        sent = sent.mapPartitionsWithIndex(steps[0])
        for step in steps[1:]:
            sent = sent.partitionBy(partitions, int).values().mapPartitionsWithIndex(step)
        with self._tagged() as tag, self._reporting(tag), self._timed(tag):
            results = sent.collect()
        if len(steps) > 1:  # or its files fill the disks until Java collects garbage
            sent.cleanShuffleDependencies()
        return results

    @contextmanager
    def _tagged(self) -> Iterator[str]:
        """Give a tag that tells this thread's job from others."""
        tag = uuid.uuid4().hex
        self.scala_context.addJobTag(tag)
        try:
            yield tag
        finally:
            with suppress(OSError, *self.client_errors()):  # Java may be gone
                self.scala_context.removeJobTag(tag)

    @contextmanager
    def _reporting(self, tag: str) -> Iterator[None]:
        done, progress = threading.Event(), TaskProgress()

        def poll() -> None:
            while not done.wait(_WATCHED_POLL_SECONDS if is_watched() else _POLL_SECONDS):
                with suppress(OSError, *self.client_errors()):  # the job itself reports these
                    tracker = self.context.statusTracker()
                    active = self._steps_of(tag).intersection(tracker.getActiveStageIds())
                    for info in map(tracker.getStageInfo, active):
                        if info and not done.is_set():
                            tasks = TaskCount(info.stageId, info.numCompletedTasks, info.numTasks)
                            progress.report(tasks)

        threading.Thread(target=poll, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    @contextmanager
    def _timed(self, tag: str) -> Iterator[None]:
        """Beside another job, all but the time of its own tasks counts as waiting."""
        started, ended_before = time.monotonic(), self._jobs_ended
        self._jobs_started += 1
        try:
            yield
        finally:
            self._jobs_ended += 1
        if self._jobs_started - ended_before > 1:
            with suppress(*self.client_errors()):  # Spark keeps only so many steps
                count_as_waiting(max(time.monotonic() - started - self._busy_seconds(tag), 0))

    def _busy_seconds(self, tag: str) -> float:
        """How long a finished job's tasks take if they have the slots to themselves."""
        self.scala_context.listenerBus().waitUntilEmpty()
        steps = map(self.scala_context.statusStore().lastStageAttempt, self._steps_of(tag))
        slots = self.slots
        return sum(step.executorRunTime() / min(slots, step.numTasks()) for step in steps) / 1000

    def _steps_of(self, tag: str) -> set[int]:
        tracker = self.context.statusTracker()
        jobs = map(tracker.getJobInfo, self.scala_context.statusTracker().getJobIdsForTag(tag))
        return {step for job in jobs if job for step in job.stageIds}
