import gzip

import pytest

from corpusmill.ingest.files import members
from tests.ingest.archives import response, tar, zipped
from tests.ingest.outcomes import flipped, outcomes

each_archive = pytest.mark.parametrize(("name", "pack"), [("a.tar", tar), ("a.zip", zipped)])
TEXTS = {"1.txt": b"one", "2.txt": b"two", "3.txt": b"three"}
SITE_DATA = {"data.csv": b"x,y\n1,2\n", "manifest.json": b'{"name": "x"}', "robots.txt": b"Allow:"}


@each_archive
def test_members_have_their_own_formats(read, name, pack):
    files = {
        "./a.txt": b"plain",
        "b.jsonl.gz": gzip.compress(b'{"id": 7, "text": "json"}\n{'),
        "c.zip": zipped({"in/d.warc": response("http://a.example/", "page")}),
        "e.png": b"\x89PNG",
        "__MACOSX/._a.txt": b"\0",
    }
    records = read(name, pack(files))
    assert outcomes(records) == ["plain", "json", "rejected at 3", "page", "skipped"]
    assert [record.id for record in records[:2]] == ["a.txt", "7"]
    assert records[2].reason.startswith("b.jsonl.gz line 2: not JSON")


@each_archive
def test_format_applies_to_members(read, name, pack):
    content = pack({"a.dat": b"one\ntwo\n", "b.tar": tar({"c": b"three"})})
    assert outcomes(read(name, content, "lines")) == ["one", "two", "three"]


@each_archive
def test_nesting_is_limited(read, name, pack):
    (record,) = read(name, pack({name: pack(TEXTS)}), max_archive_nesting=1)
    assert "input.max_archive_nesting" in record.reason


def test_names_stay_distinct_and_readable(read):
    files = dict.fromkeys(["caf\udce9.txt", "caf\udce8.txt", "../up.txt", "/top.txt"], b"x")
    ids = [record.id for record in read("a.tar", tar(files))]
    assert ids == [r"caf\xe9.txt", r"caf\xe8.txt", "up.txt", "top.txt"]
    unflagged = zipped({"cafXX.txt": b"x"}).replace(b"XX", "é".encode())
    assert read("a.zip", unflagged)[0].id == "café.txt"


@pytest.mark.parametrize("size", [2048, 2100, 2562])
def test_tar_cut_off_keeps_earlier_members(read, size):
    assert outcomes(read("a.tar", tar(TEXTS)[:size])) == ["one", "two", "damaged at 3"]


def test_a_garbled_tar_header_is_damage(read):
    for at in range(1024, 1536):
        if not 1024 + 154 <= at < 1024 + 156:  # what ends the checksum's digits is never read
            assert outcomes(read("a.tar", flipped(tar(TEXTS), at))) == ["one", "damaged at 2"]


@pytest.mark.parametrize("size", [1536, 2048, 2100])
def test_a_tar_cut_within_a_long_name_is_damaged(read, size):
    content = tar({"1.txt": b"one", "long" * 40 + ".txt": b"two"})
    assert outcomes(read("a.tar", content[:size])) == ["one", "damaged at 2"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("start", "stop", "expected"),
    [
        (0, 512, ["damaged at 1"]),
        (1024, 1536, ["one", "damaged at 2"]),
        (1024, 2048, ["one", "damaged at 2"]),
    ],
)
def test_zeros_within_a_tar_are_not_its_end(read, pack, start, stop, expected):
    content = bytearray(tar(TEXTS))
    content[start:stop] = bytes(stop - start)
    assert outcomes(read("a.tar", pack(content))) == expected


@pytest.mark.parametrize("padding", [0, 3 << 20])
def test_a_tar_may_end_in_zeros_but_not_in_another_tar(read, padding):
    first = tar(TEXTS) + bytes(padding)
    assert outcomes(read("a.tar", first)) == ["one", "two", "three"]
    records = read("a.tar", first + tar({"4.txt": b"four"}))
    assert outcomes(records) == ["one", "two", "three", "damaged at 4"]
    assert "--ignore-zeros" in records[-1].reason


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.tgz", gzip.compress(tar(TEXTS), mtime=0)), ("a.zip", zipped(TEXTS))],
    ids=["tgz", "zip"],
)
def test_no_flip_or_cut_loses_a_member_silently(read, name, content):
    for at in range(2, len(content)):
        for spoiled in (flipped(content, at), content[:at]):
            found = outcomes(read(name, spoiled))
            assert found == ["one", "two", "three"] or found[-1] == f"damaged at {len(found)}"


@pytest.mark.parametrize("page_first", [False, True])
def test_data_of_a_site_is_skipped(read, page_first):
    page = {"index.html": b"<p>page", "posts.jsonl": b'{"text": "post"}'}
    records = read("a.tar", tar(page | SITE_DATA if page_first else SITE_DATA | page))
    assert sorted(outcomes(records)) == ["page", "post", "skipped", "skipped", "skipped"]


@pytest.mark.parametrize("most_waiting", [10, 1000])
def test_without_pages_a_wrong_text_field_rejects_every_record(read, monkeypatch, most_waiting):
    monkeypatch.setattr(members, "_MOST_WAITING", most_waiting)
    records = read("a.tar", tar({"a.jsonl": b'{"abstract": "x"}\n' * 150}))
    assert outcomes(records) == [f"rejected at {n}" for n in range(1, 151)]
    assert "input.text_field" in records[0].reason


def test_edge_file_in_an_archive_is_reported(read):
    assert "--links" in read("a.tar", tar({"links.tsv": b"a\tb\n"}))[0].reason
