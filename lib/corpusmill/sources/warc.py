"""Web archives: WARC, and Common Crawl's WET and WAT. Positions count records from 1."""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fastwarc.warc import ArchiveIterator, WarcRecord

from corpusmill.corpus.document import Document, Kind, Record, Rejected, Skipped
from corpusmill.sources.compression import DAMAGE
from corpusmill.sources.dates import read_date
from corpusmill.sources.html import as_paragraphs, decode_page, fill_page
from corpusmill.sources.http_body import decode_body
from corpusmill.sources.reading import Reading
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.streams import too_large
from corpusmill.sources.urls import is_web_address, normal_url
from corpusmill.sources.wat import fill_from_wat

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_NOTICES = {404: Kind.GONE, 410: Kind.GONE, 301: Kind.MOVED, 308: Kind.MOVED}
_NOTICES |= dict.fromkeys((302, 303, 307), Kind.DETOUR)
_HTML_START = re.compile(rb"(?i)\s*<(!doctype html|html|head|body)\b")
_BINARY_START = re.compile(rb"(?!\xff\xfe|\xfe\xff|\0?<)[^<\0]{0,512}\0|%PDF-")
_DIGEST = re.compile(r"sha1:(?:[A-Z2-7]{32}|[0-9a-f]{40})")
_MOST_DIGESTED_BYTES = 8 << 20
"""A record is buffered to be checked, before anything says whether it is a page."""


class _Counting(io.RawIOBase):
    """Hands over what is at hand, so that damage further on spoils no record before it."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._position = stream, 0
        self.failure: Exception | None = None
        self._recent = deque[bytes](maxlen=4)

    def read(self, size: int = -1) -> bytes:
        try:
            chunk = self._stream.read1(size)
        except Exception as error:
            self.failure = error
            raise
        self._position += len(chunk)
        self._recent.append(chunk)
        return chunk

    def tell(self) -> int:
        return self._position

    def runs_on_after(self, tail: bytes) -> bool:
        """Whether a record's last bytes were just read, but not the blank line that ends it."""
        recent = b"".join(self._recent)
        return bool(tail) and tail in recent and tail + b"\r\n\r\n" not in recent


def read_warc(reading: Reading) -> Iterator[Record]:
    head = reading.stream.peek(40).lstrip()[:40]
    if not b"WARC/".startswith(head[:5]):
        yield Rejected(1, f"not a web archive (it starts with {head!r})")
        return
    source = _Counting(reading.stream)
    records = ArchiveIterator(source, parse_http=False, stream_detect=False)
    held: list[Record] = []  # a record's length proves right only when the next one starts
    tail = b""
    try:
        for position, record in enumerate(records, 1):
            yield from held
            held, tail = [], b""
            if not (record.headers.get("Content-Length") or "").isdigit():
                raise EOFError("a record's header is cut off, or gives no Content-Length")
            block = _Block(record, unchecked=reading.stream.seekable())
            outcome = _interpret(position, record, block, reading.settings)
            block.finish()  # the library takes a file cut short for a whole one
            held, tail = [outcome], block.tail
    except (*DAMAGE, ValueError) as error:
        if not source.failure and source.runs_on_after(tail):
            raise OSError("a record does not end where its Content-Length says") from None
        yield from held
        # The library turns every failure of its source, also the storage's, into its own.
        raise source.failure or OSError(str(error)) from None
    yield from held


class _Block:
    """The content of a record, which is read once if at all."""

    def __init__(self, record: WarcRecord, unchecked: bool) -> None:
        """`unchecked`: the file is not compressed, so that no checksum has vouched for it."""
        self._record, self._read_bytes, self._unchecked = record, 0, unchecked
        self.tail = b""

    def differs_from_digest(self) -> bool:
        if not self._unchecked or self._record.content_length > _MOST_DIGESTED_BYTES:
            return False
        digest = self._record.headers.get("WARC-Block-Digest") or ""
        return bool(_DIGEST.fullmatch(digest)) and not self._record.verify_block_digest()

    def content(self, limit_bytes: int) -> bytes | None:
        if self._record.content_length > limit_bytes:
            return None
        content = self._record.reader.read()
        self._read_bytes, self.tail = len(content), content[-64:]
        self.finish()
        return content

    def finish(self) -> None:
        self._read_bytes += self._record.consume()
        if self._read_bytes < self._record.content_length:
            raise EOFError("a record is cut off")


def _interpret(position: int, record: WarcRecord, block: _Block, settings: InputSettings) -> Record:
    kind = (record.headers.get("WARC-Type") or "").lower()
    content_type = record.headers.get("Content-Type") or ""
    is_wat = kind == "metadata" and "json" in content_type
    target = (record.headers.get("WARC-Target-URI") or "").strip("<> ")
    if not kind or (kind == "response" and not target):
        return Rejected(position, f"the record has no WARC-{'Target-URI' if kind else 'Type'}")
    if not (is_wat or kind in ("response", "resource", "conversion")) or not is_web_address(target):
        return Skipped(position, f"{kind[:20]} record")
    url = normal_url(target)
    if url is None:
        return Rejected(position, f"the target URI is malformed: {target[:100]!r}")
    if block.differs_from_digest():
        return Rejected(position, "the content does not match its WARC-Block-Digest")
    page = Document(position, url, url=url)
    with suppress(ValueError):
        page.date = read_date(record.headers.get("WARC-Date"), None)

    encodings = "", ""
    if kind == "response" and "application/http" in content_type.lower():
        try:
            record.is_http = True  # the library knows only one spelling of the type
            record.parse_http(auto_decode="none", max_header_len=1 << 20, quirks_mode=True)
        except (OSError, ValueError) as error:
            return Rejected(position, f"the HTTP header cannot be read: {error}")
        headers = record.http_headers
        if headers is None or headers.status_code is None:
            return Rejected(position, "the response has no HTTP status line")
        if not 200 <= headers.status_code < 300:
            return _notice(page, headers.status_code, headers.get("Location"))
        content_type = headers.get("Content-Type") or ""
        encodings = headers.get("Transfer-Encoding") or "", headers.get("Content-Encoding") or ""
    media_type = content_type.partition(";")[0].strip().lower()
    if not is_wat and media_type not in (*_HTML_TYPES, "text/plain", ""):
        return Skipped(position, "not a page")

    body = block.content(settings.max_record_bytes)
    try:
        body = body and decode_body(body, *encodings, settings.max_record_bytes)
    except DAMAGE as error:
        return Rejected(position, f"the body cannot be decompressed: {error}")
    if body is None or len(body) > settings.max_record_bytes:
        return too_large(position, settings)
    if is_wat:
        return fill_from_wat(page, body, settings)
    unmarked = not media_type and not _HTML_START.match(body)
    if kind != "conversion" and (unmarked or _BINARY_START.match(body)):
        return Skipped(position, "not a page")
    if kind == "conversion" and media_type not in _HTML_TYPES:
        page.kind, page.text = Kind.EXTRACT, as_paragraphs(body.decode(errors="replace"))
    elif media_type == "text/plain":
        page.text = decode_page(body, content_type, settings)
    else:
        return fill_page(page, decode_page(body, content_type, settings), url, settings)
    return page


def _notice(page: Document, status: int, location: str | None) -> Record:
    """A response that is no page may still retire its address, or point links elsewhere."""
    kind = _NOTICES.get(status)
    if kind in (Kind.MOVED, Kind.DETOUR):
        page.canonical = normal_url(location or "", page.id)
        if page.canonical in (None, page.id):
            kind = None
    if kind is None:
        return Skipped(page.position, f"HTTP status {status}")
    page.kind = kind
    return page
