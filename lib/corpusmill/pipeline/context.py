"""What a running stage or job has at hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Protocol, TypeVar

from corpusmill.engine.executor import Executor, Item
from corpusmill.errors import InputError
from corpusmill.pipeline.fusion import Fusion, segment_key
from corpusmill.store.manifest import (
    Manifest,
    Output,
    content_fingerprint,
    files_of,
    find_part,
    reuse_part,
    reuse_parts,
)
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables

if TYPE_CHECKING:
    from corpusmill.pipeline.build_input import BuildInput

_LOOK_UPS_IN_A_TASK = 200
_GROUP_BYTES, _LEAST_GROUPS_OF_A_SLOT = 8 << 20, 16


class HasTables(Protocol):
    @property
    def tables(self) -> Tables: ...


AnySegment = TypeVar("AnySegment", bound=HasTables)


@dataclass(frozen=True)
class PreviousBuild:
    """The last build of a stage, for a refresh to go on from."""

    tables: Tables
    """What it wrote, and what it read. All those files are there."""
    manifest: Manifest

    @property
    def stats(self) -> Json:
        return self.manifest.output.stats


@dataclass(frozen=True, kw_only=True)
class StageContext:
    """What a stage works with. It stays on the driver: give tasks the storage and the tables."""

    stage: str
    """The name of the stage or job."""
    executor: Executor
    """What runs the tasks, in Spark or in this process."""
    storage: Storage
    """Where tables go. Finished parts stay there after a failure, for the next run."""
    scratch: Storage
    """A folder for files that only this run of the stage needs. Every task can reach it."""
    inputs: Tables
    """The tables that the stage declares it reads."""
    cache_key: Json
    """All that its result depends on."""
    stats: dict[str, Json] = field(default_factory=dict)
    """The statistics of the stages that wrote its inputs."""
    corpus_wide: frozenset[str] = frozenset()
    """Those of its inputs that are not cut by segment."""
    previous: PreviousBuild | None = None
    """On a refresh, the stage's last build if it had the same version and settings."""
    snapshot: Snapshot | None = None
    """The stages that it `queries`, not yet published."""
    build_input: "BuildInput | None" = None
    """For the first stage, what there is to read."""
    parts: dict[str, Output] = field(default_factory=dict)
    """The parts that it has made or found so far, by the fingerprint of their cache keys."""
    fusion: Fusion = field(default_factory=Fusion)
    """The later stages that its tasks may run on the segments that they write."""

    @property
    def stage_config(self) -> Json:
        """The cache key without the inputs."""
        return {key: value for key, value in self.cache_key.items() if key != "inputs"}

    def map_segments(
        self,
        work: Callable[[AnySegment], Output],
        segments: Sequence[AnySegment],
        stage_config: Json | None = None,
    ) -> list[Output]:
        """Run `work` on each segment, unless an earlier run did so on the same input.

        That is the segment's own files, the settings, and all tables that are not cut by segment.
        """
        keys = self.segment_keys(segments, stage_config)
        done = self.find_parts(keys)
        groups = _grouped(_missing(keys, segments, done), self.executor.slots)
        make = partial(_make, self.storage, self.stage, work)
        # With a config of its own the work is only a step, and not what later stages read.
        fusion = self.fusion if stage_config is None else Fusion()
        made = fusion.map(self.executor, self.storage, make, groups, _files)
        return self._all_parts(keys, done, made)

    def segment_keys(
        self, segments: Sequence[AnySegment], stage_config: Json | None = None
    ) -> list[Json]:
        """The cache key of each segment's part."""
        shared = stage_config or self.stage_config
        if files := [file for file in self.inputs.files if file.table in self.corpus_wide]:
            shared = shared | {"corpus_wide": content_fingerprint(files)}
        return [segment_key(shared, segment.tables) for segment in segments]

    def step(self, name: str, make: Callable[[], Output], cache_key: Json | None = None) -> Output:
        """Run one of several steps in a row. After a failure, a rerun skips those that finished.

        With a `cache_key` of its own, so does any later build for which that is the same.
        """
        key = (cache_key or self.cache_key) | {"step": name}
        return reuse_part(self.storage, self.stage, key, make)

    def key_without(self, *names: str) -> Json:
        """The cache key for work that does not depend on these tables, settings or other keys."""

        def without(entries: Json) -> Json:
            return {name: value for name, value in entries.items() if name not in names}

        inner = {part: without(self.cache_key[part]) for part in ("inputs", "settings")}
        return without(self.cache_key) | inner

    def checkpoint_folder(self, key: object) -> Storage:
        """The folder for `Checkpoints`. Only a run with the same key, of plain data, finds it."""
        return self.storage.within(f"checkpoints/{self.stage}/{fingerprint(key)}")

    def require_room(self, size_bytes: int, remedies: str, tasks: int = 1) -> None:
        """Refuse a model that is too large for each of so many tasks."""
        if size_bytes > (room_bytes := self.executor.memory_of_each(tasks)):
            budget_mb = -(-size_bytes // self.executor.slots_of_each(tasks) // 2**20)
            raise InputError(
                f"the {self.stage} model needs {size_bytes / 2**20:,.1f} MB, and its task has "
                f"{room_bytes / 2**20:,.1f} MB. If there is that much memory, set "
                f"spark.task_memory={budget_mb}MB. Otherwise {remedies}."
            )

    def find_parts(self, cache_keys: list[Json]) -> list[Output | None]:
        """Return the finished part for each cache key, or None.

        The previous build lists most parts of a refresh. Tasks look for the others, if many.
        """
        known: list[Output | None] = [None] * len(cache_keys)
        if self.previous:
            known = self.previous.manifest.known_parts(list(map(fingerprint, cache_keys)))
        sought = [key for key, part in zip(cache_keys, known, strict=True) if part is None]
        look_up = partial(_look_up, self.storage, self.stage)
        starts = range(0, len(sought), _LOOK_UPS_IN_A_TASK)
        batches = [sought[start : start + _LOOK_UPS_IN_A_TASK] for start in starts]
        looked_up = self.executor.map(look_up, batches) if len(batches) > 1 else [look_up(sought)]
        found = chain.from_iterable(looked_up)
        return [part or next(found) for part in known]

    def make_parts(
        self,
        work: Callable[[Item], Output],
        items: Sequence[Item],
        cache_keys: list[Json],
        done: list[Output | None] | None = None,
    ) -> list[Output]:
        """Return the part of each item. A task makes and commits each that is not `done`."""
        done = self.find_parts(cache_keys) if done is None else done
        groups = [[each] for each in _missing(cache_keys, items, done)]
        made = self.executor.map(partial(_make, self.storage, self.stage, work), groups)
        return self._all_parts(cache_keys, done, made)

    def _all_parts(
        self, cache_keys: list[Json], done: list[Output | None], made: list[list[Output]]
    ) -> list[Output]:
        """Fill the gaps in `done` with what tasks have made, and note all for the manifest."""
        new = chain.from_iterable(made)
        parts = [part or next(new) for part in done]
        self.parts.update(zip(map(fingerprint, cache_keys), parts, strict=True))
        return parts


def _missing(
    cache_keys: list[Json], items: Sequence[Item], done: list[Output | None]
) -> list[tuple[Json, Item]]:
    """The cache key and the item of each part that has yet to be made."""
    listed = zip(cache_keys, items, done, strict=True)
    return [(key, item) for key, item, part in listed if part is None]


def _grouped(
    missing: list[tuple[Json, AnySegment]], slots: int
) -> list[list[tuple[Json, AnySegment]]]:
    """Group small segments if there are many, so that their parts are committed with one flush."""
    most = len(missing) // (_LEAST_GROUPS_OF_A_SLOT * slots)
    groups: list[list[tuple[Json, AnySegment]]] = []
    group_bytes = 0
    for key, segment in missing:
        size_bytes = sum(file.plain_bytes for file in segment.tables.files)
        if not groups or len(groups[-1]) >= most or group_bytes + size_bytes > _GROUP_BYTES:
            groups.append([])
            group_bytes = 0
        groups[-1].append((key, segment))
        group_bytes += size_bytes
    return groups


def _look_up(storage: Storage, stage: str, cache_keys: list[Json]) -> list[Output | None]:
    return [find_part(storage, stage, key) for key in cache_keys]


def _make(
    storage: Storage, stage: str, work: Callable[[Item], Output], group: list[tuple[Json, Item]]
) -> list[Output]:
    return reuse_parts(storage, stage, [(key, partial(work, item)) for key, item in group])


def _files(group: list[tuple[Json, AnySegment]], parts: list[Output]) -> list[DataFile]:
    """What has been read and written of some segments."""
    return [file for _, segment in group for file in segment.tables.files] + files_of(parts)
