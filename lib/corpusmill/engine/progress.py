"""How far the tasks of a stage are, as records of the logger `corpusmill.progress`.

Every change is a DEBUG record, from which a terminal draws its bars. Now and then one is INFO, and
so becomes a line of a log.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import NamedTuple

from corpusmill.engine.executor import Item

_SECONDS_BETWEEN_LINES = 15

log = logging.getLogger("corpusmill.progress")
running_stage = ContextVar("stage", default="")


class TaskCount(NamedTuple):
    """The state of one step, whose tasks run side by side. A shuffle has two steps or more."""

    step: int
    done: int
    total: int


@contextmanager
def working_on(stage: str) -> Iterator[None]:
    token = running_stage.set(stage)
    log.debug("%s starts", stage, extra={"stage": stage, "runs": True})
    try:
        yield
    finally:
        log.debug("%s ends", stage, extra={"stage": stage, "runs": False})
        running_stage.reset(token)


def is_watched() -> bool:
    return log.isEnabledFor(logging.DEBUG)


class TaskProgress:
    """The progress of the steps of one map or shuffle."""

    def __init__(self) -> None:
        self._stage, self._last_line = running_stage.get(), time.monotonic()
        self._first_seen: dict[int, tuple[float, int]] = {}

    def report(self, count: TaskCount) -> None:
        now = time.monotonic()
        since, before = self._first_seen.setdefault(count.step, (now, count.done))
        level, rate, guess = logging.DEBUG, "", ""
        if now - self._last_line >= _SECONDS_BETWEEN_LINES:
            level, self._last_line = logging.INFO, now
        if count.done > before and now > since:
            per_second = (count.done - before) / (now - since)
            left = timedelta(seconds=round((count.total - count.done) / per_second))
            rate, guess = f", {per_second:,.2f}/s", f", about {left} left"
        extra = {"stage": self._stage, "tasks": count, "pace": rate + guess}
        of_stage = f" of {self._stage}" if self._stage else ""
        log.log(level, "    %d of %d tasks%s%s", *count[1:], of_stage, guess, extra=extra)


def counted(items: Sequence[Item]) -> Iterator[Item]:
    """Yield items that run in turn, and report each as done when the next is asked for."""
    progress = TaskProgress()
    for done, item in enumerate(items):
        progress.report(TaskCount(0, done, len(items)))
        yield item
