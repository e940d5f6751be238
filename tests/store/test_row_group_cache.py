import numpy as np
import pyarrow as pa
import pytest

from corpusmill.store import row_group_cache
from corpusmill.store.reader import StoredTable
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.store.table import Table, column
from corpusmill.store.writer import write_table

WORDS = Table(
    "words",
    "",
    (column("word", pa.string(), ""), column("number", pa.int32(), "")),
    key=("word",),
    group_rows=4,
)


def test_the_least_recently_used_value_goes_first():
    made, kept = [], RowGroupCache(25_000)

    def make(key):
        made.append(key)
        return bytes(10_000)

    for key in "abacab":
        kept.keep(key, make, key)
    assert made == list("abcb")


def test_lent_memory_is_not_used_until_it_is_back():
    made, kept = [], RowGroupCache(25_000)

    def make(key):
        made.append(key)
        return bytes(10_000)

    with kept.lending(10_000):
        for key in "aba":
            kept.keep(key, make, key)
    for key in "bab":
        kept.keep(key, make, key)
    assert made == list("abab")


def test_many_texts_are_found_in_any_order(rng, storage):
    words = [f"{number // 3:03d}" for number in range(150)]
    files = write_table(storage, WORDS, word=words, number=np.arange(150))
    stored, kept = StoredTable(storage, WORDS, tuple(files)), RowGroupCache(1 << 20)
    sought = ["", "01", "010x", "é", *words[::3]]
    for texts in (sorted(sought), rng.permutation(sought).tolist()):
        equal = [(text, (n,)) for text in texts for n, word in enumerate(words) if word == text]
        assert list(kept.lookup_each(stored, texts)) == equal
        longer = {t: [(w, n) for n, w in enumerate(words) if w.startswith(t)] for t in texts}
        assert kept.starting_with(stored, texts) == {t: rows for t, rows in longer.items() if rows}


@pytest.mark.parametrize("limit_bytes", [1, 20_000, 1 << 20])
@pytest.mark.parametrize("reads_before", [0, 1000])
def test_reading_ahead_changes_no_answer(rng, storage, monkeypatch, limit_bytes, reads_before):
    monkeypatch.setattr(row_group_cache, "_READS_BEFORE_READING_AHEAD", reads_before)
    words = [f"{number // 3:03d}" for number in range(150)]
    files = write_table(storage, WORDS, word=words, number=np.arange(150))
    stored, kept = StoredTable(storage, WORDS, tuple(files)), RowGroupCache(limit_bytes)
    for row in rng.permutation(150).tolist():
        assert kept.texts(stored, ("word",), row) == [words[row]]
        assert kept.lookup(stored, words[row]) == [(row - row % 3 + n,) for n in range(3)]
        assert kept.numbered_row(stored, words[row]) == (row - row % 3,) * 2
        assert kept.numbered_row(stored, words[row] + "x") is None
