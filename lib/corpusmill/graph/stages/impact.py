"""Impact factors: give each edge the year of its source, then the venue and year of its target."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, places_in, to_arrow, to_numpy
from corpusmill.corpus.fields.catalog import Field, find_text_field, read_catalog
from corpusmill.corpus.fields.reader import documents_in
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS, LIVE
from corpusmill.engine.relation import Source, by_key, keyed
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.engine.shuffle import KeyRange
from corpusmill.graph.settings import CitationSettings
from corpusmill.graph.stages.node_pairs import PairCounts, count_pairs, read_links
from corpusmill.graph.tables import DOCUMENT_NODES, IMPACT, NODES, OUT_LINKS
from corpusmill.kernels.keys import KeyLayout
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import Table, column
from corpusmill.store.writer import TableWriter

_PAPERS = Table(
    "papers",
    "The live documents that have a year.",
    (
        column("node", pa.int64(), ""),
        column("year", pa.int64(), ""),
        column("venue", pa.string(), ""),
    ),
    key=("node",),
)
_YEARS = 10_000
_AGES = (1, 2)
"""A paper counts for the impact factors of so many years after its own."""


def run(context: StageContext, settings: Settings) -> Output:
    executor = context.executor
    segments = segments_with(context.inputs, DOCUMENTS)
    section = settings[CitationSettings]
    fields = read_catalog(context.stats["ingest"]["fields"])
    venue = find_text_field(fields, section.venue_field)
    year = find_text_field(fields, section.year_field)
    if not segments or venue is None:
        warning = (
            f"there are no impact factors: no column {section.venue_field!r}. "
            "Set citations.venue_field, or add the field to input.columns."
        )
        return Output([], {}, [warning])
    documents = [Source(partial(_papers, venue, year, s), s[DOCUMENTS].rows) for s in segments]
    written = by_key(context, documents, partial(_write_papers, context.scratch))
    papers = StoredTable(context.scratch, _PAPERS, tuple(files_of(written)))

    links = context.inputs[OUT_LINKS]
    layout = KeyLayout.of(context.inputs[NODES].rows, _YEARS)
    produce = partial(_targets_and_years, papers, executor.budget_bytes)
    consume = partial(_count_citations, papers)
    citations = count_pairs(executor, layout, links, "other", produce, links.rows, consume)
    sources = keyed([rows for rows in citations if rows is not None], _by_venue)
    sources += [Source(partial(_count_papers, file), file.rows) for file in papers.each_file()]
    latest = max(part.stats["latest"] for part in written)
    files = files_of(by_key(context, sources, partial(_write, context.storage, latest)))
    undated = context.stats["ingest"]["records"]["kept"] - papers.rows
    warnings = []
    if undated:
        warnings.append(
            f"documents with neither a date nor a year in a column {section.year_field!r} count "
            f"for no impact factor: {undated:,}. See input.columns and citations.year_field."
        )
    return Output(files, {"undated": undated}, warnings)


def _papers(venue: Field, year: Field | None, segment: Segment) -> Iterator[Rows]:
    fields = [venue, year] if year else [venue]
    names = dict.fromkeys(["id", "date", *(field.column for field in fields)])
    rows = documents_in(segment.tables, fields).read(list(names))
    years = pc.year(rows["date"])
    if year:
        digits = pc.extract_regex(rows[year.column], r"(?:^|\D)(?P<year>\d{4})(?:\D|\d{4}$|$)")
        years = pc.coalesce(pc.struct_field(digits, 0).cast(pa.int64()), years)
    columns = {"year": years, "venue": pc.utf8_trim_whitespace(rows[venue.column].fill_null(""))}
    listed = Rows.presorted(rows["id"], node=segment[DOCUMENT_NODES].array("node"), **columns)
    # Nodes are numbered in the order of ids.
    yield listed.take(np.flatnonzero(segment.live() & to_numpy(years.is_valid()))).sorted()


def _write_papers(scratch: Storage, arrived: KeyRange[Rows]) -> Output:
    latest = 0
    with TableWriter(scratch, _PAPERS) as writer:
        for rows in arrived.chunks:
            writer.append(**{name: rows.table[name] for name in _PAPERS.schema.names})
            latest = int(rows["year"].max(initial=latest))
    return Output(writer.files, {"latest": latest})


def _find_papers(papers: StoredTable, nodes: Array) -> Iterator[tuple[Array, pa.Table]]:
    """Yield the indices of those sorted nodes that are papers, with their rows in `papers`."""
    for rows in papers.scan_near(nodes):
        known = to_numpy(rows["node"])
        span = np.arange(nodes.searchsorted(known[0]), nodes.searchsorted(known[-1], "right"))
        found, at = places_in(known, nodes[span])
        yield span[found], rows.take(to_arrow(at))


def _targets_and_years(
    papers: StoredTable, budget_bytes: int, links: StoredTable
) -> Iterator[list[Array]]:
    for sources, targets in read_links(links, budget_bytes):
        for at, rows in _find_papers(papers, sources):
            yield [targets[at], to_numpy(rows["year"])]


def _count_citations(papers: StoredTable, chunks: PairCounts) -> ScratchRows | None:
    def counted() -> Iterator[pa.Table]:
        for targets, years, counts in chunks:
            for at, rows in _find_papers(papers, targets):
                recent = np.flatnonzero(np.isin(years[at] - to_numpy(rows["year"]), _AGES))
                yield _sums(take(rows["venue"], recent), years[at][recent], counts[at][recent], 0)

    return save(papers.storage, counted())


def _count_papers(papers: StoredTable) -> Iterator[Rows]:
    for rows in papers.batches():
        for age in _AGES:
            yield _by_venue(
                _sums(rows["venue"], to_numpy(rows["year"]) + age, citations=0, papers=1)
            )


def _sums(venues: pa.Array, years: Array, citations: Array | int, papers: Array | int) -> pa.Table:
    """Sum citations and papers by venue and year, leaving out the rows without a venue."""
    zeros = np.zeros(len(years), np.int64)
    rows = pa.table([venues, years, zeros + citations, zeros + papers], IMPACT.schema.names[:4])
    sums = rows.filter(pc.not_equal(venues, "")).group_by(["venue", "year"], use_threads=False)
    summed = sums.aggregate([("citations", "sum"), ("papers", "sum")])
    return summed.rename_columns(rows.column_names)


def _by_venue(sums: pa.Table) -> Rows:
    return Rows.of(sums["venue"], **{name: sums[name] for name in sums.column_names[1:]})


def _write(storage: Storage, latest: int, arrived: KeyRange[Rows]) -> Output:
    with TableWriter(storage, IMPACT) as writer:
        for rows in arrived.chunks:
            sums = _sums(rows.keys, rows["year"], rows["citations"], rows["papers"])
            sums = sums.filter(pc.less_equal(sums["year"], latest))
            sums = sums.sort_by([("venue", "ascending"), ("year", "ascending")])
            impact = to_numpy(sums["citations"]) / to_numpy(sums["papers"])
            writer.append(impact=impact, **{name: sums[name] for name in sums.column_names})
    return Output(writer.files)


STAGE = Stage(
    name="impact",
    version=1,
    settings=(CitationSettings,),
    ignores=("citations.top", "citations.max_degree"),
    reads=(DOCUMENTS, LIVE, NODES, DOCUMENT_NODES, OUT_LINKS),
    writes=(IMPACT,),
    run=run,
    unfiltered=True,
)
