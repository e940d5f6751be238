"""Running the stale stages of a root, and publishing the result as a snapshot."""

import logging
import time
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from corpusmill.engine.clock import own_time
from corpusmill.engine.job_threads import JobThreads
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.io.outputs import failures_of_writing
from corpusmill.pipeline import dag
from corpusmill.pipeline.fusion import FusedStage, Fusion
from corpusmill.pipeline.planner import Plan, checked_plan
from corpusmill.pipeline.resolve import ResolvedBuild
from corpusmill.pipeline.run_record import Run, recorded
from corpusmill.pipeline.runner import Runner, run_checked
from corpusmill.pipeline.schedule import fusable_after, next_stage
from corpusmill.pipeline.stage import Stage
from corpusmill.registry import plugins_of
from corpusmill.store.damage import set_aside
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

log = logging.getLogger("corpusmill")


def run_build(build: ResolvedBuild, spark: Any, run: Run | None = None) -> Json:
    """Run the stale stages, publish a snapshot, and return what `build --json` prints.

    `run` is told how far the build got, also after a failure. Without one, the build leaves a
    record of its own.
    """
    storage = build.storage
    own_run = Run(storage.location, [{"storage.endpoint": storage.endpoint}])
    with nullcontext(run) if run else recorded(own_run) as run:
        stages = _Build(build, checked_plan(build), spark)
        try:
            result = stages.run()
        finally:
            run.metrics = stages.metrics()
        run.metrics |= {key: result[key] for key in ("snapshot", "published", "documents")}
    return result


class _Build:
    """One run through the stages of a build, some of them side by side in threads."""

    def __init__(self, build: ResolvedBuild, plan: Plan, spark: Any) -> None:
        self._build, self._plan, self._storage = build, plan, build.storage
        libraries = [name for stage in build.stages for name in stage.libraries]
        libraries += plugins_of("stages", (stage.name for stage in build.stages)).values()
        libraries += plugins_of("formats", build.input.formats).values()
        self._runner = Runner(build.storage, build.settings, spark, libraries)
        self._reports: dict[str, Json] = {}
        self._waiting = list(build.stages)
        self._fusions: list[Fusion] = []
        self._started = time.monotonic()

    def run(self) -> Json:
        with failures_of_writing(self._storage.location), self._runner:
            with JobThreads() as threads:
                while self._waiting or threads.running:
                    self._advance(threads)
            snapshot = self._publish()
        return {
            "root": self._storage.location,
            "snapshot": snapshot.number,
            "published": snapshot is not self._build.previous,
            **self._build.input.summary(self._plan.built),
            "stages": self._reports_in_order(),
            "seconds": round(time.monotonic() - self._started, 3),
        }

    def metrics(self) -> Json:
        """What the record of the run says of its stages and its input."""
        reports = self._reports_in_order()
        for name in reports.keys() & self._plan.built.keys():
            _, rows, size_bytes = self._plan.built[name].output.listing.total()
            reports[name] = reports[name] | {"rows": rows, "bytes": size_bytes}
        return {"stages": reports, **self._build.input.run_record(self._plan.input_read)}

    def _reports_in_order(self) -> dict[str, Json]:
        names = (stage.name for stage in self._build.stages)
        return {name: self._reports[name] for name in names if name in self._reports}

    def _advance(self, threads: JobThreads) -> None:
        """Take the next stage, or else wait for one that runs."""
        settings = self._build.settings
        most = settings[SparkSettings].concurrent_stages
        stage = next_stage(self._waiting, threads.running, settings)
        if stage is None or len(threads.running) == most:
            threads.wait_for_one()
            return
        self._waiting.remove(stage)
        status = self._plan.judge(stage)
        self._reports[stage.name] = {"state": status.state, "reason": status.reason}
        if status.state != "stale":
            why = f": {status.reason}" if status.reason else ""
            log.info("%s is %s%s", self._label(stage), status.state, why)
            self._check(stage)
            return
        executor = self._runner.executor  # starting Spark is no part of the stage's time
        log.info("%s: %s", self._label(stage), status.reason)
        run = partial(self._run_stage, stage, self._fusion(stage))
        if stage.shares_slots and most > 1 and isinstance(executor, SparkExecutor):
            threads.start(stage.name, executor, run)
        else:
            run()

    def _label(self, stage: Stage) -> str:
        stages = self._build.stages
        return f"[{stages.index(stage) + 1}/{len(stages)}] {stage.name}"

    def _fusion(self, first: Stage) -> Fusion:
        """The waiting stages that the tasks of `first` go on to."""
        settings, fused = self._build.settings, []
        for stage in fusable_after(first, self._waiting, settings):
            config, reads = self._plan.configs[stage.name], dag.inputs(stage, settings)
            assert stage.segment_work is not None
            work = stage.segment_work(stage.visible_settings(settings), config)
            fused.append(FusedStage(stage.name, config, tuple(t.name for t in reads), work))
        self._fusions.append(Fusion(tuple(fused)))
        return self._fusions[-1]

    def _run_stage(self, stage: Stage, fusion: Fusion) -> None:
        build, plan, name = self._build, self._plan, stage.name
        started = own_time()
        cache_key, previous = plan.cache_key(stage), plan.previous_build(name)
        with self._runner.stage_context(stage, cache_key, plan.built, build.input) as bare:
            context = replace(bare, previous=previous, fusion=fusion)
            output = run_checked(stage, context, build.settings)
        # Fused work counts for the stage that it belongs to, whichever's tasks did it.
        done_ahead = sum(earlier.seconds.get(name, 0) for earlier in self._fusions)
        seconds = own_time() - started + done_ahead - sum(fusion.seconds.values())
        manifest = Manifest(name, cache_key, output, round(seconds, 3))
        plan.built[name] = manifest.commit(self._storage, context.parts)
        with suppress(OSError):  # what is left is gc's to remove
            self._storage.delete_folder(f"checkpoints/{name}")
        self._report(stage, plan.built[name])
        self._check(stage)

    def _report(self, stage: Stage, manifest: Manifest) -> None:
        output, seconds = manifest.output, manifest.seconds
        _, rows, size_bytes = output.listing.total()
        self._reports[stage.name] |= {
            "state": "built",
            "seconds": seconds,
            "rows": rows,
            "bytes": size_bytes,
            **stage.shown(output),
        }
        log.info("%s done in %.1f s, %.1f MB", self._label(stage), seconds, size_bytes / 1e6)
        for warning in output.warnings:
            log.warning("%s", warning)

    def _check(self, stage: Stage) -> None:
        """Raise if what the stage has read, or has hidden, must not be published."""
        built = self._plan.built
        if not stage.reads:
            self._build.input.check(built[stage.name])
        elif stage.name in built and any(table.narrows for table in stage.writes):
            self._build.input.check_filtered(built)

    def _publish(self) -> Snapshot:
        snapshot, previous = self._plan.snapshot(), self._build.previous
        if previous and snapshot == previous:
            return previous
        self._runner.take_lease()
        snapshot.publish()
        with suppress(OSError):  # the next repair finds them
            set_aside(self._storage, self._build.damaged_snapshots)
        if snapshot.behind and self._build.input.removes_records:
            log.warning(
                "stages that are behind still hold what was deleted or blocked: %s. "
                "Refresh without --stages.",
                ", ".join(snapshot.behind),
            )
        return snapshot
