"""The links."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.graph.degrees import describe_degrees
from corpusmill.graph.levels import PAGE
from corpusmill.graph.reader import top_nodes
from corpusmill.report import charts
from corpusmill.report.ingest import SHOWN
from corpusmill.report.sections import Card, Section
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

_RANKS = (
    ("pagerank", "pagerank", "PageRank"),
    ("hits", "authority", "Authority"),
    ("hits", "hub", "Hub"),
)


def links(snapshot: Snapshot) -> Section:
    section = Section("The links")
    if "graph" not in snapshot.stages or not snapshot.manifest("graph").output.stats["edges"]:
        return section
    degrees = describe_degrees(snapshot, PAGE)
    dangling = sum(row["nodes"] for row in degrees["out"]["distribution"] if not row["degree"])
    note = (
        f"{degrees['nodes']:,} nodes and {degrees['edges']:,} edges. The most linked has "
        f"{degrees['in']['max']:,} in-links, and {dangling:,} link to nothing."
    )
    series = {
        f"{side.title()}-degree": _at_least(degrees[side]["distribution"]) for side in ("in", "out")
    }
    picture = charts.curves(
        series, "Degree", "Nodes with at least that", f"The distributions of degree. {note}"
    )
    section.cards.append(Card("Degrees", note, picture))
    for stage, by, title in _RANKS:
        if stage in snapshot.stages:
            best = [(row["id"], row["score"]) for row in top_nodes(snapshot, by, SHOWN)]
            section.rank(f"Top pages: {title}", ("Page", "Score"), best)

    names = {"PageRank": "pagerank", "HITS": "hits"}
    steps = {
        n: snapshot.manifest(s).output.stats["residuals"]
        for n, s in names.items()
        if s in snapshot.stages
    }
    if steps := {name: own for name, own in steps.items() if own}:
        note = " ".join(
            f"{n} changed by {own[-1]:.1g} in its last step, number {len(own)}."
            for n, own in steps.items()
        )
        series = {n: (np.arange(len(own)) + 1, np.maximum(own, 1e-16)) for n, own in steps.items()}
        picture = charts.curves(
            series, "Iteration", "Change (L1)", f"The change in each iteration. {note}", False
        )
        section.cards.append(Card("Convergence", note, picture))
    return section


def _at_least(distribution: list[Json]) -> tuple[Array, Array]:
    degrees, nodes = np.array([(r["degree"], r["nodes"]) for r in distribution if r["degree"]]).T
    shown = np.unique(np.searchsorted(degrees, np.geomspace(1, degrees[-1], 100).round()))
    return degrees[shown], np.cumsum(nodes[::-1])[::-1][shown]
