"""Threads that send jobs to one Spark, which gives a later job the slots that others leave."""

import uuid
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Self

from corpusmill.engine.interrupts import interrupts_put_off
from corpusmill.engine.spark_executor import SparkExecutor

_SECONDS_BETWEEN_CANCELS = 0.1


class JobThreads:
    """The threads of a `with` block. After a failure the others finish; an interrupt stops all."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor()
        self._running: dict[Future[None], str] = {}
        self._tag = f"corpusmill-{uuid.uuid4().hex}"

    @property
    def running(self) -> list[str]:
        return list(self._running.values())

    def start(self, name: str, executor: SparkExecutor, work: Callable[[], None]) -> None:
        """Start a thread. Its jobs inherit this thread's properties, such as a group or a pool."""
        self._executor = executor
        scala = executor.scala_context
        properties = scala.getLocalProperties().clone()

        def run() -> None:
            scala.setLocalProperties(properties)
            scala.addJobTag(self._tag)
            work()

        self._running[self._pool.submit(run)] = name

    def wait_for_one(self) -> None:
        """Wait until a thread ends, and raise what it raised."""
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            del self._running[future]
            future.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        try:
            if kind is not KeyboardInterrupt:
                wait(self._running)
        finally:
            self._cancel()

    @interrupts_put_off()
    def _cancel(self) -> None:
        """Cancel jobs until every thread has ended, since one may be between two jobs."""
        while not all(future.done() for future in self._running):
            with suppress(OSError, *self._executor.client_errors()):  # Java may be gone
                self._executor.context.cancelJobsWithTag(self._tag)
            wait(self._running, _SECONDS_BETWEEN_CANCELS)
        self._pool.shutdown()
