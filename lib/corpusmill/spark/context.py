"""What a running stage has at hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from corpusmill.corpus.segments import Segment
from corpusmill.sources.ledger import Change
from corpusmill.spark.cluster import Cluster, Item
from corpusmill.store.manifest import Output, content_fingerprint, find_part, reuse_part
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage

_LOOK_UPS = 200


@dataclass(frozen=True)
class Earlier:
    tables: Tables
    """What it wrote, and what it read."""
    stats: Json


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
    change: Change
    """What ingest is to read and to delete."""
    earlier: Earlier | None
    """On a refresh, the stage's last build if it had the same method."""

    def map_segments(
        self,
        work: Callable[[Segment], Output],
        segments: Sequence[Segment],
        method: Json | None = None,
    ) -> list[Output]:
        """Run `work` on each segment, unless an earlier run did so with the same method."""
        recipes = [
            {**(method or self.method), "segment": content_fingerprint(segment.tables.files)}
            for segment in segments
        ]
        return self.make_parts(work, segments, recipes, self.find_parts(recipes))

    def find_parts(self, recipes: list[Json]) -> list[Output | None]:
        """Most parts of a refresh are done, and looking that up is not worth a task each."""
        look_up = partial(_look_up, self.storage, self.stage)
        batches = [recipes[at : at + _LOOK_UPS] for at in range(0, len(recipes), _LOOK_UPS)]
        return [part for parts in self.cluster.map(look_up, batches) for part in parts]

    def make_parts(
        self,
        work: Callable[[Item], Output],
        items: Sequence[Item],
        recipes: list[Json],
        done: list[Output | None],
    ) -> list[Output]:
        """Those that are not done. Each task commits its own."""
        wanted = [(r, i) for r, i, part in zip(recipes, items, done, strict=True) if part is None]
        made = iter(self.cluster.map(partial(_make, self.storage, self.stage, work), wanted))
        return [part or next(made) for part in done]


def _look_up(storage: Storage, stage: str, recipes: list[Json]) -> list[Output | None]:
    return [find_part(storage, stage, recipe) for recipe in recipes]


def _make(
    storage: Storage, stage: str, work: Callable[[Item], Output], pair: tuple[Json, Item]
) -> Output:
    return reuse_part(storage, stage, pair[0], partial(work, pair[1]))
