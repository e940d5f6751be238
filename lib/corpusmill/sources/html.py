"""Web pages: title, text, headings, date and links."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from corpusmill.corpus.document import Document, Link, Record
from corpusmill.sources.dates import read_date
from corpusmill.sources.reading import Reading
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.streams import read_whole, too_deep, too_large
from corpusmill.sources.urls import NO_PAGE, folder_url, name_of, normal_url, plain_url

NOFOLLOW = "links dropped as nofollow"
UNDECODED = (
    "pages with bytes that their encoding lacks; for those that name none, set input.encoding"
)

# Extracting text takes time by the square of the depth of elements such as these.
_BLOCKS = (
    *("div", "section", "article", "aside", "nav", "main", "header", "footer", "blockquote"),
    *("center", "table", "ul", "ol", "dl", "h1", "h2", "h3", "h4", "h5", "h6"),
)
_BLOCK_STARTS = [ord(name[0]) << 8 | ord(name[1]) for name in _BLOCKS]
_BLOCK_TAG = re.compile(rf"<(/?)(?:{'|'.join(_BLOCKS)})\b", re.IGNORECASE)
_NOT_MARKUP = re.compile(r"<script\b.*?(?:</script|\Z)|<!--.*?(?:-->|\Z)", re.I | re.DOTALL)
_HOME_PAGE = re.compile(r"\w+://[^/]+/((index|default)\.\w+)?(\?(utm_|ref=).*)?")
_DATE_NAMES = ("article:published_time", "article:modified_time", "date", "dc.date", "dcterms.date")
_ANCHOR_CHARACTERS = 1000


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
    """By its byte-order mark, its HTTP header, its meta tag or else `input.encoding`."""
    if not (http_content_type_encoding(content_type) or html_body_declared_encoding(content)):
        content_type = f"text/html; charset={'utf-8' if settings.is_utf8 else settings.encoding}"
    return html_to_unicode(content_type, content)[1]


def as_paragraphs(text: str) -> str:
    """In extracted text every line is a block of its own, so each must end a sentence."""
    return "\n\n".join(filter(None, map(str.strip, text.split("\n"))))


def fill_page(page: Document, markup: str, address: str, settings: InputSettings) -> Record:
    """Complete a document from its HTML. `address` is what relative links start from."""
    if _is_deeper(markup, settings.max_nesting):
        return too_deep(page.position, settings)
    tree = HTMLTree.parse(markup)
    select = partial(_select, tree)
    text = ""
    if settings.html_text == "main":
        text = extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
    page.text = as_paragraphs(
        text.strip() or extract_plain_text(tree, list_bullets=False, alt_texts=False)
    )
    page.title = " ".join((tree.title or "").split())
    headings = (" ".join(heading.text.split()) for heading in select("h1,h2,h3,h4,h5,h6"))
    page.headings = "\n\n".join(filter(None, headings)) or None

    metas: dict[str, str] = {}
    base = canonical = None
    for element in select("meta[content],base[href],link[rel~=canonical i][href]"):
        if element.tag == "meta":
            name = element.getattr("name") or element.getattr("property") or ""
            metas.setdefault(name.lower(), element["content"])
        elif element.tag == "base":
            base = base or normal_url(element["href"], address)
        else:
            canonical = canonical or element["href"]
    base = base or address
    canonical = canonical and normal_url(canonical, base)
    # Many sites name their home page on every page, by mistake.
    if canonical and (_HOME_PAGE.fullmatch(address) or not _HOME_PAGE.fullmatch(canonical)):
        page.canonical = name_of(canonical, settings.strip_extension)
    for name in () if page.date else filter(metas.__contains__, _DATE_NAMES):
        with suppress(ValueError):
            page.date = page.date or read_date(metas[name], settings.day_first)
    page.fields = {name: metas.get(name.lower()) for name in settings.kept_fields}

    anchors = ((a["href"], a.getattr("rel", ""), a.text) for a in select("a[href],area[href]"))
    add_links(page, anchors, base, metas.get("robots", ""), settings)
    if "\ufffd" in page.text:
        page.remarks = [*page.remarks, UNDECODED]
    return page


def _is_deeper(markup: str, limit: int) -> bool:
    def deeper(text: str) -> bool:
        slashes = _BLOCK_TAG.findall(text)
        depths = accumulate(slashes, lambda at, slash: max(at + (-1 if slash else 1), 0), initial=0)
        return len(slashes) > limit and max(depths) > limit

    return (
        _block_tags_at_most(markup) > limit
        and deeper(markup)
        and deeper(_NOT_MARKUP.sub("", markup))
    )


def _block_tags_at_most(markup: str) -> int:
    """Tags that start with the same two letters as a block's, at a tenth of the pattern's cost."""
    data = np.frombuffer(markup.encode(errors="replace") + b"  ", np.uint8)
    tags = np.flatnonzero(data == ord("<"))
    starts = (data[tags + 1] | 32).astype(np.int32) << 8 | data[tags + 2] | 32
    return int(np.isin(starts, _BLOCK_STARTS, kind="table").sum())


def _select(tree: Any, selector: str) -> list[Any]:
    """The slice is taken in one pass. Iterating the library's list runs the query at each step."""
    return tree.document.query_selector_all(selector)[:]


def add_links(
    page: Document,
    anchors: Iterable[tuple[str, str, str]],
    base: str,
    robots: str,
    settings: InputSettings,
) -> None:
    """Take links given as href, rel and text."""
    links, remarks = [], []
    page_nofollow = re.search(r"\b(nofollow|none)\b", robots.lower().replace(":none", ""))
    targets: dict[str, str | None] = {}
    origin = "/".join(base.split("/", 3)[:3])
    for href, rel, text in anchors:
        if (page_nofollow or (rel and "nofollow" in rel.lower())) and not settings.nofollow_links:
            remarks.append(NOFOLLOW)
            continue
        href = href.partition("#")[0]
        if href not in targets:
            url = plain_url(href, origin) or normal_url(href, base)
            targets[href] = url and name_of(url, settings.strip_extension)
        if target := targets[href]:
            links.append(Link(target, "", " ".join(text[:_ANCHOR_CHARACTERS].split())))
        else:
            remarks.append(NO_PAGE)
    page.links, page.remarks = links, remarks
