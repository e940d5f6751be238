"""What the executors that run in Spark share: maps and shuffles as chains of steps."""

import math
import re
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain
from typing import Any

from corpusmill.engine.executor import FAN_OUT, Executor, Item, Regrouping, Result, in_item_order
from corpusmill.engine.interrupts import interrupts_kept
from corpusmill.engine.resources import Machine, Resources
from corpusmill.engine.worker import prepare_for_task
from corpusmill.errors import CorpusmillError, raised_in
from corpusmill.store.syncing import sync_written

Step = Callable[[int, Any], Iterable[tuple[int, Any]]]
"""A step gets a task's number and its values, and yields (task of the next step, value)."""


class ClusterExecutor(Executor):
    """An executor in Spark. A subclass supplies `run_steps`, and what it learns of its cluster."""

    @property
    @abstractmethod
    def resources(self) -> Resources: ...

    @abstractmethod
    def run_steps(
        self, items: Sequence[Any], steps: Sequence[Step], partitions: int
    ) -> Iterable[tuple[int, Any]]:
        """Run a chain of steps, and return what the last one yields.

        The first has a task for each item. Later ones have `partitions` tasks, of which one
        without values may be left out.
        """

    @abstractmethod
    def sql_session(self) -> Any:
        """A SparkSession, for Spark's own libraries."""

    @abstractmethod
    def running_slots(self) -> int:
        """The slots of the executors that Spark has now."""

    @property
    def slots(self) -> int:
        return self.resources.planned_slots or self.running_slots()

    @cached_property
    def machine(self) -> Machine:
        """The machine of some executor."""
        return self.map(Machine.here, [None])[0]

    def executor_cores(self) -> int:
        return self.resources.executor_cores or self.machine.cores

    def room_bytes(self) -> int:
        """The largest budget that the executors have room for. It may be negative."""
        if self.resources.is_local:
            return self.machine.budget_bytes(self.slots)
        room_bytes = self.resources.room_bytes(self.executor_cores())
        if room_bytes is None:
            return self.resources.budget_on(self.machine, self.executor_cores())
        return room_bytes

    def shortfall(self) -> str | None:
        """What is wrong, if tasks with this budget do not fit the executors' memory."""
        resources = self.resources
        if resources.is_local or not resources.master:
            return None
        if resources.overhead_bytes is None:
            return resources.shortfall_on(self.machine, self.budget_bytes, self.executor_cores())
        return resources.shortfall(self.budget_bytes, self.executor_cores())

    def slots_of_each(self, tasks: int) -> int:
        """In local mode, a few tasks may use the cores and memory of the idle slots too."""
        return max(self.slots // max(tasks, 1), 1) if self.resources.is_local else 1

    def cores_of_each(self, tasks: int) -> int:
        return self.slots_of_each(tasks) * math.ceil(self.resources.task_cores)

    @interrupts_kept()
    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if not items:
            return []
        batches = self.batches(items)
        results = self._run(batches, [partial(_each, work)], len(batches))
        return in_item_order([results[task] for task in range(len(batches))])

    @interrupts_kept()
    def shuffle(
        self,
        produce: Callable[[Item], Iterable[tuple[int, Any]]],
        items: Sequence[Item],
        consume: Callable[[int, Iterator[Any]], Result],
        partitions: int,
        regrouping: Regrouping | None = None,
    ) -> list[Result]:
        send: Step = partial(_produce, produce)
        steps: list[Step] = []
        for stride in relay_strides(partitions):
            steps.append(partial(_through_relays, send, stride, partitions))
            send = _pass_on
            if regrouping and regrouping.group_size == stride:
                send = partial(_regroup, regrouping)
        steps += [send, partial(_consume, consume)]
        results = self._run(items, steps, partitions) if items else {}
        empty = [index for index in range(partitions) if index not in results]
        results.update(zip(empty, self.map(lambda at: consume(at, iter(())), empty), strict=True))
        return [results[index] for index in range(partitions)]

    def _run(self, items: Sequence[Any], steps: list[Step], partitions: int) -> dict[int, Any]:
        with self.explaining():
            tasks: list[Step] = [partial(_task, step, uuid.uuid4().hex) for step in steps]
            return dict(self.run_steps(items, tasks, partitions))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the failure of a Spark job into one line."""
        from pyspark.errors import PySparkException

        failures: tuple[type[Exception], ...] = (PySparkException, *self.client_errors())
        try:
            yield
        except failures as error:
            raise _explain(str(error), self.resources) from error

    @abstractmethod
    def client_errors(self) -> tuple[type[Exception], ...]:
        """What the connection to Spark raises, beside PySpark's own exceptions."""


def relay_strides(partitions: int) -> list[int]:
    """The size of the groups of partitions that each round before the last sorts into."""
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


def _task(step: Step, name: str, number: int, values: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    prepare_for_task(name)
    yield from step(number, iter(values))
    sync_written()


def _each(work: Callable[[Item], Any], task: int, batches: Iterator[list[Item]]) -> Iterator[Any]:
    yield task, [work(item) for item in chain.from_iterable(batches)]


def _produce(produce: Callable[[Item], Iterable[Any]], _: int, items: Iterator[Item]) -> Any:
    return chain.from_iterable(map(produce, items))


def _through_relays(
    send: Step, stride: int, partitions: int, sender: int, values: Iterator[Any]
) -> Iterator[Any]:
    for sent in send(sender, values):
        yield relay_for(sender, sent[0], stride, partitions), sent


def _pass_on(_: int, relayed: Iterator[Any]) -> Iterator[Any]:
    return relayed


def _regroup(regrouping: Regrouping, _: int, relayed: Iterator[Any]) -> Iterable[Any]:
    return regrouping.recut(message for _, message in relayed)


def _consume(consume: Callable[..., Any], index: int, messages: Iterator[Any]) -> Iterator[Any]:
    yield index, consume(index, messages)


def _explain(text: str, resources: Resources) -> CorpusmillError:
    """The cause of a failed job, without the stack traces around it."""
    if raised := raised_in(text):
        return raised
    if missing := re.search(r"^ModuleNotFoundError: .*", text, re.MULTILINE):
        return CorpusmillError(
            f"the executors' Python lacks a package ({missing[0]}). Point PYSPARK_PYTHON at an "
            "environment in which corpusmill is installed, or on a managed platform install it "
            "as a library of the cluster."
        )
    if re.search("stopped SparkContext|SparkContext was shut down", text):
        return CorpusmillError(
            f"Spark has stopped. It was ended from outside, or its master, {resources.master}, "
            "does not answer. Spark's log says which."
        )
    if "TorchDistributor failed" in text:
        return CorpusmillError("a training process failed. Its traceback is in the log above.")
    python = re.findall(r"^(?!java|org|py4j)[\w.]*(?:Error|Exception|Invalid): .*", text, re.M)
    lines = python or [line for line in text.splitlines() if line.startswith(": ")] or [text]
    cause = lines[-1].lstrip(": ").strip().partition("\n")[0]
    if resources.address_space_bytes:
        cause += ". If it ran out of memory, unset spark.executor.pyspark.memory."
    return CorpusmillError(f"a Spark task failed: {cause}")
