"""Neighbourhoods, host rules, citation measures and impact factors, worked out on paper."""

import math

import numpy as np
import pytest

import corpusmill
from corpusmill.graph.local_hits import allowed_by_hosts
from tests.support.roots import build_records, rows, scores

PAPERS = {
    "a": ("J", "2000", ""),
    "b": (" J", "May 2001", "a"),
    "c": ("K", 2001, "a"),
    "d": ("K", "2002-03-01", "a b c"),
    "e": (None, 2002.0, "a b outside"),
    "f": ("J", 2003, "a b d f"),
    "g": ("J", "in press", "b"),
}


@pytest.fixture(scope="module")
def papers(executor, tmp_path_factory):
    records = [
        {"id": id, "text": id, "venue": venue, "year": year, "links": cited.split()}
        for id, (venue, year, cited) in PAPERS.items()
    ]
    settings = {"input.columns": "venue,year", "citations": {"max_degree": 4, "top": 2}}
    options = {"settings": settings | {"spark.partitions": 3}, "stages": "citations,impact"}
    return build_records(executor, tmp_path_factory.mktemp("papers"), records, **options)


def test_impact_factors(papers, log, caplog):
    assert [tuple(row.values()) for row in papers.impact()] == [
        ("J", 2001, 2, 1, 2.0),
        ("J", 2002, 4, 2, 2.0),
        ("J", 2003, 1, 1, 1.0),
        ("K", 2002, 1, 1, 1.0),
        ("K", 2003, 1, 2, 0.5),
    ]
    assert "count for no impact factor: 1." in caplog.text
    assert papers.impact(venue="K", year=2003) == papers.impact()[-1:]


def test_cocitation_and_coupling_leave_out_hubs_and_say_so(papers, log, caplog):
    assert scores(papers.related("a", by="cocitation")) == {"b": 3, "c": 1, "d": 1, "outside": 1}
    assert not caplog.text
    assert scores(papers.related("d", by="coupling")) == {"e": 1, "f": 1, "g": 1}  # a has 5 citing
    assert "are cited by more than 4 others: 1." in caplog.text
    assert "more than 4 others: 1." in papers.status()["stages"]["citations"]["warnings"][0]
    with pytest.raises(corpusmill.InputError, match="has no node 'z'"):
        papers.related("z", by="coupling")


@pytest.mark.parametrize("by", ["cocitation", "coupling"])
def test_the_stage_keeps_what_a_single_question_gives(papers, by):
    ids = papers.table("nodes")["id"].to_pylist()
    stored = [(ids[a], ids[b], n) for a, b, n in rows(papers, by, "node", "other", "count")]
    assert stored == [(id, *row.values()) for id in ids for row in papers.related(id, 2, by=by)]


def test_host_rules():
    hosts = ["a", "a", "a", "b", None, None]
    links = [(0, 1), (0, 3), (1, 3), (2, 3), (2, 4), (3, 0), (4, 3), (4, 5), (5, 3)]
    kept = allowed_by_hosts(hosts, *np.array(links).T, 2)
    assert set(links) - {links[at] for at in kept} == {(0, 1), (2, 3)}


@pytest.mark.parametrize(("other_host", "citing"), [("b.example", 4), ("a.example", 6)])
def test_host_rules_apply_where_the_corpus_has_several(executor, tmp_path, other_host, citing):
    """Six pages of one host point to x, and two more to y, which lies outside the corpus."""
    records = [{"id": "x", "url": f"http://{other_host}/x", "text": "jazz"}]
    records += [
        {
            "id": f"http://a.example/{n}",
            "text": "jazz",
            "links": ["x" if n < 6 else "http://y.example/"],
        }
        for n in range(8)
    ]
    corpus = build_records(executor, tmp_path, records, stages="idf,adjacency")
    hubs = [row["score"] for row in corpus.ranks("hub", None, query="jazz")]
    assert hubs == pytest.approx([1 / math.sqrt(citing)] * citing + [0] * (10 - citing), abs=1e-8)
    assert corpus.ranks("authority", 1, query="jazz") == [{"id": "x", "score": pytest.approx(1)}]
    assert corpus.ranks("authority", query="unheard") == []
    assert corpus.related("http://a.example/0", by="hits") == []


def test_neighbourhoods_take_the_settings_of_the_build(demo_root, corpus):
    ignoring = corpusmill.open(demo_root, settings={"hits.iterations": 1})
    assert ignoring.ranks("hub", query="tea") == corpus.ranks("hub", query="tea")
    assert min(scores(corpus.related("sun", 100, by="hits")).values()) > 1e-6
