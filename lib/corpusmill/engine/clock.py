"""A clock for each thread, which stands still while Spark's slots serve other threads' jobs."""

import time
from contextvars import ContextVar

_waited_seconds = ContextVar("waited_seconds", default=0.0)


def own_time() -> float:
    """The time of this thread in seconds. Only differences mean anything."""
    return time.monotonic() - _waited_seconds.get()


def count_as_waiting(seconds: float) -> None:
    _waited_seconds.set(_waited_seconds.get() + seconds)
