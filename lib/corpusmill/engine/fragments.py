"""Python values as rows of a DataFrame, and back.

Spark fills a worker's batch with up to 10,000 rows, and before Spark 4 whatever their size. So a
value is cut into small fragments, each of which says where it belongs: a shuffle keeps no order.
"""

import pickle
import struct
from collections.abc import Iterable, Iterator

import pyarrow as pa

_FRAGMENT_BYTES = 4 << 10
_BATCH_FRAGMENTS = 1024
_HEADER = struct.Struct("<iqii")
"""The sending task, the number of its value, that of the fragment, and the value's fragments."""

SCHEMA = pa.schema([("address", pa.int32()), ("fragment", pa.binary())])


def to_fragments(sender: int, values: Iterable[tuple[int, object]]) -> Iterator[pa.RecordBatch]:
    """Yield the rows of each (address, value)."""
    from pyspark import cloudpickle

    addresses: list[int] = []
    fragments: list[bytes] = []
    for number, (address, value) in enumerate(values):
        content = memoryview(cloudpickle.dumps(value))
        starts = range(0, len(content), _FRAGMENT_BYTES)
        for at, start in enumerate(starts):
            header = _HEADER.pack(sender, number, at, len(starts))
            addresses.append(address)
            fragments.append(header + content[start : start + _FRAGMENT_BYTES])
            if len(fragments) == _BATCH_FRAGMENTS:
                yield pa.record_batch([addresses, fragments], schema=SCHEMA)
                addresses, fragments = [], []
    if fragments:
        yield pa.record_batch([addresses, fragments], schema=SCHEMA)


def from_fragments(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, object]]:
    """Yield each (address, value), as soon as all its fragments are there."""
    waiting: dict[tuple[int, int], dict[int, memoryview]] = {}
    for address, fragment in _rows(batches):
        sender, number, at, count = _HEADER.unpack_from(fragment)
        arrived = waiting.setdefault((sender, number), {})
        arrived[at] = memoryview(fragment)[_HEADER.size :]
        if len(arrived) == count:
            del waiting[sender, number]
            yield address, pickle.loads(b"".join(arrived[at] for at in range(count)))
    if waiting:
        raise OSError(f"Spark delivered only parts of {len(waiting)} messages")


def _rows(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, bytes]]:
    for batch in batches:
        for start in range(0, len(batch), _BATCH_FRAGMENTS):
            addresses, fragments = batch.slice(start, _BATCH_FRAGMENTS).columns
            yield from zip(addresses.to_numpy().tolist(), fragments.to_pylist(), strict=True)
