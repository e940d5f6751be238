"""Checking a root, going back, migrating and cleaning up."""

from collections.abc import Mapping
from typing import Any

from corpusmill import integrity
from corpusmill.api.arguments import Location, positive
from corpusmill.api.asking import Corpus
from corpusmill.config import Settings, endpoint_in, flatten
from corpusmill.store.blocklist import load_blocklist
from corpusmill.store.garbage import collect_garbage
from corpusmill.store.locations import absolute
from corpusmill.store.snapshot import Snapshot, restored, roll_back
from corpusmill.store.storage import Storage


def verify(
    root: Location,
    *,
    snapshot: int | None = None,
    rebuild: bool = False,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Check checksums and invariants. With `rebuild`, Spark also makes every later table anew."""
    published = _as_stored(root, snapshot, settings)
    result = integrity.verify(published) | {"rebuilt": False}
    if rebuild and result["ok"]:
        from corpusmill.pipeline.rebuild import differences_from_rebuild

        used = (
            Settings.stored(published.settings).changed(settings or {}).reaching(published.storage)
        )
        problems = differences_from_rebuild(published, used, spark)
        result |= {"ok": not problems, "problems": problems, "rebuilt": True}
    return result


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
        roll_back(latest, to)
    else:
        from corpusmill.pipeline import request, run

        for_spark = {k: v for k, v in flatten(settings or {}).items() if k.startswith("spark.")}
        run.build(request.resolve_rollback(snapshot, blocklist, for_spark), spark)
    return {"snapshot": snapshot.number, "restores": snapshot.restores}


def _as_stored(root: Location, number: int | None, settings: Mapping[str, Any] | None) -> Snapshot:
    reaching = {"storage.endpoint": endpoint} if (endpoint := endpoint_in(settings or {})) else {}
    return Corpus(root, snapshot=number, settings=reaching)._published().as_stored


def migrate(root: Location, *, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Bring a root or a model folder of an earlier release to the current format, in place."""
    from corpusmill import migration

    return migration.migrate(Storage(absolute(root), endpoint_in(settings or {})))


def gc(
    root: Location,
    *,
    keep: int = 3,
    keep_days: float = 0,
    dry_run: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Remove all but the last `keep` snapshots and those younger than `keep_days`."""
    positive(keep, "keep")
    return collect_garbage(Corpus(root, settings=settings)._storage, keep, keep_days, dry_run)
