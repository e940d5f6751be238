"""A build of a sample in a temporary folder, to see what each stage writes and shuffles."""

import json
import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from corpusmill.config import Settings
from corpusmill.corpus.document import Document
from corpusmill.errors import CorpusmillError
from corpusmill.pipeline.dag import parents
from corpusmill.pipeline.execute import Execution
from corpusmill.pipeline.plan import Plan
from corpusmill.pipeline.request import Request, resolve
from corpusmill.pipeline.wishes import Wishes
from corpusmill.spark.one_process import OneProcess
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json

_BUDGET_BYTES = 1 << 30
_QUICKLY = dict.fromkeys(("pagerank.iterations", "hits.iterations"), 5)
_QUICKLY |= dict.fromkeys(("svd.iterations", "word2vec.epochs", "glove.epochs"), 1)
_NOT_IN_A_SAMPLE = dict.fromkeys(("pagerank.teleport", "pagerank.teleport_query", "graph.blocks"))


@dataclass(frozen=True)
class Sizes:
    """In bytes."""

    tables: Counter[str]
    shuffled: int
    scratch: int


def try_stages(
    stages: list[str], settings: Settings, documents: Sequence[Document], links: pa.Table
) -> dict[str, Sizes]:
    """A stage that a sample gives nothing to, or cannot satisfy, is left out."""
    with tempfile.TemporaryDirectory() as folder, _unlogged():
        inputs, edge_files = [], []
        if documents:
            inputs = [f"{folder}/documents.jsonl"]
            Path(inputs[0]).write_text("".join(f"{_as_json(each)}\n" for each in documents))
        if len(links):
            edge_files = [f"{folder}/links.csv"]
            pyarrow.csv.write_csv(links, edge_files[0])
        wishes = Wishes(f"{folder}/root", inputs, edge_files, None, [_for_sample(settings)], stages)
        return _run(resolve(wishes)) if inputs or edge_files else {}


def _as_json(document: Document) -> str:
    links = [{"target": to.fallback or to.target, "anchor": to.anchor} for to in document.links]
    parts = {name: getattr(document, name) for name in ("id", "title", "text", "url", "date")}
    return json.dumps({**document.fields, **parts, "links": links}, default=str)


def _for_sample(settings: Settings) -> Json:
    """The sample has been read already, and most of its links lead out of it."""
    reading = ("input.", "links.", "storage.")
    kept = {key: value for key, value in settings.flat().items() if not key.startswith(reading)}
    fields = {"input.fields": settings.input.fields, "input.columns": settings.input.columns}
    return kept | fields | _QUICKLY | _NOT_IN_A_SAMPLE | {"graph.outside_targets": True}


def _run(request: Request) -> dict[str, Sizes]:
    plan, storage, sizes = Plan(request), request.storage, {}
    for stage in request.stages:
        if plan.judge(stage).state != "stale" or set(parents(stage.name)) - plan.built.keys():
            continue
        cluster = OneProcess(_BUDGET_BYTES)
        scratch = replace(storage, location=f"{storage.location}/scratch/{stage.name}")
        execution = Execution(cluster, storage, scratch, request.settings, request.change)
        with suppress(CorpusmillError):
            output = execution.run(stage, plan.methods[stage.name], plan.built)
            plan.built[stage.name] = Manifest(stage.name, plan.recipe(stage), output, 0)
            tables = Counter[str]()
            for file in output.files:
                tables[file.table] += file.size_bytes
            left = sum(file.size_bytes for file in scratch.files(""))
            sizes[stage.name] = Sizes(tables, cluster.shuffled_bytes, left)
    return sizes


@contextmanager
def _unlogged() -> Iterator[None]:
    """Progress and warnings of a sample would pass for those of the corpus."""

    def nothing(_: logging.LogRecord) -> bool:
        return False

    log = logging.getLogger("corpusmill")
    log.addFilter(nothing)
    try:
        yield
    finally:
        log.removeFilter(nothing)
