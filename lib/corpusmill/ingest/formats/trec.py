"""TREC SGML: `<DOC>` elements whose children are fields, or that wrap a web page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from corpusmill.corpus.document import Document, Record, Rejected
from corpusmill.ingest.files.rejections import not_utf8
from corpusmill.ingest.formats.blocks_of_lines import Block, read_blocks
from corpusmill.ingest.formats.fields import FieldReader
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.formats.sgml_entities import replace_entities
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html import decode_page, fill_page
from corpusmill.ingest.web.urls import folder_url, is_web_address, normal_url

DOC_START = re.compile(rb"<DOC(?:\s[^<>]*)?>", re.IGNORECASE)
_DOC_END = re.compile(rb"</DOC\s*>", re.IGNORECASE)
_WEB_HEADER = re.compile(rb"<DOCNO>([^<]*)</DOCNO>.{0,1000}?<DOCHDR>(.*?)</DOCHDR>", re.I | re.S)
_TAG = re.compile(r"<(/?)([A-Za-z][\w.-]*+)([^<>]*+)>|<!--[^<>]*-->|<!\[CDATA\[|\]\]>")
_TITLES = ("title", "headline", "head", "hl", "ti", "doctitle")
_BODIES = ("leadpara", "lp", "text")
_MOST_OPEN = 16


def read_trec(reading: Reading) -> Iterator[Record]:
    fields = FieldReader(reading.split.file, reading.settings, only_named=True)
    for block in read_blocks(reading, DOC_START, "TREC SGML: there is no <DOC>"):
        if isinstance(block, Rejected):
            yield block
            continue
        yield _record(block, fields)
        line, at = block.line, 0
        for stray in islice(_DOC_END.finditer(block.content), 1, None):
            line, at = line + block.content.count(b"\n", at, stray.start()), stray.start()
            yield Rejected(line, "this </DOC> closes a document that no <DOC> opened")


def _record(block: Block, fields: FieldReader) -> Record:
    end = _DOC_END.search(block.content)
    if end is None:
        return Rejected(block.line, "the <DOC> is not closed")
    content = block.content[: end.start()]
    if header := _WEB_HEADER.search(content, 0, 1 << 16):
        return _web_page(block.line, header, content[header.end() :], fields.settings)
    try:
        return fields.document(block.line, _elements(content.decode()))
    except UnicodeDecodeError:
        return not_utf8(block.line)


def _web_page(line: int, header: re.Match[bytes], body: bytes, settings: InputSettings) -> Record:
    """As in WT10g and GOV2: the address and the HTTP header, then the page as it was served."""
    name, http = (part.decode(errors="replace").strip() for part in header.groups())
    address = next(filter(is_web_address, http.split()[:1]), None)
    url = address and normal_url(address)
    content_type = re.search(r"(?im)^content-type:(.*)", http)
    markup = decode_page(body, content_type and content_type[1], settings)
    page = Document(line, name, url=url, alias=url)
    return fill_page(page, markup, url or folder_url(name), settings)


def _elements(markup: str) -> dict[str, str]:
    """The text within each kind of element, at any depth, with the markup removed."""
    texts: dict[str, list[str]] = defaultdict(list)
    closed = {name.lower() for name in re.findall(r"</([\w.-]+)", markup)}
    inside: list[str] = []
    loose, at = [], 0
    for tag in (*_TAG.finditer(markup), None):
        text = markup[at : tag.start() if tag else None]
        for name in set(inside):
            texts[name].append(text)
        if not {"docno", "docid", *_TITLES} & set(inside):
            loose.append(text)
        if tag is None:
            break
        at, name = tag.end(), (tag[2] or "").lower()
        gap = "\n\n" if name in ("p", *_BODIES, *_TITLES) else " "
        for chunks in (loose, *(texts[name] for name in inside)):
            chunks.append(gap)
        if name == "doc" and (named := re.search(r"""\bid=["']?([^\s"']+)""", tag[3])):
            texts["docno"].append(named[1])  # as Gigaword has it
        elif tag[1] and name in inside:
            del inside[inside.index(name) :]
        elif not tag[1] and name in closed and len(inside) < _MOST_OPEN:
            inside.append(name)
    record = {name: replace_entities("".join(chunks)).strip() for name, chunks in texts.items()}
    bodies = [record[name] for name in _BODIES if name in record]
    title = next((record[name] for name in _TITLES if record.get(name)), "")
    text = "\n\n".join(bodies) if bodies else replace_entities("".join(loose)).strip()
    # DOCID is a serial number where both stand. Judgments name DOCNO.
    named_id = {"id": record["docno"]} if "docno" in record else {}
    return record | named_id | {"text": text, "title": " ".join(title.split())}
