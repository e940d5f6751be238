"""Deciding, stage by stage, what has to run and why."""

import logging
from dataclasses import dataclass
from typing import Literal

from corpusmill.errors import CorpusmillError, InputError
from corpusmill.pipeline import dag
from corpusmill.pipeline.cache_keys import differences, input_fingerprints, stage_config_of
from corpusmill.pipeline.context import PreviousBuild
from corpusmill.pipeline.resolve import ResolvedBuild
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.registry import plugins_of
from corpusmill.store.manifest import Manifest, find_manifest
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class StageStatus:
    """Whether a stage has to run, and why."""

    stage: Stage
    state: Literal["current", "stale", "skipped"]
    reason: str = ""


class Plan:
    """The manifests that serve so far. A stage can be judged once those before it have run."""

    def __init__(self, build: ResolvedBuild) -> None:
        self._build = build
        self.configs = {each.name: stage_config_of(each, build.settings) for each in build.stages}
        self.built: dict[str, Manifest] = {}
        for stage in build.stages:
            for queried in stage.dependencies(build.settings):
                if self._reason_to_skip(queried.stage):
                    raise InputError(queried.refusal)

    @property
    def input_read(self) -> Manifest | None:
        """The build of the first stage, once there is one."""
        return self.built.get(self._build.stages[0].name)

    def cache_key(self, stage: Stage) -> Json:
        settings, given = self._build.settings, self._build.input
        config = self.configs.get(stage.name) or stage_config_of(stage, settings)
        if stage.reads:
            return config | {"inputs": input_fingerprints(stage, settings, self.built)}
        if given.base and given.is_unchanged and config.items() <= given.base.cache_key.items():
            return given.base.cache_key
        return config | {"inputs": given.cache_key()}

    def extends_last(self, name: str) -> bool:
        """Whether the run carries on from the last, which had the same config for this stage."""
        previous = self._build.previous
        if not previous or not self._build.input.base or name not in previous.stages:
            return False
        return self.configs[name].items() <= previous.manifest(name).cache_key.items()

    def previous_build(self, name: str) -> PreviousBuild | None:
        """The last build of the stage, if this run may build on it."""
        previous = self._build.previous
        if not previous or not self.extends_last(name):
            return None
        writers = {dag.writers()[table.name] for table in dag.possible_inputs(dag.stages()[name])}
        upstream = list(filter(writers.__contains__, previous.seen_by(name)))
        manifests = previous.manifests([name, *upstream], seen_by=name)
        if not all(manifest.is_intact(self._build.inventory) for manifest in manifests):
            return None
        return PreviousBuild(previous.tables(name, *upstream), manifests[0])

    def judge(self, stage: Stage) -> StageStatus:
        """Say whether a stage is current, stale or skipped. One that is current joins `built`."""
        if reason := self._reason_to_skip(stage.name):
            return StageStatus(stage, "skipped", reason)
        waiting = self._waits_for(stage)
        for name in waiting:
            if reason := self._reason_to_skip(name):
                raise InputError(f"{stage.name} is set to use {name}, but there are {reason}")
        cache_key = self.configs[stage.name] if waiting else self.cache_key(stage)
        build = self._build
        storage, previous, inventory = build.storage, build.previous, build.inventory
        last = previous.manifest(stage.name) if previous and stage.name in previous.stages else None
        if not waiting:
            last_serves = last and last.cache_key == cache_key and last.is_intact(inventory)
            manifest = last if last_serves else find_manifest(storage, stage.name, cache_key)
            if manifest:
                self.built[stage.name] = manifest
                return StageStatus(stage, "current")
        if last is None:
            return StageStatus(stage, "stale", "not built yet")
        return StageStatus(stage, "stale", self._why_stale(stage, last, cache_key, waiting))

    def _why_stale(self, stage: Stage, last: Manifest, cache_key: Json, waiting: list[str]) -> str:
        if not stage.reads and self._build.input.base:
            reasons = differences(last.cache_key, self.configs[stage.name])
            reasons.append(self._build.input.describe())
        else:
            reasons = differences(last.cache_key, cache_key)
        if waiting:
            reasons.append(f"it reads from {', '.join(waiting)}")
        return "; ".join(filter(None, reasons)) or "one of its files is missing or cut"

    def snapshot(self) -> Snapshot:
        """The next snapshot: what has been built, and the last build of every other stage."""
        build, previous = self._build, self._build.previous
        names = {name: manifest.name for name, manifest in self.built.items()}
        stages, behind = dag.switched_on(build.settings), {}
        for name, stage in stages.items():
            if not previous or name not in previous.stages:
                continue
            if name in names or self._reason_to_skip(name):
                continue
            names[name] = previous.stages[name]
            if self._still_holds(stage, previous.manifest(name)):
                self.built[name] = previous.manifest(name)
            else:
                behind[name] = _built_from(previous, name)
        asked_for = [stage.name for stage in build.stages if not stage.switch]
        wanted = sorted({*asked_for, *(previous.wanted if previous else ())})
        return Snapshot(
            build.storage,
            previous.number + 1 if previous else 1,
            build.input.sources,
            build.remembered,
            {name: names[name] for name in stages if name in names},
            behind,
            wanted,
            build.restores,
            plugins=self._plugins([*wanted, *self.configs]),
            # What a rollback restores is not the latest snapshot.
            inventory=None if build.restores else build.inventory,
        ).knowing(self.built.values())

    def _plugins(self, stages: list[str]) -> dict[str, dict[str, str]]:
        """The plug-ins that the root needs. A stage names its tokenizers in its cache key."""
        keys = [manifest.cache_key for manifest in self.built.values()]
        used = {"stages": stages, "formats": self._build.input.formats}
        used["tokenizers"] = [name for key in keys for name in key.get("tokenizers", ())]
        return {kind: found for kind in used if (found := plugins_of(kind, used[kind]))}

    def _waits_for(self, stage: Stage) -> list[str]:
        needed = dag.prerequisites(stage.name, self._build.settings)
        return [name for name in needed if name not in self.built]

    def _reason_to_skip(self, name: str) -> str:
        return self._build.input.lacks(dag.needs_of(name), self.input_read)

    def _still_holds(self, stage: Stage, last: Manifest) -> bool:
        """Whether a stage that was not asked for is current. What it lacks fails no run."""
        try:
            return not self._waits_for(stage) and self.cache_key(stage) == last.cache_key
        except CorpusmillError:
            return False


def _built_from(snapshot: Snapshot, stage: str) -> dict[str, str]:
    """The manifests of the earlier stages, as this one saw them."""
    if stage in snapshot.behind:
        return snapshot.behind[stage]
    earlier = sorted(dag.lineage(stage, Settings(snapshot.settings)) - {stage})
    return {name: snapshot.manifest(name).name for name in earlier}


def checked_plan(build: ResolvedBuild) -> Plan:
    """The plan of a build whose input has been tried, if it is to be read at all."""
    for note in build.input.notes:
        log.warning("%s", note)
    names = {stage.name for stage in build.stages}
    names.update(build.previous.wanted if build.previous else ())
    for stage in build.stages:
        stage.validate(stage.visible_settings(build.settings), names)
    plan = Plan(build)
    if plan.judge(build.stages[0]).state == "stale":
        build.input.probe()
    return plan
