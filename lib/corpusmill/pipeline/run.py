"""Running the stale stages with one Spark, and publishing the result as a snapshot."""

import logging
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from corpusmill.errors import CorpusmillError
from corpusmill.pipeline.dag import parents
from corpusmill.pipeline.guards import check_ingest
from corpusmill.pipeline.plan import Plan, Step
from corpusmill.pipeline.recipes import input_files
from corpusmill.pipeline.request import MARKER, Request
from corpusmill.sources.probe import probe
from corpusmill.spark.cluster import Cluster
from corpusmill.spark.context import StageContext
from corpusmill.spark.preflight import check_executors
from corpusmill.spark.session import open_cluster
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json, create_record
from corpusmill.store.runs import last_run, new_run_id, record_run
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage

log = logging.getLogger("corpusmill")


def build(request: Request, dry_run: bool, spark: Any) -> Json:
    for note in request.notes:
        log.warning("%s", note)
    plan = Plan(request)
    if plan.judge(request.stages[0]).state == "stale":
        probe(request.files, request.settings.input, request.settings.links)
    if not dry_run:
        return _Run(request, plan, spark).execute()
    if "ingest" in plan.built:
        check_ingest(request.storage, plan.built["ingest"], request.settings.input)
    steps = list(map(plan.judge, request.stages))
    return {
        "root": request.storage.location,
        "snapshot": request.previous.number if request.previous else None,
        "published": False,
        "stages": {step.stage.name: {"state": step.state, "reason": step.reason} for step in steps},
    }


class _Run:
    def __init__(self, request: Request, plan: Plan, spark: Any) -> None:
        self._request, self._plan, self._lent = request, plan, spark
        self._storage = request.storage
        self._id = new_run_id()
        self._resources = ExitStack()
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
        if published or (last_run(self._storage) or {}).get("exit_code"):
            self._record(0, None, snapshot.number)
        return {
            "root": self._storage.location,
            "snapshot": snapshot.number,
            "published": published,
            "documents": ingest["records"]["kept"],
            "records": ingest["records"],
            "links": ingest["links"],
            "stages": self._stages,
            "seconds": round(time.monotonic() - self._started, 3),
        }

    def _take(self, place: str, step: Step) -> None:
        name = step.stage.name
        self._stages[name] = {"state": step.state, "reason": step.reason}
        if step.state == "stale":
            cluster = self._cluster
            log.info("%s %s: %s", place, name, step.reason)
            manifest = self._plan.built[name] = self._run_stage(step.stage, cluster)
            self._stages[name] |= {"state": "built", "seconds": manifest.seconds}
            size_mb = sum(file.size_bytes for file in manifest.output.files) / 1e6
            log.info("%s %s done in %.1f s, %.1f MB", place, name, manifest.seconds, size_mb)
            for warning in manifest.output.warnings:
                log.warning("%s", warning)
        else:
            log.info("%s %s is %s", place, name, ": ".join(filter(None, (step.state, step.reason))))
        if name == "ingest":
            check_ingest(self._storage, self._plan.built[name], self._request.settings.input)

    @cached_property
    def _cluster(self) -> Cluster:
        """Spark starts when the first stage needs it."""
        create_record(self._storage, MARKER, {})
        if self._lent is None:
            log.info("starting Spark")
        cluster = self._resources.enter_context(
            open_cluster(self._request.settings.spark, self._lent)
        )
        self._resources.callback(self._storage.delete_folder, f"scratch/{self._id}")
        check_executors(cluster, self._scratch("check"))
        return cluster

    def _scratch(self, purpose: str) -> Storage:
        return replace(
            self._storage, location=f"{self._storage.location}/scratch/{self._id}/{purpose}"
        )

    def _run_stage(self, stage: Stage, cluster: Cluster) -> Manifest:
        built = self._plan.built
        files = tuple(file for files in input_files(stage, built).values() for file in files)
        context = StageContext(
            stage=stage.name,
            cluster=cluster,
            storage=self._storage,
            scratch=self._scratch(stage.name),
            inputs=Tables(self._storage, files),
            stats={name: built[name].output.stats for name in parents(stage.name)},
            method=self._plan.methods[stage.name],
            sources=self._request.files,
        )
        started = time.monotonic()
        output = stage.run(context, self._request.settings)
        seconds = round(time.monotonic() - started, 3)
        context.scratch.delete_folder("")
        return Manifest(stage.name, self._plan.recipe(stage), output, seconds).commit(self._storage)

    def _publish(self) -> Snapshot:
        snapshot, previous = self._plan.snapshot(), self._request.previous
        if (
            previous
            and replace(snapshot, number=previous.number, created=previous.created) == previous
        ):
            return previous
        snapshot.publish()
        return snapshot

    def _failed(self, error: CorpusmillError) -> CorpusmillError:
        with suppress(OSError):  # the root may be what failed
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
            "ingest": ingest and ingest.name,
        }
        record_run(self._storage, self._id, record)
