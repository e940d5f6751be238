"""What a dry run can say of the space that stages need."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from corpusmill.corpus.segments import LARGEST_SEGMENT_BYTES
from corpusmill.ingest.change import Change
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile
from corpusmill.ingest.sample_build import Sizes, build_sample
from corpusmill.ingest.sampling import Sample, sample_documents, sample_links
from corpusmill.ingest.settings import InputSettings, LinkSettings
from corpusmill.pipeline.dag import lineage, needs_of, stages
from corpusmill.pipeline.planner import Plan
from corpusmill.pipeline.settings import Settings
from corpusmill.store.records import Json

_SMALLER = 4
"""A second sample is so many times smaller, which shows how fast each table grows."""


@dataclass(frozen=True)
class _Growth:
    """How many times as large as a sample the corpus is, and the files that this run reads."""

    sample_bytes: int
    corpus: float
    read_now: float

    @classmethod
    def of(cls, sample: Sample[Any], change: Change, of_edges: bool) -> "_Growth":
        def scale(files: list[SourceFile]) -> float:
            return sample.scale([f for f in files if (f.format == EDGE_FORMAT) == of_edges])

        old = [entry.file for entry in change.unchanged.values()]
        return cls(sample.size_bytes, scale(old + change.to_open), scale(change.to_open))

    def mixed(self, other: "_Growth", weight: float) -> "_Growth":
        """The weighted mean of the two, where `other` has this weight."""
        return _Growth(
            round(self.sample_bytes * (1 - weight) + other.sample_bytes * weight),
            self.corpus * (1 - weight) + other.corpus * weight,
            self.read_now * (1 - weight) + other.read_now * weight,
        )

    def overall(self, small_bytes: int, size_bytes: int, scale: float | None = None) -> float:
        """Extrapolate from the two samples by a power law, as vocabularies and n-grams grow."""
        power = 1.0
        if small_bytes and size_bytes:
            power = min(max(math.log(size_bytes / small_bytes, _SMALLER), 0), 1)
        return size_bytes * (scale or self.corpus) ** power

    def by_segment(self, small_bytes: int, size_bytes: int) -> float:
        """Extrapolate linearly beyond one segment, since repeats save space only within one."""
        within = min(self.corpus, max(LARGEST_SEGMENT_BYTES / max(self.sample_bytes, 1), 1))
        return self.overall(small_bytes, size_bytes, within) * self.corpus / within if within else 0


def space_needed(
    change: Change, settings: Settings, plan: Plan, stale: list[str]
) -> dict[str, Json]:
    """For each stage that a sample can tell of, the bytes of its output and its scratch space."""
    documents = sample_documents(change.to_sample, settings[InputSettings])
    links = sample_links(change.to_sample, settings[InputSettings], settings[LinkSettings])
    edges = pa.concat_tables(links.items or [pa.table({})], promote_options="default")
    if not documents.items and not len(edges):
        return {}

    # The graph has links from both documents and edge files, and grows as their mixture does.
    text = _Growth.of(documents, change, of_edges=False)
    all_links = len(edges) + sum(len(document.links) for document in documents.items)
    graph = text.mixed(_Growth.of(links, change, of_edges=True), len(edges) / max(all_links, 1))
    if not documents.items:
        text = graph

    sizes = small = build_sample(stale, settings, documents.items, edges)
    if max(text.corpus, graph.corpus) > 1:
        fewer_edges = edges[: len(edges) // _SMALLER]
        small = build_sample(stale, settings, documents.items[::_SMALLER], fewer_edges)
    return {
        name: _extrapolated(name, plan, small.get(name, Sizes(Counter())), sizes[name], text, graph)
        for name in stale
        if name in sizes
    }


def _extrapolated(
    name: str, plan: Plan, small: Sizes, sizes: Sizes, text: _Growth, graph: _Growth
) -> Json:
    stage = stages()[name]
    keeps_segments = stage.incremental and all(map(plan.extends_last, lineage(name)))
    own = graph if "links" in needs_of(name) else text
    output = 0.0
    for table in stage.writes:
        growth = graph if table.name.startswith("link") else own
        measured = small.table_bytes[table.name], sizes.table_bytes[table.name]
        if table.part == "segment" or table.grows_by_segment:
            written = growth.read_now / growth.corpus if keeps_segments else 1
            output += growth.by_segment(*measured) * written
        else:
            output += growth.overall(*measured)
    scratch = own.by_segment(small.shuffled_bytes, sizes.shuffled_bytes)
    scratch += own.overall(small.scratch_bytes, sizes.scratch_bytes)
    return {"bytes": round(output), "scratch_bytes": round(scratch)}
