from dataclasses import replace
from itertools import combinations_with_replacement, pairwise
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from corpusmill.errors import CorpusmillError
from corpusmill.store import reader
from corpusmill.store.bounded_cache import BoundedCache
from corpusmill.store.reader import StoredTable
from corpusmill.store.writer import write_table
from corpusmill.vectors.tables import MARGINALS
from tests.store.words_table import ROWS, TABLE, WORDS, columns_of


@pytest.fixture(params=[[0, 26], [0, 8, 9, 20, 26]], ids=["one-file", "four-files"])
def stored(request, storage):
    some = [ROWS[start:stop] for start, stop in pairwise(request.param)]
    files = [file for rows in some for file in write_table(storage, TABLE, "s", **columns_of(rows))]
    return StoredTable(storage, TABLE, tuple(files))


def listed(tables):
    return [row for table in tables for row in table.to_pylist()]


def test_whole(stored):
    assert stored.rows == len(ROWS)
    assert stored.read().to_pylist() == ROWS
    assert stored.array("weight").tolist() == [row["weight"] for row in ROWS]
    assert listed(stored.labelled_batches()) == [{"segment": "s", **row} for row in ROWS]


def test_slice(stored):
    for start, stop in combinations_with_replacement([0, 1, 4, 7, 8, 9, 13, 20, 25, 26, 40], 2):
        assert stored.slice(start, stop).to_pylist() == ROWS[start:stop]


def test_values_in_any_order(stored, rng):
    rows = rng.integers(0, len(ROWS), 80)
    assert stored.values("weight", rows) == [ROWS[row]["weight"] for row in rows]
    assert stored.values("word", rows[:0]) == []


def test_scan(stored):
    for low, high in combinations_with_replacement(sorted({*WORDS, "a", "e", "🙂"}), 2):
        expected = [row for row in ROWS if low <= row["word"] <= high]
        assert listed(stored.scan((low,), (high,))) == expected


def test_lookup(stored):
    for word, number in {(row["word"], row["number"] + step) for row in ROWS for step in (0, 1)}:
        expected = [row for row in ROWS if (row["word"], row["number"]) == (word, number)]
        assert stored.lookup(word, number) == expected
    assert stored.lookup("b", columns=["weight"]) == [{"word": "b", "weight": 1 / 3}]


def test_scan_near_gives_only_groups_that_may_hold_a_key(storage):
    table, words = replace(MARGINALS, group_rows=2), np.array([0, 1, 2, 4, 4, 5, 7, 8, 9, 9])
    files = write_table(storage, table, word=words, total=words)
    groups = StoredTable(storage, table, tuple(files)).scan_near(np.array([4, 20]))
    assert [group["word"].to_pylist() for group in groups] == [[2, 4], [4, 5]]


def test_a_table_without_files(storage):
    empty = StoredTable(storage, TABLE, ())
    assert empty.read().schema == TABLE.schema
    assert empty.slice(0, 5, ["number"]).to_pydict() == {"number": []}
    assert empty.lookup("a") == empty.array("number").tolist() == []


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"PAR1 cut off")])
def test_a_lost_or_damaged_file_is_named(stored, damage):
    damage(Path(stored.storage.location, stored.files[-1].path))
    with pytest.raises(CorpusmillError, match=f"cannot read .*{stored.files[-1].path}"):
        stored.read()


def test_footers_are_kept_up_to_a_size_and_not_a_number(storage, monkeypatch):
    """Many tiny documents make many row groups, whose footer takes megabytes."""
    monkeypatch.setattr(reader, "_footers", BoundedCache(300_000))
    monkeypatch.setattr(reader, "_read_footer", read := Mock(wraps=reader._read_footer))

    def reads_of_two_passes(group_rows):
        table, words = replace(MARGINALS, group_rows=group_rows), np.arange(100)
        files = [write_table(storage, table, word=words, total=words)[0] for _ in range(5)]
        read.reset_mock()
        assert len(StoredTable(storage, table, tuple(files * 2)).read()) == 1000
        return read.call_count

    assert (reads_of_two_passes(100), reads_of_two_passes(1)) == (5, 10)
