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
"""A function that gets the tables of one segment, and writes a stage's tables of it."""

log = logging.getLogger("corpusmill")


def segment_key(stage_config: Json, tables: Tables) -> Json:
    return stage_config | {"segment": content_fingerprint(tables.files)}


@dataclass(frozen=True)
class FusedStage:
    """A stage that needs nothing of a segment but what the task has at hand."""

    name: str
    stage_config: Json
    reads: tuple[str, ...]
    """It works on the segments that have the first of these tables."""
    work: SegmentWork

    def run(self, storage: Storage, files: list[DataFile]) -> list[DataFile]:
        """Commit the stage's part for each segment among `files`, and return the new files."""
        own = [file for table in self.reads for file in files if file.table == table]
        segments = [
            Tables(storage, tuple(its), declared=frozenset(self.reads))
            for its in grouped(own, "part").values()
            if its[0].table == self.reads[0]
        ]
        wanted = [(segment_key(self.stage_config, s), partial(self.work, s)) for s in segments]
        return files_of(reuse_parts(storage, self.name, wanted))


@dataclass(frozen=True)
class Fusion:
    """The stages that the tasks of a running stage go on to, in order. There may be none."""

    stages: tuple[FusedStage, ...] = ()
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How much of the running stage's time has gone to each of them."""

    def map(
        self,
        executor: Executor,
        storage: Storage,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        segment_files: Callable[[Item, Result], list[DataFile]],
    ) -> list[Result]:
        """Do as `executor.map` does, and run the fused stages on each item's `segment_files`."""
        if not self.stages or not items:
            return executor.map(work, items)
        started = own_time()
        fused = partial(_fused, storage, work, segment_files, self.stages)
        results, task_seconds = zip(*executor.map(fused, items), strict=True)
        elapsed = own_time() - started
        totals = [sum(of_one_stage) for of_one_stage in zip(*task_seconds, strict=True)]
        for stage, total in zip(self.stages, totals[1:], strict=True):
            self.seconds[stage.name] += elapsed * total / sum(totals)
        return list(results)


def _fused(
    storage: Storage,
    work: Callable[[Item], Result],
    segment_files: Callable[[Item, Result], list[DataFile]],
    stages: Sequence[FusedStage],
    item: Item,
) -> tuple[Result, list[float]]:
    """Return the result of `work`, and the seconds that it and then each fused stage took."""
    seconds = [0.0] * (1 + len(stages))
    with keeping_rows({table for stage in stages for table in stage.reads}):
        started = own_time()
        result = work(item)
        seconds[0] = own_time() - started
        files = segment_files(item, result)
        for place, stage in enumerate(stages, 1):
            started = own_time()
            try:
                files = files + stage.run(storage, files)
            except Exception as error:  # it is that stage's to report, when it meets it again
                log.debug("%s failed ahead of its turn: %r", stage.name, error)
                break
            seconds[place] = own_time() - started
    return result, seconds
