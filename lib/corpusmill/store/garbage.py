"""Removing what no kept snapshot needs."""

import re
import time

from corpusmill.errors import CorpusmillError
from corpusmill.store.leases import LEASE, hold
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json, require_record
from corpusmill.store.runs import RUN_ID
from corpusmill.store.snapshot import load_snapshot, snapshot_name, snapshot_numbers
from corpusmill.store.storage import Storage, StoredFile

_ID = "[0-9a-f]{32}"
_DATA = re.compile(rf"tables/\w+/(\w+=\w+/)?{_ID}\.parquet")
_RECORD = re.compile(rf"(stages|parts)/\w+/{_ID}-\d+\.json")
_SNAPSHOT = re.compile(r"snapshots/\d{8,}\.json")
_RUN_RECORD = re.compile(rf"runs/{RUN_ID}\.json")
_LEFTOVER = re.compile(rf"(scratch/{RUN_ID})/.*|.*\.json\.{_ID}\.tmp|{LEASE.pattern}")
_RUN_RECORDS_KEPT = 1000


def collect_garbage(storage: Storage, keep: int, keep_days: float, dry_run: bool) -> Json:
    """Only files whose names corpusmill gives are ever removed."""
    try:
        with hold(storage, "gc") as lease:
            busy = lease.others()
            doomed = [] if busy else _garbage(storage, keep, keep_days)
            doomed = [
                file
                for file in doomed
                if not LEASE.fullmatch(file.name) or file.name not in (lease.name, *lease.others())
            ]
            if not dry_run:
                _remove(storage, doomed)
    except OSError as error:
        raise CorpusmillError(f"cannot collect garbage in {storage.location}: {error}") from None
    numbers = [int(file.name[10:-5]) for file in doomed if _SNAPSHOT.fullmatch(file.name)]
    return {
        "dry_run": dry_run,
        "busy": bool(busy),
        "snapshots": numbers,
        "files": [file.name for file in doomed],
        "bytes": sum(file.size_bytes for file in doomed),
    }


def _garbage(storage: Storage, keep: int, keep_days: float) -> list[StoredFile]:
    """In an order that is safe to stop in: nothing goes before the records that name it."""
    files = {file.name: file for file in storage.files("")}
    numbers = snapshot_numbers(storage)
    recent_ns = time.time_ns() - keep_days * 86_400e9
    young = [n for n in numbers if files[snapshot_name(n)].modified_ns > recent_ns]
    needed = set[str]()
    for number in {*numbers[-keep:], *young}:
        snapshot = load_snapshot(storage, number)
        needed.add(snapshot_name(number))
        for manifest in snapshot.every_manifest():
            needed |= {manifest.name, *(file.path for file in manifest.output.files)}

    # What a failed run has finished since the last snapshot is where the next run goes on.
    published_ns = files[snapshot_name(numbers[-1])].modified_ns if numbers else 0
    records = {name: _paths(storage, name) for name in files if _RECORD.fullmatch(name)}
    for name, paths in records.items():
        if files[name].modified_ns > published_ns:
            needed |= {name, *paths}
    needed |= {
        n for n, paths in records.items() if n.startswith("parts/") and paths and paths <= needed
    }
    runs = sorted(filter(_RUN_RECORD.fullmatch, files))[-_RUN_RECORDS_KEPT:]
    needed |= set(runs)
    ingest = require_record(storage, runs[-1]).get("ingest", "") if runs else ""
    if ingest in records:  # for `rejects --last-run`
        needed |= {ingest, *require_record(storage, ingest)["output"]["stats"]["new_rejects"]}

    kinds = (_SNAPSHOT, _RUN_RECORD, _RECORD, _DATA, _LEFTOVER)
    unneeded = sorted(files.keys() - needed)
    return [files[name] for kind in kinds for name in filter(kind.fullmatch, unneeded)]


def _paths(storage: Storage, name: str) -> set[str]:
    return {file.path for file in Output.from_json(require_record(storage, name)["output"]).files}


def _remove(storage: Storage, doomed: list[StoredFile]) -> None:
    for file in doomed:
        storage.delete(file.name)
    folders = {file.name.rpartition("/")[0] for file in doomed if "=" in file.name}
    folders |= {m[1] for file in doomed if (m := _LEFTOVER.fullmatch(file.name)) and m[1]}
    for folder in folders:
        if not storage.files(folder):
            storage.delete_folder(folder)
