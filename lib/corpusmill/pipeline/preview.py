"""Trying a stage on a root's own documents in a temporary folder, for a dry run."""

import logging
import tempfile
from dataclasses import replace

from corpusmill.engine.shuffle import spread
from corpusmill.errors import InputError
from corpusmill.pipeline import dag
from corpusmill.pipeline.planner import Plan
from corpusmill.pipeline.resolve import ResolvedBuild
from corpusmill.pipeline.runner import Runner
from corpusmill.pipeline.stage import Stage
from corpusmill.store.checksums import copy_file
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage, storage_at

_MOST_BYTES = 256 << 20

log = logging.getLogger("corpusmill")


def preview(build: ResolvedBuild, plan: Plan, stage: Stage) -> Json | None:
    """The stage's shown statistics. A large corpus is sampled; None means that a sample failed."""
    lineage = dag.lineage(stage.name, build.settings)
    stale = [each for each in build.stages if each.name in lineage - plan.built.keys()]
    with (
        tempfile.TemporaryDirectory() as folder,
        Runner(storage_at(folder), build.settings, spark=False) as runner,
    ):
        if plan.input_read:
            left_out = _segments_left_out(plan.input_read)
            built = _copied(build, plan, stale, left_out, runner.storage)
            is_sample = bool(left_out)
        else:
            first, given = stale.pop(0), build.input.in_scratch(runner.storage, _MOST_BYTES)
            cache_key, is_sample = plan.cache_key(first), given.is_sample
            output = runner.run_stage(first, cache_key, {}, given)
            built = {first.name: Manifest(first.name, cache_key, output, 0)}
        try:
            for each in stale:
                if lacking := build.input.lacks(each.needs, built[build.stages[0].name]):
                    raise InputError(
                        f"{stage.name} is set to use {each.name}, but there are {lacking}"
                    )
                built[each.name] = runner.rebuild(each, built)
        except InputError as error:
            if not is_sample:
                raise
            log.warning("on a sample, which may lack what the whole has: %s", error)
            return None
    return stage.shown(built[stage.name].output) | {"sample": is_sample}


def _copied(
    build: ResolvedBuild, plan: Plan, stale: list[Stage], left_out: set[str], scratch: Storage
) -> dict[str, Manifest]:
    """The current stages, with only those files that the stale ones read."""
    read = {table.name for each in stale for table in dag.inputs(each, build.settings)}
    built = {}
    for name, manifest in plan.built.items():
        files = [f for f in manifest.output.files if f.table in read and f.part not in left_out]
        for file in files:
            copy_file(build.storage, scratch, file)
        built[name] = replace(manifest, output=replace(manifest.output, files=files))
    return built


def _segments_left_out(read: Manifest) -> set[str]:
    files = [file for file in read.output.files if file.part]
    segments = list(dict.fromkeys(file.part for file in files))
    size_bytes = sum(file.plain_bytes for file in files)
    count = max(len(segments) * _MOST_BYTES // max(size_bytes, 1), 1)
    return set(segments) - set(spread(segments, count))
