"""The report's section on the link graph: degrees, top pages and convergence."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.graph.degree_distribution import describe_degrees
from corpusmill.graph.levels import PAGE
from corpusmill.graph.reader import MEASURES, top_nodes
from corpusmill.report import charts
from corpusmill.report.sections import TOP_ROWS, Card, Section
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

_TITLES = {"pagerank": "PageRank", "authority": "Authority", "hub": "Hub"}


def graph_section(snapshot: Snapshot) -> Section:
    section = Section("The links")
    if "graph" not in snapshot.stages or not snapshot.manifest("graph").output.stats["edges"]:
        return section
    section.cards.append(_degrees_card(describe_degrees(snapshot, PAGE)))
    for by, title in _TITLES.items():
        if MEASURES[by].page_stage in snapshot.stages:
            best = [(row["id"], row["score"]) for row in top_nodes(snapshot, by, TOP_ROWS)]
            section.add_ranking(f"Top pages: {title}", ("Page", "Score"), best)
    residuals = {}
    for stage, title in (("pagerank", "PageRank"), ("hits", "HITS")):
        if stage in snapshot.stages and (
            values := snapshot.manifest(stage).output.stats["residuals"]
        ):
            residuals[title] = values
    if residuals:
        section.cards.append(_convergence_card(residuals))
    return section


def _degrees_card(degrees: Json) -> Card:
    dangling = sum(row["nodes"] for row in degrees["out"]["distribution"] if not row["degree"])
    note = (
        f"{degrees['nodes']:,} nodes and {degrees['edges']:,} edges. The most linked has "
        f"{degrees['in']['max']:,} in-links, and {dangling:,} link to nothing."
    )
    series = {f"{s.title()}-degree": _at_least(degrees[s]["distribution"]) for s in ("in", "out")}
    alt_text = f"The distributions of degree. {note}"
    return Card(
        "Degrees", note, charts.curves(series, "Degree", "Nodes with at least that", alt_text)
    )


def _convergence_card(residuals: dict[str, list[float]]) -> Card:
    note = " ".join(
        f"{name} changed by {values[-1]:.1g} in its last step, number {len(values)}."
        for name, values in residuals.items()
    )
    series = {n: (np.arange(len(v)) + 1, np.maximum(v, 1e-16)) for n, v in residuals.items()}
    alt_text = f"The change in each iteration. {note}"
    picture = charts.curves(series, "Iteration", "Change (L1)", alt_text, log_x=False)
    return Card("Convergence", note, picture)


def _at_least(distribution: list[Json]) -> tuple[Array, Array]:
    """Return up to 100 degrees, even on a log scale, and how many nodes have at least each."""
    degrees, nodes = np.array([(r["degree"], r["nodes"]) for r in distribution if r["degree"]]).T
    shown = np.unique(np.searchsorted(degrees, np.geomspace(1, degrees[-1], 100).round()))
    return degrees[shown], np.cumsum(nodes[::-1])[::-1][shown]
