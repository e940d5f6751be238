"""What `build --replace` does first, so that nothing damaged is reused."""

import logging
from collections.abc import Container
from dataclasses import replace
from functools import cache

from corpusmill.errors import CorpusmillError, DamagedRecord, InputError
from corpusmill.pipeline.dag import lineage
from corpusmill.pipeline.settings import Settings
from corpusmill.store import damage
from corpusmill.store.inventory import Inventory
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import writing
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import create_record
from corpusmill.store.snapshot import (
    Snapshot,
    latest_snapshot,
    load_snapshot,
    snapshot_name,
    snapshot_numbers,
)
from corpusmill.store.storage import Storage

log = logging.getLogger("corpusmill")


def last_resorts(storage: Storage) -> str:
    """The advice for damage that no build can mend."""
    return (
        "Restore it from a copy. Or give up the latest changes, deletions too, by going back a "
        "snapshot; or give up all history with: "
        f"corpusmill build INPUT --out {storage.location} --replace"
    )


def find_damage(storage: Storage) -> list[str]:
    """List the damaged files. Damaged records hold nothing of use, and are set aside at once.

    The latest snapshot stays until another is published, or the one before would answer.
    """
    latest = list(map(snapshot_name, snapshot_numbers(storage)[-1:]))
    if not latest and storage.read(MARKER) is None:
        return []
    with writing(storage):
        records, files = damage.survey(storage)
        damage.set_aside(storage, (name for name in records if name not in latest))
        create_record(storage, MARKER, {})
        return [name for name in latest if name in records] + damage.check_files(storage, files)


def stand_in_for_latest(storage: Storage, starts_over: bool) -> Snapshot:
    """A snapshot to take the place of a damaged one. It has no stages, and earlier settings."""
    *earlier, number = snapshot_numbers(storage)
    name = f"{storage.location}/{snapshot_name(number)}"
    if not starts_over:
        raise CorpusmillError(
            f"{name} is damaged, and cannot be made again; deleting it goes back a snapshot. "
            + last_resorts(storage)
        )
    if not earlier:
        log.warning("the root's settings are lost with %s, so the defaults apply", name)
        return Snapshot(storage, number, {"inputs": {}, "links": []}, {}, {}, {}, [])
    log.warning("%s is damaged, so the settings of snapshot %d apply", name, earlier[-1])
    return replace(load_snapshot(storage, earlier[-1]), number=number, stages={}, behind={})


def without_lost_manifests(snapshot: Snapshot) -> Snapshot:
    """The snapshot with those of its stages that can still be opened."""
    inventory = Inventory(snapshot.storage)

    def opens(stage: str) -> bool:
        names = [snapshot.stages[stage], *snapshot.behind.get(stage, {}).values()]
        if not inventory.has_records(names):
            return False
        manifests = (Manifest.load(snapshot.storage, name) for name in names)
        return inventory.has_records(p.name for m in manifests for p in m.output.listing.pages())

    opening = restricted_to(snapshot, set(filter(opens, snapshot.stages)))
    return replace(opening, wanted=snapshot.wanted)


def restricted_to(snapshot: Snapshot, stages: Container[str]) -> Snapshot:
    return replace(
        snapshot,
        stages={stage: name for stage, name in snapshot.stages.items() if stage in stages},
        behind={stage: seen for stage, seen in snapshot.behind.items() if stage in stages},
        wanted=[stage for stage in snapshot.wanted if stage in stages],
    )


def latest_if_readable(storage: Storage) -> Snapshot | None:
    """The latest snapshot, or None for a root that has yet to be mended or migrated."""
    try:
        return latest_snapshot(storage)
    except (DamagedRecord, InputError):
        return None


def stages_to_mend(snapshot: Snapshot, damaged: list[str]) -> list[str]:
    """The stages that have a damaged or missing file, or were built from one."""
    inventory, unsound = Inventory(snapshot.storage), set(damaged)

    @cache
    def is_sound(name: str | None) -> bool:
        if name is None or not inventory.has_records([name]):
            return False
        manifest = Manifest.load(snapshot.storage, name)
        is_intact = manifest.is_intact(inventory)
        return is_intact and unsound.isdisjoint(file.path for file in manifest.output.files)

    def manifests(stage: str) -> list[str | None]:
        if stage in snapshot.behind:
            return [snapshot.stages[stage], *snapshot.behind[stage].values()]
        return [snapshot.stages.get(name) for name in lineage(stage, Settings(snapshot.settings))]

    return [stage for stage in snapshot.stages if not all(map(is_sound, manifests(stage)))]
