"""Norms and anchor text, which are built on request, and the nodes of documents."""

import math
import random
from collections import Counter

import pytest

import corpusmill
from tests.support.crawls import page, redirect, wat, wet
from tests.support.plain import Plain, words
from tests.support.roots import (
    LATER,
    Decoded,
    assert_same,
    build_files,
    build_records,
    jsonl,
    rows,
    stage_stats,
    stages_that,
    texts,
    write_files,
)

WORDS = "the a be being beings on cats cat U.S.A. usa tea café 北京 Moon's moon !!!".split()  # noqa: SIM905
TABLES = ("norms", "anchor_postings", "anchor_lengths", "document_nodes")


class Expected(Plain):
    def __init__(self, records):
        super().__init__(records)
        squares, self.anchor_postings = dict.fromkeys(self.records, 0.0), Counter()
        for term, holders in self.frequencies.items():
            for id, tf in holders.items():
                squares[id] += 0 if term[1] else (tf * self.idf[term][2]) ** 2
        self.norms = {id: math.sqrt(square) for id, square in squares.items()}
        self.anchor_lengths = Counter()
        for id, record in self.records.items():
            for link in record["links"]:
                if link["target"] in self.records and link["target"] != id:
                    for term in map(self.term, words(link["anchor"])):
                        self.anchor_postings[term, link["target"]] += 1
                        self.anchor_lengths.update([] if term[1] else [link["target"]])
        self.document_nodes = {id: id for id in self.records}


def generated(seed, count):
    pick = random.Random(seed)

    def text(most):
        return " ".join(pick.choices([*WORDS, f"w{pick.randrange(99)}"], k=pick.randrange(most)))

    def link():
        return {"target": f"d{int(1.2 * count * pick.random() ** 2)}", "anchor": text(5)}

    return [
        {
            "id": f"d{pick.randrange(count)}",
            "title": text(3),
            "text": text(30),
            "links": [link() for _ in range(pick.randrange(6))],
        }
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("count", "partitions"), [(40, 2), pytest.param(150, 3, marks=pytest.mark.long)]
)
def test_a_refresh_brings_them_up_to_the_definitions(executor, tmp_path, count, partitions):
    first, later, root = generated(1, count), generated(2, 10), tmp_path / "root"
    settings = LATER | ({"spark.task_memory": "64KB"} if count > 100 else {})
    corpus = build_records(
        executor, tmp_path, first, stages="norms,anchors,graph", settings=settings
    )
    assert_same(Decoded(corpus), Expected(first), TABLES)

    write_files(tmp_path, {"later.jsonl": jsonl(later), "gone.txt": "d0\nd1\n"})
    options = {"delete": tmp_path / "gone.txt", "settings": {"spark.partitions": partitions}}
    corpusmill.refresh(root, tmp_path / "later.jsonl", spark=executor, **options)
    corpus = corpusmill.open(root)
    assert corpus.status()["segments"] > 1
    expected = Expected(r for r in [*first, *later] if r["id"] not in ("d0", "d1"))
    assert_same(Decoded(corpus), expected, TABLES)
    assert stage_stats(root, "anchors")["length"] == expected.anchor_lengths.total()
    terms = list(rows(corpus, "anchor_postings", "term", "stop"))
    assert terms == sorted(terms)
    for table in ("norms", "document_nodes"):
        assert sorted(rows(corpus, table, "segment", "row")) == sorted(
            rows(corpus, "documents", "segment", "row")
        )
    assert corpusmill.verify(root, rebuild=count > 100, spark=executor)["problems"] == []


def test_they_run_only_on_request(demo_root):
    assert not {"norms", "anchors"} & corpusmill.build(out=demo_root, dry_run=True)["stages"].keys()
    plan = corpusmill.build(out=demo_root, stages="all", dry_run=True)
    assert stages_that("stale", plan) == [
        "signals",
        "norms",
        "anchors",
        "citations",
        "impact",
        "hosts",
        "domains",
        *("lm", "svd", "word2vec", "glove"),
    ]


def test_anchor_text_follows_redirects_and_comes_from_wat(executor, tmp_path):
    a, b, c, old = (f"http://site.example/{name}" for name in ("a", "b", "c", "old"))
    to_old = f'<a href="{old}">Green teas</a>'
    records = [
        page(a, "one", to_old, '<a href="b#top">the tea</a>', '<a href="/away">lost</a>'),
        page(b, "two", to_old),
        redirect(old, b),
    ]
    files = {"1.warc": b"".join(records), "1.wet": wet(c, "three"), "1.wat": wat(c, "C", a, c)}
    settings = {"index.stop_postings": False}
    decoded = Decoded(build_files(executor, tmp_path, files, stages="anchors", settings=settings))
    assert decoded.anchor_postings == {
        (("green", False), b): 1,
        (("tea", False), b): 2,
        (("link", False), a): 1,
    }
    assert decoded.anchor_lengths == {a: 1, b: 3}
    assert corpusmill.verify(tmp_path / "root", rebuild=True, spark=executor)["problems"] == []


def test_roots_without_links_and_without_anchor_text(executor, tmp_path):
    root = tmp_path / "root"
    corpus = build_records(executor, tmp_path, texts("", "the"), stages="norms,anchors")
    assert Decoded(corpus).norms == {"0": 0, "1": 0}
    assert not corpus.status()["stages"]["anchors"].get("warnings")
    assert len(corpus.view("web_postings")) == 0

    links = write_files(tmp_path, {"links.tsv": "0\t1\n"}) / "links.tsv"
    corpusmill.refresh(root, links=links, spark=executor)
    (warning,) = corpusmill.open(root).status()["stages"]["anchors"]["warnings"]
    assert "no link to another document has anchor text" in warning
    assert corpusmill.verify(root)["problems"] == []
    plan = corpusmill.build(out=tmp_path / "other", links=links, stages="all", dry_run=True)
    assert plan["stages"]["anchors"] == {"state": "skipped", "reason": "no documents"}


def test_terms_with_zero_bytes_stay_in_order(executor, tmp_path):
    terms = ["x", "x\0", "x\0\0", "x\0\0s", "x\0\1", "x\1", "xs"]
    links = [{"target": "b", "anchor": " ".join(reversed(terms))}]
    records = [{"id": id, "text": "", "links": links} for id in "ab"]
    settings = {"text.tokenizer": "whitespace", "index.stemmer": "none"}
    write_files(tmp_path / "input", {"more.jsonl": jsonl([records[0] | {"id": "c"}])})
    corpus = build_records(executor, tmp_path, records, stages="anchors", settings=settings)
    assert list(rows(corpus, "anchor_postings", "term", "tf")) == [(term, 2) for term in terms]


@pytest.mark.long
def test_a_page_with_a_million_links_to_it_and_a_word_in_every_link(executor, tmp_path):
    count = 1_000_000

    def record(number):
        targets = ("centre", str((number + 1) % count))
        links = [{"target": target, "anchor": "home"} for target in targets]
        return {"id": str(number), "text": "", "links": links}

    records = [{"id": "centre", "text": ""}, *map(record, range(count))]
    corpus = build_records(executor, tmp_path, records, stages="anchors")
    assert Counter(corpus.table("anchor_postings")["tf"].to_pylist()) == {1: count, count: 1}
    assert len(corpus.tables()["anchor_postings"]["files"]) > 1, "one task got the whole word"
