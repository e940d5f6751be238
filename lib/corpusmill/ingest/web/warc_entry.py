"""One record of a web archive: its headers, its HTTP head and its content."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from corpusmill.ingest.web.warc_block import Block
from corpusmill.ingest.web.warc_headers import BLANK_LINE, named_fields

_STATUS_LINE = re.compile(rb"HTTP/\S*[ \t]+(\d{3})\b")
_INTERIM = (100, 102, 103)
_MOST_DIGESTED_BYTES = 8 << 20
"""A record is buffered to be checked, before anything says whether it is a page."""


@dataclass(frozen=True)
class HttpHead:
    status: int
    headers: Sequence[tuple[str, str]]

    def values(self, name: str) -> list[str]:
        """The value of every header with this name, which is given in lower case."""
        return [value for key, value in self.headers if key.lower() == name]

    def value(self, name: str) -> str:
        return next(iter(self.values(name)), "")


class WarcEntry:
    """Its content is read once, if at all."""

    def __init__(self, fields: Mapping[str, str], block: Block, unchecked: bool) -> None:
        """`unchecked`: the file is not compressed, so that no checksum has vouched for it."""
        self._fields, self._block, self._unchecked = fields, block, unchecked
        self._content_offset = 0
        self.size_bytes = block.length

    def header(self, name: str) -> str:
        """The value of a WARC header in any letter case, or an empty string if there is none."""
        return self._fields.get(name.lower(), "")

    def read_http(self) -> HttpHead:
        """Leaves the body as the content. Raises ValueError with a reason for the reject."""
        head = self._next_head()
        start = self._block.start
        while head.status in _INTERIM and _STATUS_LINE.match(start, self._content_offset):
            head = self._next_head()
        return head

    def _next_head(self) -> HttpHead:
        start, offset = self._block.start, self._content_offset
        status = _STATUS_LINE.match(start, offset)
        if status is None:
            raise ValueError("the response has no HTTP status line")
        end = BLANK_LINE.search(start, offset)
        if end is None and len(start) < self._block.length:
            raise ValueError("the HTTP header cannot be read: it is longer than 1 MB")
        self._content_offset = end.end() if end else len(start)
        return HttpHead(int(status[1]), named_fields(start[offset : self._content_offset]))

    def differs_from_digest(self) -> bool:
        block = self._block
        if not self._unchecked or block.length > _MOST_DIGESTED_BYTES:
            return False
        return block.has_digest and not block.matches_digest(block.read())

    def content(self, limit_bytes: int) -> bytes | None:
        if self._block.length - self._content_offset > limit_bytes:
            return None
        content = self._block.read(self._content_offset)
        self._block.finish()  # so that no time goes into content of the wrong length
        return content
