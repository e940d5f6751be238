"""Which of the files that are given as links hold edges, and which name their vertices."""

import re
from collections import defaultdict
from dataclasses import replace

from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile

_NOTES = re.compile(
    r"(^|/)readme([._-][^/]*)?$|(^|/)(licen[cs]e|copying|notice|changelog)(\.txt)?$|"
    r"(^|/)_(started|committed)_[^/]*$|(^|/)(md5|sha\d+)sums?(\.txt)?$|"
    r"\.(md|md5|sha\d+|crc|bib|cff|pdf|paths)$",
    re.IGNORECASE,
)
_ROLE = re.compile(
    r"(.*)(?<![a-z])(vertices|nodes|edges)(?![a-z])[^/]*(?:/[^/]*)?|(.*)\.([ve])", re.IGNORECASE
)
"""In the name of a file or of its folder. What precedes it is the same for all of one graph."""
_BESIDE_A_WEB_GRAPH = re.compile(
    r"(\.(graph|properties|offsets|obl|stats|\w*degrees?)|ranks\.txt)$"
)


def edge_files(found: list[SourceFile]) -> list[SourceFile]:
    """Vertices files become a detail of their edge files, which so are read again on a change."""
    files = [file for file in found if not _NOTES.search(file.plain_name)] or found
    roles = {file: _role(file) for file in files}
    with_edges = {graph for graph, role in roles.values() if role == "edges"}
    vertices: dict[str, list[SourceFile]] = defaultdict(list)
    for file, (graph, role) in sorted(roles.items(), key=lambda item: item[0].location):
        if role in ("vertices", "nodes") and graph in with_edges:
            del roles[file]
            if role == "vertices" and not is_parquet(file, b""):
                vertices[graph].append(file)
        elif role == "vertices" and _is_named_vertices(file):
            raise InputError(
                f"{file.location} is named as a list of vertices, and no edges go with it. Give "
                "--links the folder that holds both, with `edges` in the other's name where this "
                "has `vertices`. If it holds links, rename it."
            )
    return [
        replace(file, format=EDGE_FORMAT).with_details(
            vertices=[_described(each) for each in vertices.get(graph, []) if role == "edges"]
        )
        for file, (graph, role) in roles.items()
        if not (vertices and _BESIDE_A_WEB_GRAPH.search(file.plain_name))
    ]


def _role(file: SourceFile) -> tuple[str, str]:
    """The graph that the file is part of, and as what. Graphalytics' `.v` files only list ids."""
    found = _ROLE.fullmatch(replace(file, name=file.location).plain_name)
    if found is None:
        return "", ""
    if found[4]:
        return found[3], "nodes" if found[4].lower() == "v" else "edges"
    return found[1], found[2].lower()


def _is_named_vertices(file: SourceFile) -> bool:
    """Unlike `graph-500-vertices.txt` or `edges_between_vertices.csv`."""
    pattern = r"(?<!\d[-_])vertices(\.[^/]*|/part-[^/]*)?$"
    return bool(re.search(pattern, file.location)) and "edge" not in file.name.lower()


def _described(file: SourceFile) -> list[object]:
    return [file.location, file.name, file.size_bytes, file.modified_ns]


def vertices_of(file: SourceFile) -> tuple[SourceFile, ...]:
    """Their lines are pairs too, so they are cut among tasks as edge files are."""
    return tuple(
        SourceFile(location, name, size_bytes, modified_ns, EDGE_FORMAT, endpoint=file.endpoint)
        for location, name, size_bytes, modified_ns in file.detail("vertices") or []
    )


def is_parquet(file: SourceFile, head: bytes) -> bool:
    """A line of text may start with the magic word too, but no control byte follows it there."""
    is_named = file.plain_name.lower().endswith((".parquet", ".pq"))
    return is_named or bool(re.match(rb"PAR1[\x00-\x08\x0e-\x1f]", head))
