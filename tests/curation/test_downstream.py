"""What later stages and answers see, against roots that never had the hidden text."""

import random
import re
from collections import Counter

import pyarrow.parquet as pq
import pytest

import corpusmill
from corpusmill import plugins
from corpusmill.corpus.lines import without_lines
from corpusmill.plugins import DOCUMENTS, LIVE, Output, Table, write_table
from tests.curation.pages import FOOTER, GOOD, dropped, masked, page
from tests.support.roots import (
    GRAPH_TABLES,
    INDEX_TABLES,
    WORD_TABLES,
    Decoded,
    assert_same,
    build_records,
    stages_that,
)

PAGES = [
    page("a", f"Green tea\n{FOOTER}\nis bitter", links=[{"target": "c", "anchor": "mild"}]),
    page("b", f"Black tea is sweet.\n\n{FOOTER}", links=["a"]),
    page("c", "White tea is rare.", links=["a"]),
    page("spam", f"Cheap tea pills\n{FOOTER}", links=[{"target": "c", "anchor": "pills"}]),
]
FILTERS = {"where": "id <> 'spam'", "repeated_lines": 3}


def exported(corpus, folder, **options):
    corpus.export("documents", folder, **options)
    return {row["id"]: row for row in pq.read_table(folder).to_pylist()}


@pytest.mark.parametrize(
    "settings",
    [{}, {"text.sentences": "lines", "text.tokenizer": "whitespace", "spark.partitions": 3}],
)
def test_tables_equal_those_of_the_text_that_is_left(executor, tmp_path, settings):
    rng = random.Random(5)
    words = ["tea", "cat", "sun.", "U.S.", ",", "北京大学", "café", "moon!", "one", "ran"]
    shared = [" ".join(rng.choices(words, k=4)) for _ in range(30)] + ["* * *", ""]

    def line():
        own = " ".join(rng.choices(words, k=rng.randrange(9)))
        return rng.choice([own, own, rng.choice(["", " "]) + rng.choice(shared)])

    texts = {str(n): [line() for _ in range(rng.randrange(9))] for n in range(150)}
    holders = Counter(line for lines in texts.values() for line in {l.strip() for l in lines})  # noqa: E741
    settings |= {"cooccurrence.min_count": 1, "spark.task_memory": "64KB"}

    def build(name, ids, shown=lambda line: line, **more):
        records = [
            page(id, "\r\n".join(map(shown, texts[id])), title="A title", links=[str(int(id) // 2)])
            for id in ids
        ]
        return Decoded(build_records(executor, tmp_path / name, records, settings=settings | more))

    kept = [id for id in texts if not id.endswith("3")]
    ours = build("ours", texts, filters={"where": "id NOT LIKE '%3'", "repeated_lines": 5})
    assert 50 < len(masked(ours.corpus)) < sum(map(len, texts.values())) / 2
    assert_same(ours, build("kept", kept), INDEX_TABLES)
    blanked = build("blanked", kept, lambda line: "" if holders[line.strip()] >= 5 else line)
    assert_same(ours, blanked, WORD_TABLES)
    assert_same(ours, build("all", texts), GRAPH_TABLES)
    sentences = "FROM sentences ORDER BY ALL"
    assert ours.corpus.sql(sentences) == blanked.corpus.sql(sentences)


def test_answers_leave_out_what_is_dropped(filtered, tmp_path):
    corpus = filtered(PAGES, "all", **FILTERS)
    assert {hit["id"] for hit in corpus.search("tea")} == {"a", "b", "c"}
    assert {hit["id"] for hit in corpus.search("society")} == {"a", "b"}, "search keeps lines"
    assert corpus.search("pills") == [] and corpus.count_phrase("tea pills")["count"] == 0
    assert corpus.ngram("tea society")["count"] == 0
    assert corpus.ngram("tea is")["count"] == 2, "none spans a masked line"
    assert corpus.table("anchor_postings")["term"].to_pylist() == ["mild"]
    for view in ("documents", "postings", "sentences", "norms"):
        assert set(corpus.view(view)["id"].to_pylist()) == {"a", "b", "c"}
    assert "society" not in corpus.table("lm_vocabulary")["word"].to_pylist()
    assert corpus.export("matrix", tmp_path / "matrix.npz")["documents"] == 3
    assert "spam" in {row["id"] for row in corpus.ranks()}, "the graph is of all pages"


def test_jobs_read_a_root_as_it_is_filtered(filtered, root, tmp_path):
    filtered(PAGES, "lm", **FILTERS)
    summary = corpusmill.score_corpus(root.path, root.path, tmp_path / "scored")
    assert (summary["documents"], summary["records"]["dropped"], summary["oov"]) == (3, 1, 0)
    assert FOOTER not in "".join(pq.read_table(tmp_path / "scored")["text"].to_pylist())


def test_a_plugins_stage_sees_only_kept_documents(filtered, install):
    table = Table("seen", "", (plugins.column("id", "string", ""),))

    def run(context, settings):
        (segment,) = plugins.segments_with(context.inputs, DOCUMENTS)
        return Output(write_table(context.storage, table, id=next(segment.live_documents())["id"]))

    install(
        plugins.Stage(name="seen", version=1, reads=(DOCUMENTS, LIVE), writes=(table,), run=run)
    )
    assert filtered(PAGES, "seen", **FILTERS).table("seen")["id"].to_pylist() == ["a", "b", "c"]


def test_export_gives_the_kept_without_masked_lines_or_else_the_dropped(filtered, tmp_path):
    corpus = filtered(PAGES, **FILTERS)
    texts = {id: row["text"] for id, row in exported(corpus, tmp_path / "kept").items()}
    assert texts == {"a": "Green tea\nis bitter", "b": "Black tea is sweet.", "c": PAGES[2]["text"]}
    (row,) = exported(corpus, tmp_path / "dropped", dropped=True).values()
    assert (row["text"], row["dropped_rule"]) == (PAGES[3]["text"], "where")
    assert not exported(corpus, tmp_path / "none", dropped=True, where="dropped_rule <> 'where'")
    corpus.export("documents", tmp_path / "lines", dropped=True, format="jsonl")
    assert '"dropped_detail": "id=spam"' in next((tmp_path / "lines").glob("*.jsonl")).read_text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\nX\nb", "a\nb"),
        ("a\n\nX\n\nX\n\nb\n", "a\n\nb\n"),
        ("a\nX\n\nb", "a\n\nb"),
        ("X\n\na\r\n\r\n\r\nb\r\nX\r\n", "a\r\n\r\n\r\nb"),
        ("X\rX", ""),
    ],
)
def test_a_masked_line_leaves_no_extra_blank_lines(text, expected):
    numbers = {n for n, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line == "X"}
    assert without_lines(text, numbers) == expected


def test_an_exports_condition_sees_the_text_of_the_view(filtered, tmp_path):
    corpus = filtered(
        [page("a", f"Tea\n{FOOTER}"), page("b", FOOTER), page("c", "Milk")], repeated_lines=2
    )
    rows = exported(corpus, tmp_path / "out", where="text LIKE '%Leeds%'")
    assert {id: row["text"] for id, row in rows.items()} == {"a": "Tea", "b": ""}


def test_repeated_lines_count_documents_and_follow_changes(filtered, root):
    twice = page("twice", f"{FOOTER}\nOwn\n  {FOOTER}")
    assert masked(filtered([twice, page("b", FOOTER)], repeated_lines=3)) == []
    root.refresh({"b.jsonl": [page("c", f"New\n{FOOTER}"), page("d", FOOTER.upper())]})
    places = [(id, line) for id, line, *_ in masked(root.open())]
    assert places == [("b", 1), ("c", 2), ("twice", 1), ("twice", 3)]
    root.refresh(delete=["b"])
    assert masked(root.open()) == []


def test_a_changed_threshold_reads_no_input_and_tokenizes_nothing(filtered, root, monkeypatch):
    filtered([*PAGES, page("good", GOOD)], rules="gopher", repeated_lines=3)
    (root.input / "a.jsonl").unlink()
    monkeypatch.delattr("corpusmill.text.tokenizer.Tokenizer.tokenize")
    changed = {"gopher_max_top_2gram": "off", "gopher_max_top_3gram": 1, "repeated_lines": 2}
    result = root.refresh(settings={"filters": changed | {"gopher_max_words": 60}})
    assert stages_that("built", result) == ["filter", "idf"]
    assert dropped(root.open())["good"] == "gopher_max_words"


def test_counts_add_up_and_diff_follows(filtered, root):
    filtered(PAGES)
    assert "dropped" not in root.open().status()
    result = root.refresh(settings={"filters": FILTERS})
    for told in (result, root.open().status()):
        records = told["records"]
        assert (told["documents"], records["kept"], records["dropped"]) == (3, 3, 1)
        assert sum(records.values()) == 2 * records["read"]
        assert (told["dropped"], told["masked_lines"]) == ({"where": 1}, {"repeated_lines": 2})
    assert corpusmill.diff(root.path) == {"added": [], "changed": [], "removed": ["spam"]}
    corpusmill.rollback(root.path)
    assert len(root.texts()) == 4


def test_the_guard_lets_a_wish_pass_and_stops_a_crawl_gone_bad(filtered, root):
    records = [page(str(n), f"{GOOD} {n}") for n in range(10)]
    filtered(records, rules="gopher")
    assert root.refresh(settings={"filters.where": "id = '0'"})["documents"] == 1
    root.refresh(settings={"filters.where": None})
    walls = {"b.jsonl": [page(str(n), "Accept our cookies") for n in range(9)]}
    with pytest.raises(corpusmill.RejectsError, match=r"9 of 10 kept documents.*gopher_max_top"):
        root.refresh(walls)
    assert len(root.texts()) == 10
    assert root.refresh(allow_shrink=True)["documents"] == 1


def test_a_stage_that_is_behind_keeps_the_filters_that_it_saw(filtered, root):
    filtered(PAGES, "idf,ngrams", **FILTERS)
    root.refresh(
        {"b.jsonl": [page("more spam", "pills")]},
        stages="ingest",
        settings={"filters.where": "text NOT LIKE '%pills%'"},
    )
    assert sorted(root.texts()) == ["a", "b", "c"], "filters apply in every build"
    root.refresh(stages="ingest", settings={"filters": dict.fromkeys(FILTERS)})
    assert len(root.texts()) == 5 and root.open().search("pills") == []
    corpusmill.gc(root.path, keep=1)
    root.refresh()
    assert len(root.open().search("pills")) == 2
    assert corpusmill.verify(root.path, rebuild=True)["problems"] == []


def test_filters_that_hide_nothing_make_nothing_stale(filtered, root):
    filtered(PAGES, "idf,ngrams")
    result = root.refresh(settings={"filters.where": "true"})
    assert stages_that("built", result) == ["signals", "filter"]


def test_dropping_everything_gives_empty_tables_and_says_so(filtered):
    corpus = filtered(PAGES, None, where="false")
    assert corpus.search("tea") == [] and corpus.view("vocabulary").num_rows == 0
    assert "drop every document" in corpus.status()["stages"]["filter"]["warnings"][0]


def test_a_block_hides_dropped_documents_and_masked_lines_too(filtered, root, tmp_path):
    filtered(PAGES, **FILTERS)
    root.refresh(block=["spam", "b"])
    older = corpusmill.open(root.path, snapshot=1)
    assert dropped(older) == {} and older.table("dropped").num_rows == 0
    assert [id for id, *_ in masked(older)] == ["a"]
    assert older.view("signals").num_rows == older.table("signals").num_rows == 2
    assert not exported(older, tmp_path / "dropped", dropped=True)
    older.report(tmp_path / "report.html")
    assert "Cheap tea" not in (tmp_path / "report.html").read_text()


def test_a_folder_of_test_items_within_the_input_is_no_input(root):
    files = {"a.jsonl": [page("a", GOOD), page("b", "Tea")], "tests/q.jsonl": [{"question": GOOD}]}
    root.build(files, settings={"filters.exclude_overlap": root.input / "tests"})
    (row,) = root.open().view("dropped").select(["id", "rule", "detail"]).to_pylist()
    assert row == {"id": "a", "rule": "exclude_overlap", "detail": "q.jsonl:1"}
    assert root.open().status()["records"]["read"] == 2


@pytest.mark.parametrize("name", ["tests", "tests/q.jsonl", "t*/*.jsonl"])
def test_test_items_within_the_input_are_no_input_while_they_are_named(root, caplog, name):
    items = [page("q", GOOD), page("short", "Why?"), page("shorter", "Oh")]
    files = {"a.jsonl": [page("a", GOOD), page("b", "Tea")], "tests/q.jsonl": items}
    root.build(files)
    root.refresh(settings={"filters.exclude_overlap": root.input / name})
    assert (dropped(root.open()), list(root.texts())) == ({"a": "exclude_overlap"}, ["b"])
    assert "gone" not in caplog.text
    root.refresh(settings={"filters.exclude_overlap": None})
    assert len(root.texts()) == 5


def test_every_filter_runs_on_spark_which_shows_the_same_views(spark, tmp_path, write):
    labelled = write("labelled.csv", "label,text\nspam,cheap pills\nham,rare tea\n")
    corpusmill.train_classifier(labelled, "label", tmp_path / "classifier", spark=False)
    corpusmill.build(labelled, tmp_path / "lm", stages="lm", spark=False)
    filters = {
        "repeated_lines": 3,
        "where": "id <> 'spam' AND pagerank + perplexity + scores.ham > 0",
        "exclude_overlap": write("items.txt", "WHITE, TEA, IS, RARE"),
        "overlap_words": 4,
        "classifier": tmp_path / "classifier",
        "language_model": tmp_path / "lm",
    }
    settings = {"filters": filters, "spark.partitions": 2}
    corpus = build_records(spark, tmp_path, PAGES, stages="idf", settings=settings)
    assert dropped(corpus) == {"c": "exclude_overlap", "spam": "where"}
    for name in ("documents", "dropped", "masked_lines", "signals"):
        rows = [row.asDict(True) for row in corpus.view(name, spark).sort("id").collect()]
        assert rows and rows == corpus.view(name).sort_by("id").to_pylist()
