import bz2
import gzip
import json
import lzma
from functools import partial

import pytest

from corpusmill.ingest.files import compression
from corpusmill.ingest.files.compression import zstd
from tests.ingest.outcomes import flipped, outcomes

each_compression = pytest.mark.parametrize(
    ("extension", "compress"),
    {
        "gz": partial(gzip.compress, mtime=0),
        "bz2": bz2.compress,
        "xz": lzma.compress,
        "zst": partial(zstd.compress, options={zstd.CompressionParameter.checksum_flag: 1}),
    }.items(),
)


@each_compression
def test_concatenated_members_are_all_read(read, extension, compress):
    long = "many words " * 300_000
    content = b"".join(map(compress, [b"", b"one\ntw", f"o\n{long}\n".encode(), b"last"]))
    assert outcomes(read(f"a.{extension}", content, "lines")) == ["one", "two", long, "last"]


@each_compression
def test_damage_in_a_later_member_is_never_taken_for_the_end(read, extension, compress):
    first, second = compress(b"one\n"), compress(b"two\n")
    for at in range(1, len(second)):
        found = outcomes(read(f"a.{extension}", first + flipped(second, at), "lines"))
        assert found in (["one", "two"], ["one", "damaged at 2"], ["one", "two", "damaged at 3"])
        found = outcomes(read(f"a.{extension}", first + second[:at], "lines"))
        assert found in (["one", "damaged at 2"], ["one", "two", "damaged at 3"])


def test_json_array_keeps_what_precedes_a_cut(read):
    content = gzip.compress(json.dumps([{"text": str(n)} for n in range(500)]).encode())
    *kept, last = outcomes(read("a.json.gz", content[:-100]))
    assert kept == list(map(str, range(len(kept))))
    assert len(kept) > 300
    assert last == f"damaged at {len(kept) + 1}"


def test_expansion_is_limited(read, monkeypatch):
    monkeypatch.setattr(compression, "_ALWAYS_ALLOWED_BYTES", 1000)
    content = gzip.compress(b"a " * 500_000)
    (record,) = read("a.txt.gz", content)
    assert record.damaged_file
    assert "input.max_expansion" in record.reason
    assert len(read("a.txt.gz", content, max_expansion=2000)[0].text) == 1_000_000
