"""A file of trusted hosts with optional weights, as people type or save it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corpusmill.errors import InputError
from corpusmill.graph.host_names import host_of
from corpusmill.ingest.edges.batch import bad_weight, parse_weights
from corpusmill.ingest.edges.column_names import named_weight
from corpusmill.ingest.edges.first_row import is_number
from corpusmill.ingest.files.id_lists import read_list_lines
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.io.delimited import Header, Line, filled, find_header, is_filler, split
from corpusmill.io.lines import strings

_HOST_COLUMN = re.compile(
    r"(?i)((seed|trusted)[ _-]?)?(host|domain|(web)?site|url|seed)[ _-]?(name)?s?|id"
)
_COMMENT = re.compile(r"^#.*|\s#(?![A-Z]+[/!?])[^\"]*$")
"""A spreadsheet's #N/A or #REF! is no comment, but a weight that is wrong."""
_ADDRESS = re.compile(r"(?:(?:\w+:)?//)?(?P<authority>[^\s/?#]+)\S*")
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*|\[.*\]")
_NUMBER_ENDS_A_PATH = re.compile(r"\S*\w/[^\s\"]*[^\s\"/][,;|][\d.]+")


@dataclass(frozen=True)
class SeedList:
    location: str
    weights: dict[str, float]
    """By host, spelled as the host graph spells it. A repeated host has its greatest weight."""
    unused_columns: list[str]
    """Where a header names no weight, the columns that may have been meant as one."""


class _Row(NamedTuple):
    """A seed as it is written."""

    line: int
    name: str
    weight: str = ""


def read_seed_list(file: SourceFile) -> SeedList:
    lines = list(_content_lines(file))
    header = find_header([_uncommented(text) for _, text in lines], _names_a_host_column)
    if header and not any(_starts_with_a_host(text) for _, text in lines[: header.index]):
        rows = list(_rows_under(file, header, lines[header.index :]))
        others = [name for name in filled(header.names) if not _HOST_COLUMN.fullmatch(name)]
        unused = others if named_weight(header.names) < 0 else []
    else:
        rows, unused = [_bare_row(file, *line) for line in lines], []
    if not rows:
        raise InputError(f"{file.location} lists no host. Write one on each line.")

    weights: dict[str, float] = {}
    parsed = parse_weights(strings([row.weight for row in rows]))
    for (number, name, cell), weight in zip(rows, parsed.tolist(), strict=True):
        host = _host_in(name)
        if not host:
            raise InputError(
                f"{file.location} line {number}: {name[:60]!r} is no host or URL. "
                "Write one such as example.org, or start the line with # if it is a comment."
            )
        if not np.isfinite(weight) or weight < 0:
            fault = f"the weight {cell} is negative" if weight < 0 else bad_weight(cell)
            raise InputError(f"{file.location} line {number}: {fault}. Write one such as 2 or 0.5.")
        weights[host] = max(weight, weights.get(host, 0))
    return SeedList(file.location, weights, unused)


def _content_lines(file: SourceFile) -> Iterator[Line]:
    for lines in read_list_lines(file):
        for number, line in lines:
            if not is_filler(_uncommented(line)):
                yield number, line


def _uncommented(text: str) -> str:
    return _COMMENT.sub("", text)


def _names_a_host_column(header: Header) -> bool:
    # A title such as "Seed hosts of May" has such a word too.
    is_prose = header.separator == " " and named_weight(header.names) < 0
    return not is_prose and any(map(_HOST_COLUMN.fullmatch, header.names))


def _starts_with_a_host(text: str) -> bool:
    """Whether a line above a header is a seed, which must not be skipped as a title."""
    first = re.split(r"[\s,;|]", text.lstrip(' \t,;|"'))[0]
    return "." in (_host_in(first.strip('"')) or "")


def _rows_under(file: SourceFile, header: Header, lines: list[Line]) -> Iterator[_Row]:
    """Read the lines by the header's columns. Files that were joined repeat the header."""
    names = header.names
    candidates = [at for at, name in enumerate(names) if _HOST_COLUMN.fullmatch(name)]
    host = min(candidates, key=lambda at: names[at].lower() == "id")
    weight = named_weight(names)
    for number, text in lines:
        cells = split(_uncommented(text), header.separator)
        if len(cells) < len(names) and header.separator != " ":  # the # may lie in a note's cell
            cells = list(map(_uncommented, split(text, header.separator)))
        if tuple(cells) == names:
            continue
        if len(names) == 1:
            yield _bare_row(file, number, text)
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"{file.location} line {number}: {text[:60]!r} has more columns than the header. "
                "Put a cell in quotes if it holds the separator."
            )
        cells += [""] * len(names)
        yield _Row(number, cells[host], cells[weight] if weight >= 0 else "")


def _bare_row(file: SourceFile, number: int, text: str) -> _Row:
    """Without a header, a line is a host and perhaps a weight. A URL may hold punctuation."""
    where = f"{file.location} line {number}: {text[:60]!r}"
    text = _uncommented(text).strip(" \t,;|")
    is_csv = file.plain_name.lower().endswith(".csv")
    if not is_csv and _NUMBER_ENDS_A_PATH.fullmatch(text):
        raise InputError(
            f"{where} ends in a weight, or in a part of the URL. "
            "Put a space before a weight, or the URL in quotes."
        )
    for separator in "\t;|, ":
        cells = filled(split(text, separator))
        if len(cells) < 2 or not _host_in(cells[0]):
            continue
        if is_csv or separator.isspace() or is_number(cells[1]) or "/" not in cells[0]:
            if len(cells) > 2:
                raise InputError(
                    f"{where} is more than a host and a weight. Name the columns in a header, "
                    "such as host,weight,note, or start the line with # if it is a comment."
                )
            return _Row(number, cells[0], cells[1])
    return _Row(number, split(text, "\t")[0])


def _host_in(name: str) -> str | None:
    """Return the host that a cell names, or None.

    The URL standard alone would take the number 7 for the address 0.0.0.7, and allow `*` or `,`.
    """
    address = _ADDRESS.fullmatch(name)
    if not address or (is_number(name) and name.count(".") != 3):
        return None
    host = host_of(f"http://{address['authority']}")
    return host if host and _HOST.fullmatch(host) else None
