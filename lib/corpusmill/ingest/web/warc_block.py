"""The block of a record in a web archive, and whether it ends where its header says."""

import base64
import hashlib
import re

from corpusmill.ingest.files.lookahead import Lookahead
from corpusmill.ingest.web.byte_search import find_marker
from corpusmill.ingest.web.warc_headers import BLANK_LINE, Syntax

_DIGEST = re.compile(r"sha1:(?:[A-Z2-7]{32}|[0-9a-f]{40})")
_START_BYTES = 1 << 20
_AFTER_BYTES = 1 << 10


class WrongLengthError(Exception):
    """The source is left at or before the next record, even if the length reached past that."""


class Block:
    def __init__(
        self, source: Lookahead, syntax: Syntax, length: int, digest: str, line_end: bytes
    ) -> None:
        """`source` is at the start of the block. `digest` and `line_end` are its header's."""
        self._source, self._syntax, self._digest = source, syntax, digest
        self._closing = line_end * syntax.closing_lines
        self._is_finished = False
        self.length = length
        self.start = source.peek(min(length, _START_BYTES))
        """The first megabyte, which is all of most blocks."""

    def read(self, offset: int = 0) -> bytes:
        """The block from `offset` to its end. It can be read only before `finish`."""
        if len(self.start) == self.length:
            return self.start[offset:]
        return self._source.peek(self.length - offset, offset)

    @property
    def has_digest(self) -> bool:
        return bool(_DIGEST.fullmatch(self._digest))

    def matches_digest(self, content: bytes) -> bool:
        digest = hashlib.sha1(content, usedforsecurity=False).digest()
        spellings = (digest.hex(), base64.b32encode(digest).decode())
        return self._digest.removeprefix("sha1:") in spellings

    def finish(self) -> None:
        """Skip the block. Raises WrongLengthError, or EOFError if the file is cut off within it.

        What looks like a record within the block is either content, as in an archive that the
        crawler downloaded, or a neighbour that a wrong length has swallowed. Only the end of the
        block tells which, so the source waits at that record while it looks ahead.
        """
        if self._is_finished:
            return
        self._is_finished = True
        left = self.length - self._skip_plain_content()
        left -= self._source.skip_to(self._syntax.next_start, left)
        if left and not self._source.peek(1):
            if self._source.damage or not self._is_whole_but_shorter(self.length - left):
                raise EOFError("a record is cut off")
            raise WrongLengthError
        is_there = not left or self._source.peek(1, left - 1)
        if not is_there or not self._ends_before(self._source.peek(_AFTER_BYTES, left), left > 0):
            raise WrongLengthError
        self._source.skip(left)

    def _skip_plain_content(self) -> int:
        """Skip bytes among which no record can start, faster than a pattern. Returns how many."""
        marker = self._syntax.marker
        found = find_marker(self.start, marker)
        size = found if found >= 0 else max(len(self.start) - len(marker), 0)
        self._source.skip(size)
        return size

    def _ends_before(self, after: bytes, holds_record: bool) -> bool:
        rest = after.lstrip(b"\r\n")
        is_before_record = not rest or bool(self._syntax.start.match(rest))
        if is_before_record and not holds_record:
            return True
        if self.has_digest and len(self.start) == self.length:
            return self.matches_digest(self.start)
        if is_before_record:
            return True
        # Junk follows a sound record, or else a wrong length ends at a blank line by chance.
        return after.startswith(self._closing) and not holds_record and _has_body(self.start)

    def _is_whole_but_shorter(self, size: int) -> bool:
        """Whether the file, which ends `size` bytes into the block, ends as a record does."""
        if size > len(self.start) or not self.start.endswith(self._closing):
            return False
        content = self.start.removesuffix(self._closing)
        if self.has_digest:
            return self.matches_digest(content)
        # One line end, or the blank line after an HTTP header, is as likely to precede a cut.
        return len(self._closing) > 2 and content.startswith(b"HTTP/") and _has_body(content)


def _has_body(block: bytes) -> bool:
    return not block.startswith(b"HTTP/") or bool(BLANK_LINE.search(block))
