"""The executor for Spark Connect, and for any other session that refuses RDDs.

Each step is a `mapInArrow` over rows of pickled fragments, after a shuffle by their address.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array
from corpusmill.engine.cluster_executor import ClusterExecutor, Step
from corpusmill.engine.connect_session import is_connect_session, readable_properties
from corpusmill.engine.fragments import SCHEMA, from_fragments, to_fragments
from corpusmill.engine.progress import TaskCount, TaskProgress
from corpusmill.engine.resources import Resources
from corpusmill.errors import CorpusmillError

_DRIVER = -1
_MOST_SLOTS = 1 << 16
_FEWEST_HASHES = 1024
_BYTES_FOR_EVERY_TASK = 256 << 10
"""Items of so few bytes all travel with the function, which spares them a shuffle."""

Batches = Iterator[pa.RecordBatch]


class ConnectExecutor(ClusterExecutor):
    def __init__(self, session: Any, budget_bytes: int, partitions: int | None) -> None:
        self.session = session
        self.budget_bytes = budget_bytes
        self.forced_partitions = partitions
        self._hashes = np.zeros(0, np.int64)

    @cached_property
    def resources(self) -> Resources:
        return Resources(readable_properties(self.session))

    def sql_session(self) -> Any:
        return self.session

    def running_slots(self) -> int:
        return self._slots_at_first

    @cached_property
    def _slots_at_first(self) -> int:
        """A range is cut into as many partitions as Spark has slots."""
        with self.explaining():
            partitions = self.session.range(_MOST_SLOTS).selectExpr("spark_partition_id() AS id")
            return partitions.selectExpr("max(id) + 1").first()[0]

    def room_bytes(self) -> int:
        """Where the platform hides its machines, only its limit for a worker counts."""
        return super().room_bytes() if self.resources.master else self.budget_bytes

    def client_errors(self) -> tuple[type[Exception], ...]:
        if is_connect_session(self.session):
            return ()
        from py4j.protocol import Py4JError

        return (Py4JError,)

    @contextmanager
    def labelled(self, description: str) -> Iterator[None]:
        """The label is a tag, by which the server also stops the work after an interrupt."""
        if not is_connect_session(self.session):
            yield
            return
        tag = f"{description} {uuid.uuid4().hex[:8]}"
        self.session.addTag(tag)
        try:
            yield
        except KeyboardInterrupt:
            with suppress(CorpusmillError), self.explaining():
                self.session.interruptTag(tag)
            raise
        finally:
            self.session.removeTag(tag)

    def run_steps(
        self, items: Sequence[Any], steps: Sequence[Step], partitions: int
    ) -> Iterable[tuple[int, Any]]:
        from pyspark.sql.pandas.types import from_arrow_schema

        schema = from_arrow_schema(SCHEMA)
        widths = [len(items), *[partitions] * (len(steps) - 1)]
        addresses = {width: self._addresses(width) for width in set(widths)}
        first, *later = (
            partial(_run_step, step, addresses[width], addresses.get(next_width))
            for step, width, next_width in zip(steps, widths, [*widths[1:], 0], strict=True)
        )
        own = addresses[len(items)]
        given = pa.Table.from_batches(to_fragments(_DRIVER, zip(own.tolist(), items, strict=True)))
        if given.nbytes <= _BYTES_FOR_EVERY_TASK:
            rows = self.session.range(0, len(items), 1, len(items))
            rows = rows.mapInArrow(partial(_pick_own, first, given, own), schema)
        else:
            rows = self.session.createDataFrame(given.to_pandas(), schema)
            rows = rows.repartition(len(items), "address").mapInArrow(first, schema)
        for work in later:
            rows = rows.repartition(partitions, "address").mapInArrow(work, schema)
        with self._reporting():
            return list(from_fragments(_collected(rows)))

    def _addresses(self, tasks: int) -> Array:
        """The address of each task: a number that Spark's hash sends to its partition.

        `repartitionById` would spare us these, but only from Spark 4.1 on.
        """
        while True:
            reached, numbers = np.unique(self._hashes % tasks, return_index=True)
            if len(reached) == tasks:
                return numbers
            more = self.session.range(0, max(4 * len(self._hashes), _FEWEST_HASHES), 1, 1)
            self._hashes = more.selectExpr("hash(int(id)) AS hash").toPandas()["hash"].to_numpy()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        progress = TaskProgress()

        def report(stages: Iterable[Any] | None, **_: Any) -> None:
            for stage in stages or ():
                if not stage.done:
                    progress.report(
                        TaskCount(stage.stage_id, stage.num_completed_tasks, stage.num_tasks)
                    )

        with ExitStack() as cleanup:
            # Servers report from Spark 4 on.
            if is_connect_session(self.session) and hasattr(
                type(self.session), "registerProgressHandler"
            ):
                self.session.registerProgressHandler(report)
                cleanup.callback(self.session.removeProgressHandler, report)
            yield


def _collected(rows: Any) -> list[pa.RecordBatch]:
    addresses, fragments = [], []
    for address, fragment in rows.collect():
        addresses.append(address)
        fragments.append(fragment)
    return pa.table([addresses, fragments], schema=SCHEMA).to_batches()


def _pick_own(
    work: Callable[[Batches], Batches], given: pa.Table, addresses: Array, numbers: Batches
) -> Batches:
    for task in chain.from_iterable(batch.column(0).to_pylist() for batch in numbers):
        yield from work(
            iter(given.filter(pc.equal(given["address"], addresses[task])).to_batches())
        )


def _run_step(
    step: Step, addresses: Array, next_addresses: Array | None, batches: Batches
) -> Batches:
    """Run one task. Without `next_addresses` its values go to the driver, under their numbers."""
    arrived = from_fragments(batches)
    if (first := next(arrived, None)) is None:
        return
    task = int(np.flatnonzero(addresses == first[0])[0])
    sent = step(task, _values_at(first[0], chain([first], arrived)))
    if next_addresses is not None:
        sent = ((next_addresses[receiver], value) for receiver, value in sent)
    yield from to_fragments(task, sent)
    for _ in arrived:  # Spark fails a worker that leaves input unread
        pass


def _values_at(address: int, arrived: Iterable[tuple[int, Any]]) -> Iterator[Any]:
    for found, value in arrived:
        if found != address:
            raise CorpusmillError("this server does not partition rows by Spark's hash function")
        yield value
