"""Ranks of hosts and domains with `hosts.weights` and `hosts.seeds`, through whole builds."""

import random
from collections import defaultdict
from math import log

import networkx as nx
import pytest

import corpusmill
from corpusmill import InputError
from tests.graph.graphs import cut_small
from tests.support.roots import build_records, scores, stage_stats, stages_that, write_files

LEVELS = ("host", "domain")
LINKS = [
    ("a.one.org/1", "x.two.org/"),
    ("a.one.org/1", "x.two.org/more"),
    ("a.one.org/1", "y.two.org/"),
    ("a.one.org/2", "x.two.org/"),
    ("a.one.org/2", "www.three.org/"),
    ("a.one.org/2", "a.one.org/1"),
    ("b.one.org/", "y.two.org/"),
]


def edge_file(links):
    return "".join(f"http://{source}\thttp://{target}\n" for source, target in links)


def build(executor, folder, links, seeds=None, settings=None):
    write_files(folder, {"links.tsv": edge_file(links), "seeds.txt": seeds or ""})
    chosen = {"hosts.weights": True, "hosts.seeds": seeds and folder / "seeds.txt"}
    options = {"stages": "domains", "settings": chosen | (settings or {}), "spark": executor}
    corpusmill.build(out=folder / "root", links=folder / "links.tsv", **options)
    return folder / "root"


def ranks(root, level, by="pagerank"):
    return scores(corpusmill.open(root).ranks(by=by, level=level, k=10_000))


def weighted_edges(root, level):
    rows = corpusmill.open(root).view(f"{level}_weighted_edges").to_pylist()
    assert all(row["weight"] == pytest.approx(1 + log(row["pages"])) for row in rows)
    return {(row["source"], row["target"]): row["pages"] for row in rows}


def test_on_paper(executor, tmp_path):
    root = build(executor, tmp_path, LINKS, "A.one.org\n", {"pagerank.damping": 0.5})
    assert weighted_edges(root, "host") == {
        ("a.one.org", "x.two.org"): 2,
        ("a.one.org", "y.two.org"): 1,
        ("a.one.org", "www.three.org"): 1,
        ("b.one.org", "y.two.org"): 1,
    }
    # The first page links to two hosts of two.org, and counts once.
    assert weighted_edges(root, "domain") == {
        ("one.org", "two.org"): 3,
        ("one.org", "three.org"): 1,
    }
    # The seed passes on half of its rank s and gets all else back, so s + s / 2 = 1.
    unit = 1 / 3 / (3 + log(2))
    assert ranks(root, "host") == pytest.approx(
        {
            "a.one.org": 2 / 3,
            "b.one.org": 0,
            "x.two.org": (1 + log(2)) * unit,
            "y.two.org": unit,
            "www.three.org": unit,
        }
    )
    unit = 1 / 3 / (2 + log(3))
    assert ranks(root, "domain") == pytest.approx(
        {"one.org": 2 / 3, "two.org": (1 + log(3)) * unit, "three.org": unit}
    )
    assert corpusmill.verify(root, rebuild=True, spark=executor)["problems"] == []


def random_web():
    """Links between pages, each of which is (address, host, domain)."""
    pick = random.Random(3)

    def page(sites):
        domain = f"site{int(sites * pick.random() ** 2)}.{pick.choice(['org', 'co.uk'])}"
        host = pick.choice(["", "m.", "a.b."]) + domain
        return f"{host}/{pick.randrange(6)}", host, domain

    return [(page(20), page(30)) for _ in range(3000)]


SEEDS = {
    "host": {"site0.org": 3, "m.site0.org": 1, "a.b.site7.co.uk": 0.5},
    "domain": {"site0.org": 3, "site7.co.uk": 0.5},
}
SPLIT = {"graph.blocks": 3, "spark.partitions": 5, "spark.task_memory": "16MB"}


@pytest.mark.parametrize(
    ("seeded", "settings"),
    [
        (True, {}),
        (True, SPLIT | {"pagerank.damping": 0.3, "hits.iterations": 2}),
        (False, {"graph.self_links": True, "spark.partitions": 2}),
        (True, {"hosts.weights": False}),
    ],
)
def test_equals_networkx(executor, tmp_path, seeded, settings):
    links = random_web()
    seeds = "".join(f"{host} {weight}\n" for host, weight in SEEDS["host"].items())
    addresses = [(source[0], target[0]) for source, target in links]
    root = build(executor, tmp_path, addresses, seeds if seeded else None, settings)
    weighted = settings.get("hosts.weights", True)
    for at, level in enumerate(LEVELS, 1):
        graph, pages = nx.DiGraph(), defaultdict(set)
        for source, target in links:
            graph.add_nodes_from([source[at], target[at]])
            if source[at] != target[at] or settings.get("graph.self_links"):
                pages[source[at], target[at]].add(source[0])
        counts = {edge: len(linking) for edge, linking in pages.items()}
        graph.add_weighted_edges_from((*edge, 1 + log(n)) for edge, n in counts.items())
        assert weighted_edges(root, level) == (counts if weighted else {})
        expected = nx.pagerank(
            graph,
            settings.get("pagerank.damping", 0.85),
            SEEDS[level] if seeded else None,
            max_iter=1000,
            tol=1e-15,
            weight="weight" if weighted else None,
        )
        assert ranks(root, level) == pytest.approx(expected, abs=1e-9)
        assert ranks(root, level, "in-degree") == dict(graph.in_degree)
        single_task = stage_stats(root, f"{level}s")["pagerank"]["single_task"]
        assert single_task == ("graph.blocks" not in settings)
    assert corpusmill.verify(root)["problems"] == []


def test_the_pages_of_one_edge_may_arrive_in_many_chunks(in_process, tmp_path, monkeypatch):
    monkeypatch.setattr("corpusmill.graph.stages.contraction._EDGES_OF_A_TASK", 7_001)
    links = [(f"a.org/{page}", f"{host}.b.org/") for page in range(30_000) for host in "xy"]
    root = build(None, tmp_path, links, None, {"spark.partitions": 3, "spark.task_memory": "16MB"})
    assert set(weighted_edges(root, "host").values()) == {30_000}
    assert weighted_edges(root, "domain") == {("a.org", "b.org"): 30_000}


def test_a_farm_that_no_seed_reaches_gains_no_rank(executor, tmp_path):
    web = [(source[0], target[0]) for source, target in random_web()]
    farm = [(f"farm{n}.com/", f"farm{(n + 1) % 1000}.com/") for n in range(1000)]
    farm += [(f"farm{n}.com/", "farm0.com/") for n in range(1000)]
    farm += [("farm5.com/", "site0.org/0"), ("farm6.com/", "site29.org/0")]
    root = build(executor, tmp_path, web, "site0.org\n")
    honest = {level: ranks(root, level) for level in LEVELS}

    def refreshed(**options):
        with cut_small(400):
            corpusmill.refresh(root, spark=executor, **options)
        return {level: ranks(root, level) for level in LEVELS}

    write_files(tmp_path, {"farm.tsv": edge_file(farm)})
    plain = refreshed(links=tmp_path / "farm.tsv", settings={"hosts.seeds": None})
    # The farm has just had most of the rank, and none of that may linger.
    seeded = refreshed(settings={"hosts.seeds": tmp_path / "seeds.txt"})
    for level in LEVELS:
        planted = [name for name in plain[level] if name.startswith("farm")]
        assert len(planted) == 1000 and sum(map(plain[level].get, planted)) > 0.5
        assert {seeded[level][name] for name in planted} == {0}
        kept = {name: seeded[level][name] for name in honest[level]}
        assert kept == pytest.approx(honest[level], abs=1e-12)


def test_a_seed_names_its_host_with_and_without_www(executor, tmp_path):
    hosts = ["www.a.org", "b.org", "c.org", "www.c.org", "d.org", "www.d.org", "m.e.org"]
    seeds = "a.org\nwww.b.org\nc.org\nd.org 0\nwww.d.org 2\ne.org\nnowhere.org\n"
    links = [(f"{host}/1", f"{host}/2") for host in hosts]
    root = build(executor, tmp_path, links, seeds)
    shares = [1 / 6, 1 / 6, 1 / 6, 1 / 6, 0, 2 / 6, 0]
    assert ranks(root, "host") == pytest.approx(dict(zip(hosts, shares, strict=True)))
    assert ranks(root, "domain") == pytest.approx(
        {"a.org": 1 / 6, "b.org": 1 / 6, "c.org": 1 / 6, "d.org": 2 / 6, "e.org": 1 / 6}
    )
    stages = corpusmill.open(root).status()["stages"]
    (of_hosts,), (of_domains,) = stages["hosts"]["warnings"], stages["domains"]["warnings"]
    assert "2 of 7 seeds" in of_hosts and of_hosts.endswith("such as e.org, nowhere.org.")
    assert "1 of 7 seeds" in of_domains and "match no domain" in of_domains


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        ("nowhere.org\n", "no seed in .*seeds.txt, such as nowhere.org, is a host"),
        ("a.one.org 0\nnowhere.org 1\n", "every seed .* weighs 0"),
        ("a.one.org\n*.org\n", r"hosts\.seeds: .*seeds.txt line 2"),
    ],
)
def test_a_list_that_gives_no_seed_is_an_error(executor, tmp_path, seeds, message):
    with pytest.raises(InputError, match=message):
        build(executor, tmp_path, LINKS, seeds)


def test_what_makes_the_levels_stale(executor, tmp_path):
    root = build(executor, tmp_path, LINKS, "a.one.org\nb.one.org\n")
    scored = {by: ranks(root, "host", by) for by in ("hub", "authority")}

    def reason(listed, **settings):
        write_files(tmp_path, {"seeds.txt": listed})
        result = corpusmill.refresh(root, spark=executor, settings={"hosts": settings})
        assert stages_that("built", result) in ([], ["hosts", "domains"])
        return result["stages"]["hosts"].get("reason")

    assert not reason("# The same\nhttp://B.one.org/ 1\na.one.org\n")
    assert reason("a.one.org\nb.one.org 2\n") == "its seed list changed"
    assert reason("a.one.org\nb.one.org 2\n", weights=False) == "its weighting changed"
    assert reason("", seeds=None) == "its seed list changed"
    assert scored == {by: ranks(root, "host", by) for by in scored}  # HITS heeds neither


@pytest.fixture
def documents(executor, tmp_path):
    """The seed a links to b from two pages, and nothing links to c. The list is no document."""
    links = {"a.org/1": ["b.org/"], "a.org/2": ["b.org/"], "b.org/": [], "c.org/": ["a.org/1"]}
    records = [
        {"id": f"http://{id}", "text": f"The page {id}", "links": [f"http://{to}" for to in out]}
        for id, out in links.items()
    ]
    seeds = write_files(tmp_path / "input", {"seeds.txt": "a.org\n"}) / "seeds.txt"
    settings = {"hosts.weights": True, "hosts.seeds": seeds}
    build_records(executor, tmp_path, records, stages="domains", settings=settings)
    return tmp_path / "root"


def test_a_filter_drops_the_hosts_that_no_seed_reaches(executor, documents):
    settings = {"filters.where": "host_pagerank > 0"}
    corpusmill.refresh(documents, spark=executor, settings=settings)
    kept = corpusmill.open(documents).view("documents")["id"].to_pylist()
    assert sorted(kept) == ["http://a.org/1", "http://a.org/2", "http://b.org/"]


def test_a_takedown_hides_weights_in_older_snapshots(executor, documents, tmp_path):
    write_files(tmp_path, {"blocked.txt": "host:c.org\nhttp://a.org/2\n"})
    corpusmill.refresh(documents, block=tmp_path / "blocked.txt", spark=executor)
    assert weighted_edges(documents, "domain") == {("a.org", "b.org"): 1}
    older = corpusmill.open(documents, snapshot=1)
    for table in ("host_weighted_edges", "domain_weighted_edges", "host_linking_pages"):
        assert older.table(table).num_rows == 1
