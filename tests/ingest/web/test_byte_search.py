import random

import numba
import numpy as np

from corpusmill.ingest.web.byte_search import count_byte, find_byte, find_marker


@numba.njit
def found_and_count(data, at, size, byte):
    return find_byte(data, at, size, byte), count_byte(data, byte)


def test_as_the_methods_of_bytes():
    rng = random.Random(0)
    for _ in range(2000):
        data = bytes(rng.choices(b"<\xff" + b"a" * 30, k=rng.randrange(100)))
        at, size, byte = rng.randint(0, len(data)), rng.randint(0, len(data)), rng.choice(b"<\xff")
        place = data.find(byte, at, size)
        expected = place if place >= 0 else max(at, size), data.count(byte)
        assert found_and_count(np.frombuffer(data, np.uint8), at, size, byte) == expected


def test_a_marker_is_found_where_bytes_find_it():
    rng = random.Random(0)
    for _ in range(5000):
        data = bytes(rng.choices(b"ab\xff" + b"c" * rng.randrange(9), k=rng.randrange(300)))
        marker = bytes(rng.choices(b"ab\xff", k=rng.randint(1, 5)))
        assert find_marker(data, marker) == data.find(marker)
