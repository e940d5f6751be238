import bz2
import gzip
import json
import lzma
import tempfile
from functools import partial

import ncompress
import pytest

from corpusmill.errors import CorpusmillError
from corpusmill.ingest.files import compression
from corpusmill.ingest.files.compression import zstd
from tests.ingest.archives import tar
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


def test_zstd_with_a_long_window(read):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    content = compressor.compress(b'{"text": "one"}\n') + compressor.flush()
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(content)
    assert outcomes(read("comments.zst", content)) == ["one"]


@pytest.mark.parametrize("name", ["a.trec.Z", "la0101.z", "fr0104.0z", "fr0104.2Z", "plain"])
@pytest.mark.parametrize("is_gzip", [False, True])
def test_trec_disks(read, name, is_gzip):
    compress = gzip.compress if is_gzip else ncompress.compress
    content = compress(b"<DOC><DOCNO>A</DOCNO><TEXT>one</TEXT></DOC>")
    assert outcomes(read(name, content)) == ["one"]


def test_unix_compress_in_an_archive(read, rng):
    """Enough to fill the table of codes, and to have it cleared."""
    lines = [f"line {number}" for number in rng.integers(1 << 60, size=40_000)]
    member = ncompress.compress("\n".join(lines).encode())
    content = ncompress.compress(tar({"a.Z": member, "b": b"last"}))
    assert outcomes(read("all.tar.Z", content, "lines")) == [*lines, "last"]


@pytest.mark.parametrize("rest", [b"", b"\x9f..", b"\x90a\xc4\x28\xf8" + b"\xff" * 9])
def test_damaged_unix_compress(read, rest):
    assert outcomes(read("a.Z", b"\x1f\x9d" + rest, "lines")) == ["damaged at 1"]


def test_unix_compress_stops_at_the_limit_on_expansion(read, monkeypatch):
    monkeypatch.setattr(compression, "_ALWAYS_ALLOWED_BYTES", 1000)
    content = ncompress.compress(b"a " * 500_000)
    (record,) = read("a.txt.Z", content, max_expansion=10)
    assert record.damaged_file
    assert "input.max_expansion" in record.reason
    assert len(read("a.txt.Z", content, max_expansion=2000)[0].text) == 1_000_000


def test_full_temporary_folder_is_no_damage(read, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "write", full)
    with pytest.raises(CorpusmillError, match="TMPDIR"):
        read("a.txt.Z", ncompress.compress(b"one"))


def test_a_gzip_header_with_several_fields_may_straddle_two_reads(read, monkeypatch):
    monkeypatch.setattr(compression, "_INPUT_BYTES", 61)
    header = b"\x1f\x8b\x08\x0c" + bytes(6) + b"\x04\x00LX\x00\x00" + b"name\x00"
    content = b"".join(header + gzip.compress(b'{"text": "%d"}\n' % n)[10:] for n in range(200))
    assert [record.text for record in read("a.jsonl.gz", content)] == list(map(str, range(200)))
