"""The nodes of a snapshot by rank."""

import numpy as np

from corpusmill.errors import InputError
from corpusmill.graph.tables import DEGREES, HITS, NODES, PAGERANK
from corpusmill.store.arrays import to_numpy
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


def top_nodes(snapshot: Snapshot, by: str, k: int | None) -> list[Json]:
    """The best k nodes, or all; equal scores in the order of ids."""
    require_links(snapshot, "nothing is ranked")
    stage, table, name = MEASURES[by]
    tables = snapshot.tables(stage, *{"graph"} - {stage})
    nodes, scores = [], []
    for rows in tables[table].batches(["node", name]):
        nodes.append(to_numpy(rows["node"]))
        scores.append(to_numpy(rows[name]))
        if k is not None:
            best = np.argsort(-np.concatenate(scores), kind="stable")[:k]
            nodes, scores = [np.concatenate(nodes)[best]], [np.concatenate(scores)[best]]
    if not nodes:
        return []
    order = np.argsort(-np.concatenate(scores), kind="stable")
    ids = tables[NODES].values("id", np.concatenate(nodes)[order])
    found = zip(ids, np.concatenate(scores)[order].tolist(), strict=True)
    return [{"id": node, "score": score} for node, score in found]
