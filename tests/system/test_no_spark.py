"""`--no-spark` on a machine without Java, against Spark."""

import pytest

import corpusmill
from tests.support.crawls import page
from tests.support.roots import demo_records, write_files
from tests.system.processes import cli, cli_json

ONE_THREAD = {"word2vec.threads": 1, "glove.threads": 1}


@pytest.fixture
def without_java(no_java, tmp_path):
    return no_java | {"PATH": tmp_path, "PYTHONPROFILEIMPORTTIME": 1}


def test_every_stage_gives_the_same_tables(spark, without_java, tmp_path):
    def url(number):
        return f"http://www.site{number % 7}.example/{number}"

    pages = [page(url(n), r["text"], url(n // 2)) for n, r in enumerate(demo_records())]
    papers = "".join(
        f'{{"id": "{n}", "text": "A paper.", "venue": "v{n % 2}", "year": {2000 + n // 3}, '
        f'"links": ["{n // 2}"]}}\n'
        for n in range(12)
    )
    files = write_files(tmp_path / "in", {"a.warc": b"".join(pages), "b.jsonl": papers})
    settings = ONE_THREAD | {"input.columns": "venue,year"}
    corpusmill.build(files, tmp_path / "spark", stages="all", settings=settings, spark=spark)
    options = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    build = ("build", files, "--out", tmp_path / "inline", "--stages", "all", *options)
    done = cli(*build, "--no-spark", env=without_java)
    assert "pyspark" not in done.stderr

    theirs, ours = corpusmill.open(tmp_path / "spark"), corpusmill.open(tmp_path / "inline")
    assert (
        ours.tables().keys()
        == theirs.tables().keys()
        >= {"glove_vectors", "host_pagerank", "impact"}
    )
    assert [name for name in ours.tables() if ours.table(name) != theirs.table(name)] == []


def test_the_demo(demo_root, without_java, tmp_path):
    root = cli_json("demo", "--no-spark", cwd=tmp_path, env=without_java)["root"]
    theirs, ours = corpusmill.open(demo_root), corpusmill.open(root)
    assert [name for name in theirs.tables() if ours.table(name) != theirs.table(name)] == []
