"""A small subgraph as GraphML: nodes chosen by PageRank, their scores, and the edges among them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO
from xml.sax.saxutils import quoteattr

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.errors import InputError
from corpusmill.graph.host_names import host_of, reverse
from corpusmill.graph.levels import PAGE, Level
from corpusmill.graph.neighbours import links_of, neighbours_of
from corpusmill.graph.reader import best_nodes, scores_of
from corpusmill.io.escapes import NOT_IN_XML, escaped
from corpusmill.io.exports import ExportFormat, write_export
from corpusmill.io.lines import strings, write_lines
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table_set import Tables

_MOST_NODES = 100_000
_MARK = b'<?xml version="1.0" encoding="UTF-8"?>\n<!-- A subgraph from corpusmill -->\n'
_HEAD = b"""<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="pagerank" for="node" attr.name="pagerank" attr.type="double"/>
<key id="in_degree" for="node" attr.name="in_degree" attr.type="long"/>
<key id="out_degree" for="node" attr.name="out_degree" attr.type="long"/>
<graph edgedefault="directed">
"""
_TAIL = b"</graph>\n</graphml>\n"


def choose_nodes(tables: Tables, level: Level, ids: Sequence[str], k: int) -> tuple[Array, int]:
    """Return at most k sorted nodes, and the number of candidates that did not fit.

    The candidates are the given nodes, which always fit, and their neighbours; without ids, all.
    """
    if k > _MOST_NODES:
        raise InputError(f"a subgraph has at most {_MOST_NODES:,} nodes. Export the whole `graph`.")
    ranked = scores_of(tables[level.pagerank], "pagerank")
    if not ids:
        nodes, _ = best_nodes(ranked, k)
        return np.sort(nodes), tables[level.nodes].visible_rows() - len(nodes)
    given = np.unique([_node(tables[level.nodes], level, id) for id in ids])
    if len(given) > k:
        raise InputError(f"{len(given):,} ids do not fit a subgraph of {k:,} nodes. Raise k.")
    candidates = 0

    def neighbours() -> Iterator[tuple[Array, Array]]:
        nonlocal candidates
        edges = tables[level.edges]
        targets = neighbours_of(edges, given)
        for nodes, scores in ranked:
            near = np.isin(nodes, targets)
            for rows in edges.scan((int(nodes[0]),), (int(nodes[-1]),), ["target"]):
                into = np.isin(to_numpy(rows["target"]), given)
                near[nodes.searchsorted(to_numpy(rows["source"])[into])] = True
            near &= ~np.isin(nodes, given)
            candidates += int(near.sum())
            yield nodes[near], scores[near]

    nodes, _ = best_nodes(neighbours(), k - len(given))
    return np.union1d(given, nodes), candidates - len(nodes)


def _node(nodes: StoredTable, level: Level, id: str) -> int:
    key = id if level == PAGE else reverse(host_of(f"http://{id}") or id)
    rows = nodes.lookup(key, columns=["node"])
    if not rows:
        raise InputError(f"the {level.name} graph has no node {id!r}")
    return rows[0]["node"]


def write_graphml(
    tables: Tables, level: Level, nodes: Array, location: str, endpoint: str | None
) -> Json:
    """Write the subgraph of these sorted nodes."""
    counts = {"nodes": len(nodes)}

    def write(path: Path) -> None:
        ids = tables[level.nodes].values("id", nodes)
        quoted = [quoteattr(escaped(id, NOT_IN_XML)) for id in ids]
        with path.open("wb") as file:
            file.write(_MARK + _HEAD)
            _write_nodes(file, tables, level, nodes, quoted)
            counts["edges"] = _write_edges(file, tables, level, nodes, strings(quoted))
            file.write(_TAIL)

    format = ExportFormat("GraphML", write, lambda file: file.read(len(_MARK)) == _MARK)
    counts["bytes"] = write_export(format, location, endpoint)
    return counts


def _write_nodes(
    file: BinaryIO, tables: Tables, level: Level, nodes: Array, quoted: list[str]
) -> None:
    table_of = {"pagerank": level.pagerank, "in_degree": level.degrees, "out_degree": level.degrees}
    columns = {name: tables[table].values(name, nodes) for name, table in table_of.items()}
    for at, id in enumerate(quoted):
        data = "".join(f'<data key="{key}">{values[at]}</data>' for key, values in columns.items())
        file.write(f"<node id={id}>{data}</node>\n".encode())


def _write_edges(
    file: BinaryIO, tables: Tables, level: Level, nodes: Array, quoted: pa.Array
) -> int:
    count = 0
    for ends in links_of(tables[level.edges], nodes):
        kept = np.isin(ends[1], nodes)
        source, target = (quoted.take(to_arrow(np.searchsorted(nodes, end[kept]))) for end in ends)
        write_lines(file, "<edge source=", source, " target=", target, "/>\n")
        count += len(source)
    return count
