"""A root's blocks. They belong to no snapshot, so they hold for all, and outlast a rollback."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from corpusmill.errors import DamagedRecord
from corpusmill.store.layout import BLOCKLIST
from corpusmill.store.records import create_record, record_numbers, require_record
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables

NO_BLOCKS = ""


@dataclass(frozen=True)
class Blocklist:
    storage: Storage
    version: str = NO_BLOCKS
    """Unique to these files. Ingest records the one that it applied."""
    files: tuple[DataFile, ...] = field(default=(), compare=False)
    number: int = field(default=0, compare=False)

    @property
    def name(self) -> str:
        return _name(self.number)

    @property
    def tables(self) -> Tables:
        return Tables(self.storage, self.files)

    def how_to_mend(self) -> str:
        return (
            f"Blocks cannot be made again. Restore it from a copy, or remove "
            f"{self.storage.location}/blocks and refresh with --block and all your lists."
        )


def _name(number: int) -> str:
    return f"blocks/{number:08d}.json"


def load_blocklist(storage: Storage) -> Blocklist:
    number = max(record_numbers(storage, "blocks", BLOCKLIST), default=0)
    if not number:
        return Blocklist(storage)
    try:
        record = require_record(storage, _name(number))
    except DamagedRecord:
        how = Blocklist(storage).how_to_mend()
        raise DamagedRecord(f"{storage.location}/{_name(number)} is damaged. {how}") from None
    files = tuple(map(DataFile.from_json, record["files"]))
    return Blocklist(storage, record["version"], files, number)


def change_blocklist(storage: Storage, edit: Callable[[Blocklist], list[DataFile]]) -> Blocklist:
    """`edit` gives the files of the next list. It is asked again if another writer came first."""
    while True:
        current = load_blocklist(storage)
        files = tuple(edit(current))
        if files == current.files:
            return current
        version = uuid.uuid4().hex if files else NO_BLOCKS
        changed = Blocklist(storage, version, files, current.number + 1)
        record = {"version": version, "files": list(map(DataFile.as_json, files))}
        if create_record(storage, changed.name, record):
            return changed
