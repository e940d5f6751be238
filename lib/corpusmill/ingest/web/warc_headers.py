"""How the records of WARC and of ARC start, and the fields of their headers."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from warcio.recordloader import ARC2WARCHeadersParser

BLANK_LINE = re.compile(rb"\n\r?\n")

_FOLD = re.compile(r"\n[ \t]+")
_ARC_LINE = rb"([a-z]{2,10}:[^\n]+?) ([\d.:a-fA-F]+|-) (\d{12,17}) [^\n]{0,2000} (\S{1,20})\r?\n"
"""URL, IP address, date and length. Before the length is the type, and in version 2 five more."""
_ARC_FIELDS = re.compile(_ARC_LINE)


@dataclass(frozen=True)
class Syntax:
    start: re.Pattern[bytes]
    """Matches where a record starts."""
    next_start: re.Pattern[bytes]
    """Finds a record among other bytes. It starts at the first group."""
    marker: bytes
    """What every match of `next_start` begins with."""
    cut_start: re.Pattern[bytes]
    """Matches all that is left of a file that ends too early for `start` to match."""
    header_end: re.Pattern[bytes]
    fields: Callable[[bytes], dict[str, str]]
    """The WARC fields of a header, under names in lower case."""
    closing_lines: int
    """How many line ends follow a record's block."""


def named_fields(header: bytes) -> list[tuple[str, str]]:
    """The `Name: value` lines after the first line of a WARC or HTTP header, with CRLF or LF."""
    lines = _FOLD.sub(" ", header.decode(errors="replace").replace("\r", "")).split("\n")
    parts = [line.partition(":") for line in lines[1:]]
    return [(name.strip(), value.strip()) for name, colon, value in parts if colon]


def _warc_fields(header: bytes) -> dict[str, str]:
    """Of two fields with one name, the first counts."""
    return {name.lower(): value for name, value in reversed(named_fields(header))}


def _arc_fields(header: bytes) -> dict[str, str]:
    found = _ARC_FIELDS.match(header)
    if found is None:
        return {}
    url, address, date, length = found.groups()
    # The library knows only version 1 and types without spaces, and reads on after a `filedesc:`.
    line = b" ".join([url.removeprefix(b"filedesc:"), address, date, b"-", length])
    fields = ARC2WARCHeadersParser().parse(None, line).headers
    # The library makes up a record id, another one each time.
    kept = {name.lower(): value for name, value in fields if name != "WARC-Record-ID"}
    return {**kept, "warc-type": "warcinfo"} if url.startswith(b"filedesc:") else kept


WARC = Syntax(
    start=re.compile(rb"WARC/\d+\.\d+[ \t]*\r?\n"),
    # Not only at the start of a line: a crawler that crashed may have gone on in mid-record.
    next_start=re.compile(rb"(WARC/\d+\.\d+[ \t]*\r?\n)(?i:WARC-|Content-)"),
    marker=b"WARC/",
    cut_start=re.compile(rb"W|WA|WAR|WARC|WARC/[\d.]*\r?"),
    header_end=BLANK_LINE,
    fields=_warc_fields,
    closing_lines=2,
)
ARC = Syntax(
    start=_ARC_FIELDS,
    next_start=re.compile(rb"\n" + _ARC_LINE),
    marker=b"\n",
    cut_start=re.compile(rb"[a-z][^\n]*"),
    header_end=re.compile(rb"\n"),
    fields=_arc_fields,
    closing_lines=1,
)
