"""What a root holds: its tables, the state of its stages, and its rejects."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from corpusmill.corpus import tables as corpus
from corpusmill.corpus.tables import REJECTS
from corpusmill.embedding import tables as embedding
from corpusmill.errors import InputError
from corpusmill.graph import citation_tables as citations
from corpusmill.graph import tables as graph
from corpusmill.graph.levels import DOMAIN, HOST
from corpusmill.index import tables as index
from corpusmill.lm.tables import LM_TABLES, NGRAMS
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.records import Json
from corpusmill.store.runs import last_run
from corpusmill.store.snapshot import Snapshot, snapshot_numbers
from corpusmill.store.storage import Storage
from corpusmill.store.table import Table
from corpusmill.vectors import tables as vectors

_MODULES = (corpus, index, graph, citations, vectors, embedding)
_DECLARED = [value for module in _MODULES for value in vars(module).values()]
_DECLARED += [*HOST.tables, *DOMAIN.tables, *NGRAMS.values(), *LM_TABLES, *vectors.VECTORS.values()]
TABLES = {table.name: table for table in _DECLARED if isinstance(table, Table)}

log = logging.getLogger("corpusmill")


def _all_tables(snapshot: Snapshot) -> Tables:
    files = (file for stage in snapshot.stages for file in snapshot.manifest(stage).output.files)
    return Tables(snapshot.storage, tuple(files))


def stored_table(snapshot: Snapshot, name: str) -> StoredTable:
    if name not in TABLES:
        raise InputError(f"there is no table {name!r}. Choose from: {', '.join(TABLES)}")
    if name in _tables_behind(snapshot):
        log.warning("%s is behind: its ids and rows are not those of the current tables", name)
    writers = (stage for stage in snapshot.stages if snapshot.tables(stage)[TABLES[name]].files)
    tables = snapshot.tables(next(writers, "ingest"))
    return replace(tables, mask=tables.mask and tables.mask.as_stored())[TABLES[name]]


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
        run = {key: value for key, value in run.items() if key != "ingest"}
    if snapshot is None:
        records = dict.fromkeys(("read", "kept", "duplicate", "skipped", "rejected"), 0)
        return {"snapshot": None, "documents": 0, "records": records, "stages": {}, "last_run": run}
    manifests = {name: snapshot.manifest(name) for name in snapshot.stages}
    stats = manifests["ingest"].output.stats
    return {
        "snapshot": snapshot.number,
        "created": snapshot.created[:19] + "Z",
        "restores": snapshot.restores,
        "snapshots": snapshot_numbers(storage),
        "segments": len(_all_tables(snapshot)[corpus.DOCUMENTS].files),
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


def list_rejects(
    storage: Storage, snapshot: Snapshot | None, of_last_run: bool = False
) -> Iterator[Json]:
    """Without a snapshot, they are those of the last run in any case."""
    mask = snapshot.tables("ingest").mask if snapshot else None
    if snapshot and not of_last_run:
        files = snapshot.manifest("ingest").output.files
    elif name := (last_run(storage) or {}).get("ingest"):
        output = Manifest.load(storage, name).output
        files = [file for file in output.files if file.path in output.stats["new_rejects"]]
    else:
        files = []
    for rows in Tables(storage, tuple(files), mask)[REJECTS].batches():
        yield from rows.to_pylist()
