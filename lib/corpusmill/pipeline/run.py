"""Running the stale stages with one Spark, and publishing the result as a snapshot."""

import logging
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from corpusmill.errors import CorpusmillError
from corpusmill.pipeline.dag import parents
from corpusmill.pipeline.execute import Execution
from corpusmill.pipeline.guards import check_ingest
from corpusmill.pipeline.plan import Plan, Step, checked_plan
from corpusmill.pipeline.request import Request
from corpusmill.spark.cluster import Cluster
from corpusmill.spark.context import Earlier
from corpusmill.spark.preflight import check_executors
from corpusmill.spark.session import open_cluster
from corpusmill.stages.stage import Stage
from corpusmill.store.damage import set_aside
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import writing
from corpusmill.store.manifest import Manifest, Output, is_intact
from corpusmill.store.records import Json, create_record
from corpusmill.store.runs import last_run, new_run_id, record_run
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage

_SHOWN_STATS = ("residuals", "losses", "singular_values", "embedding")

log = logging.getLogger("corpusmill")


def build(request: Request, spark: Any) -> Json:
    return _Run(request, checked_plan(request), spark).execute()


class _Run:
    def __init__(self, request: Request, plan: Plan, spark: Any) -> None:
        self._request, self._plan, self._lent = request, plan, spark
        self._storage = request.storage
        self._id = new_run_id()
        self._resources = ExitStack()
        self._writing = False
        self._stages: dict[str, Json] = {}
        self._started = time.monotonic()

    def execute(self) -> Json:
        try:
            with self._resources:
                for number, stage in enumerate(self._request.stages, 1):
                    self._take(f"[{number}/{len(self._request.stages)}]", self._plan.judge(stage))
                snapshot = self._publish()
        except OSError as error:
            raise self._failed(
                CorpusmillError(f"cannot write {self._storage.location}: {error}")
            ) from error
        except KeyboardInterrupt:
            self._failed(CorpusmillError("interrupted"))
            raise
        except CorpusmillError as error:
            self._failed(error)
            raise
        ingest = self._plan.built["ingest"].output.stats
        published = snapshot is not self._request.previous
        with suppress(OSError, CorpusmillError):  # the snapshot is out, whatever fails now
            if published or (last_run(self._storage) or {}).get("exit_code"):
                self._record(0, None, snapshot.number)
        return {
            "root": self._storage.location,
            "snapshot": snapshot.number,
            "published": published,
            "documents": ingest["records"]["kept"],
            "records": ingest["records"],
            "links": ingest["links"],
            "changes": self._changes(),
            "stages": self._stages,
            "seconds": round(time.monotonic() - self._started, 3),
        }

    def _changes(self) -> Json | None:
        """Against the snapshot before. None where a build started over, and so did not compare."""
        ingest, previous = self._plan.built.get("ingest"), self._request.previous
        if ingest is None:
            return None
        if previous and previous.stages.get("ingest") == ingest.name:
            kept = ingest.output.stats["records"]["kept"]
            return {"added": 0, "replaced": 0, "deleted": 0, "unchanged": kept}
        return (
            None if previous and not self._request.change.base else ingest.output.stats["changes"]
        )

    def _take(self, place: str, step: Step) -> None:
        name = step.stage.name
        self._stages[name] = {"state": step.state, "reason": step.reason}
        if step.state == "stale":
            cluster = self._cluster
            log.info("%s %s: %s", place, name, step.reason)
            manifest = self._plan.built[name] = self._run_stage(step.stage, cluster)
            files = manifest.output.files
            size_bytes = sum(file.size_bytes for file in files)
            figures = {"rows": sum(file.rows for file in files), "bytes": size_bytes}
            figures |= {k: v for k, v in manifest.output.stats.items() if k in _SHOWN_STATS}
            self._stages[name] |= {"state": "built", "seconds": manifest.seconds, **figures}
            log.info(
                "%s %s done in %.1f s, %.1f MB", place, name, manifest.seconds, size_bytes / 1e6
            )
            for warning in manifest.output.warnings:
                log.warning("%s", warning)
        else:
            log.info("%s %s is %s", place, name, ": ".join(filter(None, (step.state, step.reason))))
        if name == "ingest":
            check_ingest(self._request, self._plan.built[name])

    @cached_property
    def _cluster(self) -> Cluster:
        """Spark starts when the first stage needs it."""
        self._begin_writing()
        if self._lent is None:
            log.info("starting Spark")
        self._resources.callback(self._clear_scratch)  # after Spark stops, when no task writes
        cluster = self._resources.enter_context(
            open_cluster(self._request.settings.spark, self._lent)
        )
        libraries = {name for stage in self._request.stages for name in stage.libraries}
        check_executors(cluster, self._scratch("check"), sorted(libraries))
        return cluster

    def _begin_writing(self) -> None:
        if not self._writing:
            create_record(self._storage, MARKER, {})
            self._resources.enter_context(writing(self._storage))
            self._writing = True

    def _clear_scratch(self) -> None:
        with suppress(OSError):  # what is left is gc's to remove, and no reason to fail
            self._storage.delete_folder(f"scratch/{self._id}")

    def _earlier(self, stage: Stage) -> Earlier | None:
        previous = self._request.previous
        if not previous or not self._plan.extends_last(stage.name):
            return None
        tables = previous.tables(stage.name, *parents(stage.name))
        stats = previous.manifest(stage.name).output.stats
        return (
            Earlier(tables, stats) if is_intact(self._storage, Output(list(tables.files))) else None
        )

    def _scratch(self, purpose: str) -> Storage:
        return replace(
            self._storage, location=f"{self._storage.location}/scratch/{self._id}/{purpose}"
        )

    def _run_stage(self, stage: Stage, cluster: Cluster) -> Manifest:
        request, plan = self._request, self._plan
        scratch = self._scratch(stage.name)
        execution = Execution(cluster, self._storage, scratch, request.settings, request.change)
        started = time.monotonic()
        earlier, label = self._earlier(stage), cluster.label(f"corpusmill {stage.name}")
        try:
            output = execution.run(stage, plan.methods[stage.name], plan.built, earlier)
        finally:
            cluster.label(label)
        seconds = round(time.monotonic() - started, 3)
        self._clear_scratch()
        manifest = Manifest(stage.name, plan.recipe(stage), output, seconds).commit(self._storage)
        with suppress(OSError):  # as with scratch files
            self._storage.delete_folder(f"checkpoints/{stage.name}")
        return manifest

    def _publish(self) -> Snapshot:
        snapshot, previous = self._plan.snapshot(), self._request.previous
        if previous and snapshot == previous:
            return previous
        self._begin_writing()
        snapshot.publish()
        with suppress(OSError):  # the next mending finds them
            set_aside(self._storage, self._request.damaged_snapshots)
        change = self._request.change
        if snapshot.behind and (change.delete or (change.blocks and change.has_new_blocks)):
            log.warning(
                "stages that are behind still hold what was deleted or blocked: %s. "
                "Refresh without --stages.",
                ", ".join(snapshot.behind),
            )
        return snapshot

    def _failed(self, error: CorpusmillError) -> CorpusmillError:
        with suppress(OSError, CorpusmillError):  # the root may be what failed
            create_record(self._storage, MARKER, {})  # or the record would pass for a foreign file
            self._record(error.exit_code, str(error), None)
        return error

    def _record(self, exit_code: int, error: str | None, snapshot: int | None) -> None:
        ingest = self._plan.built.get("ingest")
        record = {
            "exit_code": exit_code,
            "error": error,
            "snapshot": snapshot,
            "seconds": round(time.monotonic() - self._started, 3),
            "stages": self._stages,
            "records": ingest and ingest.output.stats["records"],
            "changes": self._changes(),
            "ingest": ingest and ingest.name,
        }
        record_run(self._storage, self._id, record)
