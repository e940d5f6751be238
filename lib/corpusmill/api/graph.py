"""Ranks, degrees and impact factors, and the graph in the formats of other tools."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from corpusmill.api.arguments import positive
from corpusmill.api.root import OpenRoot, Queries
from corpusmill.errors import InputError
from corpusmill.graph.levels import level_named
from corpusmill.graph.reader import MEASURES, level_tables, require_links, stage_of, top_nodes
from corpusmill.graph.settings import HitsSettings
from corpusmill.graph.tables import IMPACT
from corpusmill.search.settings import SearchSettings
from corpusmill.store.records import Json

if TYPE_CHECKING:
    from corpusmill.graph.local_hits import LocalHits

SUBGRAPH_NODES = 1000

log = logging.getLogger("corpusmill")


class GraphQueries(Queries):
    def ranks(
        self,
        by: str = "pagerank",
        k: int | None = 10,
        *,
        level: str = "page",
        query: str | None = None,
    ) -> list[dict[str, Any]]:
        """Id and score of the best k nodes, or of all if k is None.

        With a query, of the authorities or hubs around its results.
        """
        if by not in MEASURES:
            raise InputError(f"cannot rank by {by!r}. Choose from: {', '.join(MEASURES)}")
        k = None if k is None else positive(k)
        if query is None:
            return top_nodes(self._root.snapshot(stage_of(by, level)), by, k, level)
        if by not in ("authority", "hub") or level != "page":
            raise InputError(
                "a query ranks pages, with --by authority or --by hub. "
                "For PageRank around a query, build with pagerank.teleport_query."
            )
        hits = local_hits(self._root)
        root_set = [hit.id for hit in self._root.searcher.ranking().top(query, hits.ROOT_SET)]
        return hits.around(root_set, by)[:k]

    def degrees(self, *, level: str = "page") -> dict[str, Any]:
        """How many nodes of the page, host or domain graph have each `in` and `out` degree."""
        from corpusmill.graph.degree_distribution import describe_degrees

        graph = level_named(level)
        return describe_degrees(self._root.snapshot(graph.stage), graph)

    def impact(self, *, venue: str | None = None, year: int | None = None) -> list[dict[str, Any]]:
        """Venue, year, citations, papers and impact factor, by venue and year."""
        snapshot = self._root.snapshot("impact")
        require_links(snapshot, "nothing is cited")
        for warning in snapshot.manifest("impact").output.warnings:
            log.warning(warning)
        stored = snapshot.tables("impact")[IMPACT]
        batches = stored.batches() if venue is None else stored.scan((venue,), (venue,))
        return [row for rows in batches for row in rows.to_pylist() if year in (None, row["year"])]


def local_hits(root: OpenRoot) -> "LocalHits":
    return root.reader(_new_local_hits)


def _new_local_hits(root: OpenRoot) -> "LocalHits":
    from corpusmill.graph.local_hits import LocalHits
    from corpusmill.graph.neighbours import Neighbours

    links_per_host = root.settings[SearchSettings].links_per_host
    return LocalHits(Neighbours(root.snapshot()), root.remembered[HitsSettings], links_per_host)


def export_graph(root: OpenRoot, location: str, level: str = "page") -> Json:
    from corpusmill.graph.exports.web_graph import write_web_graph

    graph = level_named(level)
    snapshot = root.snapshot(graph.stage)
    tables = level_tables(snapshot, graph, graph.stage, "there is no graph to export")
    return write_web_graph(tables, graph, location, root.endpoint)


def export_graphml(
    root: OpenRoot,
    location: str,
    level: str = "page",
    k: int | None = None,
    ids: str | Sequence[str] | None = None,
) -> Json:
    from corpusmill.graph.exports.graphml import choose_nodes, write_graphml

    given = [ids] if isinstance(ids, str) else list(ids or ())
    if ids is not None and not (given and all(isinstance(id, str) for id in given)):
        raise InputError("ids must be one or more strings")
    graph, stage = level_named(level), stage_of("pagerank", level)
    tables = level_tables(root.snapshot(stage), graph, stage, "there is no graph to export")
    k = SUBGRAPH_NODES if k is None else positive(k)
    nodes, left_out = choose_nodes(tables, graph, given, k)
    return write_graphml(tables, graph, nodes, location, root.endpoint) | {"left_out": left_out}
