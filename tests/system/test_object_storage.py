"""Inputs and roots in S3, against a server on loopback."""

import json
import re
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import compress
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import corpusmill
from corpusmill.store.checked_file import _CheckedFile
from corpusmill.store.storage import storage_at
from tests.pipeline.test_damage import flip
from tests.support.roots import (
    ALL_TABLES,
    DEMO,
    INDEX_TABLES,
    Decoded,
    assert_same,
    build_records,
    demo_records,
    jsonl,
)
from tests.system.object_store import KEY, SECRET, shorten_retries
from tests.system.processes import cli, cli_json

MISHAPS = Path(__file__).with_name("mishaps.py")

FIRST = [{"id": "a", "text": "cat"}, {"id": "b", "text": "dog"}]
SECOND = [{"id": "a", "text": "fish"}, {"id": "c", "text": "bird"}]


@pytest.fixture(scope="module")
def built(server):
    """The objects of a bucket with a root, whose input is in another bucket."""
    server.put("input", {"corpus/day 1.jsonl": jsonl(FIRST)})
    server.put("built", {})
    setting = f"storage.endpoint={server.endpoint}"
    cli("build", "s3a://input/corpus", "--out", "s3a://built/r", "--stages=idf", "--set", setting)
    return server.contents("built")


@pytest.fixture
def bucket(server, built):
    name = uuid.uuid4().hex
    server.put(name, built | {"2.jsonl": jsonl(SECOND), "ids.txt": b"b\n"})
    return name


@pytest.fixture(scope="module")
def expected(spark, tmp_path_factory):
    return Decoded(build_records(spark, tmp_path_factory.mktemp("fresh"), SECOND, stages="idf"))


def second_day(bucket):
    at = f"s3://{bucket}"
    return "refresh", f"{at}/r", f"{at}/2.jsonl", "--delete", f"{at}/ids.txt"


def found(bucket):
    hits = corpusmill.open(f"s3://{bucket}/r").search("cat dog fish bird ant")
    return sorted(hit["id"] for hit in hits)


def assert_no_credentials(*texts):
    assert not [text for text in texts if KEY in str(text) or SECRET in str(text)]


def test_refresh_search_and_gc(server, bucket, expected, no_java):
    root = f"s3://{bucket}/r"
    done = cli(*second_day(bucket))
    assert not cli_json(*second_day(bucket), env=no_java)["published"]
    assert [hit["id"] for hit in cli_json("search", root, "fish")] == ["a"]

    server.put(bucket, {"r/tables/idf/mine.txt": b"mine"})
    before = server.contents(bucket)
    assert_no_credentials(done.stdout, done.stderr, *before.values())
    removed = cli_json("gc", root, "--keep", 1)
    assert removed["snapshots"] == [1]
    assert any(name.startswith("tables/") for name in removed["files"])
    assert before.keys() - server.contents(bucket) == {f"r/{name}" for name in removed["files"]}
    assert corpusmill.verify(root)["problems"] == []
    assert_same(Decoded(corpusmill.open(root)), expected, INDEX_TABLES)


def test_a_cold_search_takes_few_requests_in_few_rounds(server, in_process, tmp_path):
    settings = {"spark.task_memory": "64KB"}
    local = build_records(None, tmp_path, demo_records(), stages="idf", settings=settings)
    assert local.status()["segments"] > 3
    server.put_folder("cold", tmp_path / "root")
    query = "the sun and moon ocean"
    with server.counting_rounds() as rounds:
        hits = corpusmill.open("s3://cold").search(query, snippets=True)
    assert hits == local.search(query, snippets=True) and len(hits) == 10
    assert len(rounds) <= 8 and sum(map(len, rounds)) <= 40, rounds


def test_large_files_are_read_in_parts_and_checked(server, in_process, tmp_path, monkeypatch):
    monkeypatch.setattr("corpusmill.store.checksums.SMALL_FILE_BYTES", 0)
    monkeypatch.setattr("corpusmill.store.checked_file._TAIL_BYTES", 0)
    local = build_records(None, tmp_path, demo_records(), stages="idf")
    server.put_folder("parts", tmp_path / "root")
    remote = corpusmill.open("s3://parts")
    assert remote.search('"the sun" tea', boolean=True, snippets=True) == local.search(
        '"the sun" tea', boolean=True, snippets=True
    )
    assert remote.table("unit_lengths") == local.table("unit_lengths")

    flip(next(tmp_path.glob("root/tables/unit_postings/*/*")))
    server.put_folder("flipped", tmp_path / "root")
    with pytest.raises(corpusmill.CorpusmillError, match=r"unit_postings.*is damaged"):
        corpusmill.open("s3://flipped").table("unit_postings")


def test_arrow_reads_no_table_file_in_a_thread_of_its_own(server, bucket, monkeypatch):
    """Such a thread holds Python's objects, and aborts the process if it drops one at exit."""
    monkeypatch.setattr("corpusmill.store.checksums.SMALL_FILE_BYTES", 0)
    threads, read = set(), _CheckedFile.read

    def noted(file, size_bytes):
        threads.add(threading.get_ident())
        return read(file, size_bytes)

    monkeypatch.setattr(_CheckedFile, "read", noted)
    assert corpusmill.open(f"s3://{bucket}/r").table("documents").num_rows == 2
    assert threads == {threading.get_ident()}


def test_of_racing_puts_exactly_one_succeeds(bucket):
    storage, contents = storage_at(f"s3://{bucket}/r"), [b"a", b"b", b"c", b"d"]
    with ThreadPoolExecutor() as pool:
        won = list(pool.map(partial(storage.create, "prize"), contents))
    assert list(compress(contents, won)) == [storage.read("prize")]


@pytest.mark.long
def test_of_two_racing_writers_one_publishes(server, bucket, tmp_path):
    server.put(bucket, {f"{id}.jsonl": jsonl([{"id": id, "text": "ant"}]) for id in "xy"})
    start = [sys.executable, MISHAPS, "race", tmp_path, "refresh", f"s3://{bucket}/r"]
    commands = [[*start, f"s3://{bucket}/{id}.jsonl"] for id in "xy"]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(partial(subprocess.run, capture_output=True, text=True), commands))
    codes = [done.returncode for done in runs]
    assert sorted(codes) == [0, 4], [done.stderr for done in runs]
    assert found(bucket) == ["a", "b", "xy"[codes.index(0)]]


def test_a_put_whose_answer_is_lost_is_no_conflict(server, bucket, monkeypatch):
    lost = []

    def first_snapshot(request):
        if request.method == "PUT" and "/snapshots/" in request.path and not lost:
            lost.append(request.path)
            return True
        return False

    monkeypatch.setattr(server, "loses_answer", first_snapshot)
    assert corpusmill.rollback(f"s3://{bucket}/r", to=1)["snapshot"] == 2
    assert lost


@pytest.mark.long
@pytest.mark.parametrize(
    "failing", [r"GET .*/2\.jsonl", "(PUT|POST) .*/tables/postings/", "PUT .*/snapshots/"]
)
def test_failed_requests_publish_nothing(server, bucket, expected, monkeypatch, failing):
    with monkeypatch.context() as patch:
        patch.setattr(server, "fails", lambda r: re.match(failing, f"{r.method} {r.path}"))
        done = cli(*second_day(bucket), code=1)
    assert "Traceback" not in done.stderr
    assert_no_credentials(done.stderr, *server.contents(bucket).values())
    assert found(bucket) == ["a", "b"]
    cli(*second_day(bucket))
    assert_same(Decoded(corpusmill.open(f"s3://{bucket}/r")), expected, INDEX_TABLES)


@pytest.mark.parametrize("failing", [".", "/tables/"])
def test_a_store_that_fails_from_the_start_is_reported(server, bucket, monkeypatch, failing):
    shorten_retries(monkeypatch, patience_seconds=0.05)
    monkeypatch.setattr(server, "fails", lambda request: re.search(failing, request.path))
    with pytest.raises(corpusmill.CorpusmillError, match=bucket) as raised:
        corpusmill.refresh(f"s3://{bucket}/r", spark=object())
    assert raised.value.exit_code == 1


def test_a_root_is_written_where_it_was_found(server, bucket, monkeypatch):
    """It remembers another endpoint, which here is the same server by another name."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.endpoint.replace("127.0.0.1", "localhost"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setattr(server, "fails", lambda r: bucket in r.path and "localhost" not in r.host)
    result = corpusmill.refresh(f"s3://{bucket}/r", settings={"search.k1": 2}, spark=object())
    assert result["snapshot"] == 2


def test_credentials_in_a_uri_are_refused_unrepeated(server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.endpoint.replace("//", f"//{KEY}:{SECRET}@"))
    for root in (f"s3://{KEY}:{SECRET}@built/r", "s3://built/r"):
        with pytest.raises(corpusmill.InputError, match="must not hold credentials") as raised:
            corpusmill.open(root)
        assert_no_credentials(raised.value)


@pytest.mark.long
def test_every_stage_with_little_memory_equals_a_local_build(server, demo_root):
    server.put("demo", {"articles.jsonl": DEMO.read_bytes()})
    server.put("whole", {})
    cli("build", "s3://demo/*.jsonl", "--out", "s3://whole", "--set", "spark.task_memory=64KB")
    ours, theirs = (Decoded(corpusmill.open(root)) for root in ("s3://whole", demo_root))
    assert_same(ours, theirs, ALL_TABLES)
    assert not [key for key in server.contents("whole") if re.fullmatch("scratch/.*[^/]", key)]


def test_a_delta_table_a_frame_and_an_export(server, tmp_path):
    write_deltalake(tmp_path, pa.Table.from_pylist(FIRST))
    DeltaTable(tmp_path).delete("id = 'a'")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    server.put("lake", {f"t/{path.relative_to(tmp_path)}": path.read_bytes() for path in files})
    inputs = ["s3://lake/t", pa.Table.from_pylist(SECOND[1:])]
    corpusmill.build(inputs, "s3://lake/r", stages="ingest", spark=False)
    corpusmill.open("s3://lake/r").export("documents", "s3://lake/out", format="jsonl")
    stored = {key: content for key, content in server.contents("lake").items() if content}
    lines = b"".join(content for key, content in stored.items() if key.startswith("out/"))
    assert sorted(json.loads(line)["text"] for line in lines.splitlines()) == ["bird", "dog"]
    assert not [key for key in stored if key.startswith("r/scratch/")]
