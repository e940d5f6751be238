"""PageRank and HITS on public graphs, in one task and in blocks, against LDBC and networkx."""

import networkx as nx
import pytest

import corpusmill
from tests.support.plain import unit
from tests.support.roots import scores, stage_stats

long = pytest.mark.long
BOTH_PATHS = [pytest.param(None, id="single-task"), pytest.param(2, id="blocks", marks=long)]


def build(spark, root, links, stages, settings):
    corpusmill.build(out=root, links=links, stages=stages, settings=settings, spark=spark)
    assert stage_stats(root, "pagerank")["single_task"] == (settings["graph.blocks"] is None)
    return corpusmill.open(root)


@pytest.mark.parametrize("blocks", BOTH_PATHS)
@pytest.mark.parametrize(
    ("links", "expected", "iterations"),
    [
        ("pr/dir-input", "pr/dir-output", 14),
        ("pr/undir-input", "pr/undir-output", 26),
        ("example/example-directed-input", "example/example-directed-PR", 2),
        ("example/example-undirected-input", "example/example-undirected-PR", 2),
    ],
)
def test_graphalytics(spark, data, tmp_path, links, expected, iterations, blocks):
    folder = data / "graphalytics"
    settings = {"links.layout": "adjacency", "pagerank.iterations": iterations}
    corpus = build(spark, tmp_path, folder / links, "pagerank", settings | {"graph.blocks": blocks})
    lines = map(str.split, (folder / expected).read_text().splitlines())
    ranks = {id: float(rank) for id, rank in lines}
    assert scores(corpus.ranks(k=None)) == pytest.approx(ranks, rel=1e-4)


def read_graph(data, name):
    if name == "cora":
        return nx.read_edgelist(data / "cora/cora.cites", create_using=nx.DiGraph).reverse()
    return nx.read_edgelist(data / "wikispeedia/links.tsv", create_using=nx.DiGraph)


@pytest.mark.parametrize("blocks", BOTH_PATHS)
@pytest.mark.parametrize("name", ["cora", "wikispeedia"])
def test_every_variant_equals_networkx(spark, data, tmp_path, name, blocks):
    graph, links, seeds = read_graph(data, name), tmp_path / "links.tsv", tmp_path / "seeds.txt"
    for number, (_, _, edge) in enumerate(graph.edges(data=True)):
        edge["weight"] = (1 + number * number % 23) / 4
    nx.write_weighted_edgelist(graph, links, delimiter="\t")
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    chosen = dict.fromkeys(sorted(graph)[::97], 1)
    seeds.write_text("\n".join(chosen))

    def check(changes, stages="pagerank", **reference):
        settings = {"graph.blocks": blocks} | changes
        corpus = build(spark, tmp_path / "root", links, stages, settings)
        expected = nx.pagerank(graph, tol=1e-14, max_iter=1000, **reference)
        assert scores(corpus.ranks(k=None)) == pytest.approx(expected, abs=1e-8)
        return corpus

    corpus = check({}, "pagerank,hits")
    check({"pagerank.teleport": seeds}, personalization=chosen)
    check({"graph.weights": False}, personalization=chosen, weight=None)
    check({"pagerank.teleport": None}, weight=None)
    hubs, authorities = nx.hits(nx.DiGraph(list(graph.edges)), tol=1e-14, max_iter=1000)
    for by, expected in (("hub", hubs), ("authority", authorities)):
        everywhere = dict.fromkeys(graph, 0) | unit(expected)
        assert scores(corpus.ranks(by, None)) == pytest.approx(everywhere, abs=1e-8)
