"""However the records of a crawl are spread over runs, the root holds what the model does."""

import random

import pytest

from tests.support.crawl_histories import NIGHTS, archive, history, outcome
from tests.support.small_roots import Root

SEEDS = [*range(3), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 100))]


def held(root):
    root.refresh(stages="graph")
    corpus, edges = root.open(), []
    if "graph" in corpus.status()["stages"]:
        edges = corpus.view("edges").to_pylist()
    return root.texts(), {(edge["source"], edge["target"]) for edge in edges}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_history_has_one_outcome(in_process, tmp_path, seed):
    (events, lines), rng = history(seed), random.Random(seed)
    files = [(f"night{night}.warc", archive(events, night)) for night in range(NIGHTS)]
    expected = outcome(events, lines)

    at_once = Root(tmp_path / "at once")
    at_once.build(files, block=lines)
    assert held(at_once) == expected

    for name, order in (("shuffled", rng.sample(files, NIGHTS)), ("nightly", files)):
        root, blocked_on = Root(tmp_path / name), rng.randrange(1, NIGHTS)
        root.build(order[:1])
        for run, file in enumerate(order[1:], 1):
            block = lines if run == blocked_on else None
            root.refresh([file], block=block, allow_shrink=True, compact=rng.random() < 0.3)
        assert held(root) == expected, name

    (root.input / "night0.warc").unlink()
    root.refresh(prune=True, compact=True, allow_shrink=True)
    assert held(root) == outcome(events, lines, pruned_night=0)
