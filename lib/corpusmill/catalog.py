"""What a root holds: its tables, the state of its stages, and its rejects."""

import logging
from collections.abc import Iterator

from corpusmill.corpus import tables as corpus
from corpusmill.corpus.tables import REJECTS
from corpusmill.errors import InputError
from corpusmill.graph import tables as graph
from corpusmill.index import tables as index
from corpusmill.lm.tables import NGRAMS
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.records import Json
from corpusmill.store.runs import last_run
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table import Table
from corpusmill.vectors import tables as vectors

_DECLARED = [value for module in (corpus, index, graph, vectors) for value in vars(module).values()]
TABLES = {table.name: table for table in (*_DECLARED, *NGRAMS.values()) if isinstance(table, Table)}

log = logging.getLogger("corpusmill")


def _all_tables(snapshot: Snapshot) -> Tables:
    files = (file for stage in snapshot.stages for file in snapshot.manifest(stage).output.files)
    return Tables(snapshot.storage, tuple(files))


def stored_table(snapshot: Snapshot, name: str) -> StoredTable:
    if name not in TABLES:
        raise InputError(f"there is no table {name!r}. Choose from: {', '.join(TABLES)}")
    if name in _tables_behind(snapshot):
        log.warning("%s is behind: its ids and rows are not those of the current tables", name)
    return _all_tables(snapshot)[TABLES[name]]


def _tables_behind(snapshot: Snapshot) -> set[str]:
    return {
        file.table for stage in snapshot.behind for file in snapshot.manifest(stage).output.files
    }


def describe_tables(snapshot: Snapshot) -> Json:
    tables, behind = _all_tables(snapshot), _tables_behind(snapshot)
    return {
        name: {
            "rows": stored.rows,
            "behind": name in behind,
            "bytes": sum(file.size_bytes for file in stored.files),
            "files": [f"{snapshot.storage.location}/{file.path}" for file in stored.files],
        }
        for name, table in TABLES.items()
        if (stored := tables[table]).files
    }


def describe_root(storage: Storage, snapshot: Snapshot | None) -> Json:
    """A root whose first run failed has no snapshot, and still has that run to show."""
    run = last_run(storage)
    if run is not None:
        ingest = _ingest_of(storage, run)
        run = {key: run[key] for key in ("run", "exit_code", "error", "seconds")}
        run["records"] = ingest and ingest.output.stats["records"]
    if snapshot is None:
        records = dict.fromkeys(("read", "kept", "duplicate", "skipped", "rejected"), 0)
        return {"snapshot": None, "documents": 0, "records": records, "stages": {}, "last_run": run}
    manifests = {name: snapshot.manifest(name) for name in snapshot.stages}
    stats = manifests["ingest"].output.stats
    return {
        "snapshot": snapshot.number,
        "created": snapshot.created,
        "documents": stats["records"]["kept"],
        "empty_records": stats["empty"],
        "records": stats["records"],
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


def list_rejects(storage: Storage, snapshot: Snapshot | None) -> Iterator[Json]:
    """Those of the snapshot or, without one, of the last run."""
    ingest = snapshot.manifest("ingest") if snapshot else _ingest_of(storage, last_run(storage))
    for rows in Tables(storage, tuple(ingest.output.files if ingest else ()))[REJECTS].batches():
        yield from rows.to_pylist()


def _ingest_of(storage: Storage, run: Json | None) -> Manifest | None:
    name = run and run["ingest"]
    return Manifest.load(storage, name) if name else None
