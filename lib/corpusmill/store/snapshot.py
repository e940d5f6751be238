"""Numbered snapshots: each names one consistent set of stage builds."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from corpusmill.errors import ConflictError, CorpusmillError, InputError
from corpusmill.io.outputs import failures_of_writing
from corpusmill.store.concurrency import read_each
from corpusmill.store.file_list import FileList
from corpusmill.store.inventory import Inventory
from corpusmill.store.layout import SNAPSHOT
from corpusmill.store.leases import writing
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import Mask
from corpusmill.store.records import Json, create_record, read_entry_record, record_numbers
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Snapshot:
    """Two snapshots are equal if they give the same answers to queries."""

    storage: Storage = field(compare=False)
    number: int = field(compare=False)
    sources: Json
    """The inputs with their formats, and the link files."""
    settings: Json
    stages: dict[str, str]
    """The manifest of each stage."""
    behind: dict[str, dict[str, str]]
    """For a stage that was not brought up to date, the manifests that it was built from."""
    wanted: list[str]
    """The stages that have been asked for, which a refresh keeps up to date."""
    restores: int | None = field(default=None, compare=False)
    """The snapshot that a rollback went back to."""
    created: str = field(default="", compare=False)
    plugins: dict[str, dict[str, str]] = field(default_factory=dict, compare=False)
    """For each kind of thing that plug-ins provide, the package of each one that it uses."""
    mask_for: Callable[[str], Mask] | None = field(default=None, compare=False)
    """What hides rows of the tables that a stage sees, in a snapshot that is opened for answers."""
    inventory: Inventory | None = field(default=None, compare=False, repr=False)
    """Files of the latest snapshot that `publish` need not seek, since no `gc` removes them."""
    _loaded: dict[str, Manifest] = field(default_factory=dict, compare=False, repr=False)

    def manifest(self, stage: str, seen_by: str | None = None) -> Manifest:
        """The build of a stage; with `seen_by`, the build that this later stage read."""
        return self.manifests([stage], seen_by)[0]

    def manifests(self, stages: Iterable[str], seen_by: str | None = None) -> list[Manifest]:
        """As `manifest`, with the heads read in one round."""
        return self._load([self._manifest_name(stage, seen_by) for stage in stages])

    def _manifest_name(self, stage: str, seen_by: str | None) -> str:
        name = self.behind.get(seen_by or stage, {}).get(stage) or self.stages.get(stage)
        if name is None:
            root = self.storage.location
            raise InputError(
                f"the {stage} stage is not built in {root}. {self._how_to_build(stage)}"
            )
        return name

    def seen_by(self, stage: str) -> list[str]:
        """The other stages whose tables go with those of this one."""
        current = [name for name in self.stages if name not in self.behind and name != stage]
        return list(self.behind.get(stage) or current)

    def warn_if_behind(self, stage: str) -> None:
        if stage in self.behind:
            advice = self._how_to_build(stage)
            log.warning("%s is behind the rest of the snapshot. %s", stage, advice)

    def require_current(self, stage: str, purpose: str) -> None:
        if stage in self.behind:
            advice = self._how_to_build(stage)
            raise InputError(
                f"{stage} is behind, and {purpose} needs the current documents. {advice}"
            )

    def _how_to_build(self, stage: str) -> str:
        return f"Run: corpusmill build --out {self.storage.location} --stages {stage}"

    def every_manifest(self) -> list[Manifest]:
        older = [name for seen in self.behind.values() for name in seen.values()]
        names = [*self.stages.values(), *older]
        return self._load(list(dict.fromkeys(names)))

    def knowing(self, manifests: Iterable[Manifest]) -> "Snapshot":
        """The same snapshot, which does not read these again."""
        return replace(self, _loaded=self._loaded | {each.name: each for each in manifests})

    def _load(self, names: list[str]) -> list[Manifest]:
        if unread := [name for name in names if name not in self._loaded]:
            for manifest in read_each(self.storage, partial(Manifest.load, self.storage), unread):
                self._loaded.setdefault(manifest.name, manifest)  # another thread may be first
        return [self._loaded[name] for name in names]

    def tables(self, stage: str, *upstream: str) -> Tables:
        """The tables of a stage, with those of earlier stages as it saw them."""
        manifests = self.manifests([stage, *upstream], seen_by=stage)
        listing = FileList.joined([manifest.output.listing for manifest in manifests])
        return Tables.listed(self.storage, listing, self.mask_for(stage) if self.mask_for else None)

    def tables_with(self, stage: str) -> Tables:
        """The tables of a stage, and of all that go with it."""
        return self.tables(stage, *self.seen_by(stage))

    def section(self, name: str, stage: str, seen_by: str | None = None) -> Json:
        """The settings of one section that a stage was built with."""
        built_with = self.manifest(stage, seen_by).cache_key["settings"]
        prefix = f"{name}."
        return {k.removeprefix(prefix): v for k, v in built_with.items() if k.startswith(prefix)}

    def publish(self) -> None:
        """The caller holds a writer's lease, so files that are here now will stay."""
        inventory = self.inventory or Inventory(self.storage)
        for manifest in self.every_manifest():
            if not manifest.is_intact(inventory):
                raise CorpusmillError(
                    f"files of the {manifest.stage} stage are missing, so nothing was published. "
                    + self.storage.how_to_mend()
                )
        keys = ("sources", "settings", "stages", "behind", "wanted", "restores", "plugins")
        record = {key: getattr(self, key) for key in keys}
        record["created"] = datetime.now(UTC).isoformat()
        # A number that gc has freed must not be taken again.
        overtaken = max(snapshot_numbers(self.storage), default=0) >= self.number
        if overtaken or not create_record(self.storage, snapshot_name(self.number), record):
            raise ConflictError(
                f"another writer published snapshot {self.number} of {self.storage.location} "
                "first. Run the command again."
            )


def snapshot_name(number: int) -> str:
    return f"snapshots/{number:08d}.json"


def snapshot_numbers(storage: Storage) -> list[int]:
    return record_numbers(storage, "snapshots", SNAPSHOT)


def load_snapshot(storage: Storage, number: int) -> Snapshot:
    record = read_entry_record(storage, snapshot_name(number))
    if record is None:
        there = ", ".join(map(str, snapshot_numbers(storage)[-10:])) or "none"
        raise InputError(f"{storage.location} has no snapshot {number}. It has: {there}")
    return Snapshot(storage, number, **record)


def latest_snapshot(storage: Storage) -> Snapshot | None:
    numbers = snapshot_numbers(storage)
    return load_snapshot(storage, numbers[-1]) if numbers else None


def restored(latest: Snapshot, number: int | None) -> Snapshot:
    """An earlier snapshot, numbered anew. By default the one before, so repeats go further."""
    storage = latest.storage
    if number is None:
        earlier = [n for n in snapshot_numbers(storage) if n < (latest.restores or latest.number)]
        if not earlier:
            raise InputError(f"{storage.location} has no earlier snapshot to go back to")
        number = earlier[-1]
    target = load_snapshot(storage, number)
    return replace(target, number=latest.number + 1, restores=target.restores or number)


def republish(snapshot: Snapshot) -> None:
    """Publish what `restored` gave, as it is."""
    with failures_of_writing(snapshot.storage.location), writing(snapshot.storage):
        snapshot.publish()
