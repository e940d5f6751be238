"""Large archives, records and folders, within the memory budget of a task."""

import gzip
import os
import random
import threading
from contextlib import contextmanager, suppress

import psutil
import pytest

import corpusmill
from benchmarks.usage import is_worker
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.errors import RejectsError
from tests.support import crawls
from tests.support.roots import write_files

MB = 1 << 20
BUDGET_MB, LIBRARIES_MB = 256, 250
WIKI_START = "<mediawiki><page><title>A</title><ns>0</ns><revision><text>"
long = pytest.mark.long


@contextmanager
def worker_peaks():
    """The most resident bytes seen in each Python worker of this process's Spark."""
    peaks, done = {}, threading.Event()

    def watch():
        while not done.is_set():
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if is_worker(process):
                        resident = process.memory_info().rss
                        peaks[process.pid] = max(peaks.get(process.pid, 0), resident)
            done.wait(0.01)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


@pytest.fixture
def ingest(spark, tmp_path, record_property):
    """Builds from `tmp_path/input`. Workers that earlier tests have grown may not grow by more."""
    (tmp_path / "input").mkdir()

    def build(budget_mb=BUDGET_MB, growth_mb=BUDGET_MB):
        settings = {"spark.task_memory": f"{budget_mb}MB"}
        before = {p.pid: p.memory_info().rss for p in psutil.Process().children(recursive=True)}
        try:
            with worker_peaks() as peaks:
                corpusmill.build(
                    *(tmp_path / "input", tmp_path / "root"),
                    settings=settings,
                    stages="ingest",
                    spark=spark,
                )
        finally:
            record_property("worker_peak_mb", max(peaks.values()) // MB)
            for pid, peak in peaks.items():
                assert peak <= max(before.get(pid, 0), LIBRARIES_MB * MB) + growth_mb * MB
        return corpusmill.open(tmp_path / "root")

    return build


def write_filler(file, url, content_type, size_bytes):
    """A record of zero bytes, which takes no room on most disks."""
    file.write(crawls.response_head(url, size_bytes, content_type))
    file.seek(size_bytes, os.SEEK_CUR)
    file.write(crawls.END)


def prose(rng, words):
    return " ".join(f"w{rng.getrandbits(12)}" for _ in range(words))


@pytest.mark.parametrize(
    ("pages", "budget_mb"), [(100, 4), pytest.param(5000, BUDGET_MB, marks=long)]
)
def test_an_archive_of_2_gb_is_read_whole(ingest, tmp_path, pages, budget_mb):
    rng, path = random.Random(1), tmp_path / "input/large.warc"
    with path.open("wb") as file:
        for number in range(pages):
            links = [f"/{rng.randrange(pages)}" for _ in range(50)]
            file.write(crawls.page(f"http://site.example/{number}", prose(rng, 4000), *links))
            if number % 50 == 0:
                write_filler(file, f"http://site.example/{number}.mp4", "video/mp4", 20 * MB)
    assert path.stat().st_size > pages / 5000 * 2048 * MB
    corpus = ingest(budget_mb)
    status = corpus.status()
    assert (status["documents"], status["skipped"]) == (pages, {"not a page": pages // 50})
    assert status["links"]["kept"] == 50 * pages
    assert len(corpus.tables()["documents"]["files"]) >= 4


def around(path, content_type, size_bytes, pages):
    with path.open("wb") as file:
        file.write(crawls.page("http://site.example/0", "before"))
        write_filler(file, "http://site.example/large", content_type, size_bytes)
        file.writelines(crawls.page(f"http://site.example/{n}", "after") for n in range(1, pages))


def test_a_video_between_two_pages_is_not_buffered(ingest, tmp_path):
    around(tmp_path / "input/a.warc", "video/mp4", 200 * MB, pages=2)
    corpus = ingest(growth_mb=50)
    assert corpus.view("documents")["text"].to_pylist() == ["before", "after"]
    assert corpus.status()["skipped"] == {"not a page": 1}


def test_a_page_of_200_mb_is_rejected_by_name(ingest, tmp_path):
    around(tmp_path / "input/a.warc", "text/html", 200 * MB, pages=100)
    corpus = ingest(growth_mb=50)
    (reject,) = corpus.rejects()
    assert (reject["position"], corpus.status()["documents"]) == (2, 100)
    assert "input.max_record_size" in reject["reason"]


@long
@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("a.jsonl", '{"text": "', '"}\n'),
        ("a.json", '[{"text": "', '"}]'),
        ("a.csv", 'id,text\n1,"', '"\n'),
        ("a.txt", "", ""),
        ("a.html", "<p>", ""),
        ("a.trec", "<DOC>\n<DOCNO>1</DOCNO>\n<TEXT>", "</TEXT>\n</DOC>\n"),
        ("a.xml", WIKI_START, "</text></revision></page></mediawiki>"),
    ],
    ids=["jsonl", "json", "csv", "text", "html", "trec", "mediawiki"],
)
def test_a_record_of_200_mb_is_refused(ingest, tmp_path, name, start, end):
    (tmp_path / "input/0.txt").write_text("With a sound file, the build gets as far as its tasks.")
    with (tmp_path / "input" / name).open("w") as file:
        file.writelines([start, *["tea " * (MB // 4)] * 200, end])
    with pytest.raises(RejectsError, match=r"input\.max_record_size"):
        ingest()
    (tmp_path / "input" / name).unlink()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.warc.gz", crawls.response_head("http://site.example/", 2048 * MB, "video/mp4")),
        pytest.param("a.jsonl.gz", b'{"text": "tea"}\n{"text": "', marks=long),
        pytest.param("a.txt.gz", b"tea", marks=long),
    ],
    ids=["warc", "jsonl", "text"],
)
def test_a_file_that_expands_a_thousandfold_is_refused(ingest, tmp_path, name, start):
    content = gzip.compress(start) + gzip.compress(b"a" * (16 * MB)) * 128
    assert 2048 * MB / len(content) > 1000
    write_files(tmp_path / "input", {"0.txt": "sound", name: content})
    with pytest.raises(RejectsError, match=r"input\.max_(expansion|record_size)"):
        ingest()


@pytest.mark.parametrize("count", [500, pytest.param(50_000, marks=long)])
def test_small_files_share_tasks(ingest, tmp_path, monkeypatch, record_property, count):
    for number in range(count):
        (folder := tmp_path / f"input/{number % 100}").mkdir(exist_ok=True)
        (folder / f"{number}.txt").write_text(f"Note number {number}.")
    tasks, run_steps = [], SparkExecutor.run_steps

    def counting(cluster, items, *more):
        tasks.append(len(items))
        return run_steps(cluster, items, *more)

    monkeypatch.setattr(SparkExecutor, "run_steps", counting)
    assert ingest().status()["documents"] == count
    record_property("tasks", max(tasks))
    assert max(tasks) <= 2 + count // 5000
