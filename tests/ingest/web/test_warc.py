import base64
import gzip
import hashlib
import tracemalloc
import zlib
from dataclasses import replace

import brotli
import pytest

from corpusmill.corpus.document import Document, Kind, Link
from corpusmill.ingest.files.listing import list_sources
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.formats.records import read_records
from corpusmill.ingest.settings import InputSettings
from tests.ingest.archives import gzip_members, record, response, wat, wet
from tests.ingest.outcomes import flipped, outcomes

URL = "http://a.example/dir/page"
PAGES = [response(f"{URL}{n}", f"<p>page {n}</p>") for n in (1, 2, 3, 4)]
CAFE = "<p>café</p>".encode()
LATIN = "<p>café</p>".encode("latin-1")


def chunked(body):
    return b"3\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:3], len(body) - 3, body[3:])


def test_cut_anywhere_in_the_third_record(read):
    for size in range(1, len(PAGES[2]) - 4):
        records = read("a.warc", PAGES[0] + PAGES[1] + PAGES[2][:size])
        assert outcomes(records) == ["page 1", "page 2", "damaged at 3"], size


def test_flip_anywhere_in_the_third_gzip_member(read):
    first, second, third, fourth = gzip_members(PAGES)
    for at in (*range(4), *range(10, len(third) - 9), *range(len(third) - 8, len(third))):
        records = read("a.warc.gz", first + second + flipped(third, at) + fourth)
        assert outcomes(records) == ["page 1", "page 2", "damaged at 3"], at


def test_flip_in_a_plain_archive_spares_the_records_before(read):
    for at in range(len(PAGES[1])):
        found = outcomes(read("a.warc", PAGES[0] + flipped(PAGES[1], at) + PAGES[2]))
        assert found[0] == "page 1"
        assert found[-1] == "page 3" or found[-1].startswith("damaged")


@pytest.mark.parametrize("encode", [base64.b32encode, lambda digest: digest.hex().encode()])
def test_digest_reveals_flipped_bytes_in_a_plain_archive(read, encode):
    head, _, rest = PAGES[0].partition(b"\r\n\r\n")
    digest = encode(hashlib.sha1(rest[:-4]).digest())
    signed = b"%b\r\nWARC-Block-Digest: sha1:%b\r\n\r\n%b" % (head, digest, rest)
    records = read("a.warc", signed + signed.replace(b"page 1", b"pxge 1") + PAGES[2])
    assert outcomes(records) == ["page 1", "rejected at 2", "page 3"]


@pytest.mark.parametrize("lost", [b"WARC-Type", b"WARC-Target-URI", b"HTTP/1.1 200"])
def test_record_that_lacks_a_part_is_rejected(read, lost):
    content = PAGES[0].replace(lost, b"x" * len(lost)) + PAGES[1]
    assert outcomes(read("a.warc", content)) == ["rejected at 1", "page 2"]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (chunked(CAFE), {"transfer_encoding": "chunked"}),
        (CAFE, {"transfer_encoding": "chunked", "content_encoding": "gzip"}),
        (CAFE, {"content_encoding": "br"}),
        (chunked(gzip.compress(CAFE, mtime=0)), {"transfer_encoding": "gzip, chunked"}),
        (gzip.compress(CAFE, mtime=0) + b"\r\n", {"content_encoding": "gzip"}),
        (brotli.compress(CAFE), {"content_encoding": "br"}),
        (zlib.compress(CAFE), {"content_encoding": "deflate"}),
        (zlib.compress(CAFE)[2:-4], {"content_encoding": "deflate"}),
        (LATIN, {"content_type": "text/html; charset=windows-1252"}),
        (b'<meta charset="iso-8859-1">' + LATIN, {}),
        (CAFE, {"content_type": "text/html; charset=made-up"}),
        ("<p>café".encode("utf-16"), {}),
    ],
)
def test_encodings_of_a_body(read, body, headers):
    assert outcomes(read("a.warc", response(URL, body, **headers))) == ["café"]


@pytest.mark.parametrize(
    ("name", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)]
)
def test_broken_body_costs_its_record_only(read, name, compress):
    broken = response(URL, flipped(compress(CAFE), 12), content_encoding=name)
    assert outcomes(read("a.warc", broken + PAGES[1])) == ["rejected at 1", "page 2"]


@pytest.mark.parametrize(("name", "compress"), [("gzip", gzip.compress), ("br", brotli.compress)])
def test_body_is_limited_after_decompression(read, name, compress):
    content = response(URL, compress(b"a " * 100_000), content_encoding=name)
    assert "input.max_record_size" in read("a.warc", content, max_record_size="2KB")[0].reason


def test_what_is_no_page_is_skipped(read):
    others = [
        record("request", URL, b"GET / HTTP/1.1\r\n\r\n", "application/http; msgtype=request"),
        record("response", "dns:a.example", b"x", "text/dns"),
        response("http://a.example/robots.txt", b"Allow: /", content_type="text/plain"),
        response(URL, status=503),
        response(URL, b"\x89PNG", content_type="image/png"),
        response(URL, b"%PDF-1.4"),
    ]
    assert outcomes(read("a.warc", b"".join(others))) == ["skipped"] * 6


def test_video_is_not_buffered(read):
    content = PAGES[0] + response(URL, bytes(30 << 20), content_type="video/mp4") + PAGES[1]
    tracemalloc.start()
    try:
        assert outcomes(read("a.warc", content)) == ["page 1", "skipped", "page 2"]
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("status", "kind"), [(404, Kind.GONE), (410, Kind.GONE), (301, Kind.MOVED), (302, Kind.DETOUR)]
)
def test_notices(read, status, kind):
    (notice,) = read("a.warc", response(URL, status=status, location="../new"))
    assert notice.kind == kind
    assert notice.canonical == (None if kind == Kind.GONE else "http://a.example/new")


def test_wet_and_wat_describe_the_same_capture(read):
    address = "http://BÜCHER.example:80/#x"
    content = (
        response(address) + wet(address, "one\ntwo") + wat(address, "A &amp; B", [("b", "to b")])
    )
    page, text, metadata = read("a.warc", content)
    assert page.id == text.id == metadata.id == "http://xn--bcher-kva.example/"
    assert page.date == text.date == metadata.date
    assert (text.kind, text.text) == (Kind.EXTRACT, "one\n\ntwo")
    assert (metadata.title, [*metadata.links]) == ("A & B", [Link(page.id + "b", "", "to b")])


def test_pages_that_are_filled_together_come_out_as_each_alone(read):
    bodies = [
        "<h1>Tea</h1><p>Tea number {0} is green.</p><nav><a href=/{0}>More</a></nav>",
        "<div hidden>Hidden {0}</div>",
        "<meta http-equiv=refresh content='0;url=/{0}'>",
        "<meta name=robots content=noindex><p>{0}",
        "<div>" * 5000,
        "",
    ]
    records = [response(f"{URL}{n}", bodies[n % 6].format(n)) for n in range(150)]
    records[::7] = [wet(f"{URL}{n}", f"Text {n}") for n in range(0, 150, 7)]
    alone = [replace(read("a.warc", each)[0], position=n) for n, each in enumerate(records, 1)]
    *together, last = read("a.warc", b"".join(records) + PAGES[0][:-10])
    assert together == alone
    assert outcomes([last]) == ["damaged at 151"]


LONG_URL, MANY_LINKS = f"{URL}/{'a' * 20_000}/", [(f"p{n}", "x") for n in range(500)]
GROWING = {
    "copied tags": response(URL, "<p>" + "".join(f"<b id={n}>" for n in range(150)) + "<p>x" * 300),
    "long base": response(LONG_URL, "".join(f"<a href={href}>x</a>" for href, _ in MANY_LINKS)),
    "long base in WAT": wat(LONG_URL, "Title", MANY_LINKS),
}


@pytest.mark.parametrize("name", GROWING)
def test_small_records_that_grow_large_are_not_held_together(write, name):
    def peak_bytes(copies):
        (file,) = list_sources([write("a.warc", PAGES[0] + GROWING[name] * copies)], [], None).files
        tracemalloc.start()
        try:
            records = read_records(Split(file), InputSettings())
            positions = [each.position for each in records if isinstance(each, Document)]
            assert positions == list(range(1, copies + 2))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak_bytes(1)  # loads the kernels
    assert peak_bytes(20) < 120 << 20
