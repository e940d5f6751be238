"""Web archives: WARC, and Common Crawl's WET and WAT. Positions count records from 1."""

import io
import re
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


class _Counting(io.RawIOBase):
    """Hands over what is at hand, so that damage further on spoils no record before it."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._position = stream, 0
        self.failure: Exception | None = None

    def read(self, size: int = -1) -> bytes:
        try:
            chunk = self._stream.read1(size)
        except Exception as error:
            self.failure = error
            raise
        self._position += len(chunk)
        return chunk

    def tell(self) -> int:
        return self._position


def read_warc(reading: Reading) -> Iterator[Record]:
    head = reading.stream.peek(40).lstrip()[:40]
    if not b"WARC/".startswith(head[:5]):
        yield Rejected(1, f"not a web archive (it starts with {head!r})")
        return
    source = _Counting(reading.stream)
    records = ArchiveIterator(source, parse_http=False, stream_detect=False)
    try:
        for position, record in enumerate(records, 1):
            if record.headers.get("Content-Length") is None:
                raise EOFError("a record's header is cut off")
            yield _read(position, record, reading.settings)
    except (OSError, ValueError) as error:
        # The library turns every failure of its source, also the storage's, into its own.
        raise source.failure or OSError(str(error)) from None


def _read(position: int, record: WarcRecord, settings: InputSettings) -> Record:
    """Reads to the record's end, since the library takes a file cut short for a whole one."""
    block = _Block(record)
    outcome = _interpret(position, record, block, settings)
    block.finish()
    return outcome


class _Block:
    """The content of a record, which is read once if at all."""

    def __init__(self, record: WarcRecord) -> None:
        self._record, self._read_bytes = record, 0

    def content(self, limit_bytes: int) -> bytes | None:
        if self._record.content_length > limit_bytes:
            return None
        content = self._record.reader.read()
        self._read_bytes = len(content)
        self.finish()
        return content

    def finish(self) -> None:
        self._read_bytes += self._record.consume()
        if self._read_bytes < self._record.content_length:
            raise EOFError("a record is cut off")


def _interpret(position: int, record: WarcRecord, block: _Block, settings: InputSettings) -> Record:
    kind = (record.headers.get("WARC-Type") or "unknown").lower()
    content_type = record.headers.get("Content-Type") or ""
    is_wat = kind == "metadata" and "json" in content_type
    target = (record.headers.get("WARC-Target-URI") or "").strip("<> ")
    if not (is_wat or kind in ("response", "resource", "conversion")) or not is_web_address(target):
        return Skipped(position, f"{kind[:20]} record")
    url = normal_url(target)
    if url is None:
        return Rejected(position, f"the target URI is malformed: {target[:100]!r}")
    page = Document(position, url, url=url)
    with suppress(ValueError):
        page.date = read_date(record.headers.get("WARC-Date"), None)

    encodings = "", ""
    if kind == "response" and "application/http" in content_type.lower():
        try:
            record.parse_http(auto_decode="none", max_header_len=1 << 20, quirks_mode=True)
        except (OSError, ValueError) as error:
            return Rejected(position, f"the HTTP header cannot be read: {error}")
        headers = record.http_headers
        if not 200 <= (headers.status_code or 0) < 300:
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
    if not media_type and kind != "conversion" and not _HTML_START.match(body):
        return Skipped(position, "not a page")
    if kind == "conversion" and media_type not in _HTML_TYPES:
        page.kind, page.text = Kind.EXTRACT, as_paragraphs(body.decode(errors="replace"))
    elif media_type == "text/plain":
        page.text = decode_page(body, content_type, settings)
    else:
        return fill_page(page, decode_page(body, content_type, settings), url, settings)
    return page


def _notice(page: Document, status: int | None, location: str | None) -> Record:
    """A response that is no page may still retire its address, or point links elsewhere."""
    kind = _NOTICES.get(status or 0)
    if kind in (Kind.MOVED, Kind.DETOUR):
        page.canonical = normal_url(location or "", page.id)
        if page.canonical in (None, page.id):
            kind = None
    if kind is None:
        return Skipped(page.position, f"HTTP status {status}")
    page.kind = kind
    return page
