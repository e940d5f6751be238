"""Citation measures on Cora beside matrix products, and HITS for a query beside networkx."""

import networkx as nx
import numpy as np
import pytest

import corpusmill
from tests.support.roots import rows, scores


@pytest.mark.parametrize("by", ["cocitation", "coupling"])
def test_cora_equals_the_matrix_products(cora, by):
    corpus, graph = cora
    ids = sorted(graph)
    cites = nx.to_scipy_sparse_array(graph, ids)
    product = (cites.T @ cites if by == "cocitation" else cites @ cites.T).todok()
    expected = {(int(a), int(b)): n for (a, b), n in product.items() if a != b}
    assert {(a, b): n for a, b, n in rows(corpus, by, "node", "other", "count")} == expected
    for node in range(0, len(ids), 90):
        own = {ids[b]: n for (a, b), n in expected.items() if a == node}
        assert scores(corpus.related(ids[node], len(ids), by=by)) == own


@pytest.fixture(scope="module")
def cora(spark, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cora")
    links = [line.split()[::-1] for line in (data / "cora/cora.cites").read_text().splitlines()]
    (folder / "links.tsv").write_text("".join("\t".join(link) + "\n" for link in links))
    settings = {"citations.top": 3000, "spark.task_memory": "256KB", "spark.partitions": 3}
    options = {"links": folder / "links.tsv", "settings": settings, "stages": "citations"}
    corpusmill.build([], folder / "root", spark=spark, **options)
    return corpusmill.open(folder / "root"), nx.DiGraph(links)


@pytest.fixture(scope="module")
def wikispeedia(spark, data, tmp_path_factory):
    folder, root = data / "wikispeedia", tmp_path_factory.mktemp("wikispeedia")
    options = {"links": folder / "links.tsv", "stages": "idf,adjacency", "spark": spark}
    corpusmill.build(folder / "articles-*", root, **options)
    lines = (folder / "links.tsv").read_text().splitlines()
    links = [line.split("\t") for line in lines if line and not line.startswith("#")]
    return corpusmill.open(root), nx.DiGraph([(a, b) for a, b in links if a != b])


def test_hits_for_a_query_equals_networkx_on_the_base_set(wikispeedia):
    corpus, graph = wikispeedia
    hubs, authorities = (
        scores(corpus.ranks(by, None, query="jazz music")) for by in ("hub", "authority")
    )
    roots = [id for id in scores(corpus.search("jazz music", 200)) if id in graph]
    certain = {*roots, *(page for id in roots for page in graph.successors(id))}
    citing = [set(graph.predecessors(id)) for id in roots]
    assert certain <= hubs.keys() and hubs.keys() & graph <= certain.union(*citing)
    assert all(len(pages & hubs.keys()) >= min(len(pages), 50) for pages in citing)
    assert len(hubs) < len(certain.union(*citing))

    expected = nx.hits(graph.subgraph(hubs), tol=1e-14, max_iter=1000)
    for found, theirs in zip((hubs, authorities), expected, strict=True):
        length = np.linalg.norm(list(theirs.values()))
        assert found == pytest.approx({id: theirs.get(id, 0) / length for id in found}, abs=1e-6)


def test_similar_pages_are_the_authorities_around_those_that_link(wikispeedia):
    corpus, graph = wikispeedia
    page = next(
        id
        for id in sorted(graph)
        if graph.in_degree(id) > 2 and all(graph.in_degree(p) <= 50 for p in graph.predecessors(id))
    )
    roots = set(graph.predecessors(page))
    base = roots.union(*(nx.all_neighbors(graph, root) for root in roots))
    authorities = nx.hits(graph.subgraph(base), tol=1e-14, max_iter=1000)[1]
    best = sorted(base - {page}, key=authorities.get, reverse=True)[:5]
    assert list(scores(corpus.related(page, 5, by="hits"))) == best
