"""The whole of Wikispeedia with default settings, against networkx."""

import gzip
import json

import networkx as nx
import pytest

import corpusmill
from tests.support.plain import unit
from tests.support.roots import Decoded, scores


@pytest.fixture(scope="module")
def corpus(spark, data, tmp_path_factory):
    root = tmp_path_factory.mktemp("wikispeedia")
    corpusmill.build(data / "wikispeedia", root, spark=spark)
    return corpusmill.open(root)


@pytest.fixture(scope="module")
def graph(data):
    graph = nx.read_edgelist(data / "wikispeedia/links.tsv", create_using=nx.DiGraph)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    for path in (data / "wikispeedia").glob("*.jsonl.gz"):
        with gzip.open(path) as lines:
            graph.add_nodes_from(json.loads(line)["id"] for line in lines)
    return graph


def test_everything_is_read_and_every_stage_runs(corpus):
    status = corpus.status()
    assert status["documents"] == status["records"]["read"] == 4604
    assert status["links"] == {"kept": 119_882, "rejected": 0}
    assert [stage["warnings"] for stage in status["stages"].values()] == [[]] * 12


def test_edges(corpus, graph):
    assert not set(Decoded(corpus).edges) ^ set(graph.edges)


def test_pagerank(corpus, graph):
    found = scores(corpus.ranks(k=None))
    assert found == pytest.approx(nx.pagerank(graph, tol=1e-14, max_iter=1000), abs=1e-8)
    best = {"United_States": 0.00957254, "France": 0.00644935, "Europe": 0.00635611}
    assert scores(corpus.ranks(k=3)) == pytest.approx(best, abs=1e-8)


def test_hits(corpus, graph):
    hubs, authorities = nx.hits(graph, tol=1e-14, max_iter=1000)
    assert scores(corpus.ranks("hub", None)) == pytest.approx(unit(hubs), abs=1e-8)
    assert scores(corpus.ranks("authority", None)) == pytest.approx(unit(authorities), abs=1e-8)


def test_zebra_stripes(corpus):
    assert "Zebra" in scores(corpus.search("zebra stripes", 3))
