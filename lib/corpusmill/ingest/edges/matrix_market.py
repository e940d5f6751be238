"""Matrix Market coordinate files. The entry in row i and column j is a link from i to j."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from corpusmill.arrays import to_numpy
from corpusmill.corpus.document import Rejected
from corpusmill.errors import InputError
from corpusmill.ingest.edges.batch import Edges
from corpusmill.ingest.edges.layout import MatrixLayout, TextLayout
from corpusmill.ingest.edges.text import parse_lines
from corpusmill.ingest.files.lines import read_lines
from corpusmill.ingest.files.rejections import damaged
from corpusmill.ingest.formats.reading import Reading
from corpusmill.io.delimited import Line

BANNER = re.compile(r"\s*%+\s*MatrixMarket\s+matrix\b", re.IGNORECASE)

_KIND = re.compile(
    r"coordinate (real|double|(?:unsigned-)?integer|complex|pattern) "
    r"(general|symmetric|skew-symmetric|hermitian)"
)


def matrix_layout(location: str, banner: str, lines: list[Line], is_reversed: bool) -> MatrixLayout:
    """Read the banner, and the size line among the `lines` that follow it."""
    words = BANNER.sub("", banner).lower().split()
    if words[:1] == ["array"]:
        raise InputError(
            f"{location} is a dense matrix in Matrix Market's array format. Write it in the "
            "coordinate format, as scipy.io.mmwrite does with a sparse matrix."
        )
    kind = _KIND.fullmatch(" ".join(words[:3]))
    if kind is None:
        raise InputError(
            f"{location}: the Matrix Market banner has {' '.join(words)[:60]!r}, where a format, "
            "a field and a symmetry are expected, such as 'coordinate real general'."
        )
    field, symmetry = kind.groups()
    lines = [line for line in lines if not line[1].lstrip().startswith("%")]
    number, text = lines[0] if lines else (2, "")
    size = re.fullmatch(r"\s*(\d{1,19})\s+(\d{1,19})\s+(\d{1,19})\s*", text)
    if size is None:
        raise InputError(
            f"{location} line {number}: expected Matrix Market's size line, with the numbers of "
            f"rows, columns and entries, but found {text[:40]!r}."
        )
    rows, columns, count = map(int, size.groups())
    if rows != columns:
        raise InputError(
            f"{location} line {number}: this Matrix Market matrix has {rows:,} rows and "
            f"{columns:,} columns, so row 1 and column 1 may be one node or two. For one, make "
            "the size line square. For two, write an edge list that gives them different ids."
        )
    source, target = (1, 0) if is_reversed else (0, 1)
    if field == "pattern":
        entries = TextLayout(" ", number + 1, source, target, 2)
    else:
        entries = TextLayout(" ", number + 1, source, target, 3, weight_column=2)
    if field == "complex":
        entries = replace(entries, weight_form="complex")
    return MatrixLayout(entries, count, symmetry)


def matrix_edges(reading: Reading, layout: MatrixLayout) -> Iterator[Edges | Rejected]:
    split, last = reading.split, None
    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            last = None
            yield lines
            continue
        last = lines
        for item in parse_lines(lines, layout.entries):
            yield item
            if isinstance(item, Edges) and layout.symmetry != "general":
                yield _mirrored(item, layout)
    if last and split.stop in (None, split.file.size_bytes):
        end = last.first + last.data.count(b"\n")
        if end - layout.entries.first_line < layout.count:
            yield damaged(end, EOFError(f"its size line promises {layout.count:,} entries"))


def _mirrored(edges: Edges, layout: MatrixLayout) -> Edges:
    """The other triangle, without the diagonal. A complex entry weighs its modulus in both."""
    edges = edges.only(to_numpy(pc.not_equal(edges.sources(), edges.targets())))
    weights = edges.weights
    is_negated = layout.symmetry == "skew-symmetric" and layout.entries.weight_form == "number"
    if weights is not None and is_negated:
        weights = -weights
    swapped = np.arange(len(edges.starts)) ^ 1
    return Edges(edges.data, edges.starts[swapped], edges.ends[swapped], weights)
