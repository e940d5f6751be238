"""What a dry run can say of the space that stages need, and of the time to embed."""

import math
import time
from dataclasses import dataclass

import pyarrow as pa

from corpusmill.corpus.segments import LARGEST_SEGMENT_BYTES
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.embedding.encoder import Encoder
from corpusmill.embedding.source import find_source
from corpusmill.index.tables import DIRECTORY
from corpusmill.pipeline.dag import STAGES, lineage
from corpusmill.pipeline.plan import Plan
from corpusmill.pipeline.request import Request
from corpusmill.pipeline.trial import Sizes, try_stages
from corpusmill.sources.files import EDGE_FORMAT, SourceFile
from corpusmill.sources.sampling import sample_documents, sample_links
from corpusmill.spark.shuffle import spread
from corpusmill.store.records import Json

_TIMED_DOCUMENTS = 48
_SMALLER = 4
"""A second trial takes this fraction of the sample, which shows how fast each table grows."""
_SEGMENT_BY_SEGMENT = ("ingest", "tokenize", "index", "embed")
"""Other stages' tables of segments depend on the whole corpus, and are written again."""


@dataclass(frozen=True)
class _Growth:
    """From a sample to the corpus, and to the files that this run reads."""

    sample_bytes: int
    whole: float
    new: float

    def mixed(self, other: "_Growth", share: float) -> "_Growth":
        """Of a sample that has this share from the other."""
        return _Growth(
            round(self.sample_bytes * (1 - share) + other.sample_bytes * share),
            self.whole * (1 - share) + other.whole * share,
            self.new * (1 - share) + other.new * share,
        )

    def overall(self, less: int, size: int, scale: float | None = None) -> float:
        """By a power law, as vocabularies and n-grams grow."""
        power = min(max(math.log(size / less, _SMALLER), 0), 1) if less and size else 1
        return size * (scale or self.whole) ** power

    def by_segment(self, less: int, size: int) -> float:
        """Repeats save space only within a segment."""
        within = min(self.whole, max(LARGEST_SEGMENT_BYTES / max(self.sample_bytes, 1), 1))
        return self.overall(less, size, within) * self.whole / within if within else 0


def space_needed(request: Request, plan: Plan, stale: list[str]) -> dict[str, Json]:
    """For each stage that a sample can tell of, the bytes of its output and its scratch space."""
    change, settings = request.change, request.settings
    gone = set(change.missing)
    old = [entry.file for name, entry in change.ledger.items() if name not in change.withdrawn]
    readable = [*change.to_read, *(file for file in old if file.location not in gone)]
    documents = sample_documents(readable, settings.input)
    links = sample_links(readable, settings.input, settings.links)
    edges = pa.concat_tables(links.items or [pa.table({})], promote_options="default")

    def kind(files: list[SourceFile], of_edges: bool) -> list[SourceFile]:
        return [file for file in files if (file.format == EDGE_FORMAT) == of_edges]

    text, graph = (
        _Growth(
            sample.size_bytes,
            sample.scale(kind(old + change.to_read, of_edges)),
            sample.scale(kind(change.to_read, of_edges)),
        )
        for sample, of_edges in ((documents, False), (links, True))
    )
    if not documents.items and not len(edges):
        return {}
    in_documents = sum(len(document.links) for document in documents.items)
    graph = text.mixed(graph, len(edges) / max(len(edges) + in_documents, 1))
    text = text if documents.items else graph
    sizes = less = try_stages(stale, settings, documents.items, edges)
    if max(text.whole, graph.whole) > 1:
        fewer = documents.items[::_SMALLER], edges[: len(edges) // _SMALLER]
        less = try_stages(stale, settings, *fewer)
    keeps_segments = {n for n in _SEGMENT_BY_SEGMENT if all(map(plan.extends_last, lineage(n)))}
    return {
        name: _scaled(name, less.get(name), sizes[name], text, graph, name in keeps_segments)
        for name in stale
        if name in sizes
    }


def _scaled(
    name: str, less: Sizes | None, sizes: Sizes, text: _Growth, graph: _Growth, reuses: bool
) -> Json:
    own, output = graph if lineage(name) & {"graph", "anchors"} else text, 0.0
    for table in STAGES[name].writes:
        growth = graph if table.name.startswith("link") else own
        pair = less.tables[table.name] if less else 0, sizes.tables[table.name]
        if table.part == "segment" or table is DIRECTORY:
            output += growth.by_segment(*pair) * (growth.new / growth.whole if reuses else 1)
        else:
            output += growth.overall(*pair)
    scratch = own.by_segment(less.shuffled if less else 0, sizes.shuffled)
    scratch += own.overall(less.scratch if less else 0, sizes.scratch)
    return {"bytes": round(output), "scratch_bytes": round(scratch)}


def embedding_cost(request: Request) -> Json:
    """The documents of new files, and of the root unless it has these embeddings, on one core."""
    source, previous = find_source(request.settings.embed), request.previous
    files = [file for file in request.change.to_read if file.format != EDGE_FORMAT]
    sample = sample_documents(files, request.settings.input)
    texts = [f"{d.title}\n\n{d.text}" for d in sample.items]
    count = len(texts) * sample.scale(files)
    if previous and request.change.base:
        stored = previous.tables("ingest")[DOCUMENTS]
        done = (
            "embed" in previous.stages
            and previous.manifest("embed").recipe["encoder"] == source.facts
        )
        count += stored.rows - (previous.tables("embed", "ingest")[DOCUMENTS].rows if done else 0)
        texts = texts or stored.slice(0, DOCUMENTS.group_rows, ["text"])[0].to_pylist()
    encoder, some = Encoder(source.contents(), source.facts, 1), spread(texts, _TIMED_DOCUMENTS)
    encoder.query("The first call is slower.")
    started = time.process_time()
    vectors = encoder.documents([text.encode(errors="replace").decode() for text in some]).vectors
    seconds, scale = time.process_time() - started, count / max(len(some), 1)
    return {
        "bytes": round(vectors.nbytes * scale),
        "scratch_bytes": 0,
        "documents": round(count),
        "core_seconds": round(seconds * scale, 1),
    }
