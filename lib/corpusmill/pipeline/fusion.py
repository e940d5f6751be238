"""Running a segment's later stages in the task that has just written it.

The task commits the parts that those stages would make, under their cache keys. When such a stage
has its turn it finds them, and makes any that are missing. So no result depends on fusing.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from corpusmill.engine.clock import own_time
from corpusmill.engine.executor import Executor, Item, Result
from corpusmill.store.fresh_rows import keeping_rows
from corpusmill.store.manifest import Output, content_fingerprint, files_of, reuse_parts
from corpusmill.store.paged_table import grouped
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables

SegmentWork = Callable[[Tables], Output]
"""Gets the tables of one segment, and writes a stage's tables of it."""

log = logging.getLogger("corpusmill")


def segment_key(stage_config: Json, tables: Tables) -> Json:
    return stage_config | {"segment": content_fingerprint(tables.files)}


@dataclass(frozen=True)
class Follower:
    """A stage that needs nothing of a segment but what the task has at hand."""

    stage: str
    stage_config: Json
    reads: tuple[str, ...]
    """It works on the segments that have the first of these tables."""
    work: SegmentWork

    def run(self, storage: Storage, files: list[DataFile]) -> list[DataFile]:
        own = [file for table in self.reads for file in files if file.table == table]
        segments = [
            Tables(storage, tuple(its), declared=frozenset(self.reads))
            for its in grouped(own, "part").values()
            if its[0].table == self.reads[0]
        ]
        wanted = [(segment_key(self.stage_config, s), partial(self.work, s)) for s in segments]
        return files_of(reuse_parts(storage, self.stage, wanted))


@dataclass(frozen=True)
class Fusion:
    """The stages that follow one, in order. By default there are none."""

    followers: tuple[Follower, ...] = ()
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How much of that stage's time has gone to each of them."""

    def map(
        self,
        executor: Executor,
        storage: Storage,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        segment_files: Callable[[Item, Result], list[DataFile]],
    ) -> list[Result]:
        """As `executor.map`. `segment_files` lists what the followers get of an item's segments."""
        if not self.followers or not items:
            return executor.map(work, items)
        started = own_time()
        fused = partial(_fused, storage, work, segment_files, self.followers)
        results, task_seconds = zip(*executor.map(fused, items), strict=True)
        seconds = own_time() - started
        own, *others = map(sum, zip(*task_seconds, strict=True))
        for follower, its in zip(self.followers, others, strict=True):
            self.seconds[follower.stage] += seconds * its / (own + sum(others))
        return list(results)


def _fused(
    storage: Storage,
    work: Callable[[Item], Result],
    segment_files: Callable[[Item, Result], list[DataFile]],
    followers: Sequence[Follower],
    item: Item,
) -> tuple[Result, list[float]]:
    """The result, and the seconds of the leader and of each follower."""
    seconds = [0.0] * (1 + len(followers))
    with keeping_rows({table for follower in followers for table in follower.reads}):
        started = own_time()
        result = work(item)
        seconds[0] = own_time() - started
        files = segment_files(item, result)
        for place, follower in enumerate(followers, 1):
            started = own_time()
            try:
                files = files + follower.run(storage, files)
            except Exception as error:  # it is that stage's to report, when it meets it again
                log.debug("%s failed ahead of its turn: %r", follower.stage, error)
                break
            seconds[place] = own_time() - started
    return result, seconds
