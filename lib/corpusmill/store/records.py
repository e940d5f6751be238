"""The JSON records of a root. Each carries the format version, and is written once."""

import json
from typing import Any

import xxhash

from corpusmill.errors import CorpusmillError, InputError
from corpusmill.store.storage import Storage

FORMAT = 1

Json = dict[str, Any]


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def create_record(storage: Storage, name: str, record: Json) -> bool:
    """Write the record unless one of that name exists, and say whether this one was written."""
    return storage.create(name, json.dumps({"format": FORMAT, **record}).encode() + b"\n")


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
            f"{storage.location} has format version {version}, and this corpusmill reads up to "
            f"version {FORMAT}. Upgrade corpusmill."
        )
    return record


def require_record(storage: Storage, name: str) -> Json:
    record = read_record(storage, name)
    if record is None:
        raise CorpusmillError(f"{storage.location}/{name} is missing")
    return record
