"""Trying a stage on a root's own documents in a temporary folder, for a dry run."""

import tempfile
from dataclasses import replace

from corpusmill.engine.shuffle import spread
from corpusmill.pipeline import dag
from corpusmill.pipeline.planner import Plan
from corpusmill.pipeline.resolve import ResolvedBuild
from corpusmill.pipeline.runner import Runner
from corpusmill.pipeline.stage import Stage
from corpusmill.store.checksums import copy_file
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage

_MOST_BYTES = 256 << 20


def preview(build: ResolvedBuild, plan: Plan, stage: Stage) -> Json:
    """Its shown statistics. Of a large root, a sample of segments is taken. The input is read."""
    assert plan.input_read is not None
    settings = build.settings
    lineage = dag.lineage(stage.name, settings)
    stale = [each for each in build.stages if each.name in lineage - plan.built.keys()]
    read = {table.name for each in stale for table in dag.inputs(each, settings)}
    left_out = _segments_left_out(plan.input_read)
    with (
        tempfile.TemporaryDirectory() as folder,
        Runner(Storage(folder), settings, spark=False) as runner,
    ):
        built = {}
        for name in lineage & plan.built.keys():
            output = plan.built[name].output
            files = [f for f in output.files if f.table in read and f.part not in left_out]
            for file in files:
                copy_file(build.storage, runner.storage, file)
            built[name] = replace(plan.built[name], output=replace(output, files=files))
        for each in stale:
            built[each.name] = runner.run_anew(each, built)
    return stage.shown(built[stage.name].output) | {"sample": bool(left_out)}


def _segments_left_out(read: Manifest) -> set[str]:
    files = [file for file in read.output.files if file.part]
    segments = list(dict.fromkeys(file.part for file in files))
    size_bytes = sum(file.plain_bytes for file in files)
    count = max(len(segments) * _MOST_BYTES // max(size_bytes, 1), 1)
    return set(segments) - set(spread(segments, count))
