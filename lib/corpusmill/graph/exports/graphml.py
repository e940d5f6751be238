"""Some nodes, with their scores in the whole graph and the edges among them, as GraphML."""

from pathlib import Path
from typing import BinaryIO
from xml.sax.saxutils import quoteattr

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow
from corpusmill.graph.levels import Level
from corpusmill.graph.subgraph import edges_from
from corpusmill.io.escapes import NOT_IN_XML, escaped
from corpusmill.io.exports import ExportFormat, write_export
from corpusmill.io.lines import strings, write_lines
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json

_MARK = b'<?xml version="1.0" encoding="UTF-8"?>\n<!-- A subgraph from corpusmill -->\n'
_HEAD = b"""<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="pagerank" for="node" attr.name="pagerank" attr.type="double"/>
<key id="in_degree" for="node" attr.name="in_degree" attr.type="long"/>
<key id="out_degree" for="node" attr.name="out_degree" attr.type="long"/>
<graph edgedefault="directed">
"""
_TAIL = b"</graph>\n</graphml>\n"


def write_graphml(
    tables: Tables, level: Level, nodes: Array, location: str, endpoint: str | None
) -> Json:
    """`nodes` are sorted."""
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
    size_bytes = write_export(format, location, endpoint)
    return counts | {"bytes": size_bytes}


def _write_nodes(
    file: BinaryIO, tables: Tables, level: Level, nodes: Array, quoted: list[str]
) -> None:
    holders = {"pagerank": level.pagerank, "in_degree": level.degrees, "out_degree": level.degrees}
    columns = {name: tables[table].values(name, nodes) for name, table in holders.items()}
    for at, id in enumerate(quoted):
        data = "".join(f'<data key="{key}">{values[at]}</data>' for key, values in columns.items())
        file.write(f"<node id={id}>{data}</node>\n".encode())


def _write_edges(
    file: BinaryIO, tables: Tables, level: Level, nodes: Array, quoted: pa.Array
) -> int:
    count = 0
    for ends in edges_from(tables[level.edges], nodes):
        kept = np.isin(ends[1], nodes)
        source, target = (quoted.take(to_arrow(np.searchsorted(nodes, end[kept]))) for end in ends)
        write_lines(file, "<edge source=", source, " target=", target, "/>\n")
        count += len(source)
    return count
