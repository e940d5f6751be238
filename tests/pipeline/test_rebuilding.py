"""What a second build runs, reuses and leaves behind."""

import shutil

import pytest

import corpusmill
from tests.support.plain import Plain
from tests.support.roots import (
    ALL_TABLES,
    LATER,
    Decoded,
    assert_same,
    build_files,
    build_records,
    jsonl,
    stages_that,
    texts,
    write_files,
)

PAIRS = ["cooccurrence", "ppmi"]


@pytest.fixture
def copy(demo_root, tmp_path):
    return shutil.copytree(demo_root, tmp_path / "copy")


def test_unchanged_input_writes_nothing_but_its_record(executor, copy):
    before = sorted(copy.rglob("*"))
    result = corpusmill.build(out=copy, spark=executor)
    assert (result["published"], result["snapshot"]) == (False, 1)
    assert len(stages_that("current", result)) == 12
    assert sorted(copy.rglob("*")) == sorted([*before, max(copy.glob("runs/*"))])


@pytest.mark.parametrize(
    ("key", "value", "stale"),
    [
        ("cooccurrence.window", 2, PAIRS),
        ("ppmi.smoothing", 1.0, ["ppmi"]),
        ("ngrams.order", 2, ["ngrams"]),
        ("index.stemmer", "porter", ["index", "idf"]),
        ("pagerank.damping", 0.5, ["pagerank"]),
        ("graph.self_links", True, ["graph", "pagerank", "hits", "adjacency"]),
        ("text.sentences", "lines", ["tokenize", "index", "idf", "vocabulary", "ngrams", *PAIRS]),
        ("search.k1", 2.0, []),
        ("spark.partitions", 7, []),
        ("input.max_rejected", 0.5, []),
    ],
)
def test_a_dry_run_says_what_a_setting_makes_stale(copy, corpus, key, value, stale):
    before = sorted(copy.rglob("*"))
    result = corpusmill.build(out=copy, settings={key: value}, dry_run=True)
    assert stages_that("stale", result) == stale
    reasons = [result["stages"][name]["reason"] for name in stale]
    change = f"{key} changed from {corpus.status()['settings'][key]!r} to {value!r}"
    assert reasons[:1] == [change] * bool(stale)
    assert all("it reads from" in reason for reason in reasons[1:])
    assert sorted(copy.rglob("*")) == before


def test_a_dry_run_makes_no_root(tmp_path):
    folder = write_files(tmp_path / "input", {"a.txt": "tea"})
    result = corpusmill.build(folder, tmp_path / "root", stages="index", dry_run=True)
    assert [(name, step["state"], step["reason"]) for name, step in result["stages"].items()] == [
        (name, "stale", "not built yet") for name in ("ingest", "tokenize", "index")
    ]
    assert not (tmp_path / "root").exists()


def test_a_setting_is_remembered_and_its_earlier_build_is_reused(executor, copy):
    opened = corpusmill.open(copy)
    wide = opened.ppmi("the", "sun")
    result = corpusmill.build(out=copy, settings={"cooccurrence.window": 1}, spark=executor)
    assert stages_that("built", result) == PAIRS
    assert corpusmill.open(copy).ppmi("the", "sun")["count"] < wide["count"]
    assert opened.ppmi("the", "sun") == wide
    assert not corpusmill.build(out=copy, spark=executor)["published"]

    result = corpusmill.build(out=copy, settings={"cooccurrence.window": 5}, spark=executor)
    assert (stages_that("built", result), result["snapshot"]) == ([], 3)
    assert corpusmill.open(copy).ppmi("the", "sun") == wide


def test_a_changed_file_leaves_the_segments_of_the_others_alone(executor, tmp_path, records):
    old, new = ([{"id": "sun", "text": text, "links": ["moon"]}] for text in ("quartz", "a fish"))
    files = {"a.jsonl": jsonl(records), "b.jsonl": jsonl(old)}
    before = build_files(executor, tmp_path, files, settings=LATER | {"spark.task_memory": "128KB"})
    write_files(tmp_path / "input", {"b.jsonl": jsonl(new)})
    plan = corpusmill.build(out=tmp_path / "root", dry_run=True)
    assert stages_that("stale", plan)[0] == "ingest"
    assert plan["stages"]["ingest"]["reason"] == "files to read again: 1"

    after = build_files(executor, tmp_path, {})
    for table in ("documents", "tokens", "postings"):
        was, now = (set(corpus.tables()[table]["files"]) for corpus in (before, after))
        assert len(was - now) == len(now - was) == 1 < len(was & now)
    assert (before.term("quartz")["df"], after.term("quartz")["df"]) == (1, 0)
    assert_same(Decoded(after), Plain([*records, *new]), ALL_TABLES, tolerance=1e-8)


def test_stages_left_behind_answer_from_their_own_build(executor, tmp_path, log, caplog):
    def behind(corpus):
        return [name for name, stage in corpus.status()["stages"].items() if stage["behind"]]

    build_records(executor, tmp_path, texts("red cat"), stages="idf,ngrams")
    corpus = build_records(executor, tmp_path, texts("a big blue fish"), stages="vocabulary")
    assert behind(corpus) == ["index", "idf", "ngrams"]
    assert corpus.ngram("red cat")["count"] == 1
    assert [hit["id"] for hit in corpus.search("cat")] == ["0"]
    assert "ngrams is behind" in caplog.text
    assert "idf is behind" in caplog.text

    corpus = build_files(executor, tmp_path, {}, stages="idf,ngrams")
    assert behind(corpus) == []
    assert (corpus.ngram("red cat")["count"], corpus.ngram("blue fish")["count"]) == (0, 1)
    with pytest.raises(corpusmill.InputError, match="--stages ppmi"):
        corpus.ppmi("blue", "fish")


def test_other_inputs_need_replace(executor, copy, tmp_path):
    other = write_files(tmp_path / "other", {"a.txt": "quartz"})
    with pytest.raises(corpusmill.InputError, match="--replace"):
        corpusmill.build(other, copy, spark=executor)
    corpusmill.build(other, copy, stages="idf", replace=True, spark=executor)
    corpus = corpusmill.open(copy)
    current = [name for name, stage in corpus.status()["stages"].items() if not stage["behind"]]
    assert current == ["ingest", "tokenize", "index", "idf"]
    assert (corpus.term("quartz")["df"], corpus.term("sun")["df"]) == (1, 0)


def test_a_given_session_is_neither_stopped_nor_reconfigured(spark, tmp_path):
    def configuration():
        session = dict(spark.sql("SET").collect())  # the first query sets the warehouse folder
        return dict(spark.sparkContext.getConf().getAll()), session

    before = configuration()
    settings = {"spark.cores": 1, "spark.partitions": 3, "spark.task_memory": "1MB"}
    build_records(spark, tmp_path, texts("tea"), settings=settings, stages="ingest")
    assert configuration() == before
    assert spark.range(3).count() == 3
