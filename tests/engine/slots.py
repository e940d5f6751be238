"""Running jobs in this process, with a slot count that the test decides."""

import itertools
from contextlib import contextmanager

import pytest

from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.setting import size_bytes


class ChangingSlots(InlineExecutor):
    def __init__(self, budget_bytes, counts):
        super().__init__(budget_bytes)
        self._counts = itertools.cycle(counts)

    @property
    def slots(self):
        return next(self._counts)


@contextmanager
def slot_counts(counts):
    """Each reading of the slot count gives the next of `counts`."""

    @contextmanager
    def open_executor(settings, lent=None, java_computes=False):
        yield ChangingSlots(size_bytes(settings.task_memory or "256MB"), counts)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corpusmill.pipeline.runner.open_executor", open_executor)
        patch.setattr("corpusmill.engine.start.needs_java", lambda: False)
        yield
