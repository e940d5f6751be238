import csv
import io
import json
import re
import shutil
from functools import reduce
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from pyspark.sql.functions import lit

import corpusmill
from corpusmill.pipeline.catalog import known_views
from corpusmill.sql.query import run_query
from corpusmill.sql.results import plain_rows
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import storage_at
from tests.formats.answers import unpack_crawl
from tests.support.roots import Decoded, jsonl, write_files
from tests.system.processes import cli, cli_json


@pytest.fixture(scope="module")
def refreshed(executor, demo_root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    shutil.copytree(demo_root, folder / "root")
    new = [{"id": "sun", "title": "=1+1", "text": "Tea around the sun."}]
    write_files(folder, {"day2.jsonl": jsonl(new), "gone.txt": "tea\nmoon\n"})
    corpusmill.refresh(
        folder / "root", folder / "day2.jsonl", delete=folder / "gone.txt", spark=executor
    )
    return folder / "root"


def rows(corpus, query):
    return [tuple(row.values()) for row in corpus.sql(query).to_pylist()]


def test_views_agree_with_the_commands_after_deletions(refreshed):
    corpus = corpusmill.open(refreshed)
    for word in ("tea", "moon", "sun"):
        stored = rows(corpus, f"SELECT df, cf FROM idf WHERE term = '{word}'")
        counted = rows(
            corpus, f"SELECT count(DISTINCT id), sum(tf) FROM postings WHERE term = '{word}'"
        )
        assert stored == counted == [(corpus.term(word)["df"], corpus.term(word)["cf"])]
    found = rows(corpus, "SELECT count FROM ngrams_3 WHERE (w1, w2, w3) = ('the', 'sun', '</s>')")
    assert found == [(corpus.ngram("the sun", end=True)["count"],)]
    decoded = Decoded(corpus)
    assert {
        r[0]: r[1:] for r in rows(corpus, "SELECT id, title, text FROM documents")
    } == decoded.documents
    assert set(rows(corpus, "FROM edges")) == set(decoded.edges)
    assert {r[:2]: r[2] for r in rows(corpus, "FROM cooccurrence")} == decoded.cooccurrence
    own = rows(corpus, "SELECT words FROM sentences WHERE id = 'sun' AND field = 0")
    assert own == [(["tea", "around", "the", "sun"],)]
    twice = "SELECT count(*) FROM postings a JOIN postings b USING (term, stop, id, field)"
    assert rows(corpus, twice) == [(len(decoded.postings),)]


@pytest.mark.long
def test_every_view_opens(refreshed, executor, tmp_path):
    root = shutil.copytree(refreshed, tmp_path / "root")
    corpusmill.build(out=root, stages="all", spark=executor)
    corpus = corpusmill.open(root)
    names = [name for (name,) in rows(corpus, "SHOW TABLES")]
    assert set(names) == known_views().keys() - {"embeddings"}
    assert all(corpus.view(name).num_columns > 1 for name in names)


@pytest.mark.parametrize("name", ["documents", "postings", "ngrams_2"])
def test_spark_has_the_same_views(refreshed, spark, name):
    corpus = corpusmill.open(refreshed)
    theirs = [row.asDict() for row in corpus.view(name, spark).collect()]
    assert sorted(theirs, key=str) == sorted(corpus.view(name).to_pylist(), key=str)


@pytest.mark.slow
def test_each_format_and_no_formula_in_csv(refreshed, tmp_path):
    query = "SELECT title, -1 AS title, 0.5 AS \"=x\" FROM documents WHERE id = 'sun'"
    expected = [{"title": "=1+1", "title_1": -1, "=x": 0.5}]
    lines = list(csv.reader(io.StringIO(cli("sql", refreshed, query, "--format", "csv").stdout)))
    assert lines == [["title", "title_1", "'=x"], ["'=1+1", "-1", "0.5"]]
    assert cli_json("sql", refreshed, query) == expected
    for name in ("a.json", "a.parquet"):
        cli("sql", refreshed, query, "--output", tmp_path / name)
    assert (
        json.loads((tmp_path / "a.json").read_text())
        == pq.read_table(tmp_path / "a.parquet").to_pylist()
        == expected
    )
    assert "exists" in cli("sql", refreshed, query, "--output", tmp_path / "a.json", code=2).stderr


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM lm_2", "--stages lm"),
        ("FROM nothing", "The views are: documents"),
        ("SELEC 1", "syntax"),
        ("", "one SQL"),
    ],
)
def test_a_mistake_says_what_to_do(corpus, query, message):
    with pytest.raises(corpusmill.InputError, match=message):
        corpus.sql(query)


def test_duckdb_alone_reads_the_files_as_the_manual_says(refreshed, tmp_path, monkeypatch):
    (script,) = re.findall(
        r"(?s)```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/sql.md").read_text()
    )
    (tmp_path / "tables.json").write_text(cli("tables", refreshed, "--json").stdout)
    monkeypatch.chdir(tmp_path)
    expected = rows(corpusmill.open(refreshed), "SELECT id, title FROM documents")
    assert sorted(duckdb.connect().execute(script).fetchall()) == sorted(expected)


@pytest.mark.parametrize(
    ("expression", "printed"),
    [
        (f"{2**128 - 1}::UHUGEINT", 2**128 - 1),
        (f"[{{'a': {2**128 - 1}::UHUGEINT}}]", [{"a": 2**128 - 1}]),
        (f"'-{10**50}'::BIGNUM", -(10**50)),
        ("-999999999999.999999::DECIMAL(18, 6)", "-999999999999.999999"),
        ("'0101'::BIT", "0101"),
        ("'12:00:00+02'::TIMETZ", "12:00:00+02"),
        ("'24:00:00'::TIME", "24:00:00"),
        ("'12000-01-01'::DATE", "12000-01-01"),
        ("'infinity'::TIMESTAMP", "infinity"),
        ("'2024-02-29 10:00:00Z'::TIMESTAMPTZ", "2024-02-29 10:00:00+00:00"),
        ("MAP {DATE '2024-02-29': 1.5}", [["2024-02-29", 1.5]]),
    ],
)
def test_each_type_prints_its_true_value(small_root, expression, printed):
    with run_query(
        latest_snapshot(storage_at(str(small_root))), f"SELECT {expression} v"
    ) as result:
        assert list(plain_rows(result)) == [{"v": printed}]


def test_every_table_is_a_dataframe(spark, tmp_path):
    root = unpack_crawl(tmp_path)  # it has every stage
    corpusmill.migrate(root)
    corpus = corpusmill.open(root)
    assert "embeddings" in corpus.tables()
    frames = (corpus.dataframe(name, spark).select(lit(name)) for name in corpus.tables())
    counts = dict(reduce(lambda a, b: a.union(b), frames).toDF("t").groupBy("t").count().collect())
    assert counts == {name: table["rows"] for name, table in corpus.tables().items()}
    assert corpus.view("embeddings", spark).count() == len(corpus.view("embeddings"))
