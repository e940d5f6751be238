"""The first lines of an edge file as rows of cells: their separator, and a header that is named."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from corpusmill.ingest.edges.column_names import named_ends
from corpusmill.ingest.edges.edge_scan import COMMENT
from corpusmill.ingest.files.lines import Lines, read_lines
from corpusmill.ingest.formats.reading import Reading
from corpusmill.io import delimited
from corpusmill.io.delimited import Header, Line, Row, filled

EXAMINED = 200
"""Further lines serve only to see whether the names in the first occur again."""

_DECIMAL_COMMA = re.compile(r"^(\S+ +\S+ +\d+|(?:[^;|]+[;|]){2}[\d.\s]+),(?=\d+$)")
_ATTRIBUTES = re.compile(r"""[\s,;|]\{(?:['"].*)?\}\s*$""")
_BETWEEN_SPACES = re.compile(r'"(?:[^"\\]|\\.|"")*+"(?!\S)|\S+')


@dataclass(frozen=True)
class Sample:
    separator: str
    header: Row | None
    """A row that names a source and a target."""
    rows: list[Row]
    """The rows below it that do not start with `#`."""
    hash_rows: list[Row]
    """The rows below it that do."""
    has_attributes: bool
    """Whether the lines end in networkx's dictionaries, which the rows leave out."""


def first_lines(reading: Reading) -> Iterator[Line]:
    """Yield the lines that are not blank. What is wrong is left for the file's reader to report."""
    for lines in read_lines(reading):
        if isinstance(lines, Lines):
            for number, line in enumerate(io.BytesIO(lines.data), lines.first):
                if not line.isspace():
                    yield number, line[:-1].decode(errors="replace")


def without_comments(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if not (COMMENT.match(line[1]) or delimited.is_filler(line[1])))


def sample_of(lines: list[Line], may_have_header: bool) -> Sample:
    """Cut lines, which are neither blank nor plainly comments, into a header and rows."""
    with_attributes = sum(bool(_ATTRIBUTES.search(text)) for _, text in lines)
    has_attributes = with_attributes > len(lines) // 2
    if has_attributes:
        lines = [(number, _ATTRIBUTES.sub("", text)) for number, text in lines]
    plain = [line for line in lines if not _starts_with_hash(line)]
    texts = [text for _, text in plain or lines]
    separator, header = _separator(texts), None
    if may_have_header and plain and (found := _header(texts, separator)):
        separator = found.separator
        header = plain[found.index][0], cells_of(plain[found.index][1], separator)
    rows: list[Row] = []
    hash_rows: list[Row] = []
    for line in lines:
        cells = cells_of(line[1], separator)
        if any(cells) and (header is None or line[0] > header[0]):
            (hash_rows if _starts_with_hash(line) else rows).append((line[0], cells))
    return Sample(separator, header, rows, hash_rows, has_attributes)


def cells_of(line: str, separator: str) -> list[str]:
    """Between spaces too, a cell may be quoted, as R writes it."""
    if separator == " " and '"' in line:
        return delimited.split("\t".join(_BETWEEN_SPACES.findall(line)), "\t")
    return delimited.split(line, separator)


def width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)


def usual_width(rows: list[Row]) -> int:
    widths = Counter(width(cells) for _, cells in rows)
    return max(widths, key=widths.__getitem__, default=2)


def _starts_with_hash(line: Line) -> bool:
    return line[1].lstrip(" ").startswith("#")


def _separator(lines: list[str]) -> str:
    """The first separator that parts most lines. A comma may belong to an id or a weight."""
    lines = [_DECIMAL_COMMA.sub(r"\1.", line.strip()) for line in lines]

    def parted_by(mark: str) -> int:
        return sum(len(filled(delimited.split(line, mark))) > 1 for line in lines)

    marks = ("\t", max(",;|", key=parted_by), " ")
    usual = [mark for mark in marks if 2 * parted_by(mark) >= len(lines)]
    return usual[0] if usual else max("\t ", key=parted_by)


def _header(lines: list[str], usual_separator: str) -> Header | None:
    def is_header(header: Header) -> bool:
        if header.separator == " " and usual_separator != " ":
            return False
        names = cells_of(lines[header.index], header.separator)
        ends = named_ends(names)
        if ends is None:
            return False
        rows = [cells_of(line, header.separator) for line in lines]
        above, below = rows[: header.index], rows[header.index + 1 :]
        if header.separator == " " and below and len(names) > max(map(len, below)) + 1:
            return False  # a title, such as "Links from pages to pages"
        ids = {cell for row in below if row != names for cell in row}
        links = [row for row in above if len(row) == len(names) and all(row)]
        if len(links) > 1 or any(ids.intersection(row) for row in links):
            return False  # below links, "from" and "to" are ids
        # So are "node1" and "node2" above "node3".
        stem = names[ends[0]].removesuffix("1")
        numbered = re.compile(rf"{re.escape(stem)}\d+")
        return stem == names[ends[0]] or not any(map(numbered.fullmatch, ids))

    return delimited.find_header([line.replace('"', "") for line in lines], is_header)
