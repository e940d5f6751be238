"""Lines of text from columns, without a Python object for each row."""

from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Column, string_buffers, strings_from_buffers

_ROWS_AT_ONCE = 1 << 14


def strings(texts: list[str]) -> pa.Array:
    """Make an Arrow array without `pa.array`, which would import pandas."""
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)])
    return strings_from_buffers(np.frombuffer(b"".join(encoded), np.uint8), offsets)


def write_lines(file: BinaryIO, *parts: Column | str) -> None:
    """Write each row's parts one after another. A `str` is the same in every row."""
    rows = next(len(part) for part in parts if not isinstance(part, str))
    for start in range(0, rows, _ROWS_AT_ONCE):
        cells = [
            strings([part])[0]
            if isinstance(part, str)
            else part.slice(start, _ROWS_AT_ONCE).cast(pa.string())
            for part in (*parts, "")
        ]
        file.write(string_buffers(pc.binary_join_element_wise(*cells))[0].data)
