"""The requests that many tiny input files cost, against an S3 server on loopback."""

import threading

import pytest

import corpusmill
from corpusmill.ingest.files.listing import list_sources
from corpusmill.ingest.files.streams import open_stored

TEXTS = {f"{n // 2}/deep/{n}.txt": f"tea {n}" for n in range(40)} | {"0/deep/empty.txt": ""}
A_ROOT = {"in/root/corpusmill.json": "{}", "in/root/snapshots/1.json": "{}", "in/root/a.txt": "x"}


@pytest.fixture(scope="module")
def bucket(server):
    server.put("tiny", {f"in/{name}": text for name, text in TEXTS.items()} | A_ROOT)
    return "s3://tiny/in"


@pytest.fixture
def requests(server, bucket, monkeypatch):
    seen = []
    monkeypatch.setattr(server, "fails", lambda request: seen.append(request.path))
    return seen


@pytest.mark.parametrize("pattern", ["", "/**/*.txt"])
def test_listing_takes_no_request_for_each_folder(bucket, requests, pattern):
    files = list_sources([bucket + pattern], [], None).files
    assert [file.name for file in files] == sorted(TEXTS)
    assert len(requests) < 20


def test_a_task_reads_each_file_with_one_request_and_several_at_a_time(
    server, bucket, tmp_path, monkeypatch
):
    asked, together = [], threading.Barrier(4)

    def wait_for_others(request):
        if "/deep/" in request.path and "empty" not in request.path:
            asked.append(request.path)
            if request.path.startswith(("/tiny/in/11/", "/tiny/in/12/")):
                together.wait(timeout=20)

    monkeypatch.setattr(server, "fails", wait_for_others)
    corpusmill.build(bucket, tmp_path / "root", stages="ingest", spark=False)
    rows = corpusmill.open(tmp_path / "root").view("documents").to_pylist()
    assert {row["id"]: row["text"] for row in rows} == TEXTS
    assert len(asked) == 40 + 1  # the driver tries the first
    assert not together.broken


@pytest.mark.parametrize("now", [b"one", b"one, two and three"])
def test_an_object_is_read_whole_although_its_size_has_changed_since_the_listing(server, now):
    server.put("changing", {"a.txt": b"one, two"})
    (file,) = list_sources(["s3://changing/a.txt"], [], None).files
    server.put("changing", {"a.txt": now})
    with open_stored(file) as stream:
        assert stream.read() == now
