"""What a running stage has at hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from corpusmill.corpus.segments import Segment
from corpusmill.sources.files import SourceFile
from corpusmill.spark.cluster import Cluster
from corpusmill.store.manifest import Output, content_fingerprint, reuse_part
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class StageContext:
    """It stays on the driver: tasks are given the storage and tables that they need."""

    stage: str
    cluster: Cluster
    storage: Storage
    scratch: Storage
    """For files that only this run of the stage needs. Every task can reach it."""
    inputs: Tables
    """The tables that the stage declares it reads."""
    stats: dict[str, Json]
    """The figures of the stages that wrote them."""
    method: Json
    """The stage's recipe without its inputs."""
    sources: list[SourceFile]
    """The input files, for the stage that reads them."""

    def map_segments(
        self,
        work: Callable[[Segment], Output],
        segments: Sequence[Segment],
        method: Json | None = None,
    ) -> list[Output]:
        """Run `work` on each segment, unless an earlier run did so with the same method."""
        part = partial(_segment_part, self.stage, method or self.method, work)
        return self.cluster.map(part, segments)


def _segment_part(
    stage: str, method: Json, work: Callable[[Segment], Output], segment: Segment
) -> Output:
    recipe = {**method, "segment": content_fingerprint(segment.tables.files)}
    return reuse_part(segment.tables.storage, stage, recipe, partial(work, segment))
