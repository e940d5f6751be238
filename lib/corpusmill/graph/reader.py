"""Opening the graph of a snapshot, and listing its best nodes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import InputError
from corpusmill.graph.levels import PAGE, Level, level_named
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Table
from corpusmill.store.table_set import Tables


class Measure(NamedTuple):
    page_stage: str
    table: Callable[[Level], Table]
    column: str


MEASURES = {
    "pagerank": Measure("pagerank", lambda level: level.pagerank, "pagerank"),
    "authority": Measure("hits", lambda level: level.hits, "authority"),
    "hub": Measure("hits", lambda level: level.hits, "hub"),
    "in-degree": Measure("graph", lambda level: level.degrees, "in_degree"),
    "out-degree": Measure("graph", lambda level: level.degrees, "out_degree"),
}


def has_links(snapshot: Snapshot) -> bool:
    return snapshot.manifest("ingest").output.stats["links"]["kept"] > 0


def require_links(snapshot: Snapshot, consequence: str) -> None:
    if not has_links(snapshot):
        raise InputError(
            f"{snapshot.storage.location} has no links, so {consequence}. "
            "Build it with --links FILE, or from records that have a `links` field."
        )


def stage_of(by: str, level: str) -> str:
    """Name the stage that computes a measure at a level."""
    return MEASURES[by].page_stage if level == PAGE.name else level_named(level).stage


def level_tables(snapshot: Snapshot, level: Level, stage: str, consequence: str) -> Tables:
    """Open the tables of a stage, with the level's graph as that stage saw it."""
    require_links(snapshot, consequence)
    root = snapshot.storage.location
    if level != PAGE and stage not in snapshot.stages:
        raise InputError(
            f"the {stage} stage is not built in {root}. "
            f"Run: corpusmill build --out {root} --stages {stage}"
        )
    tables = snapshot.tables(stage) if stage == level.stage else snapshot.tables(stage, level.stage)
    if level != PAGE and not tables[level.nodes].rows:
        raise InputError(
            f"{root} has no hosts, so {consequence} at the {level.name} level. "
            "A page has a host if its id or its `url` field is a URL."
        )
    return tables


def top_nodes(snapshot: Snapshot, by: str, k: int | None, level: str = "page") -> list[Json]:
    """List the best k nodes, or all if k is None. Ties come in the order of nodes."""
    graph = level_named(level)
    measure = MEASURES[by]
    tables = level_tables(snapshot, graph, stage_of(by, level), "nothing is ranked")
    nodes, scores = best_nodes(scores_of(tables[measure.table(graph)], measure.column), k)
    found = zip(tables[graph.nodes].values("id", nodes), scores.tolist(), strict=True)
    return [{"id": node, "score": score} for node, score in found]


def scores_of(stored: StoredTable, name: str) -> Iterator[tuple[Array, Array]]:
    for rows in stored.batches(["node", name]):
        yield to_numpy(rows["node"]), to_numpy(rows[name])


def best_nodes(batches: Iterable[tuple[Array, Array]], k: int | None) -> tuple[Array, Array]:
    """Return the best k of batches of (nodes, scores), best first. Ties keep their order."""
    held = [(np.empty(0, np.int64), np.empty(0, np.int64))]

    def best() -> tuple[Array, Array]:
        nodes, scores = map(np.concatenate, zip(*held, strict=True))
        order = np.argsort(-scores, kind="stable")[:k]
        return nodes[order], scores[order]

    for batch in batches:
        held.append(batch)
        if k is not None:
            held = [best()]
    return best()
