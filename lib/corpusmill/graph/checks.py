"""The invariants of the graph and its scores, which `verify` checks."""

from collections.abc import Iterator

from corpusmill.arrays import to_numpy
from corpusmill.graph.levels import PAGE, Level
from corpusmill.graph.settings import PagerankSettings
from corpusmill.graph.tables import DOCUMENT_NODES, NODES
from corpusmill.graph.warm_start import may_start_warm
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables


def check_graph(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("graph")
    if tables[DOCUMENT_NODES].files:
        batches = (to_numpy(rows[0]) for rows in tables[DOCUMENT_NODES].batches(["node"]))
        with_node = sum(int((nodes >= 0).sum()) for nodes in batches)
        documents = tables[NODES].sum("documents")
        yield Invariant("rows with a node, and nodes that are documents", with_node, documents)
    yield from _degrees(tables, PAGE)


def check_pagerank(snapshot: Snapshot) -> Iterator[Invariant]:
    yield _total_rank(snapshot.tables("pagerank", "graph"), PAGE)


def check_hits(snapshot: Snapshot) -> Iterator[Invariant]:
    return _lengths(snapshot.tables("hits", "graph"), PAGE)


def check_level(level: Level, below: Level, snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables(level.stage, below.stage)
    members = f"{below.name}s"
    left_out = snapshot.manifest(level.stage).output.stats["left_out"]
    yield Invariant(
        f"the {members} in {level.stage}, and those not left out",
        tables[level.nodes].sum(members),
        tables[below.nodes].rows - left_out,
    )
    yield from _degrees(tables, level)
    if tables[level.weighted_edges].files:
        yield from _weights(tables, level)
    yield _total_rank(tables, level)
    yield from _lengths(tables, level)


def rank_tolerances(settings: Settings) -> dict[str, float]:
    """How far a warm start may land from a cold one, in L1."""
    pagerank = settings[PagerankSettings]
    bound = 1e-9
    if may_start_warm(pagerank):
        bound = 2 * pagerank.damping / (1 - pagerank.damping) * pagerank.tolerance
    return {"pagerank": bound + 1e-12}


def _degrees(tables: Tables, level: Level) -> Iterator[Invariant]:
    for name in ("in_degree", "out_degree"):
        total = tables[level.degrees].sum(name)
        yield Invariant(f"{name} and edges{_of(level)}", total, tables[level.edges].rows)


def _weights(tables: Tables, level: Level) -> Iterator[Invariant]:
    weighted = tables[level.weighted_edges]
    yield Invariant(f"weights and edges{_of(level)}", weighted.rows, tables[level.edges].rows)
    if level.linking_pages:
        listed = tables[level.linking_pages].rows
        yield Invariant(f"counted and listed pages{_of(level)}", weighted.sum("pages"), listed)


def _total_rank(tables: Tables, level: Level) -> Invariant:
    total = tables[level.pagerank].sum("pagerank")
    return Invariant(f"the sum of PageRank{_of(level)}", total, min(tables[level.nodes].rows, 1))


def _lengths(tables: Tables, level: Level) -> Iterator[Invariant]:
    expected = min(tables[level.edges].rows, 1)
    for name in ("authority", "hub"):
        squares = tables[level.hits].sum(name, power=2)
        yield Invariant(f"the squared length of {name}{_of(level)}", squares, expected)


def _of(level: Level) -> str:
    return "" if level == PAGE else f" of {level.stage}"
