"""A record of each run, whether it published, had nothing to do, or failed."""

import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from corpusmill.errors import DamagedRecord, InputError
from corpusmill.store.layout import MARKER, RUN_RECORD, SNAPSHOT
from corpusmill.store.records import (
    FORMAT,
    Json,
    create_record,
    fingerprint,
    format_of,
    require_record,
)
from corpusmill.store.storage import Storage

_TIME = "%Y%m%dT%H%M%S.%fZ"


def new_run_id() -> str:
    """Unique, and in time order when sorted."""
    return f"{datetime.now(UTC):{_TIME}}-{uuid.uuid4().hex[:8]}"


def visible_names(storage: Storage) -> list[str]:
    """What a folder holds, but for what a file system or a desktop puts into any."""
    return [name for name in storage.names("") if name[:1] != "." and name != "lost+found"]


def record_run(storage: Storage, record: Json, may_make_root: bool) -> bool:
    """Write the record if the folder is a root of today's format, or may become one.

    Another release would refuse its own root for a record of this one, and any other folder is
    someone's own.
    """
    names = visible_names(storage)
    if all(name.startswith(f"{MARKER}.") for name in names):  # drafts of another first writer
        if not may_make_root or storage.is_file():
            return False
        create_record(storage, MARKER, {})
    elif not _is_current_root(storage, MARKER in names):
        return False
    run = f"{_after_the_last(storage):{_TIME}}-{_suffix(record['run_id'] or uuid.uuid4().hex)}"
    return create_record(storage, f"runs/{run}.json", {"run": run, **record})


def last_run(storage: Storage) -> Json | None:
    runs = _runs(storage)
    return require_record(storage, f"runs/{runs[-1]}.json") if runs else None


def last_accepted_run(storage: Storage) -> Json | None:
    """The last run that reached its first stage. One with bad arguments has read no input."""
    records = (require_record(storage, f"runs/{run}.json") for run in reversed(_runs(storage)))
    return next((record for record in records if record["stages"]), None)


def named_run(storage: Storage, run_id: str) -> Json | None:
    """The latest record of the run that its caller named so."""
    for run in reversed(_runs(storage)):
        if run.endswith(_suffix(run_id)):
            record = require_record(storage, f"runs/{run}.json")
            if record.get("run_id") == run_id:
                return record
    return None


def _runs(storage: Storage) -> list[str]:
    names = (name for name in storage.names("runs") if RUN_RECORD.fullmatch(f"runs/{name}"))
    return [name.removesuffix(".json") for name in names]


def _suffix(run_id: str) -> str:
    """A run's id may hold any character. Its hash fits a file name, and finds it in a listing."""
    return fingerprint(run_id)[:8]


def _after_the_last(storage: Storage) -> datetime:
    """Records sort as they were written, even if this machine's clock is behind another's."""
    now = datetime.now(UTC)
    if not (runs := _runs(storage)):
        return now
    last = datetime.strptime(runs[-1].partition("-")[0], _TIME).replace(tzinfo=UTC)
    return max(now, last + timedelta(microseconds=1))


def _is_current_root(storage: Storage, is_marked: bool) -> bool:
    """A migration changes the marker first and the latest snapshot last, so both are asked."""
    snapshots = (f"snapshots/{name}" for name in storage.names("snapshots"))
    entries = list(filter(SNAPSHOT.fullmatch, snapshots))[-1:]
    if is_marked:
        entries.append(MARKER)
    formats = set()
    try:
        for name in entries:
            with suppress(DamagedRecord):
                formats.add(format_of(storage, name))
    except InputError:  # of a newer format
        return False
    return formats == {FORMAT}
