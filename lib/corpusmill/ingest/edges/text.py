"""The edges in lines of text, given their layout."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array
from corpusmill.corpus.document import Rejected
from corpusmill.ingest.edges import edge_scan
from corpusmill.ingest.edges.batch import Edges, bad_weight, parse_weights, strings_at
from corpusmill.ingest.edges.layout import SEPARATOR_NAMES, TextLayout
from corpusmill.ingest.files.lines import Lines, read_lines
from corpusmill.ingest.files.rejections import not_utf8
from corpusmill.ingest.formats.reading import Reading
from corpusmill.kernels.strings import padded

HASH_DOUBT = (
    "may be a comment, or a link whose source starts with `#`. Put a space after the `#` of a "
    "comment; for links, add a header that names `source` and `target`."
)
UNCLOSED_QUOTE = (
    "a quoted cell is not closed on its line. An edge file has one row on each line: "
    "remove the line break, or give the links as Parquet."
)

_WEIGHT_ATTRIBUTE = r"""[{,] *['"]weight['"]: *(?:(?:np|numpy)\.\w+\()?['"]?(?P<weight>[^,})'"]*)"""


def text_edges(reading: Reading, layout: TextLayout) -> Iterator[Edges | Rejected]:
    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            yield lines
        else:
            yield from parse_lines(lines, layout)


def parse_lines(lines: Lines, layout: TextLayout) -> Iterator[Edges | Rejected]:
    content = lines.data
    if not _is_utf8(content):
        each = content.split(b"\n")
        for at, line in enumerate(each):
            if not _is_utf8(line):
                each[at] = b""
                is_comment = edge_scan.COMMENT.match(line.decode(errors="ignore"))
                if not is_comment and lines.first + at >= layout.first_line:
                    yield not_utf8(lines.first + at)
        content = b"\n".join(each)
    if layout.header and (header := layout.header.encode() + b"\n") in content:
        content = re.sub(rb"(?m)^(?:\xef\xbb\xbf)?" + re.escape(header), b"\n", content)
    if content.endswith(b"\n```\n"):  # pasted with its code fence
        content = content.removesuffix(b"```\n")
    data = padded(np.frombuffer(content, np.uint8))
    starts, ends, weight_spans, bad_lines, bad_widths = edge_scan.scan_edges(
        data,
        ord(layout.separator),
        layout.first_line - lines.first,
        layout.source_column,
        layout.target_column,
        layout.weight_column,
        layout.weight_form != "number",
        layout.columns,
        int(layout.hash_rows),
        layout.backslash_escapes,
    )
    edges = Edges(data, starts, ends, None)
    if len(weight_spans):
        cells = strings_at(data, weight_spans[:, 1], weight_spans[:, 2])
        if (weights := _weights(cells, layout)) is not None:
            for at in np.flatnonzero(np.isnan(weights)).tolist():
                yield Rejected(lines.first + int(weight_spans[at, 0]), bad_weight(cells[at]))
            edges = replace(edges, weights=weights).only(~np.isnan(weights))
    yield edges
    for at, width in zip(bad_lines.tolist(), bad_widths.tolist(), strict=True):
        yield Rejected(lines.first + at, _reason(width, layout))


def _is_utf8(content: bytes) -> bool:
    return content.isascii() or content.decode(errors="ignore").encode() == content


def _weights(cells: pa.Array, layout: TextLayout) -> Array | None:
    if layout.weight_form == "complex":
        parts = pc.extract_regex(cells, r"^(?P<real>\S*)\s*(?P<imaginary>.*)$")
        return np.hypot(*map(parse_weights, parts.flatten()))
    if layout.weight_form == "attributes":
        found = pc.extract_regex(cells, _WEIGHT_ATTRIBUTE).flatten()[0]
        # Anything but a dictionary is the rest of a name with a space in it.
        is_dictionary = pc.match_substring_regex(cells, r"^(\{.*\})?$")
        if found.null_count == len(cells) and not is_dictionary.false_count:
            return None
        cells = pc.if_else(is_dictionary, pc.coalesce(found, ""), "nan")
    return parse_weights(cells)


def _reason(width: int, layout: TextLayout) -> str:
    if width == edge_scan.DOUBTFUL_HASH:
        return f"this {HASH_DOUBT}"
    if width == edge_scan.OPEN_QUOTE:
        return UNCLOSED_QUOTE
    empty = max(layout.source_column, layout.target_column) < width <= (layout.columns or width)
    return (
        f"expected a source and a target in {layout.columns or 'the'} columns parted by "
        f"{SEPARATOR_NAMES[layout.separator]}, found {'an empty cell' if empty else width}"
    )
