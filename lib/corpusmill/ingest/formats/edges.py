"""Edge files: a link on each line, or a source and all its targets."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, offsets_of, strings_from_buffers, to_numpy
from corpusmill.corpus.document import Rejected
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.streams import Lines, not_utf8, open_split, read_lines
from corpusmill.ingest.formats import edge_scan
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings, LinkSettings
from corpusmill.kernels.strings import padded

_SAMPLE_LINES = 200
_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
_WEIGHT_NAMES = ("weight", "weights", "count", "value", "w")
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"
_DECIMAL_COMMA = re.compile(r"^(\S+ +\S+ +\d+|(?:[^;|]+[;|]){2}[\d.\s]+),(?=\d+$)")
_AFFIX = r"(?:[ _.-]?(?:node|page|doc|paper|vertex)?[ _.-]?(?:id|url|name)?)"
_SOURCE = re.compile(rf"(?:link)?(?:source|src|from|citing|origin){_AFFIX}|(?:node|id)[ _]?1")
_TARGET = re.compile(
    rf"(?:link)?(?:target|dst|dest|destination|to|cited){_AFFIX}|(?:node|id)[ _]?2"
)


@dataclass(frozen=True)
class EdgeLayout:
    """What the first lines of a file say about all of it."""

    separator: str
    first_line: int
    """Lines before this one are a title or a header."""
    source_column: int
    target_column: int
    columns: int
    """0 for an adjacency list."""
    weight_column: int = -1


@dataclass(frozen=True)
class Edges:
    """Spans of padded bytes: a source, its target, the next source, and so on."""

    data: Array
    starts: Array
    ends: Array
    weights: Array | None


def edge_layout(file: SourceFile, settings: InputSettings, links: LinkSettings) -> EdgeLayout:
    sample = list(islice(_first_lines(file, settings), _SAMPLE_LINES))
    separator = _separator([line for _, line in sample])
    rows = [(number, _cells(line, separator)) for number, line in sample]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    source, target = (1, 0) if links.reversed else (0, 1)
    if len(rows) <= bool(links.header):
        return EdgeLayout(separator, rows[0][0] + 1 if rows else 1, source, target, 2)

    first_line = rows[1][0] if links.header else 1
    for row, (number, cells) in enumerate(rows[:10] if links.header is not False else ()):
        if sum(len(above) == len(cells) and all(above) for _, above in rows[:row]) > 1:
            continue  # below links, "from" and "to" are ids
        sources, targets = _named(cells, _SOURCE), _named(cells, _TARGET)
        if sources and targets:
            source, target, first_line = sources[0], targets[0], number + 1
            if links.layout == "edges":
                weights = [at for at, cell in enumerate(cells) if cell.lower() in _WEIGHT_NAMES]
                return EdgeLayout(separator, first_line, source, target, len(cells), *weights[:1])
    if links.layout == "adjacency":
        return EdgeLayout(separator, first_line, source, target, 0)
    body = [(number, cells) for number, cells in rows if number >= first_line]
    if links.header is None and first_line == 1:
        _refuse_unknown_header(file, body)
    columns = _columns(file, separator, body)
    weighted = columns > 2 and not any("{" in "".join(cells[2:3]) for _, cells in body)
    return EdgeLayout(separator, first_line, source, target, columns, 2 if weighted else -1)


def _first_lines(file: SourceFile, settings: InputSettings) -> Iterator[tuple[int, str]]:
    with open_split(Split(file), settings) as reading:
        for lines in read_lines(reading):
            if isinstance(lines, Lines):
                for number, line in lines.numbered():
                    text = line.decode(errors="replace")
                    if not edge_scan.COMMENT.match(text):
                        yield number, text


def _named(cells: list[str], names: re.Pattern[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if names.fullmatch(cell.lower())]


def _refuse_unknown_header(file: SourceFile, rows: list[tuple[int, list[str]]]) -> None:
    (number, first), *rest = rows
    if (
        rest
        and len(first) > 1
        and not any(map(str.isdigit, first))
        and all("".join(cells[:2]).isdigit() for _, cells in rest)
    ):
        raise InputError(
            f"{file.location} line {number}: {first[:6]} stands above numeric ids. "
            "Set links.header to true if it names the columns, or to false if it is a link."
        )


def _separator(lines: list[str]) -> str:
    """The header's, or the first that most lines have. A comma may belong to an id or a weight."""
    for line, mark in product(lines[:1], _SEPARATORS):
        if all(_named(_cells(line, mark), names) for names in (_SOURCE, _TARGET)) and mark != " ":
            return mark
    lines = [_DECIMAL_COMMA.sub(r"\1.", line.strip()) for line in lines]

    def fraction_with(mark: str) -> float:
        return sum(mark in line for line in lines) / max(len(lines), 1)

    present = [
        mark for mark in ("\t", max(",;|", key=fraction_with), " ") if fraction_with(mark) >= 0.5
    ]
    return present[0] if present else max("\t ", key=fraction_with)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator))]


def _columns(file: SourceFile, separator: str, rows: list[tuple[int, list[str]]]) -> int:
    """Without a header, only a number may follow the two ids. Anything else could be a target."""
    widths = [max(at for at, cell in enumerate(cells, 1) if cell) for _, cells in rows]
    usual = max(widths, key=widths.count)
    numeric = [
        all(re.fullmatch(r"[-+.,\deE]+|\{.*", cell) for cell in cells[2:width][:1])
        for width, (_, cells) in zip(widths, rows, strict=True)
    ]
    weighted = usual > 2 and 2 * sum(numeric) > len(rows)  # then a bad weight costs its line only
    plain = [w == usual and (weighted or ok) for w, ok in zip(widths, numeric, strict=True)]
    many_wider = sum(width > 2 and not ok for width, ok in zip(widths, plain, strict=True))
    if usual < 2 or many_wider > max(len(rows) // 5, 1 if usual == 2 else 0):
        number, cells = rows[0 if usual < 2 else plain.index(False)]
        raise InputError(
            f"{file.location} line {number}: expected a source and a target, but "
            f"{_SEPARATORS[separator]} part it into {cells[:6]}. "
            "For an adjacency list set links.layout=adjacency; "
            "for more columns, add a header that names `source` and `target`."
        )
    return usual


def read_edges(
    split: Split, layout: EdgeLayout, settings: InputSettings
) -> Iterator[Edges | Rejected]:
    with open_split(split, settings) as reading:
        yield from edges_in(reading, layout)


def edges_in(reading: Reading, layout: EdgeLayout) -> Iterator[Edges | Rejected]:
    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            yield lines
        else:
            yield from _parse(lines, layout)


def _parse(lines: Lines, layout: EdgeLayout) -> Iterator[Edges | Rejected]:
    content = lines.data
    if not content.isascii() and content.decode(errors="ignore").encode() != content:
        each = content.split(b"\n")
        for at, line in enumerate(each):
            if line.decode(errors="ignore").encode() != line:
                each[at] = b""
                if not edge_scan.COMMENT.match(line.decode(errors="ignore")):
                    yield not_utf8(lines.first + at)
        content = b"\n".join(each)
    data = padded(np.frombuffer(content, np.uint8))
    starts, ends, weight_spans, bad_lines, bad_widths = edge_scan.scan_edges(
        data,
        ord(layout.separator),
        layout.first_line - lines.first,
        layout.source_column,
        layout.target_column,
        layout.weight_column,
        layout.columns,
    )
    weights = None
    if len(weight_spans):
        weights = _weights(data, weight_spans[:, 1].copy(), weight_spans[:, 2].copy())
        for at, start, end in weight_spans[np.isnan(weights)].tolist():
            found = data[start:end].tobytes().decode()
            yield Rejected(lines.first + at, f"the weight {found[:40]!r} is not plainly a number")
        kept = ~np.isnan(weights)
        starts, ends, weights = starts[kept.repeat(2)], ends[kept.repeat(2)], weights[kept]
    yield Edges(data, starts, ends, weights)
    for at, width in zip(bad_lines.tolist(), bad_widths.tolist(), strict=True):
        empty = max(layout.source_column, layout.target_column) < width <= (layout.columns or width)
        yield Rejected(
            lines.first + at,
            f"expected a source and a target in {layout.columns or 'the'} columns parted by "
            f"{_SEPARATORS[layout.separator]}, found {'an empty cell' if empty else width}",
        )


def _weights(data: Array, starts: Array, ends: Array) -> Array:
    """1 for an empty cell, NaN for one that is no number. 0,5 is a half; 1,234 could be either."""
    cells = strings_from_buffers(edge_scan.gather(data, starts, ends), offsets_of(ends - starts))
    cells = pc.replace_substring_regex(
        cells, r"^(0|\d{4,}),(\d+)$|^(\d+),(\d\d?|\d{4,})$", r"\1\3.\2\4"
    )
    numbers = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, "nan")
    return np.where(ends > starts, to_numpy(numbers.cast(pa.float64())), 1)
