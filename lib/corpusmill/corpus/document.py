"""What a reader yields for each record of an input file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import IntEnum
from typing import Any, NamedTuple

import pyarrow as pa


class Kind(IntEnum):
    """What a row of `documents` is. Only the first two are documents; the rest bear on one."""

    DOCUMENT = 0
    EXTRACT = 1
    """The text of a page as a WET file has it. The page itself is preferred."""
    METADATA = 2
    """The title and links of a page as a WAT file has them."""
    GONE = 3
    MOVED = 4
    """A permanent redirect. Like GONE, it retires earlier versions."""
    DETOUR = 5
    """A temporary redirect, which links follow only if the id has no document."""
    WITHHELD = 6
    """Status 451. It retires earlier versions, as NOINDEX does."""
    NOINDEX = 7
    REVISIT = 8
    """A capture whose content is that of another."""
    OTHER = 9
    """A capture of something else, such as an image. It retires earlier versions."""


class Link(NamedTuple):
    target: str
    fallback: str = ""
    """The target read as a URL or a path, to try if no document has `target` as its name."""
    anchor: str = ""


class Hrefs(NamedTuple):
    """A page's references as it wrote them, which lead elsewhere from another address."""

    base: str | None
    canonical: str | None
    links: Sequence[str | None]
    """One for each link; None if it is absolute."""


@dataclass(slots=True)
class Capture:
    """How a web archive names a record, and the original that a revisit refers to."""

    record_id: str | None = None
    payload_digest: str | None = None
    truncated: bool = False
    is_revisit: bool = False
    refers_to: str | None = None
    refers_to_url: str | None = None
    refers_to_date: datetime | None = None


CAPTURE_FIELDS = [each.name for each in fields(Capture)]


@dataclass(slots=True)
class Document:
    position: int
    id: str
    text: str = ""
    title: str = ""
    links: Sequence[Link] = ()
    kind: Kind = Kind.DOCUMENT
    url: str | None = None
    alias: str | None = None
    """Another name by which links may reach it."""
    canonical: str | None = None
    """The name of the document that it is a copy of, or redirects to."""
    date: datetime | None = None
    language: str | None = None
    """Set when it is screened, as `language_score` is."""
    headings: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Its other fields, with values such as JSON has."""
    remarks: Sequence[str] = ()
    """What was dropped from it or is doubtful in it, each to be counted."""
    capture: Capture | None = None
    hrefs: Hrefs | None = None
    table_row: tuple[pa.Table, int] | None = None
    """Fields that came in typed columns, and its row among them. They override `fields`."""
    blank_parts: int = 0
    language_score: float | None = None
    declared_language: str | None = None
    """What it has in the field that `input.language_field` names, as written."""
    page_characters: int | None = None
    """For HTML, the length of all the text that the page shows."""


@dataclass(slots=True)
class Skipped:
    """A record that is no document."""

    position: int
    reason: str
    notice: Document | None = None
    """For a capture, the row that says that its address no longer has a page."""

    @classmethod
    def in_place_of(cls, page: Document, reason: str) -> "Skipped":
        """Skip a page. Only a whole capture leaves a notice, which retires earlier versions."""
        if page.capture is None or page.capture.truncated or page.kind == Kind.EXTRACT:
            return cls(page.position, reason)
        notice = Document(page.position, page.id, kind=Kind.OTHER, url=page.url, date=page.date)
        notice.capture = page.capture
        return cls(page.position, reason, notice)


@dataclass(slots=True)
class Rejected:
    position: int
    reason: str
    damaged_file: bool = False
    """Nothing from here on in the file could be read."""


Record = Document | Skipped | Rejected
