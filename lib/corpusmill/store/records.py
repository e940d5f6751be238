"""The JSON records of a root. Each has the format version and a checksum, and is written once."""

import json
from typing import Any

import xxhash

from corpusmill.errors import CorpusmillError, InputError
from corpusmill.store.storage import Storage

FORMAT = 1

_SEAL = b', "checksum": '

Json = dict[str, Any]


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def create_record(storage: Storage, name: str, record: Json) -> bool:
    """Write the record unless one of that name exists, and say whether this one was written."""
    unclosed = json.dumps({"format": FORMAT, **record}).encode().removesuffix(b"}")
    return storage.create(name, _sealed(unclosed))


def _sealed(unclosed: bytes) -> bytes:
    """Ends a JSON object with the checksum of the bytes before it."""
    return unclosed + _SEAL + f'"{xxhash.xxh3_128_hexdigest(unclosed)}"}}\n'.encode()


def read_record(storage: Storage, name: str) -> Json | None:
    try:
        content = storage.read(name)
    except OSError as error:
        raise CorpusmillError(f"cannot read {storage.location}/{name}: {error}") from None
    if content is None:
        return None
    try:
        record = json.loads(content)
        version = int(record.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CorpusmillError(f"{storage.location}/{name} is damaged: not a record") from None
    if version > FORMAT:
        raise InputError(
            f"{storage.location}/{name} has format version {version}, and this corpusmill reads "
            f"up to version {FORMAT}. Upgrade corpusmill."
        )
    if content != _sealed(content.rpartition(_SEAL)[0]):
        raise CorpusmillError(f"{storage.location}/{name} is damaged: its checksum is wrong")
    del record["checksum"]
    return record


def require_record(storage: Storage, name: str) -> Json:
    record = read_record(storage, name)
    if record is None:
        raise CorpusmillError(f"{storage.location}/{name} is missing")
    return record
