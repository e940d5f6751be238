"""The nodes of a snapshot by rank."""

from collections.abc import Iterable, Iterator

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import InputError
from corpusmill.graph.levels import PAGE, Level, level_named
from corpusmill.graph.tables import DEGREES, HITS, PAGERANK
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

MEASURES = {
    "pagerank": ("pagerank", PAGERANK, "pagerank"),
    "authority": ("hits", HITS, "authority"),
    "hub": ("hits", HITS, "hub"),
    "in-degree": ("graph", DEGREES, "in_degree"),
    "out-degree": ("graph", DEGREES, "out_degree"),
}


def require_links(snapshot: Snapshot, consequence: str) -> None:
    if not snapshot.manifest("ingest").output.stats["links"]["kept"]:
        raise InputError(
            f"{snapshot.storage.location} has no links, so {consequence}. "
            "Build it with --links FILE, or from records that have a `links` field."
        )


def stage_of(by: str, level: str) -> str:
    """The stage that works out a measure at a level."""
    return MEASURES[by][0] if level == PAGE.name else level_named(level).stage


def level_tables(snapshot: Snapshot, level: Level, stage: str, consequence: str) -> Tables:
    """The tables of a stage, with the level's graph as that stage saw it."""
    require_links(snapshot, consequence)
    root = snapshot.storage.location
    if level != PAGE and stage not in snapshot.stages:
        raise InputError(
            f"the {stage} stage is not built in {root}. "
            f"Run: corpusmill build --out {root} --stages {stage}"
        )
    tables = snapshot.tables(stage, *{level.stage} - {stage})
    if level != PAGE and not tables[level.nodes].rows:
        raise InputError(
            f"{root} has no hosts, so {consequence} at the {level.name} level. "
            "A page has a host if its id or its `url` field is a URL."
        )
    return tables


def top_nodes(snapshot: Snapshot, by: str, k: int | None, level: str = "page") -> list[Json]:
    """The best k nodes, or all; equal scores in the order of nodes."""
    graph, (_, table, name) = level_named(level), MEASURES[by]
    tables = level_tables(snapshot, graph, stage_of(by, level), "nothing is ranked")
    stored = tables[graph.tables[PAGE.tables.index(table)]]
    nodes, scores = best_nodes(scores_of(stored, name), k)
    found = zip(tables[graph.nodes].values("id", nodes), scores.tolist(), strict=True)
    return [{"id": node, "score": score} for node, score in found]


def scores_of(stored: StoredTable, name: str) -> Iterator[tuple[Array, Array]]:
    for rows in stored.batches(["node", name]):
        yield to_numpy(rows["node"]), to_numpy(rows[name])


def best_nodes(batches: Iterable[tuple[Array, Array]], k: int | None) -> tuple[Array, Array]:
    """Of nodes with scores, the best k from the top down. Of equals, the earlier comes first."""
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
