"""Weights, teleport, odd graphs and resuming, through whole builds."""

import os
import time
from statistics import median

import networkx as nx
import numpy as np
import pytest

import corpusmill
from corpusmill.graph.power_iteration import PowerIteration
from corpusmill.pipeline import checkpoints
from tests.graph.graphs import build_links
from tests.support.roots import (
    Decoded,
    build_records,
    jsonl,
    rows,
    scores,
    stage_stats,
    stages_that,
    write_files,
)


def networkx_ranks(edges, chosen=None):
    ranks = nx.pagerank(nx.DiGraph(edges), 0.85, chosen and dict.fromkeys(chosen, 1), 1000, 1e-14)
    return pytest.approx(ranks, abs=1e-8)


def ranks(root):
    return scores(corpusmill.open(root).ranks(k=None))


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, [3, 1]),
        ({"graph.repeated_links": True, "graph.blocks": 2, "spark.partitions": 3}, [7, 1]),
        ({"graph.weights": False}, []),
        pytest.param(
            {"graph.weights": False, "graph.repeated_links": True}, [3, 1], marks=pytest.mark.long
        ),
    ],
)
def test_repeated_weighted_links(executor, tmp_path, settings, weights):
    content = "a\tb\t2\na\tc\t1\na\ta\t9\na\tb\t3\na\tb\t2\n"
    settings = settings | {"pagerank.iterations": 1, "pagerank.damping": 1}
    corpus = build_links(executor, tmp_path, content, settings=settings, stages="pagerank")
    assert [weight for (weight,) in rows(corpus, "weighted_edges", "weight")] == weights
    assert Decoded(corpus).degrees == {"a": (0, 2), "b": (1, 0), "c": (1, 0)}
    # Each node gets a third of the 2/3 that dangle, and a shares out its own third.
    to_b = weights[0] / sum(weights) if weights else 0.5
    expected = {"a": 2 / 9, "b": 2 / 9 + to_b / 3, "c": 2 / 9 + (1 - to_b) / 3}
    assert scores(corpus.ranks()) == pytest.approx(expected)


def test_a_negative_weight_is_bad_input(executor, tmp_path):
    with pytest.raises(corpusmill.InputError, match=r"weight -2, .*graph\.weights=false"):
        build_links(executor, tmp_path, "a\tb\t1\nb\ta\t-2\n")


@pytest.mark.parametrize("blocks", [None, 2])
@pytest.mark.parametrize(
    ("content", "settings", "pagerank", "authority"),
    [
        pytest.param("a\tb\n", {"graph.outside_targets": False}, [], [], id="empty"),
        pytest.param("a\ta\n", {}, [1], [0], id="single-node"),
        pytest.param("a\tb\nb\tc\nc\ta\n", {}, [1 / 3] * 3, [3**-0.5] * 3, id="cycle"),
        # c = (0.15 + 0.85 d) / 4, d = 1.85 c, and a = b = c / 0.15.
        pytest.param(
            "a\tb\nb\ta\nc\td\n",
            {"pagerank.tolerance": 1e-7},
            [400 / 971, 400 / 971, 60 / 971, 111 / 971],
            [3**-0.5, 3**-0.5, 0, 3**-0.5],
            id="disconnected",
        ),
    ],
)
def test_odd_graphs(executor, tmp_path, blocks, content, settings, pagerank, authority):
    corpus = build_links(executor, tmp_path, content, settings=settings | {"graph.blocks": blocks})
    for by, expected in (("pagerank", pagerank), ("authority", authority)):
        by_id = dict(zip("abcd", expected, strict=False))
        assert scores(corpus.ranks(by)) == pytest.approx(by_id, abs=1e-6)


def test_the_content_of_a_teleport_file_decides_what_is_current(executor, tmp_path):
    edges, root = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")], tmp_path / "root"
    seeds = write_files(tmp_path, {"seeds.txt": "\ufeffa\r\nnowhere\r\na\r\n"}) / "seeds.txt"
    content = "".join(f"{source}\t{target}\n" for source, target in edges)
    settings = {"pagerank.teleport": seeds}
    corpus = build_links(executor, tmp_path, content, settings=settings, stages="pagerank")
    assert ranks(root) == networkx_ranks(edges, "a")
    assert "1, such as 'nowhere'" in corpus.status()["stages"]["pagerank"]["warnings"][0]

    os.utime(seeds, (0, 0))
    assert not corpusmill.refresh(root, spark=executor)["published"]
    seeds.write_text("b\nd\n")
    result = corpusmill.refresh(root, spark=executor)
    assert stages_that("built", result) == ["pagerank"]
    assert result["stages"]["pagerank"]["reason"] == "its teleport file changed"
    *_, before, last = result["stages"]["pagerank"]["residuals"]
    assert last < 1e-9 <= before
    assert ranks(root) == networkx_ranks(edges, "bd")

    seeds.write_text("nowhere\n")
    with pytest.raises(corpusmill.InputError, match=r"seeds\.txt, such as 'nowhere', is a node"):
        corpusmill.refresh(root, spark=executor)
    seeds.unlink()
    with pytest.raises(corpusmill.InputError, match=r"pagerank\.teleport: .*seeds\.txt"):
        corpusmill.refresh(root, spark=executor)


def test_a_teleport_query_follows_the_text_through_a_refresh(executor, tmp_path):
    edges, root = [("a", "b"), ("b", "c"), ("c", "a")], tmp_path / "root"
    texts = {"a": "green teas", "b": "milk", "c": "coffee"}
    records = [{"id": id, "text": texts[id], "links": [target]} for id, target in edges]
    settings = {"pagerank.teleport_query": "tea"}
    build_records(executor, tmp_path, records, settings=settings, stages="pagerank")
    assert ranks(root) == networkx_ranks(edges, "a")
    assert not corpusmill.refresh(root, spark=executor)["published"]

    day = write_files(tmp_path / "day", {"b.jsonl": jsonl([records[1] | {"text": "milk tea"}])})
    corpusmill.refresh(root, day, spark=executor)
    assert ranks(root) == networkx_ranks(edges, "ab")
    with pytest.raises(corpusmill.InputError, match="'zebra' matches no document"):
        corpusmill.refresh(root, spark=executor, settings={"pagerank.teleport_query": "zebra"})
    assert corpusmill.verify(root, rebuild=True, spark=executor)["problems"] == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pagerank.teleport_query": "tea"}, "only links"),
        ({"pagerank.teleport_query": "tea", "pagerank.teleport": "ids.txt"}, "both set"),
        ({"pagerank.dangling": "renormalize", "pagerank.damping": 1}, "below 1"),
        ({"pagerank.dangling": "drop"}, "renormalize"),
    ],
)
def test_settings_that_cannot_work(tmp_path, settings, message):
    with pytest.raises(corpusmill.InputError, match=message):
        build_links(None, tmp_path, "a\tb\n", settings=settings)


def test_an_interrupted_run_goes_on_and_leaves_nothing(
    executor, tmp_path, monkeypatch, log, caplog
):
    root, dropped, stop = tmp_path / "root", [], [2]
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "WORK_PER_SAVE", 0)

    def drop(_, step):
        """Step n ends by dropping n - 1, and is saved after that."""
        dropped.append(step)
        if step in stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(PowerIteration, "drop", drop)
    settings = {"graph.blocks": 2, "pagerank.iterations": 4, "pagerank.damping": 0.5}
    with pytest.raises(KeyboardInterrupt):
        build_links(executor, tmp_path, "a\tb\n", settings=settings, stages="pagerank")
    (saved,) = root.glob("checkpoints/pagerank/*/2-*")
    unfinished = write_files(saved.with_name(f"3-{'0' * 32}"), {f"{'0' * 32}.f64": b"cut"})
    corpusmill.gc(root)
    assert (saved / "state.json").exists() and not unfinished.exists()

    stop.clear()
    options = {
        "out": root,
        "links": tmp_path / "edges.tsv",
        "stages": "pagerank",
        "spark": executor,
    }
    result = corpusmill.build(settings=settings, **options)
    assert dropped == [0, 1, 2, 2, 3]
    assert "going on after iteration 2" in caplog.text
    # a' = 1/2 - a/4, from 1/2.
    assert result["stages"]["pagerank"]["residuals"] == [1 / 4, 1 / 16, 1 / 64, 1 / 256]
    assert ranks(root) == {"a": 205 / 512, "b": 307 / 512}
    assert not list(root.glob("checkpoints/*/*"))

    # A save under other settings is of no use, and is garbage once something else is published.
    stop.append(1)
    with pytest.raises(KeyboardInterrupt):
        corpusmill.build(settings={"pagerank.damping": 0.9}, **options)
    assert list(root.glob("checkpoints/*/*"))
    corpusmill.build(settings={"pagerank.damping": 0.5, "search.k1": 1}, **options)
    corpusmill.gc(root)
    assert not list(root.glob("checkpoints/*/*"))


@pytest.mark.long
def test_time_and_scratch_space_stay_flat_over_200_iterations(executor, tmp_path, monkeypatch):
    times, sizes, drop = [], [], PowerIteration.drop

    def watched(iteration, step):
        times.append(time.perf_counter())
        sizes.append(sum(file.size_bytes for file in iteration.scratch.files("")))
        drop(iteration, step)

    monkeypatch.setattr(PowerIteration, "drop", watched)
    content = "".join(f"{node}\t{node * node % 1000}\n" for node in range(1000))
    settings = {"graph.blocks": 2, "pagerank.iterations": 200}
    build_links(executor, tmp_path, content, settings=settings, stages="pagerank")
    assert not stage_stats(tmp_path / "root", "pagerank")["single_task"]
    assert sizes == [4 * 1000 * 8] * 200
    seconds = np.diff(times)
    assert median(seconds[-50:]) < 1.5 * median(seconds[:50])
