import numpy as np
import pyarrow as pa
import pytest

from corpusmill.arrays import (
    ranks_in_runs,
    string_buffers,
    strings_from_buffers,
    to_arrow,
    to_numpy,
)

spans = pytest.mark.parametrize(("start", "stop"), [(0, 20), (3, 9), (11, 18), (5, 5)])


@spans
@pytest.mark.parametrize("dtype", [bool, np.int8, np.int32, np.int64, np.float32, np.float64])
def test_numbers_of_sliced_chunks(rng, dtype, start, stop):
    values = rng.integers(-1, 2, 40).astype(dtype)[::2]
    column = pa.chunked_array([to_arrow(values[:10]), to_arrow(values[10:])])[start:stop]
    assert to_numpy(column).dtype == dtype
    assert to_numpy(column).tolist() == column.to_pylist() == values[start:stop].tolist()


@spans
def test_strings_of_sliced_chunks(start, stop):
    strings = ["é" * (n % 3) for n in range(20)]
    data, offsets = string_buffers(pa.chunked_array([strings[:10], strings[10:]])[start:stop])
    assert data.tobytes() == "".join(strings[start:stop]).encode()
    assert strings_from_buffers(data, offsets).to_pylist() == strings[start:stop]


def test_ranks_start_again_in_each_run():
    assert ranks_in_runs(np.array([7, 7, 7, 2, 7, 7])).tolist() == [0, 1, 2, 0, 0, 1]
    assert ranks_in_runs(np.array([], int)).tolist() == []
