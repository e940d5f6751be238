"""A build of a sample in a temporary folder, to see what each stage writes and shuffles."""

import json
import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from corpusmill.corpus.document import Document
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.errors import CorpusmillError
from corpusmill.ingest.open_input import open_input
from corpusmill.ingest.settings import InputSettings
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.dag import parents
from corpusmill.pipeline.options import BuildOptions
from corpusmill.pipeline.planner import Plan
from corpusmill.pipeline.resolve import ResolvedBuild, resolve
from corpusmill.pipeline.runner import Runner
from corpusmill.pipeline.settings import Settings, every_section
from corpusmill.pipeline.stage import Stage
from corpusmill.registry import every_stage
from corpusmill.store.manifest import Manifest, Output
from corpusmill.store.records import Json

_BUDGET_BYTES = 1 << 30


@dataclass(frozen=True)
class Sizes:
    table_bytes: Counter[str]
    shuffled_bytes: int = 0
    scratch_bytes: int = 0


def build_sample(
    stages: list[str], settings: Settings, documents: Sequence[Document], links: pa.Table
) -> dict[str, Sizes]:
    """Measure each stage. One that the sample gives nothing to, or cannot satisfy, is left out."""
    if not documents and not len(links):
        return {}
    with tempfile.TemporaryDirectory() as folder, _unlogged():
        documents_file, links_file = f"{folder}/documents.jsonl", f"{folder}/links.csv"
        Path(documents_file).write_text("".join(f"{_as_json(each)}\n" for each in documents))
        if len(links):
            pyarrow.csv.write_csv(links, links_file)
        options = BuildOptions(
            root=f"{folder}/root",
            inputs=[documents_file] if documents else [],
            links=[links_file] if len(links) else [],
            settings=[_sample_settings(settings)],
            stages=stages,
        )
        return _measure(resolve(options, open_input))


def _as_json(document: Document) -> str:
    links = [{"target": to.fallback or to.target, "anchor": to.anchor} for to in document.links]
    parts = {name: getattr(document, name) for name in ("id", "title", "text", "url", "date")}
    return json.dumps({**document.fields, **parts, "links": links}, default=str)


def _sample_settings(settings: Settings) -> Json:
    """The sample has been read already, and most of its links lead out of it."""
    given = settings.flat(every_section())
    chosen = {k: v for k, v in given.items() if not k.startswith(("input.", "links."))}
    chosen["input.fields"] = settings[InputSettings].fields
    chosen["input.columns"] = settings[InputSettings].columns
    for stage in every_stage():
        chosen.update(stage.sample_settings)
    return chosen


def _measure(build: ResolvedBuild) -> dict[str, Sizes]:
    plan = Plan(build)
    sizes = {}
    for stage in build.stages:
        waiting = set(parents(stage.name, build.settings)) - plan.built.keys()
        if waiting or plan.judge(stage).state != "stale":
            continue
        executor = InlineExecutor(_BUDGET_BYTES)
        cache_key = plan.cache_key(stage)
        with suppress(CorpusmillError), Runner(build.storage, build.settings, executor) as runner:
            measured = replace(stage, run=partial(_with_scratch_bytes, stage))
            output = runner.run_stage(measured, cache_key, plan.built, build.input)
            plan.built[stage.name] = Manifest(stage.name, cache_key, output, 0)
            tables = Counter[str]()
            for file in output.files:
                tables[file.table] += file.size_bytes
            sizes[stage.name] = Sizes(tables, executor.shuffled_bytes, output.stats["scratch"])
    return sizes


def _with_scratch_bytes(stage: Stage, context: StageContext, settings: Settings) -> Output:
    output = stage.run(context, settings)
    size_bytes = sum(file.size_bytes for file in context.scratch.files(""))
    return replace(output, stats=output.stats | {"scratch": size_bytes})


@contextmanager
def _unlogged() -> Iterator[None]:
    """Progress and warnings of a sample would pass for those of the corpus."""

    def drop(_: logging.LogRecord) -> bool:
        return False

    log = logging.getLogger("corpusmill")
    log.addFilter(drop)
    try:
        yield
    finally:
        log.removeFilter(drop)
