"""What a dry run can say of the space that stages need."""

import math
from dataclasses import dataclass

import pyarrow as pa

from corpusmill.corpus.segments import LARGEST_SEGMENT_BYTES
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile
from corpusmill.ingest.sample_build import Sizes, try_stages
from corpusmill.ingest.sampling import sample_documents, sample_links
from corpusmill.ingest.settings import InputSettings, LinkSettings
from corpusmill.ingest.source_manifest import Change
from corpusmill.pipeline.dag import lineage, needs_of, stages
from corpusmill.pipeline.planner import Plan
from corpusmill.pipeline.settings import Settings
from corpusmill.store.records import Json

_SMALLER = 4
"""A second trial takes this fraction of the sample, which shows how fast each table grows."""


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


def space_needed(
    change: Change, settings: Settings, plan: Plan, stale: list[str]
) -> dict[str, Json]:
    """For each stage that a sample can tell of, the bytes of its output and its scratch space."""
    gone = set(change.missing)
    old = [entry.file for name, entry in change.ledger.items() if name not in change.withdrawn]
    readable = [*change.to_read, *(file for file in old if file.location not in gone)]
    documents = sample_documents(readable, settings[InputSettings])
    links = sample_links(readable, settings[InputSettings], settings[LinkSettings])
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
    incremental = (name for name in stale if stages()[name].incremental)
    keeps_segments = {name for name in incremental if all(map(plan.extends_last, lineage(name)))}
    return {
        name: _scaled(name, less.get(name), sizes[name], text, graph, name in keeps_segments)
        for name in stale
        if name in sizes
    }


def _scaled(
    name: str, less: Sizes | None, sizes: Sizes, text: _Growth, graph: _Growth, reuses: bool
) -> Json:
    own, output = graph if "links" in needs_of(name) else text, 0.0
    for table in stages()[name].writes:
        growth = graph if table.name.startswith("link") else own
        pair = less.tables[table.name] if less else 0, sizes.tables[table.name]
        if table.part == "segment" or table.grows_by_segment:
            output += growth.by_segment(*pair) * (growth.new / growth.whole if reuses else 1)
        else:
            output += growth.overall(*pair)
    scratch = own.by_segment(less.shuffled if less else 0, sizes.shuffled)
    scratch += own.overall(less.scratch if less else 0, sizes.scratch)
    return {"bytes": round(output), "scratch_bytes": round(scratch)}
