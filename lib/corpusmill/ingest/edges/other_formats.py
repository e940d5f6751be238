"""Naming the files that are no edge lists, so that none is read as one."""

import re

from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile

_NETWORKX = "Read it with networkx.{}, and write it with networkx.write_edgelist."
_SCIPY = "Load the matrix, and write it with scipy.io.mmwrite."
_EDGE_LIST = "Write it as an edge list in CSV, TSV or Parquet."
_WEBGRAPH = "a WebGraph BV graph", "Give its vertices and edges files, or write out its arcs."

_BY_MAGIC = (
    (rb"(?s)PK\x03\x04.{26}[^\0]{1,40}\.npy", "a NumPy or SciPy npz file", _SCIPY),
    (rb"\x93NUMPY", "a NumPy npy file", _EDGE_LIST),
    (rb"MATLAB \d", "a MATLAB file", _SCIPY),
    (rb"(?s)PK\x03\x04.{26}(\[Content_Types|_rels/|xl/|docProps/)", "a workbook", _EDGE_LIST),
    (rb"PK\x03\x04", "a zip archive", "Unpack it."),
    (rb"(?s).{257}ustar[\0 ][0 ]", "a tar archive", "Unpack it."),
    (rb"ARROW1\0|\xff\xff\xff\xff", "an Arrow or Feather file", _EDGE_LIST),
    (rb"\x89HDF", "an HDF5 file", _EDGE_LIST),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EDGE_LIST),
)
_BY_TEXT = (
    (r"(?s)<.*<graphml\b|<graphml\b", "GraphML", _NETWORKX.format("read_graphml")),
    (r"(?s)<.*<gexf\b|<gexf\b", "GEXF", _NETWORKX.format("read_gexf")),
    (r"<\?xml\s", "XML", _EDGE_LIST),
    (r"(?:(?:Creator|Version)\s.*\s+)*graph\s*\[\s", "GML", _NETWORKX.format("read_gml")),
    (
        r'(?i)(?://.*\s+|/\*(?s:.*?)\*/\s*)*+(?:strict\s+)?(?:di)?graph\b\s*(?:\w+|".*?")?\s*\{',
        "Graphviz DOT",
        _NETWORKX.format("nx_pydot.read_dot"),
    ),
    (r"(?i)\*(?:vertices\s+\d|network\b)", "Pajek", _NETWORKX.format("read_pajek")),
    (r"LEDA\.GRAPH", "LEDA", _NETWORKX.format("read_leda")),
    (r">>(?:graph6|sparse6)<<", "graph6 or sparse6", _NETWORKX.format("read_graph6")),
    (r"nodedef>", "GDF", _EDGE_LIST),
    (r"(?:c\b.*\n)*+p [a-z]+ \d+ \d+\s", "DIMACS", _EDGE_LIST),
    (r"@prefix\s|<\S+> <\S+> .* \.\n", "RDF", _EDGE_LIST),
    (r"(?s).*^graphclass=it\.unimi", *_WEBGRAPH),
    (
        r'(?s)\{\s*(?=").*"(?:nodes|links|edges)"\s*:\s*\[',
        "node-link JSON",
        _NETWORKX.format("node_link_graph"),
    ),
    (r'\{\s*"|\[\s*[\[{]\s*["\d]', "JSON", _EDGE_LIST),
)
_BY_EXTENSION = {
    "graph": ("a WebGraph BV or METIS graph", _EDGE_LIST),
    "offsets": _WEBGRAPH,
    "mtx": (
        "named as Matrix Market, but has no banner",
        "Add a first line such as '%%MatrixMarket matrix coordinate pattern general' or, if it "
        "has no size line, rename it.",
    ),
}


def refuse_binary_format(file: SourceFile, head: bytes) -> None:
    for pattern, name, advice in _BY_MAGIC:
        if re.match(pattern, head):
            raise _refusal(file, name, advice)
    if _extension(file) in ("graph", "offsets") and b"\0" in head:
        raise _refusal(file, *_WEBGRAPH)


def refuse_text_format(file: SourceFile, head: str) -> None:
    """`head` is the first lines, without comments."""
    for pattern, name, advice in _BY_TEXT:
        if re.match(pattern, head.lstrip(), re.MULTILINE):
            raise _refusal(file, name, advice)
    if _extension(file) in _BY_EXTENSION:
        raise _refusal(file, *_BY_EXTENSION[_extension(file)])
    if "\0" in head.partition("\n")[0]:
        raise _refusal(file, "binary", _EDGE_LIST)


def _extension(file: SourceFile) -> str:
    _, dot, extension = file.plain_name.lower().rpartition(".")
    return extension if dot else ""


def _refusal(file: SourceFile, name: str, advice: str) -> InputError:
    return InputError(f"{file.location} is {name}, so it cannot be read as links. {advice}")
