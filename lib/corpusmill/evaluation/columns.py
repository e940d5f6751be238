"""Finding the columns of qrels and runs: by a header, or else by how many there are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import Places, Records, is_json, named_places, parse_number
from corpusmill.evaluation.file_kind import FileKind, record, require_value
from corpusmill.evaluation.files import note_heading, read_lines
from corpusmill.evaluation.ids import id_pattern
from corpusmill.evaluation.json_rows import json_records
from corpusmill.io.delimited import (
    HEADER_WITHIN,
    Header,
    Line,
    Row,
    Rows,
    Unclosed,
    count_layouts,
    filled,
    find_header,
    is_filler,
    split,
)

_USUAL_NAMES = {"topic": "qid", "document": "docid"}


@dataclass(frozen=True)
class Columns:
    records: Records
    separator: str
    has_header: bool


def read_columns(location: str, kind: FileKind, endpoint: str | None) -> Columns:
    """The first lines decide the layout. The other rows are read and checked as they are used."""
    rest = (line for line in read_lines(location, kind.what, endpoint) if not is_filler(line[1]))
    ahead = list(islice(rest, HEADER_WITHIN))
    if not ahead:
        raise InputError(f"{location} is empty; expected {kind.what}")
    sample = [line for _, line in ahead]
    if is_json(sample):
        return Columns(json_records(location, kind, chain(ahead, rest)), "", True)
    header = find_header(sample, lambda header: _is_header(header, sample, kind))
    if header is None:
        return _without_header(location, kind, ahead, rest)
    places = named_places(header.names, kind.names)
    require_value(f"{location} line {ahead[header.index][0]}", kind, header.names, places)
    headings = set(sample[: header.index + 1])  # joined files repeat them
    below = (line for line in chain(ahead, rest) if line[1] not in headings)
    return Columns(_headed_rows(location, below, header, places), header.separator, True)


def _is_header(header: Header, lines: list[str], kind: FileKind) -> bool:
    """A title such as "Judgments by topic and document" is not as wide as the rows below it."""
    places = named_places(header.names, kind.names)
    if not {"topic", "document"} <= places.keys():
        return False
    widths = [len(split(line, header.separator)) for line in lines[header.index + 1 :]]
    if header.separator == " ":
        return not widths or len(header.names) == max(widths, key=widths.count)
    return not widths or max(widths) > max(places["topic"], places["document"])


def _rows(lines: Iterable[Line], separator: str, width: int) -> Iterator[Row]:
    """Yield rows of stripped cells. A stray quote is part of an id."""
    rows: Rows[Row] = Rows(
        lines, separator, width, is_row=lambda line: line.count(separator) == width - 1
    )
    for row in rows:
        if isinstance(row, Unclosed):
            yield row.line, split(row.text, separator)
        elif separator == " ":
            yield row
        else:
            yield row[0], list(map(str.strip, row[1]))


def _headed_rows(location: str, lines: Iterator[Line], header: Header, places: Places) -> Records:
    separator, width = header.separator, len(header.names)
    for at, cells in _rows(lines, separator, width):
        row = {role: cells[place] if place < len(cells) else "" for role, place in places.items()}
        if any(cells[width:]) or not all(row.values()):
            line, columns = separator.join(cells), ", ".join(filled(header.names))
            raise InputError(f"{location} line {at}: {line[:80]!r} does not fit columns {columns}")
        if separator == ";":  # as where the decimal mark is a comma
            row |= {r: row[r].replace(",", ".") for r in row.keys() - {"topic", "document"}}
        yield record(f"{location} line {at}", row)


def _without_header(
    location: str, kind: FileKind, ahead: list[Line], rest: Iterator[Line]
) -> Columns:
    def shape(cells: list[str]) -> tuple[tuple[str, int], ...] | None:
        places = kind.places(filled(cells))
        return tuple(places.items()) if places else None

    shapes = count_layouts([line for _, line in ahead], shape)
    if not shapes:
        raise _bad_row(location, kind, ahead[0])
    # Any line with one separator in it would pass for a bare pair of ids.
    most = max(shapes.values())
    best = max(shapes, key=lambda s: (len(s[1]) > 2 and shapes[s] * 2 >= most, shapes[s]))
    separator, places = best[0], dict(best[1])
    first = next(
        at for at, (_, line) in enumerate(ahead) if shape(split(line, separator)) == best[1]
    )
    sample = filled(split(ahead[first][1], separator))
    if len(places) == 2 and named_places(sample, kind.names):  # a header that lacks a column
        raise _bad_row(location, kind, ahead[first])
    for line in ahead[:first]:
        if _is_broken_row(line[1], separator, sample):
            raise _bad_row(location, kind, line)
        _check_heading(location, kind, line, separator, places)
        note_heading(location, line)
    headings = {line for _, line in ahead[:first]}

    def rows() -> Records:
        below = (line for line in chain(ahead[first:], rest) if line[1] not in headings)
        for at, row in _rows(below, separator, len(sample)):
            cells = filled(row)
            if kind.places(cells) != places:
                raise _bad_row(location, kind, (at, separator.join(row)))
            yield record(f"{location} line {at}", {role: cells[p] for role, p in places.items()})

    return Columns(rows(), separator, False)


def _is_broken_row(line: str, separator: str, row: Sequence[str]) -> bool:
    """Whether a line above the first `row` starts as that does, or has only lost its topic."""
    if id_pattern(re.split(r"[\s,;|]", line.strip())[0]) == id_pattern(row[0]):
        return True
    cells = split(line, separator)
    lacks_topic = not cells[0] and len(filled(cells)) == len(row) - 1 > 1
    return lacks_topic and any(parse_number(cell) is not None for cell in cells)


def _check_heading(
    location: str, kind: FileKind, line: Line, separator: str, places: Places
) -> None:
    """Refuse a header that lacks an id's name, and shows that the ids are not in their `places`."""
    headings = filled(split(line[1], separator))
    named = named_places(headings, kind.names)
    lacking = " or ".join(name for role, name in _USUAL_NAMES.items() if role not in named)
    is_title = len(named) < 2 or (separator == " " and len(named) < len(headings))
    role_at = {at: role for role, at in named.items()}
    is_contradicted = any(
        named.get(role, places[role]) != places[role] or role_at.get(places[role], role) != role
        for role in _USUAL_NAMES
    )
    if lacking and is_contradicted and not is_title:
        raise InputError(
            f"{location} line {line[0]}: no column is named {lacking} "
            f"(found: {', '.join(headings)})"
        )


def _bad_row(location: str, kind: FileKind, line: Line) -> InputError:
    return InputError(
        f"{location} line {line[0]}: expected {kind.expected}, and found {line[1][:80]!r}"
    )
