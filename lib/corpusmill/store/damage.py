"""Finding the damaged files of a root, and setting them aside so that a build makes them again."""

import logging
from collections.abc import Iterable
from functools import partial

from corpusmill.errors import DamagedRecord
from corpusmill.store import layout
from corpusmill.store.checksums import DamagedFile, check_whole, read_block_list, write_block_list
from corpusmill.store.concurrency import in_threads
from corpusmill.store.manifest import Output
from corpusmill.store.paged_table import decode_files
from corpusmill.store.records import read_record
from corpusmill.store.runs import new_run_id
from corpusmill.store.storage import Storage
from corpusmill.store.syncing import sync_written
from corpusmill.store.table import DataFile

log = logging.getLogger("corpusmill")


def survey(storage: Storage) -> tuple[list[str], list[DataFile]]:
    """The records of a root that are damaged, and the table files that the others list."""
    kinds = (layout.SNAPSHOT, layout.RUN_RECORD, layout.OUTPUT_RECORD, layout.PAGE)
    names = [
        file.name
        for file in storage.files("")
        if file.name == layout.MARKER or any(kind.fullmatch(file.name) for kind in kinds)
    ]
    damaged, listed = [], dict[str, DataFile]()
    for name, files in zip(names, in_threads(partial(_listed_in, storage), names), strict=True):
        if files is None:
            damaged.append(name)
        else:
            listed |= {file.path: file for file in files}
    return damaged, list(listed.values())


def _listed_in(storage: Storage, name: str) -> list[DataFile] | None:
    """The table files that a record lists, or None if it is damaged."""
    try:
        record = read_record(storage, name) or {}
    except DamagedRecord:
        return None
    if "columns" in record:
        return decode_files(record).files
    return Output.from_json(record["output"]).files if "output" in record else []


def check_files(storage: Storage, files: list[DataFile]) -> list[str]:
    """Return the paths of the damaged files. A sound one that lacks its block list gets it."""
    is_damaged = in_threads(partial(_is_damaged, storage), files)
    return [file.path for file, damaged in zip(files, is_damaged, strict=True) if damaged]


def _is_damaged(storage: Storage, file: DataFile) -> bool:
    try:
        blocks = check_whole(storage, file)
    except FileNotFoundError:
        return False
    except DamagedFile:
        return True
    if read_block_list(storage, file) != blocks:
        write_block_list(storage, file, blocks)
        sync_written()
    return False


def set_aside(storage: Storage, names: Iterable[str]) -> None:
    """Move damaged files, so that the rest of a run finds them missing. They stay until `gc`."""
    folder = f"damaged/{new_run_id()}"
    for name in names:
        log.warning("%s/%s is damaged, and is moved to %s", storage.location, name, folder)
        storage.move(name, storage, f"{folder}/{name}")
