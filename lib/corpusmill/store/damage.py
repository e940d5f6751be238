"""Finding the damaged files of a root, and setting them aside so that a build makes them again."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from corpusmill.errors import DamagedRecord
from corpusmill.store import layout
from corpusmill.store.checksums import DamagedFile, check_whole, read_block_list, write_block_list
from corpusmill.store.manifest import Output
from corpusmill.store.records import read_record
from corpusmill.store.runs import new_run_id
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile

log = logging.getLogger("corpusmill")


def survey(storage: Storage) -> tuple[list[str], list[DataFile]]:
    """The records of a root that are damaged, and the table files that the others list."""
    kinds = (layout.SNAPSHOT, layout.RUN_RECORD, layout.OUTPUT_RECORD)
    damaged, listed = [], dict[str, DataFile]()
    for name in (file.name for file in storage.files("")):
        if name == layout.MARKER or any(kind.fullmatch(name) for kind in kinds):
            try:
                record = read_record(storage, name) or {}
            except DamagedRecord:
                damaged.append(name)
                continue
            if "output" in record:
                listed |= {file.path: file for file in Output.from_json(record["output"]).files}
    return damaged, list(listed.values())


def check_files(storage: Storage, files: list[DataFile]) -> list[str]:
    """Return the paths of the damaged files. A sound one that lacks its block list gets it."""
    with ThreadPoolExecutor() as threads:
        is_damaged = threads.map(partial(_is_damaged, storage), files)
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
    return False


def set_aside(storage: Storage, names: Iterable[str]) -> None:
    """Move damaged files, so that the rest of a run finds them missing. They stay until `gc`."""
    folder = f"damaged/{new_run_id()}"
    for name in names:
        log.warning("%s/%s is damaged, and is moved to %s", storage.location, name, folder)
        storage.move(name, storage, f"{folder}/{name}")
