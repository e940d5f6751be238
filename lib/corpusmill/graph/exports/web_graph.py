"""A whole graph as the vertices and edges files of Common Crawl's web graphs."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import pyarrow as pa

from corpusmill.arrays import run_starts, to_arrow, to_numpy
from corpusmill.graph.levels import DOMAIN, PAGE, Level
from corpusmill.io.escapes import NOT_IN_A_LINE, escaped
from corpusmill.io.exports import ExportFormat, write_export
from corpusmill.io.lines import strings, write_lines
from corpusmill.store.records import Json
from corpusmill.store.table_set import Tables

_EDGES_AT_ONCE = 1 << 21
_GZIP_HEADER_BYTES = 10


def write_web_graph(tables: Tables, level: Level, folder: str, endpoint: str | None) -> Json:
    """Both files are complete, and both places checked, before either file is replaced."""
    folder = folder.rstrip("/")
    sizes = []
    vertices = _format(level, "vertices", partial(_write_vertices, tables, level))
    edges = _format(level, "edges", partial(_write_edges, tables, level))

    def write_both(draft: Path) -> None:
        vertices.write(draft)
        sizes.append(write_export(edges, f"{folder}/edges.txt.gz", endpoint))

    both = replace(vertices, write=write_both)
    sizes.append(write_export(both, f"{folder}/vertices.txt.gz", endpoint))
    node_count, edge_count = (tables[table].visible_rows() for table in (level.nodes, level.edges))
    return {"nodes": node_count, "edges": edge_count, "bytes": sum(sizes)}


def _format(level: Level, name: str, write: Callable[[BinaryIO], None]) -> ExportFormat:
    """The lines have no room for a mark of ours, so the name in the gzip header is one."""
    mark = f"corpusmill-{level.name}-{name}.txt"

    def write_gzip(path: Path) -> None:
        with path.open("wb") as raw, gzip.GzipFile(mark, "wb", 1, raw, mtime=0) as file:
            write(cast(BinaryIO, file))

    def has_mark(file: pa.NativeFile) -> bool:
        return file.read_at(len(mark), _GZIP_HEADER_BYTES) == mark.encode()

    return ExportFormat(f"{level.name} graph", write_gzip, has_mark)


def _write_vertices(tables: Tables, level: Level, file: BinaryIO) -> None:
    for rows in tables[level.nodes].batches():
        if level == PAGE:
            names = strings([escaped(id, NOT_IN_A_LINE) for id in rows["id"].to_pylist()])
        else:
            names = rows["reversed"]
        hosts = ("\t", rows["hosts"]) if level == DOMAIN else ()
        write_lines(file, rows["node"], "\t", names, *hosts, "\n")


def _write_edges(tables: Tables, level: Level, file: BinaryIO) -> None:
    for first, last in _source_ranges(tables, level):
        # Stripes come in the order of their targets, so a stable sort by source orders both.
        stripes = list(tables[level.edges].scan((first,), (last,), ["target"]))
        if not stripes:
            continue
        rows = pa.concat_tables(stripes)
        rows = rows.take(to_arrow(np.argsort(to_numpy(rows["source"]), kind="stable")))
        write_lines(file, rows["source"], "\t", rows["target"], "\n")


def _source_ranges(tables: Tables, level: Level) -> Iterator[tuple[int, int]]:
    """Yield the first and last node of runs that have about `_EDGES_AT_ONCE` out-links."""
    for rows in tables[level.degrees].batches(["node", "out_degree"], groups_at_once=8):
        nodes, degrees = to_numpy(rows["node"]), to_numpy(rows["out_degree"])
        nodes, degrees = nodes[degrees > 0], degrees[degrees > 0]
        starts = np.flatnonzero(run_starts((np.cumsum(degrees) - degrees) // _EDGES_AT_ONCE))
        for start, stop in pairwise([*starts.tolist(), len(nodes)]):
            yield int(nodes[start]), int(nodes[stop - 1])
