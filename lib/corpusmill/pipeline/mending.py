"""What `build --replace` does first, so that nothing damaged is reused."""

from dataclasses import replace
from functools import cache

from corpusmill.errors import CorpusmillError
from corpusmill.pipeline.dag import lineage
from corpusmill.store import damage
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import writing
from corpusmill.store.manifest import Manifest, is_intact
from corpusmill.store.records import create_record
from corpusmill.store.snapshot import Snapshot, snapshot_name, snapshot_numbers
from corpusmill.store.storage import Storage


def find_damage(storage: Storage, starts_over: bool) -> list[str]:
    """The damaged table files. Damaged records hold nothing of use, and are set aside at once."""
    numbers = snapshot_numbers(storage)
    if not numbers and storage.read(MARKER) is None:
        return []
    with writing(storage):
        records, files = damage.survey(storage)
        if numbers and snapshot_name(numbers[-1]) in records and not starts_over:
            raise CorpusmillError(
                f"{storage.location}/{snapshot_name(numbers[-1])} is damaged, and cannot be made "
                "again. Restore it, delete it to go back to the snapshot before, or start over "
                f"with: corpusmill build INPUT --out {storage.location} --replace"
            )
        damage.set_aside(storage, records)
        create_record(storage, MARKER, {})
        return damage.check_files(storage, files)


def without_lost_manifests(snapshot: Snapshot) -> Snapshot:
    """The snapshot with those of its stages that can still be opened."""

    def opens(stage: str) -> bool:
        names = [snapshot.stages[stage], *snapshot.behind.get(stage, {}).values()]
        return None not in snapshot.storage.sizes(names)

    stages = {stage: name for stage, name in snapshot.stages.items() if opens(stage)}
    behind = {stage: seen for stage, seen in snapshot.behind.items() if stage in stages}
    return replace(snapshot, stages=stages, behind=behind)


def stages_to_mend(snapshot: Snapshot, damaged: list[str]) -> list[str]:
    """Those that have a damaged or missing file, or were built from one."""

    @cache
    def is_sound(name: str) -> bool:
        if snapshot.storage.sizes([name]) == [None]:
            return False
        output = Manifest.load(snapshot.storage, name).output
        return is_intact(snapshot.storage, output) and all(
            file.path not in damaged for file in output.files
        )

    def manifests(stage: str) -> list[str]:
        seen = snapshot.stages | snapshot.behind.get(stage, {})
        return [seen[name] for name in lineage(stage)]

    return [stage for stage in snapshot.stages if not all(map(is_sound, manifests(stage)))]
