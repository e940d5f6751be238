"""What a record of a web archive says about its address."""

import base64
import hashlib
import re
from contextlib import suppress
from datetime import datetime

from corpusmill.corpus.document import Capture, Document, Kind, Record, Rejected, Skipped
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.rejections import too_large
from corpusmill.ingest.formats.dates import read_date
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html import UnreadPage, decode_page
from corpusmill.ingest.web.http_body import decode_body, is_cut_short
from corpusmill.ingest.web.robots import read_robots
from corpusmill.ingest.web.urls import is_web_address, normal_url, plain_url
from corpusmill.ingest.web.warc_entry import HttpHead, WarcEntry
from corpusmill.ingest.web.wat import fill_from_wat

_NOT_A_PAGE, _FOR_CRAWLERS = "not a page", "robots.txt or sitemap"
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_PAGE_TYPES = (*_HTML_TYPES, "text/plain", "")
_PAGE_STATUSES, _NOT_MODIFIED = (200, 203), 304
_KIND_BY_STATUS = {
    404: Kind.GONE,
    410: Kind.GONE,
    451: Kind.WITHHELD,
    301: Kind.MOVED,
    308: Kind.MOVED,
}
_KIND_BY_STATUS |= dict.fromkeys((302, 303, 307), Kind.DETOUR)
_REDIRECTS = (Kind.MOVED, Kind.DETOUR)
_HTML_START = re.compile(rb"(?i)\s*<(!doctype html|html|head|body)\b")
_BINARY_START = re.compile(rb"(?!\xff\xfe|\xfe\xff|\0?<)[^<\0]{0,512}\0|%PDF-")
_SITEMAP_START = re.compile(rb"(?s)[^<]{0,16}(?:<[?!].{0,1000}?>\s*){0,4}+<(urlset|sitemapindex)\b")
_CRAWLER_FILE = re.compile(
    r"(?i)\w+://[^/]+/(robots\.txt|([^?]*/)?sitemaps?([._-]?(index|\d+))*\.(txt|xml)(\.gz)?)(\?|$)"
)
_HEX = re.compile(r"(?:[0-9a-fA-F]{8}){4,}")


def interpret(position: int, entry: WarcEntry, settings: InputSettings) -> Record | UnreadPage:
    """The caller fills an unread page, and passes every record through `with_named_headers`."""
    kind = entry.header("WARC-Type").lower()
    is_wat = kind == "metadata" and "json" in entry.header("Content-Type")
    target = entry.header("WARC-Target-URI").strip("<> ")
    if not kind or (kind == "response" and not target):
        return Rejected(position, f"the record has no WARC-{'Target-URI' if kind else 'Type'}")
    is_capture = is_wat or kind in ("response", "revisit", "resource", "conversion")
    if not is_capture or not is_web_address(target):
        return Skipped(position, f"{kind[:20]} record")
    url = plain_url(target, "") or normal_url(target)
    if url is None:
        return Rejected(position, f"the target URI is malformed: {target[:100]!r}")
    if _CRAWLER_FILE.match(url):
        return Skipped(position, _FOR_CRAWLERS)
    if entry.differs_from_digest():
        return Rejected(position, "the content does not match its WARC-Block-Digest")

    page = Document(position, url, url=url, date=_date(entry.header("WARC-Date")))
    capture = page.capture = Capture(_record_id(entry.header("WARC-Record-ID")))
    if kind == "revisit":
        return _revisit(page, capture, entry, settings)
    return _content(page, capture, entry, is_wat, settings)


def with_named_headers(record: Record, entry: WarcEntry, settings: InputSettings) -> Record:
    """Take a document's language and id from the WARC headers that the settings name."""
    if not isinstance(record, Document):
        return record
    if settings.language_field and not record.declared_language:
        record.declared_language = entry.header(settings.language_field)
    return _with_own_id(record, entry, settings)


def _content(
    page: Document, capture: Capture, entry: WarcEntry, is_wat: bool, settings: InputSettings
) -> Record | UnreadPage:
    kind, content_type = entry.header("WARC-Type").lower(), entry.header("Content-Type")
    position, head = page.position, HttpHead(200, ())
    if kind == "response" and "application/http" in content_type.lower():
        try:
            head = entry.read_http()
        except ValueError as error:
            return Rejected(position, str(error))
        if head.status not in _PAGE_STATUSES:
            return _from_status(page, head)
        content_type = head.value("content-type")
    media_type, robots = _media_type(content_type), head.values("x-robots-tag")
    capture.payload_digest = _digest(entry.header("WARC-Payload-Digest"))
    capture.truncated = bool(entry.header("WARC-Truncated") or entry.header("WARC-Segment-Number"))
    if not is_wat and media_type not in _PAGE_TYPES:
        return _no_page(page, entry, media_type, _NOT_A_PAGE)

    stored = entry.content(settings.max_record_bytes)
    if stored is None:
        return too_large(position, settings)
    encodings = head.value("transfer-encoding"), head.value("content-encoding")
    try:
        body, is_whole = decode_body(stored, *encodings, settings.max_record_bytes)
    except DAMAGE as error:
        return Rejected(position, f"the body cannot be decompressed: {error}")
    if len(body) > settings.max_record_bytes:
        return too_large(position, settings)
    if is_wat or kind == "conversion":
        capture.payload_digest = None  # it is not that of the page
    if is_wat:
        return fill_from_wat(page, body, settings)
    if kind == "conversion" and media_type not in _HTML_TYPES:
        page.kind, page.text = Kind.EXTRACT, _as_paragraphs(body.decode(errors="replace"))
        return page
    if _SITEMAP_START.match(body):
        return _no_page(page, entry, media_type, _FOR_CRAWLERS)
    if (not media_type and not _HTML_START.match(body)) or _BINARY_START.match(body):
        return _no_page(page, entry, media_type, _NOT_A_PAGE)

    capture.payload_digest = capture.payload_digest or _digest_of(stored)
    is_short = is_cut_short(stored, head.value("content-length"), *encodings)
    capture.truncated = capture.truncated or is_short or not is_whole
    if media_type != "text/plain":
        return UnreadPage(page, decode_page(body, content_type, settings), page.id, robots)
    if read_robots(robots).noindex and not settings.noindex_pages:
        page.kind = Kind.NOINDEX
    else:
        page.text = decode_page(body, content_type, settings)
    return page


def _revisit(page: Document, capture: Capture, entry: WarcEntry, settings: InputSettings) -> Record:
    """Only the payload is that of the original. A status or a header that is given holds."""
    head = HttpHead(200, ())
    with suppress(ValueError):  # the standard lets a revisit go without a block
        head = entry.read_http()
    if head.status not in (*_PAGE_STATUSES, _NOT_MODIFIED):
        return _from_status(page, head)
    if (media_type := _media_type(head.value("content-type"))) not in _PAGE_TYPES:
        return _no_page(page, entry, media_type, _NOT_A_PAGE)
    if read_robots(head.values("x-robots-tag")).noindex and not settings.noindex_pages:
        page.kind = Kind.NOINDEX
        return page

    page.kind, capture.is_revisit = Kind.REVISIT, True
    capture.payload_digest = _digest(entry.header("WARC-Payload-Digest"))
    is_not_modified = head.status == _NOT_MODIFIED or "not-modified" in entry.header("WARC-Profile")
    if is_not_modified and capture.payload_digest == _digest_of(b""):
        capture.payload_digest = None  # some crawlers digest the empty body of the 304
    capture.refers_to = _record_id(entry.header("WARC-Refers-To"))
    original = entry.header("WARC-Refers-To-Target-URI").strip("<> ")
    capture.refers_to_url = normal_url(original, page.id) or original
    capture.refers_to_date = _date(entry.header("WARC-Refers-To-Date"))
    return page


def _no_page(page: Document, entry: WarcEntry, media_type: str, reason: str) -> Skipped:
    """JSON retires nothing, since a page's scripts often fetch it from the page's own address."""
    is_response = entry.header("WARC-Type").lower() in ("response", "revisit")
    if not is_response or "json" in media_type:
        return Skipped(page.position, reason)
    return Skipped.in_place_of(page, reason)


def _from_status(page: Document, head: HttpHead) -> Record:
    """A response that is no page may still retire its address, or point links elsewhere."""
    kind = _KIND_BY_STATUS.get(head.status)
    if kind in _REDIRECTS:
        page.canonical = normal_url(head.value("location"), page.id)
        if page.canonical in (None, page.id):
            kind = None
    if kind is None:
        return Skipped(page.position, f"HTTP status {head.status}")
    page.kind = kind
    return page


def _with_own_id(page: Document, entry: WarcEntry, settings: InputSettings) -> Record:
    """A redirect keeps its address, by which links find it."""
    name = settings.id_field
    if not name or page.kind in _REDIRECTS:
        return page
    if own := entry.header(name).strip():
        page.id, page.alias = own, page.url
    elif name.lower().startswith("warc-") and page.kind <= Kind.EXTRACT:
        return Rejected(page.position, f"the record has no {name} header. See input.id_field.")
    return page


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _date(header: str) -> datetime | None:
    try:
        return read_date(header, None)
    except ValueError:
        return None


def _record_id(header: str) -> str | None:
    return header.strip("<> ") or None


def _digest(header: str) -> str | None:
    """Normalise a digest: crawlers write base 32 or base 16, with the algorithm or without."""
    algorithm, _, value = header.strip().rpartition(":")
    if _HEX.fullmatch(value):
        value = base64.b32encode(bytes.fromhex(value)).decode()
    value = value.upper().rstrip("=")
    return f"{algorithm.lower().replace('-', '') or 'sha1'}:{value}" if value else None


def _digest_of(payload: bytes) -> str:
    digest = hashlib.sha1(payload, usedforsecurity=False).digest()
    return f"sha1:{base64.b32encode(digest).decode()}"


def _as_paragraphs(text: str) -> str:
    """In extracted text every line is a block of its own, so each must end a sentence."""
    return "\n\n".join(filter(None, map(str.strip, text.split("\n"))))
