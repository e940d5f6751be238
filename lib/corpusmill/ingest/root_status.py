"""What `status` and `rejects` tell of a root: its records, its stages and its last run."""

from collections.abc import Iterator

from corpusmill.corpus.kept import document_counts
from corpusmill.corpus.tables import DOCUMENTS, REJECTS
from corpusmill.errors import InputError
from corpusmill.pipeline.catalog import warn_of_missing_plugins
from corpusmill.pipeline.dag import needs_of
from corpusmill.store.checksums import stored_paths
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json
from corpusmill.store.runs import last_run
from corpusmill.store.snapshot import Snapshot, snapshot_numbers
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables


def describe_root(storage: Storage, snapshot: Snapshot | None) -> Json:
    """A root whose first run failed has no snapshot, and still has that run to show."""
    run = last_run(storage)
    if run is not None:
        run = {key: value for key, value in run.items() if key != "ingest"}
    if snapshot is None:
        records = dict.fromkeys(("read", "kept", "duplicate", "skipped", "rejected"), 0)
        return {"snapshot": None, "documents": 0, "records": records, "stages": {}, "last_run": run}
    warn_of_missing_plugins(snapshot)
    manifests = {name: snapshot.manifest(name) for name in snapshot.stages}
    stats = manifests["ingest"].output.stats
    return {
        "snapshot": snapshot.number,
        "created": snapshot.created[:19] + "Z",
        "restores": snapshot.restores,
        "snapshots": snapshot_numbers(storage),
        "segments": len(snapshot.tables("ingest")[DOCUMENTS].files),
        **document_counts(manifests),
        "empty_records": stats["empty"],
        "skipped": stats["skipped"],
        "links": stats["links"],
        "stages": {
            name: {
                "seconds": manifest.seconds,
                "bytes": sum(file.size_bytes for file in manifest.output.files),
                "behind": name in snapshot.behind,
                "warnings": manifest.output.warnings,
            }
            for name, manifest in manifests.items()
        },
        "settings": snapshot.settings,
        "last_run": run,
    }


def list_rejects(
    storage: Storage, snapshot: Snapshot | None, of_last_run: bool = False
) -> Iterator[Json]:
    """Yield the root's rejects. Without a snapshot, they are those of the last run in any case."""
    mask = snapshot.tables("ingest").mask if snapshot else None
    if snapshot and not of_last_run:
        files = snapshot.manifest("ingest").output.files
    elif name := (last_run(storage) or {}).get("ingest"):
        files = _new_rejects(storage, name)
    else:
        files = []
    for rows in Tables(storage, tuple(files), mask)[REJECTS].batches():
        yield from rows.to_pylist()


def files_of_rejects(storage: Storage, run: Json) -> set[str]:
    """What `gc` must keep, for the rejects of a run to be listed."""
    name = run.get("ingest")
    if not name or storage.sizes([name]) == [None]:
        return set()
    return {name, *(path for file in _new_rejects(storage, name) for path in stored_paths(file))}


def _new_rejects(storage: Storage, manifest_name: str) -> list[DataFile]:
    output = Manifest.load(storage, manifest_name).output
    return [file for file in output.files if file.path in output.stats["new_rejects"]]


def require_text_for(snapshot: Snapshot, stage: str) -> None:
    """Say that a root has only links, where the advice to build a stage of text would not help."""
    if stage in snapshot.stages or snapshot.sources["inputs"]:
        return
    if "documents" in needs_of(stage):
        root = snapshot.storage.location
        raise InputError(f"{root} has only links. Add text: corpusmill build INPUT --out {root}")
