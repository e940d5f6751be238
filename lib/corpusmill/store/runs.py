"""A record of each run, whether it published or failed."""

import uuid
from datetime import UTC, datetime

from corpusmill.store.layout import RUN_RECORD
from corpusmill.store.records import Json, create_record, require_record
from corpusmill.store.storage import Storage


def new_run_id() -> str:
    """Unique, and in time order when sorted."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z-{uuid.uuid4().hex[:8]}"


def record_run(storage: Storage, run_id: str, record: Json) -> None:
    create_record(storage, f"runs/{run_id}.json", {"run": run_id, **record})


def last_run(storage: Storage) -> Json | None:
    names = [name for name in storage.names("runs") if RUN_RECORD.fullmatch(f"runs/{name}")]
    return require_record(storage, f"runs/{names[-1]}") if names else None
