"""Host and domain graphs, degrees, and the exports of graphs."""

import gzip
import json
import random
import re
import subprocess
import sys
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill import InputError
from corpusmill.cli import main
from corpusmill.graph.exports import web_graph
from tests.graph.graphs import build_links, cut_small
from tests.support.roots import (
    LATER,
    build_records,
    rows,
    scores,
    stage_stats,
    stages_that,
    write_files,
)

ODD = ["a<&>\"'b", "tab\there", "line\r\nbreak", "bell\x07", "bell\\u0007", "é\u2028\ufffe"]
A, WWW, BBC = "http://a.example.org/", "https://www.example.org/", "http://news.bbc.co.uk/"
IP = "http://10.0.0.1:81/"
PAGES = [
    {"id": "moved", "url": "http://old.example.com/", "links": ["http://gone.example.com/"]},
    {"id": A, "links": [A + "2", WWW, BBC]},
    {"id": A + "2", "url": "http://ignored.example.com/", "links": [BBC, BBC + "2", ODD[0]]},
    {"id": "moved", "url": "HTTP://WWW.Example.org./moved", "links": [BBC, IP]},
    {"id": "http://alone.example.net/", "links": []},
    {"id": ODD[0], "links": [A, *ODD[1:]]},
    *({"id": id, "links": []} for id in ODD[1:]),
]


def ranks(root, by, level, k=None):
    return corpusmill.open(root).ranks(by, k, level=level)


def lines(folder, name):
    return gzip.decompress((folder / f"{name}.txt.gz").read_bytes()).decode().splitlines()


def unescaped(text):
    return re.sub(r"\\u([0-9a-f]{4})", lambda match: chr(int(match[1], 16)), text)


def stored_graph(corpus, prefix=""):
    ids = dict(rows(corpus, f"{prefix}nodes", "node", "id"))
    graph = nx.DiGraph()
    graph.add_nodes_from(ids.values())
    edges = rows(corpus, f"{prefix}edges", "source", "target")
    graph.add_edges_from((ids[source], ids[target]) for source, target in edges)
    return graph


@pytest.fixture(scope="module")
def small(executor, tmp_path_factory):
    """Its teleport set of pages must not reach the other levels."""
    folder = write_files(tmp_path_factory.mktemp("small"), {"teleport.txt": A})
    records = [page | {"text": f"page {number}"} for number, page in enumerate(PAGES)]
    settings = LATER | {"pagerank.teleport": str(folder / "teleport.txt")}
    with cut_small(7):
        build_records(executor, folder, records, stages="domains,pagerank", settings=settings)
    return folder / "root"


@pytest.fixture(scope="module")
def crawl(executor, tmp_path_factory):
    """Links alone, cut into several batches and stripes; with the graph at each level."""
    pick = random.Random(6)

    def page():
        domain = f"site{int(30 * pick.random() ** 2)}.{pick.choice(['org', 'co.uk'])}"
        host = pick.choice(["", "www.", "a.b."]) + domain
        return f"http://{host}/{pick.randrange(4)}", host, domain

    links = [(page(), page()) for _ in range(900)]
    text = "".join(f"{source[0]}\t{target[0]}\n" for source, target in links)
    folder = tmp_path_factory.mktemp("crawl")
    with cut_small(200):
        build_links(executor, folder, text, stages="domains", settings={"spark.partitions": 2})
    graphs = {}
    for at, level in enumerate(("page", "host", "domain")):
        graphs[level] = nx.DiGraph((source[at], target[at]) for source, target in links)
        graphs[level].remove_edges_from(list(nx.selfloop_edges(graphs[level])))
    return folder / "root", graphs


def test_hosts_and_domains_worked_out_on_paper(small, tmp_path):
    corpus = corpusmill.open(small)
    written = corpus.export("graph", tmp_path / "h", level="host")
    assert (written["nodes"], written["edges"]) == (5, 4)
    assert written["bytes"] == sum(file.stat().st_size for file in (tmp_path / "h").iterdir())
    assert lines(tmp_path / "h", "vertices") == [
        "0\t10.0.0.1",
        "1\tnet.example.alone",
        "2\torg.example.a",
        "3\torg.example.www",
        "4\tuk.co.bbc.news",
    ]
    assert lines(tmp_path / "h", "edges") == ["2\t3", "2\t4", "3\t0", "3\t4"]
    assert corpus.table("host_nodes")["pages"].to_pylist() == [1, 1, 2, 2, 2]

    corpus.export("graph", tmp_path / "d", level="domain")
    assert lines(tmp_path / "d", "vertices") == [
        "0\t10.0.0.1\t1",
        "1\tnet.example\t1",
        "2\torg.example\t2",
        "3\tuk.co.bbc\t1",
    ]
    assert lines(tmp_path / "d", "edges") == ["2\t0", "2\t3"]
    # Two nodes have x and two x (1 + d / 2), so x = 1 / (4 + d).
    low, high = 1 / 4.85, 1.425 / 4.85
    assert scores(ranks(small, "pagerank", "domain")) == pytest.approx(
        {"10.0.0.1": high, "bbc.co.uk": high, "example.net": low, "example.org": low}
    )
    assert ranks(small, "hub", "domain", 1) == [{"id": "example.org", "score": 1}]
    assert corpusmill.verify(small)["problems"] == []


def test_degrees_worked_out_on_paper(small):
    corpus = corpusmill.open(small)
    assert corpus.degrees(level="domain") == {
        "nodes": 4,
        "edges": 2,
        "mean": 0.5,
        "left_out": len(ODD),
        "in": {
            "median": 0,
            "max": 1,
            "distribution": [{"degree": 0, "nodes": 2}, {"degree": 1, "nodes": 2}],
        },
        "out": {
            "median": 0,
            "max": 2,
            "distribution": [{"degree": 0, "nodes": 3}, {"degree": 2, "nodes": 1}],
        },
    }
    (warning,) = corpus.status()["stages"]["hosts"]["warnings"]
    assert "leaves out 6 of 14 pages" in warning


@pytest.mark.usefixtures("log")
def test_degrees_are_shown_in_ranges(small):
    shown = CliRunner().invoke(main, ["degrees", str(small), "--level", "host"]).output
    assert " ".join(shown.split()).endswith("nodes (out) 0 2 3 1 2 0 2-3 1 2")


def test_a_teleport_set_of_pages_does_not_make_the_levels_stale(small):
    settings = {"pagerank.teleport": None}
    plan = corpusmill.build(out=small, stages="domains,pagerank", settings=settings, dry_run=True)
    assert stages_that("stale", plan) == ["pagerank"]


@pytest.mark.parametrize("level", ["host", "domain"])
def test_levels_equal_networkx(crawl, level):
    root, graph = crawl[0], crawl[1][level]
    assert nx.utils.graphs_equal(stored_graph(corpusmill.open(root), f"{level}_"), graph)
    expected = {"pagerank": nx.pagerank(graph, tol=1e-14, max_iter=1000)}
    for by, values in zip(("hub", "authority"), nx.hits(graph, 1000, 1e-14), strict=True):
        length = np.linalg.norm(list(values.values()))
        expected[by] = {id: value / length for id, value in values.items()}
    expected |= {"in-degree": dict(graph.in_degree), "out-degree": dict(graph.out_degree)}
    for by, values in expected.items():
        assert scores(ranks(root, by, level)) == pytest.approx(values, abs=1e-7)


@pytest.mark.parametrize("level", ["page", "host", "domain"])
def test_degrees_and_the_text_form_equal_networkx(crawl, level, tmp_path, monkeypatch):
    corpus, graph = corpusmill.open(crawl[0]), crawl[1][level]
    described = corpus.degrees(level=level)
    for side, degrees in (("in", graph.in_degree), ("out", graph.out_degree)):
        found = [(row["degree"], row["nodes"]) for row in described[side]["distribution"]]
        assert found == sorted(Counter(dict(degrees).values()).items())
        assert described[side]["median"] == sorted(dict(degrees).values())[(len(graph) - 1) // 2]

    monkeypatch.setattr(web_graph, "_EDGES_AT_ONCE", 100)
    corpus.export("graph", tmp_path, level=level)
    names = {id: id if level == "page" else ".".join(id.split(".")[::-1]) for id in graph}
    numbers = {id: number for number, id in enumerate(sorted(graph, key=names.get))}
    vertices = [line.split("\t")[:2] for line in lines(tmp_path, "vertices")]
    assert vertices == [[str(number), names[id]] for id, number in numbers.items()]
    edges = sorted((numbers[source], numbers[target]) for source, target in graph.edges)
    assert lines(tmp_path, "edges") == [f"{source}\t{target}" for source, target in edges]


def test_a_subgraph_holds_the_best_nodes_or_neighbours(crawl, tmp_path):
    (root, graphs), path = crawl, tmp_path / "part.graphml"
    corpus, graph = corpusmill.open(root), graphs["host"]
    ranked = scores(ranks(root, "pagerank", "host"))

    def check(nodes, left_out, **options):
        written = corpus.export("graphml", path, level="host", **options)
        read, expected = nx.read_graphml(path), graph.subgraph(nodes)
        assert read.is_directed() and set(read.edges) == set(expected.edges)
        assert dict(read.nodes(data=True)) == {
            id: {
                "pagerank": ranked[id],
                "in_degree": graph.in_degree[id],
                "out_degree": graph.out_degree[id],
            }
            for id in nodes
        }
        counts = written["nodes"], written["edges"], written["left_out"]
        assert counts == (len(nodes), len(expected.edges), left_out)

    check(list(ranked)[:12], len(graph) - 12, k=12)
    given = [list(ranked)[5], list(ranked)[-1]]
    around = {other for id in given for other in nx.all_neighbors(graph, id)} - set(given)
    near = [id for id in ranked if id in around]
    check(given + near, 0, ids=[given[0].upper(), *given])
    check(given + near[:4], len(near) - 4, ids=given, k=6)
    check(given, len(near), ids=given, k=2)


def test_odd_ids_stay_text(small, tmp_path):
    corpus = corpusmill.open(small)
    graph = stored_graph(corpus)
    assert set(ODD) < set(graph)
    corpus.export("graphml", tmp_path / "all.graphml")
    read = nx.read_graphml(tmp_path / "all.graphml")
    assert set(ODD[:3]) < set(read)
    assert {tuple(map(unescaped, edge)) for edge in read.edges} == set(graph.edges)
    corpus.export("graph", tmp_path)
    vertices = [line.split("\t") for line in lines(tmp_path, "vertices")]
    assert [unescaped(name) for _, name in vertices] == list(graph)


def test_an_export_replaces_only_its_own_kind(small, tmp_path):
    corpus = corpusmill.open(small)
    assert corpus.export("graph", tmp_path) == corpus.export("graph", tmp_path)
    with pytest.raises(InputError, match="no host graph export"):
        corpus.export("graph", tmp_path, level="host")
    theirs = write_files(tmp_path / "theirs", {"edges.txt.gz": gzip.compress(b"0\t1\n")})
    for kind, output in (("graph", theirs), ("graphml", theirs / "edges.txt.gz")):
        with pytest.raises(InputError, match="exists, and is no "):
            corpus.export(kind, output)
    with pytest.raises(InputError, match="is not a folder"):
        corpus.export("graph", theirs / "edges.txt.gz")
    assert [file.name for file in theirs.iterdir()] == ["edges.txt.gz"]
    assert lines(theirs, "edges") == ["0\t1"]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("graph", {"level": "site"}, "no level 'site'"),
        ("graph", {"k": 3}, "k applies to graphml"),
        ("ciff", {"level": "host"}, "level applies to graph and graphml"),
        ("graphml", {"k": 0}, "at least 1"),
        ("graphml", {"k": 100_001}, "at most 100,000 nodes"),
        ("graphml", {"ids": []}, "one or more strings"),
        ("graphml", {"ids": "nowhere"}, "page graph has no node 'nowhere'"),
        ("graphml", {"ids": [A, BBC], "k": 1}, "2 ids do not fit"),
    ],
)
def test_bad_options(small, tmp_path, kind, options, message):
    with pytest.raises(InputError, match=message):
        corpusmill.open(small).export(kind, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_the_commands_load_no_heavy_library(small, tmp_path):
    commands = [
        ["degrees", str(small)],
        ["export", str(small), "graph", "--output", str(tmp_path)],
        ["export", str(small), "graphml", "--output", str(tmp_path / "a"), "--id", A, "-k", "2"],
    ]
    script = (
        "import sys; from corpusmill.cli import main\n"
        f"for command in {commands!r}: main([*command, '--json'], standalone_mode=False)\n"
        "assert not {'numba', 'numpy.random', 'pandas', 'pyspark'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [json.loads(line)["nodes"] for line in done.stdout.splitlines()] == [14, 14, 2]


def test_a_level_that_is_not_built_names_its_stage(demo_root):
    with pytest.raises(InputError, match="--stages hosts"):
        corpusmill.open(demo_root).degrees(level="host")


@pytest.mark.long
def test_a_million_links_and_a_host_with_a_third_of_the_pages(executor, tmp_path):
    source, target = np.random.default_rng(6).integers(0, 450_000, (2, 1_000_000)).tolist()

    def host(page):
        return f"h{page % 3 and page % 200_000}.example"

    links = list(zip(source, target, strict=True))
    text = "".join(f"http://{host(s)}/{s}\thttp://{host(t)}/{t}\n" for s, t in links)
    root = write_files(tmp_path, {"links.tsv": text}) / "root"
    settings = {"spark.task_memory": "16MB", "pagerank.iterations": 2, "hits.iterations": 1}
    corpusmill.build(
        out=root, links=tmp_path / "links.tsv", stages="hosts", settings=settings, spark=executor
    )
    corpusmill.open(root).export("graph", tmp_path, level="host")
    names = [line.split(".")[1] + ".example" for line in lines(tmp_path, "vertices")]
    edges = [tuple(map(int, line.split())) for line in lines(tmp_path, "edges")]
    assert edges == sorted(set(edges))
    expected = {(host(s), host(t)) for s, t in links if host(s) != host(t)}
    assert not {(names[s], names[t]) for s, t in edges} ^ expected
    assert corpusmill.verify(root)["problems"] == []


@pytest.mark.long
def test_no_hosts_then_one_host_then_several_blocks(executor, tmp_path):
    files = {"1.tsv": "a\tb\n", "2.tsv": f"{A}\t{A}2\n", "3.tsv": f"{A}\t{BBC}\n{WWW}\t{BBC}\n"}
    root = write_files(tmp_path, files) / "root"
    corpusmill.build(out=root, links=tmp_path / "1.tsv", stages="graph", spark=executor)
    with pytest.raises(InputError, match="--stages hosts"):
        ranks(root, "pagerank", "host")
    corpusmill.build(out=root, stages="domains", spark=executor)
    with pytest.raises(InputError, match="has no hosts"):
        corpusmill.open(root).degrees(level="domain")
    assert corpusmill.verify(root)["problems"] == []

    corpusmill.refresh(root, links=tmp_path / "2.tsv", spark=executor)
    assert ranks(root, "pagerank", "domain") == [{"id": "example.org", "score": pytest.approx(1)}]
    assert corpusmill.open(root).export("graph", tmp_path, level="host")["edges"] == 0
    assert lines(tmp_path, "edges") == []

    settings = {"graph.blocks": 2, "graph.self_links": True, "pagerank.iterations": 1}
    settings["hits.max_iterations"] = 1
    corpusmill.refresh(root, links=tmp_path / "3.tsv", settings=settings, spark=executor)
    assert not stage_stats(root, "hosts")["pagerank"]["single_task"]
    # One step from a third each: all get (0.15 + 0.85 / 3) / 3, and `a` shares with itself.
    base = (0.15 + 0.85 / 3) / 3
    assert scores(ranks(root, "pagerank", "host")) == pytest.approx(
        {"a.example.org": base + 0.85 / 6, "www.example.org": base, "news.bbc.co.uk": base + 0.425}
    )
    (warning,) = corpusmill.open(root).status()["stages"]["domains"]["warnings"]
    assert warning.startswith("domains: hits did not converge") and "hits.max_iter" in warning
