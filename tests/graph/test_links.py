"""Small graphs with ranks worked out on paper, and roots with only links or none."""

import math

import pytest

import corpusmill
from tests.graph.graphs import build_links
from tests.support.roots import (
    Decoded,
    build_records,
    scores,
    stage_stats,
    stages_that,
    texts,
    write_files,
)


def test_links_alone_run_only_the_graph_stages(executor, tmp_path):
    corpus = build_links(executor, tmp_path, "\ufeffa\tb\r\na\tc\r\na\td\r\na\tb\r\nb\tb\r\n")
    assert list(corpus.status()["stages"]) == ["ingest", "graph", "pagerank", "hits", "adjacency"]
    expected = {"a": 0.206186} | dict.fromkeys("bcd", 0.264605)
    assert scores(corpus.ranks()) == pytest.approx(expected, abs=1e-6)
    assert scores(corpus.ranks("hub")) == pytest.approx({"a": 1} | dict.fromkeys("bcd", 0))
    expected = {"a": 0} | dict.fromkeys("bcd", 1 / math.sqrt(3))
    assert scores(corpus.ranks("authority")) == pytest.approx(expected)
    with pytest.raises(corpusmill.InputError):
        corpus.search("a")


def test_a_document_without_links_is_a_node(executor, tmp_path):
    records = [{"id": "a", "text": "", "links": ["b"]}, {"id": "c", "text": ""}]
    corpus = build_records(executor, tmp_path, records, stages="pagerank")
    expected = {"a": 0.259740, "b": 0.480519, "c": 0.259740}
    assert scores(corpus.ranks()) == pytest.approx(expected, abs=1e-6)


def test_without_links_the_graph_stages_are_skipped_until_some_come(executor, tmp_path):
    corpus = build_records(executor, tmp_path, texts("tea", "milk"))
    plan = corpusmill.build(out=tmp_path / "root", dry_run=True)
    assert stages_that("skipped", plan) == ["graph", "pagerank", "hits", "adjacency"]
    assert plan["stages"]["graph"]["reason"] == "no links"
    with pytest.raises(corpusmill.InputError, match="--links"):
        corpus.ranks()

    linked = build_links(executor, tmp_path, "0\t1\n")
    assert [row["id"] for row in linked.ranks()] == ["1", "0"]
    assert linked.tables()["postings"] == corpus.tables()["postings"]


@pytest.mark.parametrize(
    ("settings", "edges"),
    [
        ({"graph.self_links": True}, {("0", "0"), ("0", "1"), ("1", "out")}),
        ({"graph.outside_targets": False}, {("0", "1")}),
        ({"links.reversed": True}, {("0", "1"), ("out", "1")}),
    ],
)
def test_links_of_records_and_of_a_file_make_one_graph(executor, tmp_path, settings, edges):
    records = [{"id": "0", "text": "", "links": ["0", "1"]}, {"id": "1", "text": ""}]
    links = write_files(tmp_path, {"more.txt": "1 out\n"}) / "more.txt"
    corpus = build_records(
        executor, tmp_path, records, links=links, settings=settings, stages="graph"
    )
    assert set(Decoded(corpus).edges) == edges
    assert set(Decoded(corpus).degrees) == {node for edge in edges for node in edge}


def test_a_graph_whose_every_link_is_dropped(executor, tmp_path):
    corpus = build_links(executor, tmp_path, "a\ta\nb\tb\n")
    assert scores(corpus.ranks()) == pytest.approx({"a": 0.5, "b": 0.5})
    assert scores(corpus.ranks("hub")) == {"a": 0, "b": 0}


def test_iterations_can_be_forced_or_cut_short(executor, tmp_path):
    settings = {"pagerank.iterations": 200, "hits.max_iterations": 2}
    corpus = build_links(executor, tmp_path, "a\tb\na\tc\nb\tc\n", settings=settings)
    assert stage_stats(tmp_path / "root", "pagerank")["iterations"] == 200
    stages = corpus.status()["stages"]
    assert stages["pagerank"]["warnings"] == []
    assert "hits.max_iterations" in stages["hits"]["warnings"][0]


def test_a_page_with_a_million_links_to_it(executor, tmp_path):
    count = 1_000_000
    settings = {"pagerank.iterations": 1, "spark.task_memory": "32MB"}
    star = "".join(f"{leaf}\tcentre\n" for leaf in range(count))
    corpus = build_links(executor, tmp_path, star, settings=settings, stages="pagerank")
    assert not stage_stats(tmp_path / "root", "pagerank")["single_task"]
    assert corpus.ranks("in-degree", 1) == [{"id": "centre", "score": count}]
    share = 1 / (count + 1)
    leaf = 0.85 * share * share + 0.15 * share
    expected = {"centre": leaf + 0.85 * count * share, "0": leaf}
    assert scores(corpus.ranks(k=2)) == pytest.approx(expected, rel=1e-9)
