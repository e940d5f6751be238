"""The job that searches for topics. Tasks write parts of the run, and the driver joins them."""

import shutil
import uuid
from dataclasses import asdict
from functools import partial
from typing import Any

from corpusmill.evaluation.batch import BatchSearch, SearchStats
from corpusmill.evaluation.runs import run_lines
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.job import Job
from corpusmill.pipeline.job_output import work_file
from corpusmill.search.searcher import Searcher
from corpusmill.search.settings import SearchSettings
from corpusmill.store.manifest import Output
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage

_TOPICS_PER_TASK = 20_000
"""Enough to repay reading the lists, and few enough that a lost task is cheap."""


def search_job(
    snapshot: Snapshot,
    blocks: str,
    settings: SearchSettings,
    batch: BatchSearch,
    topics: list[tuple[str, str]],
    work: Storage,
    stream: Any,
) -> Job[SearchStats]:
    """The job writes a TREC run to `stream`. `blocks` is the version of the block list."""

    def run(context: StageContext) -> SearchStats:
        size = min(-(-len(topics) // context.executor.slots), _TOPICS_PER_TASK)
        groups = [topics[start : start + size] for start in range(0, len(topics), size)]
        keys = [context.cache_key | {"topics": group} for group in groups]
        search = partial(_search, snapshot, settings, batch, work)
        stats = SearchStats()
        for part in context.make_parts(search, groups, keys):
            with work.open(part.files[0].path) as written:
                shutil.copyfileobj(written, stream)
            stats.add(SearchStats(**part.stats))
        return stats

    config = {
        "stages": snapshot.stages,
        "blocks": blocks,
        "settings": asdict(settings),
        "batch": asdict(batch),
    }
    return Job(name="search", work=work, config=config, run=run, reads=[snapshot.storage])


def _search(
    snapshot: Snapshot,
    settings: SearchSettings,
    batch: BatchSearch,
    work: Storage,
    topics: list[tuple[str, str]],
) -> Output:
    stats = SearchStats()
    name = uuid.uuid4().hex  # a retried task must not write where its first attempt still may
    with work.write(name) as stream:
        for topic, results in batch.search(Searcher(snapshot, settings), topics, stats):
            stream.write(run_lines(topic, results, batch.model))
    return Output([work_file(work, name)], asdict(stats))
