import numpy as np
import pytest

from corpusmill.kernels.keys import KeyLayout


def test_packing_on_paper():
    (word,) = KeyLayout.of(4, 5).pack([np.array([3, 1]), np.array([4, 0])])
    assert word.tolist() == [0b11_100, 0b01_000]


@pytest.mark.parametrize(
    ("sizes", "width"),
    [
        ([1, 1], 1),
        ([2**21] * 3, 1),
        ([2**21 + 1] * 3, 2),
        ([2**31, 2**32], 1),
        ([2**32, 2**32], 2),
        ([2**22] * 6, 3),
        ([3, 2**63, 2**40], 3),
    ],
)
def test_keys_unpack_and_sort_as_their_tuples(rng, sizes, width):
    layout = KeyLayout.of(*sizes)
    fields = [rng.choice([0, size // 2, size - 1], 200) for size in sizes]
    rows = np.stack(layout.pack(fields), axis=1)
    assert layout.width == rows.shape[1] == width
    assert rows.min() >= 0
    for number, values in enumerate(fields):
        assert layout.unpack(rows, number).tolist() == values.tolist()
    assert np.lexsort(rows.T[::-1]).tolist() == np.lexsort(fields[::-1]).tolist()
