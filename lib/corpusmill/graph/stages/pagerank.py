"""Rank nodes by PageRank. Reads the link matrix; writes pagerank."""

from dataclasses import replace
from functools import partial

import pyarrow as pa

from corpusmill.errors import InputError
from corpusmill.graph.checks import check_pagerank, rank_tolerances
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.settings import PagerankSettings
from corpusmill.graph.stages.iterate import iterate
from corpusmill.graph.tables import DEGREES, EDGES, NODES, PAGERANK, WEIGHTED_EDGES
from corpusmill.graph.teleport import FoundIds, ReadIds, Teleport, find_nodes
from corpusmill.ingest.files.id_lists import hash_of_ids, read_ids
from corpusmill.ingest.files.listing import one_file
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Dependency, Stage
from corpusmill.search.searcher import Searcher
from corpusmill.search.settings import SearchSettings
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables

_DOCUMENTS_OF_A_QUERY = 200


def run(context: StageContext, settings: Settings) -> Output:
    section = settings[PagerankSettings]
    matrix = LinkMatrix.of(context.inputs, context.stats["graph"])
    found, warnings = [], []
    if file := _teleport_file(settings):
        found = _find(context, matrix, partial(read_ids, file))
        warnings = _check_found(found, file)
    elif section.teleport_query:
        ids = pa.array(_search(context, section.teleport_query), pa.string())
        found = _find(context, matrix, lambda: [ids])
    teleport = Teleport([block.nodes for block in found]) if found else None
    previous = None
    if context.previous:  # every task gets these, so the files of segments stay behind
        before = context.previous.tables
        previous = Tables(before.storage, before[NODES].files + before[PAGERANK].files)
    algorithm = partial(pagerank, previous=previous, teleport=teleport)
    output = iterate(context, matrix, "pagerank", algorithm, section)
    return replace(output, warnings=warnings + output.warnings)


def _find(context: StageContext, matrix: LinkMatrix, ids: ReadIds) -> list[FoundIds]:
    return context.executor.map(partial(find_nodes, matrix, context.scratch, ids), matrix.blocks)


def _search(context: StageContext, query: str) -> list[str]:
    """A task searches, since postings grow with the corpus."""
    assert context.snapshot is not None
    (ids,) = context.executor.map(partial(_best_ids, context.snapshot), [query])
    if not ids:
        raise InputError(
            f"pagerank.teleport_query {query!r} matches no document. "
            "Change it, or reset it with pagerank.teleport_query=default."
        )
    return ids


def _best_ids(snapshot: Snapshot, query: str) -> list[str]:
    """Search with default parameters, so that `search.*` settings never make a stage stale."""
    ranking = Searcher(snapshot, SearchSettings()).ranking()
    return [hit.id for hit in ranking.top(query, _DOCUMENTS_OF_A_QUERY)]


def _queries(settings: Settings) -> list[Dependency]:
    if not settings[PagerankSettings].teleport_query:
        return []
    refusal = (
        "pagerank.teleport_query needs documents to search, and there are only links. "
        "Name a file of ids in pagerank.teleport instead."
    )
    return [Dependency("index", "idf", refusal)]


def _check_found(found: list[FoundIds], file: SourceFile) -> list[str]:
    example = next((b.unknown_example for b in found if b.unknown_example), None)
    such_as = f", such as {example[:100]!r}" if example else ""
    if not any(block.nodes.total_weight for block in found):
        aside = f"{such_as}," if example else ""
        raise InputError(
            f"pagerank.teleport: no id in {file.location}{aside} is a node. "
            "Write ids as `corpusmill ranks` prints them."
        )
    if unknown := sum(block.unknown for block in found):
        return [
            f"pagerank.teleport: ids in {file.location} that are no node, and so left out: "
            f"{unknown:,}{such_as}."
        ]
    return []


def _teleport_file(settings: Settings) -> SourceFile | None:
    location = settings[PagerankSettings].teleport
    try:
        return one_file(location, settings[StorageSettings].endpoint) if location else None
    except InputError as error:
        raise InputError(f"pagerank.teleport: {error}") from None


def _also_depends_on(settings: Settings) -> Json:
    file = _teleport_file(settings)
    return {"teleport_file": hash_of_ids(file)} if file else {}


STAGE = Stage(
    name="pagerank",
    version=2,
    settings=(PagerankSettings,),
    also_depends_on=_also_depends_on,
    reads=(NODES, EDGES, WEIGHTED_EDGES, DEGREES),
    writes=(PAGERANK,),
    run=run,
    runs="by default",
    shares_slots=True,
    queries=_queries,
    shown_stats=("residuals",),
    checks=check_pagerank,
    l1_tolerances=rank_tolerances,
    sample_settings={
        "pagerank.iterations": 5,
        "pagerank.teleport": None,
        "pagerank.teleport_query": None,
    },
)
