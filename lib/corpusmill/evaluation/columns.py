"""Finding the columns of qrels and runs: by a header, or else by how many there are."""

import json
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from corpusmill.errors import InputError
from corpusmill.evaluation.files import read_lines
from corpusmill.evaluation.ids import unescape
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

TOPIC_NAMES = ("queryid", "qid", "topicid", "topic", "query", "questionid")
DOCUMENT_NAMES = ("corpusid", "docid", "docno", "documentid", "pid", "passageid", "document", "doc")

Names = Mapping[str, Sequence[str]]
"""For each role, the headings that mean it, the likeliest first."""
Places = Mapping[str, int]
"""For each role, its column."""

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Form:
    """A kind of file in which every row names a topic and a document."""

    what: str
    expected: str
    names: Names
    places: Callable[[Sequence[str]], Places | None]
    """The roles of a row's cells where there is no header; None if it is no such row."""
    needs_one_of: tuple[str, ...]
    """Roles of which one must be named, unless nothing but the two ids is."""


@dataclass(frozen=True)
class Columns:
    rows: Iterator[tuple[int, dict[str, str]]]
    """The line number, and the cell of each role."""
    separator: str
    headed: bool


def located(location: str, row: tuple[int, dict[str, str]]) -> tuple[str, dict[str, str]]:
    """A row of a file with its place as a message names it, and its ids without their escapes."""
    line, cells = row
    ids = {"topic": unescape(cells["topic"]), "document": unescape(cells["document"])}
    return f"{location} line {line}", cells | ids


def named_places(headings: Sequence[str], names: Names) -> dict[str, int]:
    plain = [re.sub(r"[\W_]", "", heading).lower() for heading in headings]
    found = {role: [plain.index(n) for n in some if n in plain] for role, some in names.items()}
    return {role: places[0] for role, places in found.items() if places}


def number(cell: str) -> float | None:
    try:
        value = float(cell)
    except ValueError:
        return None
    return None if math.isnan(value) or "_" in cell else value


def json_object(line: str) -> dict[str, object] | None:
    """Numbers stay as they are spelled, since they may be ids."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(line.rstrip(", "), parse_int=str, parse_float=str), dict):
            return value
    return None


def read_columns(location: str, form: Form, endpoint: str | None) -> Columns:
    rest = (line for line in read_lines(location, form.what, endpoint) if not is_filler(line[1]))
    ahead = list(islice(rest, HEADER_WITHIN))
    if not ahead:
        raise InputError(f"{location} is empty; expected {form.what}")
    if json_object(ahead[0][1]) is not None:
        return Columns(_json_rows(location, form, chain(ahead, rest)), "", True)
    sample = [line for _, line in ahead]
    header = find_header(sample, lambda header: _is_header(header, sample, form))
    if header is None:
        return _without_header(location, form, ahead, rest)
    places = named_places(header.names, form.names)
    _require_value(f"{location} line {ahead[header.index][0]}", form, header.names, places)
    headings = set(sample[: header.index + 1])  # joined files repeat them
    below = (line for line in chain(ahead, rest) if line[1] not in headings)
    return Columns(_headed_rows(location, below, header, places), header.separator, True)


def _is_header(header: Header, lines: list[str], form: Form) -> bool:
    """A title such as "Judgments by topic and document" is not as wide as the rows below it."""
    places = named_places(header.names, form.names)
    if not {"topic", "document"} <= places.keys():
        return False
    widths = [len(split(line, header.separator)) for line in lines[header.index + 1 :]]
    if header.separator == " ":
        return not widths or len(header.names) == max(widths, key=widths.count)
    return not widths or max(widths) > max(places["topic"], places["document"])


def _rows(lines: Iterable[Line], separator: str, width: int) -> Iterator[Row]:
    """Rows of stripped cells. A stray quote is part of an id."""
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


def _require_value(where: str, form: Form, header: Sequence[str], places: Places) -> None:
    named = filled(header)
    if len(named) > 2 and not places.keys() & form.needs_one_of:
        wanted = " or ".join(form.names[role][0] for role in form.needs_one_of)
        raise InputError(f"{where}: no column is named {wanted} (found: {', '.join(named)})")


def _headed_rows(
    location: str, lines: Iterator[Line], header: Header, places: Places
) -> Iterator[tuple[int, dict[str, str]]]:
    separator, width = header.separator, len(header.names)
    for at, cells in _rows(lines, separator, width):
        row = {role: cells[place] if place < len(cells) else "" for role, place in places.items()}
        if any(cells[width:]) or not all(row.values()):
            line, columns = separator.join(cells), ", ".join(filled(header.names))
            raise InputError(f"{location} line {at}: {line[:80]!r} does not fit columns {columns}")
        if separator == ";":  # as where the decimal mark is a comma
            row |= {r: row[r].replace(",", ".") for r in row.keys() - {"topic", "document"}}
        yield at, row


def _json_rows(
    location: str, form: Form, lines: Iterator[Line]
) -> Iterator[tuple[int, dict[str, str]]]:
    roles = {"topic", "document"}
    for at, line in lines:
        record = json_object(line) or {}
        places, values = named_places(list(record), form.names), list(record.values())
        if not roles <= places.keys() or not all(
            isinstance(values[p], str) for p in places.values()
        ):
            raise InputError(
                f"{location} line {at}: expected {form.what} as JSON objects with "
                f"{', '.join(some[0] for some in form.names.values())}, and found {line[:80]!r}"
            )
        _require_value(f"{location} line {at}", form, list(record), places)
        roles = set(places)
        yield at, {role: str(values[place]) for role, place in places.items()}


def _without_header(location: str, form: Form, ahead: list[Line], rest: Iterator[Line]) -> Columns:
    def shape(cells: list[str]) -> tuple[tuple[str, int], ...] | None:
        places = form.places(filled(cells))
        return tuple(places.items()) if places else None

    shapes = count_layouts([line for _, line in ahead], shape)
    if not shapes:
        raise _bad_row(location, form, ahead[0])
    # Any line with one separator in it would pass for a bare pair of ids.
    most = max(shapes.values())
    best = max(shapes, key=lambda s: (len(s[1]) > 2 and shapes[s] * 2 >= most, shapes[s]))
    separator, places = best[0], dict(best[1])
    first = next(
        at for at, (_, line) in enumerate(ahead) if shape(split(line, separator)) == best[1]
    )
    sample = filled(split(ahead[first][1], separator))
    if len(places) == 2 and named_places(sample, form.names):  # a header that lacks a column
        raise _bad_row(location, form, ahead[first])
    for line in ahead[:first]:
        if outline(re.split(r"[\s,;|]", line[1].strip())[0]) == outline(sample[0]):
            raise _bad_row(location, form, line)
        log.warning("%s line %d is taken for a heading: %r", location, line[0], line[1][:80])
    headings = {line for _, line in ahead[:first]}

    def rows() -> Iterator[tuple[int, dict[str, str]]]:
        below = (line for line in chain(ahead[first:], rest) if line[1] not in headings)
        for at, row in _rows(below, separator, len(sample)):
            cells = filled(row)
            if form.places(cells) != places:
                raise _bad_row(location, form, (at, separator.join(row)))
            yield at, {role: cells[place] for role, place in places.items()}

    return Columns(rows(), separator, False)


def outline(name: str) -> str:
    """What ids of one series have in common."""
    return re.sub(r"\d+", "0", name)


def _bad_row(location: str, form: Form, line: Line) -> InputError:
    return InputError(
        f"{location} line {line[0]}: expected {form.expected}, and found {line[1][:80]!r}"
    )
