"""The JSON records of a root. Each has the format version and a checksum, and is written once."""

import json
import re
from typing import Any

import xxhash

from corpusmill.errors import CorpusmillError, DamagedRecord, InputError
from corpusmill.io.locations import failures_of_reading
from corpusmill.store.storage import Storage

FORMAT = 2

_SEAL = b', "checksum": '

Json = dict[str, Any]


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def create_record(storage: Storage, name: str, record: Json) -> bool:
    """Write the record unless one of that name exists, and say whether this one was written."""
    return storage.create(name, _encoded(record))


def create_records(storage: Storage, records: dict[str, Json]) -> list[Json]:
    """Create records. Returns what each name holds: ours, or that of a writer who came first."""
    contents = {name: _encoded(record) for name, record in records.items()}
    created = zip(contents, storage.create_each(contents), strict=True)
    return [json.loads(contents[n]) if won else require_record(storage, n) for n, won in created]


def replace_record(storage: Storage, name: str, record: Json) -> None:
    storage.overwrite(name, _encoded(record))


def _encoded(record: Json) -> bytes:
    return _sealed(json.dumps({"format": FORMAT, **record}).encode().removesuffix(b"}"))


def _sealed(unclosed: bytes) -> bytes:
    """Ends a JSON object with the checksum of the bytes before it."""
    return unclosed + _SEAL + f'"{xxhash.xxh3_128_hexdigest(unclosed)}"}}\n'.encode()


def _read(storage: Storage, name: str) -> tuple[int, Json | None]:
    """The record's format, and the record if there is one."""
    with failures_of_reading(f"{storage.location}/{name}"):
        content = storage.read(name)
    if content is None:
        return FORMAT, None
    try:
        record = json.loads(content)
        version = int(record.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        raise _damaged(storage, name, "not a record") from None
    may_be_sealed_otherwise = version > FORMAT and _SEAL not in content
    if content != _sealed(content.rpartition(_SEAL)[0]) and not may_be_sealed_otherwise:
        raise _damaged(storage, name, "its checksum is wrong")
    if version > FORMAT:
        raise InputError(
            f"{storage.location}/{name} has format version {version}, and this corpusmill reads "
            f"up to version {FORMAT}. Upgrade corpusmill."
        )
    del record["checksum"]
    return version, record


def _damaged(storage: Storage, name: str, cause: str) -> DamagedRecord:
    return DamagedRecord(f"{storage.location}/{name} is damaged: {cause}. {storage.how_to_mend()}")


def record_numbers(storage: Storage, folder: str, kind: re.Pattern[str]) -> list[int]:
    """The numbers in the names of a folder's records, in order."""
    matches = (kind.fullmatch(f"{folder}/{name}") for name in storage.names(folder))
    return sorted(int(match[1]) for match in matches if match)


def format_of(storage: Storage, name: str) -> int:
    return _read(storage, name)[0]


def read_record(storage: Storage, name: str) -> Json | None:
    """Read a record, if it exists. Older formats pass, since a migration changes only some."""
    return _read(storage, name)[1]


def read_entry_record(storage: Storage, name: str) -> Json | None:
    """Read a record that a reader opens first: a snapshot or a model. Old formats are refused."""
    version, record = _read(storage, name)
    if version < FORMAT:
        raise InputError(
            f"{storage.location} has format version {version}, and this corpusmill uses version "
            f"{FORMAT}. Run: corpusmill migrate {storage.location}"
        )
    return record


def require_record(storage: Storage, name: str) -> Json:
    record = read_record(storage, name)
    if record is None:
        raise CorpusmillError(f"{storage.location}/{name} is missing. {storage.how_to_mend()}")
    return record
