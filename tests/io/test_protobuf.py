import io

import numpy as np
import pyarrow as pa
from google.protobuf import proto
from google.protobuf.wrappers_pb2 import Int64Value, StringValue
from hypothesis import example, given
from hypothesis import strategies as st

from corpusmill.io import protobuf


def parsed(kind, messages):
    source = io.BytesIO(protobuf.stream(messages).to_pybytes())
    return [each.value for each in iter(lambda: proto.parse_length_prefixed(kind, source), None)]


@given(st.lists(st.integers(0, 2**63 - 1), min_size=1))
@example([(1 << bits) - less for bits in range(0, 63, 7) for less in (1, 0)])
def test_integers_read_back(values):
    assert parsed(Int64Value, protobuf.integers(1, np.array(values))) == values


@given(st.lists(st.text(), min_size=1))
@example(["", "é" * 20_000])
def test_strings_read_back(values):
    assert parsed(StringValue, protobuf.embedded(1, pa.array(["skipped", *values])[1:])) == values
