"""Checking a root or a run, going back, migrating and cleaning up."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from corpusmill.api.arguments import Location, positive
from corpusmill.api.root import OpenRoot, storage_of
from corpusmill.ingest.root_status import files_of_rejects
from corpusmill.io.locations import absolute
from corpusmill.pipeline.run_record import Run, checked_record
from corpusmill.pipeline.settings import Settings, endpoint_in, flatten
from corpusmill.store.blocklist import load_blocklist
from corpusmill.store.garbage import Retention, collect_garbage
from corpusmill.store.snapshot import Snapshot, republish, restored


def verify(
    root: Location,
    *,
    snapshot: int | None = None,
    rebuild: bool = False,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Check checksums and invariants. With `rebuild`, Spark also makes every later table anew.

    `not_rebuilt` then lists the stages that are behind, or whose reruns may differ.
    """
    from corpusmill.pipeline.verify import verify_snapshot  # it loads every stage

    published = _as_stored(root, snapshot, settings)
    result = verify_snapshot(published) | {"rebuilt": False}
    if rebuild and result["ok"]:
        from corpusmill.pipeline.verify_rebuild import comparable_stages, differences_from_rebuild

        used = Settings(published.settings).changed(settings or {}).reaching(published.storage)
        found = differences_from_rebuild(published, used, spark)
        problems = [{"file": None, "problem": problem} for problem in found]
        result |= {"ok": not problems, "problems": problems, "rebuilt": True}
        compared = {stage.name for stage in comparable_stages(published, used)}
        result["not_rebuilt"] = [name for name in published.stages if name not in compared]
    return result


def check_run(
    root: Location,
    run_id: str,
    *,
    metrics: Location | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The latest record of the build or refresh that was given this `run_id`.

    If the run failed, this raises its error. If it left no record, as when its driver was killed,
    this raises a `CorpusmillError`. In any case `metrics` gets the figures for Prometheus.
    """
    run = Run(absolute(root), [settings or {}], run_id, absolute(metrics) if metrics else None)
    return checked_record(run)


def rollback(
    root: Location,
    to: int | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Publish an earlier snapshot again, under a new number. By default it is the one before.

    If the root's blocks have changed since, Spark redoes its totals first.
    """
    latest = _as_stored(root, None, settings)
    snapshot, blocklist = restored(latest, to), load_blocklist(latest.storage)
    if snapshot.manifest("ingest").output.stats["blocks"] == blocklist.version:
        republish(snapshot)
    else:
        from corpusmill.ingest.open_input import input_under
        from corpusmill.pipeline.build import run_build
        from corpusmill.pipeline.resolve import resolve_rollback

        for_spark = {k: v for k, v in flatten(settings or {}).items() if k.startswith("spark.")}
        run_build(resolve_rollback(snapshot, for_spark, partial(input_under, blocklist)), spark)
    return {"snapshot": snapshot.number, "restores": snapshot.restores}


def _as_stored(root: Location, number: int | None, settings: Mapping[str, Any] | None) -> Snapshot:
    """Open a snapshot without masks. Of the settings, only the endpoint is used."""
    endpoint = endpoint_in(settings or {})
    return OpenRoot(root, number, {"storage.endpoint": endpoint} if endpoint else {}).published()


def migrate(root: Location, *, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Bring a root or a model folder of an earlier release to the current format, in place."""
    from corpusmill import migration

    return migration.migrate(storage_of(root, settings))


def gc(
    root: Location,
    *,
    keep: int = 3,
    keep_days: float = 0,
    dry_run: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Remove all but the last `keep` snapshots and those younger than `keep_days`."""
    retention = Retention(positive(keep, "keep"), keep_days, files_of_rejects)
    return collect_garbage(OpenRoot(root, None, settings).storage, retention, dry_run)
