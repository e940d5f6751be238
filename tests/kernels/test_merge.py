import tempfile
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from corpusmill.kernels.block import slices
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.merge import MergedRuns
from corpusmill.kernels.rows import Rows
from tests.support.samples import counts_of, items_of


@pytest.fixture
def spill_files(monkeypatch):
    files, create = [], tempfile.TemporaryFile

    def recorded(**options):
        files.append(create(**options))
        return files[-1]

    monkeypatch.setattr(
        "corpusmill.kernels.merge.tempfile", SimpleNamespace(TemporaryFile=recorded)
    )
    return files


def add_all(runs, blocks, size_bytes=1000):
    for block in blocks:
        for part in slices(block, size_bytes):
            runs.add(part.encode(), part.key(0), part.key(-1))


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(
    ("budget_bytes", "blocks", "spills"),
    [
        pytest.param(1 << 30, 5, False, id="in-memory"),
        pytest.param(1 << 30, 70, True, id="too-many-runs"),
        pytest.param(1 << 14, 20, True, id="over-budget"),
        pytest.param(1, 40, True, id="several-levels"),
    ],
)
def test_equals_one_counter(rng, spill_files, width, budget_bytes, blocks, spills):
    keys = rng.integers(0, 2000 if width == 1 else 13, (blocks, width, 200)) << 40
    expected = Counter(tuple(key) for words in keys for key in words.T.tolist())
    with MergedRuns(Counts, budget_bytes) as runs:
        add_all(runs, [Counts.of(list(words)) for words in keys])
        assert items_of(*runs) == sorted(expected.items())
        assert items_of(*runs) == sorted(expected.items()), "on a second pass"
    assert [file.closed for file in spill_files] == [True] * spills


def test_spills_of_spills_of_spills():
    with MergedRuns(Counts, 1) as runs:
        add_all(runs, [counts_of({(n % 7,): 2**31}) for n in range(7 * 160)])
        assert items_of(*runs) == [((n,), 160 * 2**31) for n in range(7)]


@pytest.mark.parametrize("budget_bytes", [1, 1 << 16, 1 << 20])
def test_no_key_straddles_chunks(rng, budget_bytes):
    keys = [f"k{n}" if n < 60 else "k3-hot" for n in rng.integers(0, 100, 1200)]
    blocks = [
        Rows.of(pa.array(keys[at : at + 200]), number=np.arange(at, at + 200))
        for at in range(0, 1200, 200)
    ]
    with MergedRuns(Rows, budget_bytes) as runs:
        add_all(runs, blocks)
        chunks = list(runs)
    assert len(chunks) > 1
    assert all(left.key(-1) < right.key(0) for left, right in pairwise(chunks))
    rows = [(row["key"], row["number"]) for chunk in chunks for row in chunk.table.to_pylist()]
    assert [key for key, _ in rows] == sorted(keys)
    assert sorted(rows) == sorted(zip(keys, range(1200), strict=True))


def test_chunks_stay_within_the_budget(rng):
    budget_bytes = 1 << 18
    with MergedRuns(Counts, budget_bytes) as runs:
        add_all(runs, [Counts.of([rng.integers(0, 2**50, 10_000)]) for _ in range(10)], 4000)
        sizes = [chunk.size_bytes for chunk in runs]
    assert sum(sizes) == 16 * 100_000
    assert max(sizes) <= budget_bytes


def test_many_runs_do_not_widen_a_chunk(rng):
    budget_bytes, block_bytes = 1 << 24, 1 << 16
    with MergedRuns(Counts, budget_bytes, block_bytes) as runs:
        add_all(runs, [Counts.of([rng.integers(0, 2**50, 9000)]) for _ in range(32)], block_bytes)
        assert max(chunk.size_bytes for chunk in runs) <= 1.5 * budget_bytes / 16


def test_a_run_that_was_cut_within_its_keys_stays_one_run(spill_files):
    keys = [f"{number // 3:03}" for number in range(900)]
    with MergedRuns(Rows, 1 << 30) as runs:
        add_all(runs, [Rows.of(pa.array(keys))], 400)
        assert [key for chunk in runs for key in chunk.keys.to_pylist()] == keys
    assert not spill_files


def test_counts_that_meet_at_a_key_are_summed():
    with MergedRuns(Counts, 1 << 20) as runs:
        add_all(runs, [counts_of({(n,): 1, (n + 1,): 1}) for n in range(3)])
        assert items_of(*runs) == [((0,), 1), ((1,), 2), ((2,), 2), ((3,), 1)]


def test_nothing_added_yields_nothing():
    with MergedRuns(Counts, 1 << 20) as runs:
        assert list(runs) == []
