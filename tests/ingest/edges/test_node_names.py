"""The nodes that the ends of edges become: names from vertices files, and fragments."""

import gzip
import os

import pytest

import corpusmill
from corpusmill.errors import InputError
from corpusmill.ingest.change import IngestContext
from tests.ingest.edge_lists import edges_of
from tests.support.roots import jsonl


def lines(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


@pytest.fixture
def build(executor, tmp_path):
    def build(*inputs, **options):
        options = {"links": tmp_path / "g", "stages": "graph", "spark": executor} | options
        corpusmill.build(list(inputs), tmp_path / "root", **options)
        return edges_of(tmp_path / "root")

    return build


@pytest.fixture
def small_graph(write):
    write("g/README.md", "Two files, of hosts")
    write("g/web-ranks.txt", "#pos\t#value\t#host\n1\t0.5\torg.tea\n")
    write("g/web-edges.txt.gz", gzip.compress(lines([(0, 1), (1, 2), (0, 2)])))
    return write("g/web-vertices.txt", lines([(0, "org.tea", 3), (1, "com.cup", 1), (2, "a.b", 1)]))


def test_parts_of_vertices_and_edges(build, write, rng, tmp_path, monkeypatch):
    monkeypatch.setattr(IngestContext, "segment_bytes", 8000)
    names = [f"org.site{number}" for number in rng.permutation(900)]
    links = sorted({(a, b) for a, b in rng.integers(900, size=(3000, 2)).tolist() if a != b})
    vertices = list(enumerate(names))
    write("g/vertices/part-0.txt.gz", gzip.compress(lines(vertices[:100])))
    write("g/vertices/part-1.txt", lines(vertices[100:]))
    write("g/edges/part-0.txt.gz", gzip.compress(lines(links[:1000])))
    write("g/edges/part-1.txt", lines(links[1000:]))
    write("g/other.txt", "0 x\n")
    expected = sorted([("0", "x"), *((names[a], names[b]) for a, b in links)])
    assert build(settings={"spark.partitions": 3}) == expected
    assert corpusmill.verify(tmp_path / "root")["ok"]


def test_changed_vertices_rename_the_edges(build, small_graph, write, tmp_path):
    assert build() == [("com.cup", "a.b"), ("org.tea", "a.b"), ("org.tea", "com.cup")]
    write("g/web-vertices.txt", lines([(0, "x"), (1, "y"), (2, "z")]))
    assert build() == [("x", "y"), ("x", "z"), ("y", "z")]
    write("g/web-edges-2.txt", lines([(2, 0)]))
    assert build() == [("x", "y"), ("x", "z"), ("y", "z"), ("z", "x")]
    os.remove(small_graph)
    os.remove(tmp_path / "g/web-ranks.txt")
    with pytest.raises(InputError, match=r"web-vertices\.txt is gone"):
        build()


def test_names_lead_to_documents_and_weights_stay(build, write, tmp_path):
    write("g/vertices.tsv", lines([(7, "HTTP://A.example/#top"), (8, "b")]))
    write("g/edges.tsv", lines([(8, 7, 2.5)]))
    documents = write("d.jsonl", jsonl([{"id": "a", "url": "http://a.example/", "text": "x"}]))
    assert build(documents) == [("b", "a")]
    weights = corpusmill.open(tmp_path / "root").table("link_weights")
    assert weights["weight"].to_pylist() == [2.5]


@pytest.mark.parametrize(
    ("vertices", "problem"),
    [
        ([(0, "a"), (1, "b")], r"web-edges\.txt\.gz has a link with the id 2, which is not in"),
        ([(0, "a"), (1, "b"), (2, "c"), (1, "d")], "the id 1 is both"),
        ([(0, "a"), (1, "b"), (2,)], "line 3: expected an id and a name"),
    ],
)
def test_vertices_that_do_not_fit(build, small_graph, write, vertices, problem):
    write("g/web-vertices.txt", lines(vertices))
    with pytest.raises(InputError, match=problem):
        build()


def test_vertices_alone(build, small_graph):
    with pytest.raises(InputError, match="no edges go with it"):
        build(links=small_graph)


@pytest.mark.parametrize(
    ("nodes", "content", "edges"),
    [
        ("nodes.csv", "Id,Label\n1,One\n2,Two\n", "edges.csv"),
        ("vertices.csv", "id,age\n1,30\n2,40\n", "edges.csv"),
        ("vertices.csv", "1,red\n2,red\n", "edges.csv"),
        ("small.v", "1\n2\n", "small.e"),
    ],
)
def test_attributes_of_nodes_are_neither_links_nor_names(build, write, nodes, content, edges):
    write(f"g/{nodes}", content)
    write(f"g/{edges}", "1,2\n")
    assert build() == [("1", "2")]


def test_fragments_part_ids_and_still_reach_documents(build, write):
    terms, page = "http://terms.example/all", "http://a.example/page"
    links = [
        (f"{terms}#Cat", f"{terms}#Animal"),
        ("HTTP://terms.example/all#Cat", f"{page}#part"),
        ("note#1", "note#2"),
        ("C#", "C#sharp"),
        ("C#exact", "guide.html#use"),
    ]
    write("g/e.tsv", lines(links))
    records = [{"id": name, "text": name} for name in ("C", "C#exact", "guide.html")]
    records.append({"id": "p", "url": page, "text": "p", "links": [f"{terms}#Cat"]})
    documents = write("d.jsonl", jsonl(records))
    assert build(documents, settings={"graph.outside_targets": True}) == [
        ("C#", "C"),
        ("C#exact", "guide.html"),
        (f"{terms}#Cat", f"{terms}#Animal"),
        (f"{terms}#Cat", "p"),
        ("note#1", "note#2"),
        ("p", terms),
    ]
