"""The records of a format 1 snapshot, as format 2 has them. Its table files serve as they are."""

from dataclasses import replace

from corpusmill.errors import DamagedRecord
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json, read_record
from corpusmill.store.storage import Storage

_AS_IT_BEHAVED = {"input.same_id": "later"}
"""Settings that format 1 did not have, where today's default is another."""


def upgraded(storage: Storage, snapshot: Json) -> Json:
    """The snapshot's record. The manifests that change are committed under new names."""
    stages, behind = snapshot["stages"], snapshot["behind"]
    views = [stages, *({**seen, stage: stages[stage]} for stage, seen in behind.items())]
    names = {}
    for view in views:
        if ingest := _manifest(storage, view, "ingest"):
            names[ingest.name] = _upgraded_ingest(ingest).commit(storage).name
        idf = _manifest(storage, view, "idf")
        index = _manifest(storage, behind.get("idf", view), "index")
        if idf and index and _has_no_dead_entries(idf, index):
            current = replace(idf, recipe=idf.recipe | {"version": 2})
            names[idf.name] = current.commit(storage).name

    def renamed(manifests: dict[str, str]) -> dict[str, str]:
        return {stage: names.get(name, name) for stage, name in manifests.items()}

    return snapshot | {
        "settings": snapshot["settings"] | _AS_IT_BEHAVED,
        "stages": renamed(stages),
        "behind": {stage: renamed(seen) for stage, seen in behind.items()},
    }


def _manifest(storage: Storage, names: dict[str, str], stage: str) -> Manifest | None:
    """One that is damaged or missing must not keep the rest of the root from migrating."""
    try:
        if stage in names and read_record(storage, names[stage]):
            return Manifest.load(storage, names[stage])
    except DamagedRecord:
        return None
    return None


def _upgraded_ingest(ingest: Manifest) -> Manifest:
    settings = ingest.recipe["settings"] | _AS_IT_BEHAVED
    output = replace(ingest.output, stats=ingest.output.stats | {"new_collisions": 0})
    return replace(ingest, recipe=ingest.recipe | {"settings": settings}, output=output)


def _has_no_dead_entries(idf: Manifest, index: Manifest) -> bool:
    """A directory that lists a compacted segment has deleted words, and is left stale."""
    return idf.output.stats["base"].keys() <= {file.part for file in index.output.files}
