import numpy as np
import pyarrow as pa

from corpusmill.kernels.rows import Rows


def rows_of(keys, first=0):
    return Rows.of(pa.array(keys, pa.string()), number=first + np.arange(len(keys)))


def pairs(rows):
    return list(zip(rows.keys.to_pylist(), rows["number"].tolist(), strict=True))


def test_rows_sort_stably_by_bytes():
    rows = rows_of(["é", "b", "", "b", "Z"])
    assert pairs(rows) == [("", 2), ("Z", 4), ("b", 1), ("b", 3), ("é", 0)]
    assert rows.key_starts().tolist() == [True, True, True, False, True]
    assert (rows.key(0), rows.key(-1)) == ("", "é")


def test_a_slice_is_encoded_without_the_rest():
    rows = rows_of([f"{n:05}" for n in range(5000)])
    message = rows.slice(10, 12).encode()
    assert pairs(Rows.decode(message)) == [("00010", 10), ("00011", 11)]
    assert len(message) < 1000


def test_merging_keeps_every_row(rng):
    keys = rng.choice(["a", "ab", "\uffff", "😀", "a long shared prefix", "a long shared"], 90)
    blocks = [rows_of(keys[at : at + 30].tolist(), at) for at in (0, 30, 60)]
    assert pairs(Rows.merge(blocks)) == sorted(zip(keys.tolist(), range(90), strict=True))


def test_no_rows():
    rows = Rows.decode(rows_of([]).encode())
    assert (len(rows), pairs(rows), rows.key_starts().tolist()) == (0, [], [])
