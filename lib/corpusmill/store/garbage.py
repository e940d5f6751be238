"""Removing what no kept snapshot needs."""

import errno
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import groupby

from corpusmill.errors import CorpusmillError
from corpusmill.store import layout
from corpusmill.store.blocklist import load_blocklist
from corpusmill.store.checksums import stored_paths
from corpusmill.store.concurrency import read_each
from corpusmill.store.leases import Lease, hold
from corpusmill.store.manifest import Manifest, Output
from corpusmill.store.pages import read_pages
from corpusmill.store.records import Json, require_record
from corpusmill.store.runs import last_accepted_run
from corpusmill.store.snapshot import load_snapshot, snapshot_name, snapshot_numbers
from corpusmill.store.storage import Storage, StoredFile
from corpusmill.store.table import DataFile

_RUN_RECORDS_KEPT = 1000
_AT_ONCE = 4096


@dataclass(frozen=True)
class Retention:
    snapshots: int
    """The last so many are kept."""
    days: float
    """So are those that are younger."""
    of_run: Callable[[Storage, Json], set[str]]
    """The files that the record of the last run refers to."""


def collect_garbage(storage: Storage, keep: Retention, dry_run: bool) -> Json:
    """Remove the garbage, unless another run is at work. Only files that we named ever go."""
    try:
        if Lease(storage, "gc").others():
            garbage, busy = list[StoredFile](), True
        elif dry_run:
            garbage, busy = _garbage(storage, keep), False
        else:
            garbage, busy = _collect(storage, keep)
    except OSError as error:
        raise CorpusmillError(f"cannot collect garbage in {storage.location}: {error}") from None
    snapshots = filter(None, (layout.SNAPSHOT.fullmatch(file.name) for file in garbage))
    return {
        "dry_run": dry_run,
        "busy": busy,
        "snapshots": [int(match[1]) for match in snapshots],
        "files": [file.name for file in garbage],
        "bytes": sum(file.size_bytes for file in garbage),
    }


def _collect(storage: Storage, keep: Retention) -> tuple[list[StoredFile], bool]:
    """Returns the files that were removed, and whether another run has begun meanwhile."""
    removed = _make_room_for_a_lease(storage, keep)
    with hold(storage, "gc") as lease:
        if lease.others():
            return removed, True
        garbage = _garbage(storage, keep)
        held = {lease.name, *lease.others()}
        return removed + _remove(storage, [f for f in garbage if f.name not in held]), False


def _make_room_for_a_lease(storage: Storage, keep: Retention) -> list[StoredFile]:
    """A disk without room for an empty file has none for a writer's lease either.

    So files can go without one, one at a time, until there is.
    """
    removed: list[StoredFile] = []
    if not storage.is_local or not _is_full(storage):
        return removed
    for file in _garbage(storage, keep):
        removed += _remove(storage, [file])
        if not _is_full(storage):
            break
    return removed


def _is_full(storage: Storage) -> bool:
    try:
        with hold(storage, "gc"):
            return False
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return True
        raise


def _garbage(storage: Storage, keep: Retention) -> list[StoredFile]:
    """List the unneeded files, each after the records that name it, so removal can stop safely."""
    files = {file.name: file for file in storage.files("")}
    numbers = snapshot_numbers(storage)
    kept = _kept_numbers(storage, files, numbers, keep)
    blocklist = load_blocklist(storage)
    needed = {blocklist.name, *_paths(blocklist.files)}
    _keep_snapshots(needed, storage, numbers, kept)
    published_ns = files[snapshot_name(numbers[-1])].modified_ns if numbers else 0
    _keep_finished_work(needed, storage, files, published_ns)
    needed.update(sorted(filter(layout.RUN_RECORD.fullmatch, files))[-_RUN_RECORDS_KEPT:])
    if run := last_accepted_run(storage):
        needed |= keep.of_run(storage, run)
    unneeded = sorted(files.keys() - needed)
    in_order = (name for kind in layout.KINDS for name in filter(kind.fullmatch, unneeded))
    return [files[name] for name in dict.fromkeys(in_order)]


def _kept_numbers(
    storage: Storage, files: dict[str, StoredFile], numbers: list[int], keep: Retention
) -> set[int]:
    recent_ns = time.time_ns() - keep.days * 86_400e9
    written_lately = [n for n in numbers if files[snapshot_name(n)].modified_ns > recent_ns]
    # A migration or a copy renews the time of a file, and not that in the record.
    young = [n for n in written_lately if _created_ns(storage, n) > recent_ns]
    return {*numbers[-keep.snapshots :], *young}


def _keep_snapshots(needed: set[str], storage: Storage, numbers: list[int], kept: set[int]) -> None:
    for number in kept:
        needed.add(snapshot_name(number))
        try:
            for manifest in load_snapshot(storage, number).every_manifest():
                _keep(needed, manifest)
        except CorpusmillError as error:
            if number == numbers[-1]:
                raise
            later = sum(each > number for each in numbers)
            raise CorpusmillError(
                f"{error}. If that does not help, give up snapshot {number}, which needs the file: "
                f"corpusmill gc {storage.location} --keep {later} --keep-days 0"
            ) from None


def _keep_finished_work(
    needed: set[str], storage: Storage, files: dict[str, StoredFile], published_ns: int
) -> None:
    """Keep what the next run reuses: work since the last snapshot, and parts of needed files."""
    records = list(filter(layout.OUTPUT_RECORD.fullmatch, files))
    is_new = {name for name in records if files[name].modified_ns > published_ns}
    for name in sorted(is_new):
        if name.startswith("stages/"):
            manifest = Manifest.load(storage, name)
            if all(page.name in files for page in manifest.pages()):
                _keep(needed, manifest)
    parts = [name for name in records if name.startswith("parts/")]
    for name, paths in _paths_of_parts(storage, sorted(parts, key=lambda n: n not in is_new)):
        if name in is_new or (paths and paths <= needed):
            needed |= {name, *paths}
    for saved in filter(None, map(layout.CHECKPOINT.fullmatch, files)):
        state = files.get(f"{saved[1]}/state.json")
        if state and state.modified_ns > published_ns:
            needed.add(saved[0])


def _created_ns(storage: Storage, number: int) -> float:
    return datetime.fromisoformat(load_snapshot(storage, number).created).timestamp() * 1e9


def _keep(needed: set[str], manifest: Manifest) -> None:
    """Keep a manifest with its files. Snapshots share most pages, and each is read once."""
    listing = manifest.output.listing
    pages = [page for page in listing.pages() if page.name not in needed]
    read_pages(pages)
    needed |= _paths(file for page in pages for file in page.content().files)
    needed |= {manifest.name, *_paths(listing.held), *(page.name for page in manifest.pages())}


def _paths_of_parts(storage: Storage, names: list[str]) -> Iterator[tuple[str, set[str]]]:
    def read(name: str) -> tuple[str, set[str]]:
        return name, _paths(Output.from_json(require_record(storage, name)["output"]).files)

    for start in range(0, len(names), _AT_ONCE):
        yield from read_each(storage, read, names[start : start + _AT_ONCE])


def _paths(files: Iterable[DataFile]) -> set[str]:
    return {path for file in files for path in stored_paths(file)}


def _delete(storage: Storage, file: StoredFile) -> None:
    with suppress(FileNotFoundError):  # as is the lease of a run that has just ended
        storage.delete(file.name)


def _delete_if_empty(storage: Storage, folder: str) -> None:
    if not storage.files(folder):
        storage.delete_folder(folder)


def _remove(storage: Storage, garbage: list[StoredFile]) -> list[StoredFile]:
    """Files of one top folder go at the same time, and the folders one after another."""
    for start in range(0, len(garbage), _AT_ONCE):
        some = garbage[start : start + _AT_ONCE]
        for _, of_folder in groupby(some, lambda file: file.name.partition("/")[0]):
            read_each(storage, partial(_delete, storage), of_folder)
    if storage.is_local:  # an object store has no folders to be left empty
        read_each(storage, partial(_delete_if_empty, storage), _own_folders(garbage))
    return garbage


def _own_folders(garbage: list[StoredFile]) -> set[str]:
    """The folders that were made for these files: of a part, of a run, or of a checkpoint."""
    folders = {file.name.rpartition("/")[0] for file in garbage if "=" in file.name}
    folders |= {m[1] for file in garbage if (m := layout.LEFTOVER.fullmatch(file.name)) and m[1]}
    saved = filter(None, (layout.CHECKPOINT.fullmatch(file.name) for file in garbage))
    return folders | {folder for match in saved for folder in (match[1], match[2])}
