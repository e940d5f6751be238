"""Web archives as crawlers write them: old WARC, zstd with a dictionary, WACZ and ARC."""

import io
from datetime import UTC, datetime

import pytest
from warcio.archiveiterator import ArchiveIterator

from corpusmill.ingest.files.compression import zstd
from corpusmill.ingest.files.listing import list_sources
from tests.ingest.archives import gzip_members, response, zipped
from tests.ingest.outcomes import flipped, outcomes

URL = "http://a.example/"
PAGES = [response(f"{URL}{n}", f"<p>page {n}</p>") for n in range(200)]
TEXTS = [f"page {n}" for n in range(200)]
WACZ = {
    "archive/data.warc.gz": b"".join(gzip_members(PAGES[:2])),
    "datapackage.json": b'{"profile": "data-package"}',
    "datapackage-digest.json": b'{"path": "datapackage.json"}',
    "indexes/index.idx": b'{"offset": 0}',
    "logs/crawl.log": b'{"message": "done"}',
    "pages/pages.jsonl": b'{"id": "1", "text": "listed"}',
    "pages/extraPages.jsonl": b'{"id": "2", "text": "listed"}',
}


def old_record(version, number):
    block = f"HTTP/1.1 200 OK\nContent-Type:\n text/html\n\n<p>page {number}</p>\n"
    return (
        f"WARC/{version}\nWARC-Type: response\nWARC-Target-URI: {URL}{number}\n"
        f"WARC-TREC-ID: web-{number}\nContent-Type: application/http;msgtype=response\n"
        f"content-length: {len(block)}\n\n{block}\n\n"
    )


@pytest.mark.parametrize("version", ["0.17", "0.18"])
def test_bare_line_feeds(read, version):
    records = read("a", old_record(version, 0) + old_record(version, 1), id_field="warc-trec-id")
    assert [(page.id, page.text) for page in records] == [("web-0", "page 0"), ("web-1", "page 1")]


def with_dictionary(pack):
    dictionary = zstd.train_dict(PAGES, 2048)
    stored = pack(dictionary.dict_content)
    frames = [zstd.compress(page, zstd_dict=dictionary) for page in PAGES]
    return b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored + b"".join(frames)


@pytest.mark.parametrize("pack", [bytes, zstd.compress])
def test_zstd_dictionary(read, pack):
    content = with_dictionary(pack)
    assert outcomes(read("a.warc.zst", content)) == TEXTS
    assert outcomes(read("a.warc.zst", content[:-5])) == [*TEXTS[:-1], "damaged at 200"]
    for broken in (content[:100], flipped(content, 7), flipped(content, 8), flipped(content, 16)):
        assert outcomes(read("a.warc.zst", broken)) == ["damaged at 1"]


@pytest.mark.parametrize("name", ["a.wacz", "a.zip"])
def test_wacz_gives_only_its_pages(read, name):
    assert outcomes(read(name, zipped(WACZ))) == TEXTS[:2]


def test_wacz_of_several(read):
    content = zipped({"a.wacz": zipped(WACZ), "datapackage.json": b'{"resources": []}'})
    assert outcomes(read("all.wacz", content)) == TEXTS[:2]


def test_unpacked_wacz(write, tmp_path):
    for name, content in WACZ.items():
        write(f"crawl/{name}", content)
    files = list_sources([str(tmp_path)], [], None).files
    assert [file.name for file in files] == ["crawl/archive/data.warc.gz"]


def test_pages_outside_a_wacz_are_documents(read):
    files = {name: WACZ[name] for name in ("datapackage.json", "pages/pages.jsonl")}
    assert "listed" in outcomes(read("a.zip", zipped(files)))


def arc_record(url, block, middle="text/html", more=0):
    return f"{url} 192.0.2.1 20050614070159 {middle} {len(block) + more}\n{block}\n".encode()


def arc_page(number, **options):
    block = f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>page {number}</p>"
    return arc_record(f"{URL}{number}", block, **options)


ARC_START = arc_record(
    "filedesc://a.arc", "1 0 Maker\nURL IP-address Archive-date Content-type Archive-length\n"
)


@pytest.mark.parametrize(
    ("name", "pack"), [("a.arc", list), ("a.arc.gz", gzip_members), ("unnamed", list)]
)
def test_arc(read, name, pack):
    lookup = arc_record("dns:a.example", "a.example. 60 IN A 192.0.2.1", "text/dns")
    content = b"".join(pack([ARC_START, lookup, arc_page(0), arc_page(1)]))
    records = read(name, content)
    assert outcomes(records) == ["skipped", "skipped", "page 0", "page 1"]
    assert records[2].date == datetime(2005, 6, 14, 7, 1, 59, tzinfo=UTC)
    assert records == read(name, content)
    other = [entry.rec_headers["uri"] for entry in ArchiveIterator(io.BytesIO(content))]
    assert [page.id for page in records[2:]] == other[2:]


@pytest.mark.parametrize("middle", ["text/html; charset=utf-8", "text/html 200 - - 140 a.arc"])
def test_arc_with_more_fields(read, middle):
    assert outcomes(read("a.arc", ARC_START + arc_page(0, middle=middle))) == ["skipped", "page 0"]


@pytest.mark.parametrize("more", [-3, 30, 10**9])
def test_arc_with_a_wrong_length(read, more):
    content = ARC_START + arc_page(0, more=more) + arc_page(1)
    assert outcomes(read("a.arc", content)) == ["skipped", "rejected at 2", "page 1"]


def test_arc_cut_anywhere(read):
    for size in range(1, len(arc_page(1)) - 1):
        content = ARC_START + arc_page(0) + arc_page(1)[:size]
        assert outcomes(read("a.arc", content)) == ["skipped", "page 0", "damaged at 3"], size
