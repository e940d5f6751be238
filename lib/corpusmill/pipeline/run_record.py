"""How a build or a refresh ended: leaving its record and its metrics, and asking for them later."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from corpusmill.errors import ConflictError, CorpusmillError, InputError, RejectsError
from corpusmill.io.outputs import writing
from corpusmill.pipeline.settings import endpoint_in, merged
from corpusmill.store.records import Json
from corpusmill.store.runs import named_run, record_run
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import Storage, storage_at

_ERRORS = {kind.exit_code: kind for kind in (InputError, RejectsError, ConflictError)}
_NO_METRICS: Json = {
    "published": False,
    "stages": {},
    **dict.fromkeys(("snapshot", "documents", "records", "changes", "ingest")),
}

log = logging.getLogger("corpusmill")


@dataclass
class Run:
    """What is known of a run so far. At first that is only where it is to be recorded."""

    root: str
    settings: list[Mapping[str, Any]]
    """Layers of settings, as in `BuildOptions`. They may say where the root's store is."""
    run_id: str | None = None
    """The name that its caller gave it."""
    metrics_file: str | None = None
    metrics: Json = field(default_factory=dict)
    """How far it has got. There are none until its arguments and inputs have been accepted."""

    @property
    def storage(self) -> Storage:
        return storage_at(self.root, self.endpoint)

    @property
    def endpoint(self) -> str | None:
        return endpoint_in(merged(self.settings))


@contextmanager
def recorded(run: Run) -> Iterator[Run]:
    """Record how the block ends. A failure to do so is a warning, and changes no outcome."""
    started = time.monotonic()
    try:
        yield run
    except BaseException as error:
        _leave_record(run, started, *_exit_code_and_message(error))
        raise
    _leave_record(run, started, 0, None)


def checked_record(run: Run) -> Json:
    """The record of a named run that succeeded. Of one that failed, this raises the error."""
    record = None
    try:
        record = named_run(run.storage, run.run_id or "")
    finally:  # or the metrics of an earlier success would stand
        _write_metrics(run, record or {"exit_code": CorpusmillError.exit_code})
    if record is None:
        raise CorpusmillError(
            f"{run.root} has no record of the run {run.run_id!r}. It is still running, never "
            "started, was killed, or could not write there. See its driver's log."
        )
    if record["exit_code"]:
        raise _ERRORS.get(record["exit_code"], CorpusmillError)(record["error"])
    return {key: value for key, value in record.items() if key != "ingest"}


def _exit_code_and_message(error: BaseException) -> tuple[int, str]:
    if isinstance(error, CorpusmillError):
        return error.exit_code, str(error)
    if isinstance(error, KeyboardInterrupt):
        return CorpusmillError.exit_code, "interrupted"
    return CorpusmillError.exit_code, f"{type(error).__name__}: {error}"


def _leave_record(run: Run, started: float, exit_code: int, error: str | None) -> None:
    record = {
        "run_id": run.run_id,
        "exit_code": exit_code,
        "error": error,
        "ended": datetime.now(UTC).isoformat(),
        "seconds": round(time.monotonic() - started, 3),
        **_NO_METRICS,
        **run.metrics,
    }
    # A slip in the arguments makes no root, unless someone will look there for the record.
    may_make_root = bool(run.metrics or run.run_id)
    try:
        if not record_run(run.storage, record, may_make_root) and run.run_id:
            log.warning("this run leaves no record: %s is no root of this release", run.root)
    except (OSError, CorpusmillError) as failure:
        if may_make_root:
            log.warning("this run leaves no record: %s", failure)
    _write_metrics(run, record)


def _write_metrics(run: Run, record: Json) -> None:
    if not run.metrics_file:
        return
    from corpusmill.pipeline.prometheus import exposition  # a query starts faster without it

    try:
        with writing(run.metrics_file, _endpoint_of_metrics(run)) as stream:
            stream.write(exposition(run.root, record))
    except (OSError, CorpusmillError) as failure:
        log.warning("the metrics were not written: %s", failure)


def _endpoint_of_metrics(run: Run) -> str | None:
    """The endpoint of the metrics file. As for any output, a local root may remember it."""
    if "://" not in (run.metrics_file or ""):
        return None
    if run.endpoint or "://" in run.root:
        return run.endpoint
    latest = latest_snapshot(run.storage)
    return latest.settings.get("storage.endpoint") if latest else None
