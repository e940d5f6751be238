"""What a table says of one of its files, in the form that `SourceFile.details` can hold."""

import re
import zlib
from base64 import b64decode, b64encode

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array
from corpusmill.ingest.files.source_file import SourceFile

Partition = dict[str, tuple[str, str | None]]
"""For each partition column, the name of its Arrow type and the value as text."""


def partition_of(file: SourceFile) -> pa.Table:
    """The file's partition values as one row, or a table without columns if it has none."""
    partition: Partition = file.detail("partition") or {}
    columns = {
        name: pa.array([text], pa.string()).cast(_type_named(kind))
        for name, (kind, text) in partition.items()
    }
    return pa.table(columns)


def _type_named(name: str) -> pa.DataType:
    if decimal := re.fullmatch(r"decimal128\((\d+), (\d+)\)", name):
        return pa.decimal128(*map(int, decimal.groups()))
    return pa.timestamp("us", "UTC") if "tz=" in name else pa.type_for_alias(name)


def packed_deletions(kept: Array) -> str:
    return b64encode(zlib.compress(np.packbits(~kept).tobytes() + b"\0")).decode()


def kept_rows(file: SourceFile) -> Array | None:
    """Whether each row is still in the table. The last value holds for all later rows."""
    packed = file.detail("deletions")
    if packed is None:
        return None
    return np.unpackbits(np.frombuffer(zlib.decompress(b64decode(packed)), np.uint8)) == 0
