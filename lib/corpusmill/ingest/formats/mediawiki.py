"""MediaWiki XML dumps. An article's id is its title. Positions count pages from 1."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote
from xml.parsers import expat

from corpusmill.corpus.document import Document, Kind, Link, Record, Rejected, Skipped
from corpusmill.ingest.files.rejections import too_deep, too_large
from corpusmill.ingest.files.streams import CHUNK_BYTES
from corpusmill.ingest.formats.fields import FieldReader
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.formats.wikitext import Site, redirect_target, render, unclosed
from corpusmill.ingest.settings import InputSettings

_Page = dict[str, str | None]
"""The text of a page's elements, by the names in `_KEPT`. None for one that is too large."""

_KEPT: dict[tuple[str, ...], str] = {
    **{("siteinfo", name): name for name in ("base", "case")},
    ("namespaces", "namespace"): "namespace",
    **{("page", name): name for name in ("title", "ns")},
    ("page", "id"): "page_id",
    **{("revision", name): name for name in ("timestamp", "text")},
    ("contributor", "username"): "contributor",
}


@dataclass
class _PageCollector:
    """Expat's handlers. Of a page's revisions the last stands, and no text grows past the limit."""

    settings: InputSettings
    site: Site = field(default_factory=Site)
    finished: list[_Page] = field(default_factory=list)
    _path: list[str] = field(default_factory=list)
    _page: _Page = field(default_factory=dict)
    _chunks: list[str] = field(default_factory=list)
    _size: int = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._path and name != "mediawiki":
            raise ValueError(f"not a MediaWiki dump (its root element is <{name}>)")
        if len(self._path) >= self.settings.max_nesting:
            raise OSError(too_deep(0, self.settings).reason)
        self._path.append(name)
        self._chunks, self._size = [], 0
        if name == "redirect":
            self._page["redirect"] = attributes.get("title", "")

    def characters(self, text: str) -> None:
        self._size += len(text)
        if self._size <= self.settings.max_record_bytes:
            self._chunks.append(text)

    def end(self, name: str) -> None:
        key = _KEPT.get(tuple(self._path[-2:]))
        self._path.pop()
        text = "".join(self._chunks) if self._size <= self.settings.max_record_bytes else None
        self._chunks = []
        if name == "page":
            self.finished.append(self._page)
            self._page = {}
        elif key == "namespace" and text:
            self.site.namespaces.add(text.lower())
        elif key == "base" and text:
            self.site.base = text.rpartition("/")[0] + "/"
        elif key == "case":
            self.site.capitalises = text == "first-letter"
        elif key and key not in ("namespace", "base"):
            self._page[key] = text


def read_mediawiki(reading: Reading) -> Iterator[Record]:
    pages = _PageCollector(reading.settings)
    fields = FieldReader(reading.split.file, reading.settings, only_named=True)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = pages.start, pages.end
    parser.CharacterDataHandler = pages.characters
    position, chunk, failure = 0, b" ", None
    while chunk and not failure:
        chunk = reading.stream.read1(CHUNK_BYTES)
        try:
            parser.Parse(chunk, not chunk)
        except (expat.ExpatError, ValueError, LookupError, OSError) as error:
            failure = error
        for page in pages.finished:
            position += 1
            yield _record(position, page, pages.site, fields)
        pages.finished.clear()
    if failure and not position and not pages.site.base and not isinstance(failure, OSError):
        cause = str(failure)
        yield Rejected(1, cause if "MediaWiki" in cause else f"not a MediaWiki dump ({cause})")
    elif failure:
        raise OSError(str(failure))


def _record(position: int, page: _Page, site: Site, fields: FieldReader) -> Record:
    settings = fields.settings
    title, source = page.get("title") or "", page.get("text", "")
    if page.get("ns", "0") != "0" or ("ns" not in page and site.article(title) is None):
        return Skipped(position, "not an article")
    if source is None:
        return too_large(position, settings)
    if unclosed(source) > settings.max_nesting:
        return too_deep(position, settings)
    redirect = page.get("redirect") or redirect_target(source)
    try:
        text, headings, links = ("", "", list[Link]()) if redirect else render(source, site)
    except RecursionError:
        return too_deep(position, settings)
    url = site.base and site.base + quote(title.replace(" ", "_"), safe="/:(),'!*@;$~")
    record = fields.document(position, page | {"id": title, "text": text, "url": url})
    if isinstance(record, Document):
        record.headings, record.links = headings or None, links
        if record.id != title:
            record.alias = title
        if redirect:
            record.kind, record.canonical = Kind.MOVED, site.article(redirect)
    return record
