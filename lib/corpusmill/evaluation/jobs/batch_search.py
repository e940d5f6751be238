"""Searching for topics in tasks. Each writes its part of the run, and the driver joins them."""

import shutil
import uuid
from contextlib import suppress
from functools import partial
from typing import Any

from corpusmill.engine.executor import Executor
from corpusmill.engine.preflight import check_executors
from corpusmill.evaluation.batch import Batch, Tally
from corpusmill.search.searcher import Searcher
from corpusmill.search.settings import SearchSettings
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage

_TOPICS_PER_TASK = 2000
"""Enough to repay opening the index, and few enough that a lost task is cheap."""


def search_in_tasks(
    executor: Executor,
    snapshot: Snapshot,
    settings: SearchSettings,
    batch: Batch,
    topics: list[tuple[str, str]],
    scratch: Storage,
    stream: Any,
) -> Tally:
    """Write to `stream` what `batch.write` would. The parts lie in `scratch` meanwhile."""
    size = min(-(-len(topics) // executor.slots), _TOPICS_PER_TASK)
    shares = [topics[start : start + size] for start in range(0, len(topics), size)]
    tally = Tally()
    try:
        check_executors(executor, scratch, what="output")
        for name, part in executor.map(
            partial(_search, snapshot, settings, batch, scratch), shares
        ):
            with scratch.open(name) as written:
                shutil.copyfileobj(written, stream)
            tally.add(part)
    finally:
        with suppress(OSError):
            scratch.delete_folder("")
    return tally


def _search(
    snapshot: Snapshot,
    settings: SearchSettings,
    batch: Batch,
    scratch: Storage,
    topics: list[tuple[str, str]],
) -> tuple[str, Tally]:
    name = uuid.uuid4().hex  # a retried task must not write where its first attempt still may
    with scratch.write(name, durable=False) as stream:
        return name, batch.write(Searcher(snapshot, settings), topics, stream)
