"""One odd record of a web archive costs one reject, and its neighbours are read."""

import gzip
import hashlib
import random
import re
import tracemalloc

import pytest

from corpusmill.ingest.files.compression import zstd
from tests.ingest.archives import gzip_members, record, response
from tests.ingest.outcomes import outcomes

URL = "http://a.example/"
FIRST, SECOND, THIRD, FOURTH = (response(f"{URL}{n}", f"<p>page {n}</p>") for n in (1, 2, 3, 4))
SECOND_LOST = ["page 1", "rejected at 2", "page 3", "page 4"]
PACKINGS = {
    "plain": b"".join,
    "gzip members": lambda records: b"".join(gzip_members(records)),
    "gzip": lambda records: gzip.compress(b"".join(records)),
    "zstd frames": lambda records: b"".join(map(zstd.compress, records)),
}


@pytest.fixture(params=PACKINGS)
def read_packed(read, request):
    return lambda *records: outcomes(read("a.warc", PACKINGS[request.param](records)))


def longer(written, by):
    """A record whose Content-Length is wrong by so many bytes."""
    return re.sub(
        rb"(?<=Content-Length: )\d+", lambda n: b"%d" % (int(n[0]) + by), written, count=1
    )


def signed(written):
    head, _, rest = written.partition(b"\r\n\r\n")
    digest = hashlib.sha1(rest[:-4]).hexdigest().encode()
    return b"%b\r\nWARC-Block-Digest: sha1:%b\r\n\r\n%b" % (head, digest, rest)


@pytest.mark.parametrize(
    "odd",
    [
        longer(SECOND, -3),
        longer(SECOND, 30),
        longer(SECOND, len(THIRD) + 50),
        longer(SECOND, 10**12),
        longer(SECOND, -1000),
        SECOND.replace(b"Content-Length", b"Content-Width"),
        SECOND.replace(b"Length: ", b"Length: " + b"9" * 5000),
        SECOND[:-10],
        SECOND[:60],
        response(URL + "?" + "a" * 40_000, "<p>page 2"),
        response(URL + "?" + "a" * 40_000, FOURTH),
        response(URL + "?" + "a" * 2_000_000, "<p>page 2"),
        SECOND.replace(b"WARC-Date", b"Note: %b\r\nWARC-Date" % (b"a" * 40_000)),
        b"junk",
        b"WARC/ junk\r\n\r\nmore junk\r\n",
        bytes(5000),
        random.Random(0).randbytes(600_000),
    ],
    ids=range(17),
)
def test_odd_record_or_junk_costs_one_reject(read_packed, odd):
    assert read_packed(FIRST, odd, THIRD, FOURTH) == SECOND_LOST


@pytest.mark.parametrize("sign", [bytes, signed])
def test_every_wrong_length(read, sign):
    """Line ends are not missed. Without a digest, a length that ends with a later record holds."""
    ends = (len(THIRD), len(THIRD + FOURTH)) if sign is bytes else ()
    unnoticed = {end + more for end in (0, *ends) for more in range(5)}
    for by in set(range(-61, 2 * len(THIRD) + 20)) - unnoticed:
        content = FIRST + longer(sign(SECOND), by) + THIRD + FOURTH
        assert outcomes(read("a.warc", content)) == SECOND_LOST, by


@pytest.mark.parametrize("by", [1, 2, 4])
def test_length_may_include_the_closing_lines(read, by):
    assert outcomes(read("a.warc", longer(FIRST, by) + SECOND)) == ["page 1", "page 2"]


@pytest.mark.parametrize("sign", [bytes, signed])
@pytest.mark.parametrize("by", [-3, 30])
def test_wrong_length_of_the_first_and_the_last_record(read_packed, sign, by):
    found = read_packed(longer(sign(FIRST), by), SECOND, longer(sign(THIRD), by))
    assert found == ["rejected at 1", "page 2", "rejected at 3"]


def test_junk_at_both_ends(read_packed):
    assert read_packed(b"junk", FIRST, b"junk") == ["rejected at 1", "page 1", "rejected at 3"]


def test_digest_tells_a_cut_at_a_blank_line_from_a_wrong_length(read_packed):
    cut = signed(response(URL, "one\r\n\r\ntwo")).removesuffix(b"two\r\n\r\n")
    assert read_packed(FIRST, cut) == ["page 1", "damaged at 2"]


def test_cut_is_found_after_a_wrong_length(read):
    records = [FIRST, longer(SECOND, 10_000), THIRD, FOURTH]
    for content in (b"".join(records), b"".join(gzip_members(records))):
        assert outcomes(read("a.warc", content[:-30])) == [*SECOND_LOST[:3], "damaged at 4"]


@pytest.mark.parametrize("copies", [1, 30_000])
def test_downloaded_archive_is_one_record(read_packed, copies):
    download = response(URL + "a.warc", THIRD * copies, content_type="application/warc")
    assert read_packed(FIRST, download, SECOND) == ["page 1", "skipped", "page 2"]


def test_page_of_several_megabytes(read_packed):
    text = "tea " * 1_500_000
    assert read_packed(signed(record("resource", URL, text.encode(), "text/plain")), FIRST) == [
        text,
        "page 1",
    ]


def test_swallowed_videos_are_not_buffered(read):
    video = response(URL, bytes(20 << 20), content_type="video/mp4")
    content = longer(video, 10**9) + SECOND + video + longer(video, -3) + THIRD
    tracemalloc.start()
    try:
        found = outcomes(read("a.warc", content))
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()
    assert found == ["rejected at 1", "page 2", "skipped", "rejected at 4", "page 3"]


def test_long_http_header_is_read(read):
    assert outcomes(read("a.warc", response(URL, "<p>tea", cookie="a" * 40_000))) == ["tea"]
