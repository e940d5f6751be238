"""The views of edges, degrees, ranks and citations, with ids in place of nodes."""

from corpusmill.graph.levels import DOMAIN, HOST, PAGE, Level
from corpusmill.pipeline.views import View, as_stored, named_pairs

_ENDS = ("source", "target")


def _pairs(table: str, ends: tuple[str, str], *more: str, nodes: str = "nodes") -> str:
    return named_pairs(table, ends, nodes, "node", "id", *more)


def _of_level(level: Level, pagerank_stage: str, hits_stage: str) -> list[View]:
    nodes, edges, degrees = level.nodes.name, level.edges.name, level.degrees.name
    pagerank, hits = level.pagerank.name, level.hits.name
    of = f"of {level.name}s"
    degrees_sql = (
        f"SELECT n.id, t.in_degree, t.out_degree FROM {{{degrees}}} t "
        f"JOIN {{{nodes}}} n ON n.node = t.node"
    )
    return [
        View(edges, f"`source`, `target` {of}", _pairs(edges, _ENDS, nodes=nodes), level.stage),
        View(degrees, f"`id`, `in_degree`, `out_degree` {of}", degrees_sql, level.stage),
        as_stored(pagerank, f"`id`, `pagerank` {of}", pagerank_stage, "id, pagerank"),
        as_stored(hits, f"`id`, `authority`, `hub` {of}", hits_stage, "id, authority, hub"),
    ]


def _weighted_edges(level: Level) -> View:
    table = level.weighted_edges
    shown = ", ".join(f"`{name}`" for name in table.schema.names)
    more = (f"t.{name}" for name in table.schema.names if name not in _ENDS)
    sql = _pairs(table.name, _ENDS, *more, nodes=level.nodes.name)
    return View(table.name, f"{shown} of {level.name}s", sql, level.stage)


def _related(table: str) -> View:
    sql = _pairs(table, ("node", "other"), "t.count")
    return View(table, "`node`, `other`, `count`", sql, "citations")


VIEWS = (
    *_of_level(PAGE, "pagerank", "hits"),
    *_of_level(HOST, HOST.stage, HOST.stage),
    *_of_level(DOMAIN, DOMAIN.stage, DOMAIN.stage),
    *map(_weighted_edges, (PAGE, HOST, DOMAIN)),
    _related("cocitation"),
    _related("coupling"),
    as_stored("impact", "As stored", "impact"),
)
