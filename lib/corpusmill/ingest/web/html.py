"""Web pages: title, text, headings, date and links."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from resiliparse.parse.encoding import bytes_to_str, detect_encoding
from w3lib import encoding as w3

from corpusmill.corpus.document import Document, Hrefs, Kind, Record, Rejected
from corpusmill.ingest.files.rejections import too_large
from corpusmill.ingest.files.streams import read_whole
from corpusmill.ingest.formats.dates import read_date
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html_head import Head
from corpusmill.ingest.web.html_limits import parse_within_limits
from corpusmill.ingest.web.links import add_links
from corpusmill.ingest.web.page_language import declared_language
from corpusmill.ingest.web.page_text.extract import PageText, ParsedPage, extract
from corpusmill.ingest.web.page_text.model import shipped_model
from corpusmill.ingest.web.page_text.nodes import read_nodes
from corpusmill.ingest.web.robots import read_robots
from corpusmill.ingest.web.urls import folder_url, name_of, normal_url

UNDECODED = "pages with bytes that their encoding lacks"

_HOME_PAGE = re.compile(r"\w+://[^/]+/((index|default)\.\w+)?(\?(utm_|ref=).*)?")
_DATE_NAMES = ("article:published_time", "article:modified_time", "date", "dc.date", "dcterms.date")
_MOST_OPEN_BYTES = 16 << 20
"""Once the open pages take this much, they are filled before the next is parsed."""


class UnreadPage(NamedTuple):
    """A document that is yet to be completed from its HTML."""

    document: Document
    markup: str
    address: str
    """What relative links start from."""
    robots_headers: Sequence[str] = ()


class _OpenPage(NamedTuple):
    """A page that is to be indexed. It has been parsed, and its tree is gone."""

    unread: UnreadPage
    parsed: ParsedPage
    base: str
    nofollow: bool

    @property
    def size_bytes(self) -> int:
        """Its markup does not tell: the parser copies unclosed tags, and links repeat the base."""
        data, table = self.parsed.nodes
        return data.nbytes + table.nbytes + len(self.base) * len(table)


def read_html(reading: Reading) -> Iterator[Record]:
    """One file of a site that is saved as a folder."""
    content, settings = read_whole(reading.stream, reading.settings), reading.settings
    if content is None:
        yield too_large(1, settings)
        return
    address = folder_url(reading.split.file.plain_name)
    page = Document(1, reading.file_id, alias=name_of(address, settings.strip_extension))
    yield fill_page(page, decode_page(content, None, settings), address, settings)


def decode_page(content: bytes, content_type: str | None, settings: InputSettings) -> str:
    """Decode by the byte-order mark, the HTTP header, the meta tag or else `input.encoding`."""
    if content[-5:].lower() == b"<meta":  # w3lib aborts on a page that is cut just there
        content += b" "
    in_header = w3.http_content_type_encoding(content_type)
    if in_header or w3.html_body_declared_encoding(content) or w3.read_bom(content)[0]:
        return w3.html_to_unicode(content_type, content)[1]
    if not settings.is_utf8:
        return w3.html_to_unicode(f"text/html; charset={settings.encoding}", content)[1]
    # A generator, so that the detector runs only if UTF-8 fails. It mistakes that in short texts.
    detected = (detect_encoding(page) or "utf-8" for page in [content])
    return bytes_to_str(content, "utf-8", "replace", detected)


def fill_page(page: Document, markup: str, address: str, settings: InputSettings) -> Record:
    """Complete a document from its HTML. `address` is what relative links start from."""
    (record,) = _fill_together([_open(UnreadPage(page, markup, address), settings)], settings)
    return record


def fill_pages(pages: Iterable[UnreadPage], settings: InputSettings) -> Iterator[Record]:
    """Complete documents from their HTML. Several at once are faster, as `extract` explains."""
    unread = iter(pages)
    while records := _fill_together(_open_some(unread, settings), settings):
        yield from records


def _open_some(pages: Iterator[UnreadPage], settings: InputSettings) -> list[_OpenPage | Record]:
    outcomes, size_bytes = [], 0
    for page in pages:
        outcomes.append(outcome := _open(page, settings))
        if isinstance(outcome, _OpenPage):
            size_bytes += outcome.size_bytes
        if size_bytes >= _MOST_OPEN_BYTES:
            break
    return outcomes


def _fill_together(outcomes: list[_OpenPage | Record], settings: InputSettings) -> list[Record]:
    opened = [each for each in outcomes if isinstance(each, _OpenPage)]
    model = shipped_model() if settings.html_text == "main" else None
    for page, found in zip(opened, extract([each.parsed for each in opened], model), strict=True):
        _fill(page, found, settings)
    return [each.unread.document if isinstance(each, _OpenPage) else each for each in outcomes]


def _open(unread: UnreadPage, settings: InputSettings) -> _OpenPage | Record:
    """Parse a page. One whose text is not wanted is a finished record at once."""
    page, markup, address, robots_headers = unread
    tree = parse_within_limits(markup, address, page.position, settings)
    if isinstance(tree, Rejected):
        return tree
    head = Head(tree)
    base = _base(head.base, address)
    if head.refresh and (target := normal_url(head.refresh, base)) not in (None, address):
        page.kind, page.hrefs = Kind.MOVED, Hrefs(head.base, head.refresh, ())
        page.canonical = target and name_of(target, settings.strip_extension)
        return page
    robots = read_robots([*robots_headers, *head.robots])
    if robots.noindex and not settings.noindex_pages:
        page.kind = Kind.NOINDEX
        return page
    page.declared_language = declared_language(tree, head.metas, settings.language_field)
    return _OpenPage(unread, ParsedPage(read_nodes(tree), head), base, robots.nofollow)


def _fill(opened: _OpenPage, found: PageText, settings: InputSettings) -> None:
    page, head, base = opened.unread.document, opened.parsed.head, opened.base
    page.text, page.page_characters = found.text, found.all_characters
    page.title = head.title
    page.headings = found.headings or None
    page.canonical = _canonical(head.canonical, base, opened.unread.address, settings)
    for name in _DATE_NAMES:
        if page.date is None and name in head.metas:
            with suppress(ValueError):
                page.date = read_date(head.metas[name], settings.day_first)
    page.fields = {name: head.metas.get(name.lower()) for name in settings.named_fields}

    written = add_links(page, found.anchors, base, opened.nofollow, settings)
    page.hrefs = Hrefs(head.base, head.canonical, written)
    if "\ufffd" in page.text:
        page.remarks = [*page.remarks, UNDECODED]


def relocate(page: Document, address: str, settings: InputSettings) -> None:
    """Make the references of a page lead where they would, had it been served at this address."""
    if page.hrefs is None or not (page.hrefs.canonical or page.links):
        return
    base = _base(page.hrefs.base, address)
    if page.kind == Kind.MOVED:
        page.canonical = normal_url(page.hrefs.canonical or "", base)
    else:
        page.canonical = _canonical(page.hrefs.canonical, base, address, settings)
    page.links = [
        link if href is None else link._replace(target=normal_url(href, base) or link.target)
        for link, href in zip(page.links, page.hrefs.links, strict=True)
    ]


def _base(href: str | None, address: str) -> str:
    return (href and normal_url(href, address)) or address


def _canonical(href: str | None, base: str, address: str, settings: InputSettings) -> str | None:
    """Many sites name their home page on every page, by mistake."""
    url = href and normal_url(href, base)
    if not url or (_HOME_PAGE.fullmatch(url) and not _HOME_PAGE.fullmatch(address)):
        return None
    return name_of(url, settings.strip_extension)
