import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.kernels.interner import Interner
from corpusmill.kernels.strings import padded
from tests.kernels.similar_strings import similar_strings
from tests.support.samples import seeded


def column(strings):
    return pa.array(strings, pa.string())


def check_interned(*batches):
    interner, known = Interner(), {}
    for batch in batches:
        expected = [known.setdefault(string, len(known)) for string in batch]
        assert interner.add(column(batch)).tolist() == expected
    assert interner.strings().to_pylist() == list(known)
    assert interner.size_bytes == len("".join(known).encode())
    ordered, ranks = interner.in_byte_order()
    assert ordered.to_pylist() == sorted(known, key=str.encode)
    assert ordered.take(ranks).to_pylist() == list(known)


def test_empty_strings_and_nul_bytes_are_distinct():
    strings = ["", "\0", "a", "a\0", "\0\0", "", "\0" * 8, "\0" * 9, "a"]
    assert Interner().add(column(strings)).tolist() == [0, 1, 2, 3, 4, 0, 5, 6, 2]


@seeded
@given(st.lists(similar_strings, max_size=3))
def test_interning_equals_a_dict(batches):
    check_interned(*batches)


def test_codes_survive_growth(rng):
    strings = [f"{n}{'x' * (n % 23)}" for n in rng.integers(0, 20_000, 30_000).tolist()]
    check_interned(strings[:100], strings, strings[::-1])


def test_strings_longer_than_the_arena():
    long = "x" * 300_000
    check_interned(["a", f"1{long}", f"2{long}", "a", f"1{long}"])


def test_long_strings_with_one_hash_stay_apart():
    def mixed(word):
        return (word ^ word >> 29) * 0x2545F4914F6CDD1D % 2**64

    words = np.array([1, 0, 2, (mixed(1) - mixed(2)) % 2**64], np.uint64)
    data = padded(words.view(np.uint8))
    codes = Interner().add_spans(data, np.array([0, 16, 0]), np.array([16, 32, 16]))
    assert codes.tolist() == [0, 1, 0]


def test_markers_pass_through():
    interner, data = Interner(), padded(np.frombuffer(b"ab cd ab", np.uint8))
    codes = interner.add_spans(data, np.array([0, -4, 3, 6, -5]), np.array([2, 99, 5, 8, 0]))
    assert codes.tolist() == [0, -4, 1, 0, -5]
    assert interner.strings(start=1).to_pylist() == ["cd"]
