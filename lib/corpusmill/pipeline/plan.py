"""Deciding, stage by stage, what has to run and why."""

import logging
from dataclasses import dataclass
from typing import Literal

from corpusmill.corpus.history import Drift
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.pipeline import teleport_query
from corpusmill.pipeline.dag import STAGES, lineage, parents
from corpusmill.pipeline.recipes import differences, inputs_of, method_of
from corpusmill.pipeline.request import Request
from corpusmill.sources.files import EDGE_FORMAT
from corpusmill.sources.probe import probe
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Manifest, find_manifest, is_intact
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Step:
    stage: Stage
    state: Literal["current", "stale", "skipped"]
    reason: str = ""


class Plan:
    """Knows the builds that serve so far. A stage can be judged once those before it have run."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.methods = {stage.name: method_of(stage, request.settings) for stage in request.stages}
        self.built: dict[str, Manifest] = {}
        searches = any(teleport_query.of(stage, request.settings) for stage in request.stages)
        if searches and self._nothing_to_read(teleport_query.INDEX_STAGE):
            raise InputError(
                "pagerank.teleport_query needs documents to search, and there are only links. "
                "Name a file of ids in pagerank.teleport instead."
            )

    def recipe(self, stage: Stage) -> Json:
        method = self.methods.get(stage.name) or method_of(stage, self._request.settings)
        change = self._request.change
        base = change.base
        if not stage.reads and base and change.is_empty and method.items() <= base.recipe.items():
            return base.recipe
        inputs = inputs_of(stage, self.built, change)
        if teleport_query.of(stage, self._request.settings):
            inputs["index"] = teleport_query.index_fingerprint(self.built)
        return method | {"inputs": inputs}

    def extends_last(self, name: str) -> bool:
        """Whether the run carries on from the last, which built the stage by the same method."""
        previous = self._request.previous
        if not previous or not self._request.change.base or name not in previous.stages:
            return False
        return self.methods[name].items() <= previous.manifest(name).recipe.items()

    def _waits_for(self, stage: Stage) -> list[str]:
        needed = parents(stage.name)
        if teleport_query.of(stage, self._request.settings):
            needed.append(teleport_query.INDEX_STAGE)
        return [name for name in needed if name not in self.built]

    def judge(self, stage: Stage) -> Step:
        if reason := self._nothing_to_read(stage.name):
            return Step(stage, "skipped", reason)
        waiting = self._waits_for(stage)
        recipe = self.methods[stage.name] if waiting else self.recipe(stage)
        storage, previous = self._request.storage, self._request.previous
        last = previous.manifest(stage.name) if previous and stage.name in previous.stages else None
        if not waiting:
            serves = last and last.recipe == recipe and is_intact(storage, last.output)
            if manifest := last if serves else find_manifest(storage, stage.name, recipe):
                self.built[stage.name] = manifest
                return Step(stage, "current")
        if last is None:
            return Step(stage, "stale", "not built yet")
        reasons = differences(last.recipe, recipe)
        if not stage.reads and self._request.change.base:
            method = self.methods[stage.name]
            reasons = [*differences(last.recipe, method), self._request.change.describe()]
        if waiting:
            reasons.append(f"it reads from {', '.join(waiting)}")
        return Step(
            stage, "stale", "; ".join(filter(None, reasons)) or "one of its files is missing or cut"
        )

    def _nothing_to_read(self, name: str) -> str:
        change = self._request.change
        files = [*change.to_read, *(entry.file for entry in change.ledger.values())]
        needs = lineage(name)
        if needs & {"tokenize", "anchors"} and all(file.format == EDGE_FORMAT for file in files):
            return "no documents"
        ingest = self.built.get("ingest")
        if needs & {"graph", "anchors"} and ingest and not ingest.output.stats["links"]["kept"]:
            return "no links"
        return ""

    def _still_holds(self, stage: Stage, last: Manifest) -> bool:
        """A stage that was not asked for must not fail the run for want of its files or extra."""
        try:
            return not self._waits_for(stage) and self.recipe(stage) == last.recipe
        except CorpusmillError:
            return False

    def snapshot(self) -> Snapshot:
        """What has been built, and the last build of each stage that was not asked for."""
        request, previous = self._request, self._request.previous
        stages = {name: manifest.name for name, manifest in self.built.items()}
        behind = {}
        for name in STAGES if previous else ():
            assert previous is not None
            if name in stages or name not in previous.stages or self._nothing_to_read(name):
                continue
            stages[name] = previous.stages[name]
            if self._still_holds(STAGES[name], previous.manifest(name)):
                self.built[name] = previous.manifest(name)
            else:
                earlier = sorted(lineage(name) - {name})
                behind[name] = {other: previous.manifest(other, name).name for other in earlier}
        return Snapshot(
            request.storage,
            previous.number + 1 if previous else 1,
            request.sources,
            request.remembered,
            {name: stages[name] for name in STAGES if name in stages},
            behind,
            sorted({*self.methods, *(previous.wanted if previous else ())}),
            request.restores,
        )


def checked_plan(request: Request) -> Plan:
    """Input is tried here when the way of reading it is new, so that a slip is found at once."""
    for note in request.notes:
        log.warning("%s", note)
    plan, change = Plan(request), request.change
    is_untried = change.base is None or change.drift > Drift.NONE
    if plan.judge(request.stages[0]).state == "stale" and is_untried:
        probe(change.to_read, request.settings.input, request.settings.links)
    return plan
