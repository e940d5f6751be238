"""The rows of a Parquet or Arrow file, as its table has them. Documents and links both use it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.arrays import Array
from corpusmill.ingest.files.streams import CHUNK_BYTES, seekable
from corpusmill.ingest.formats.reading import Reading

Choose = Callable[[pa.Schema], list[str]]
"""Picks the columns to read."""


@dataclass(frozen=True)
class Batch:
    positions: Array
    """The number of each row in its file, from 1."""
    rows: pa.Table


def parquet_batches(reading: Reading, choose: Choose, most_rows: int) -> Iterator[Batch]:
    """A row group belongs to the split in which it starts. Damage raises OSError."""
    split, position = reading.split, 1
    try:
        parquet = pq.ParquetFile(seekable(reading), buffer_size=CHUNK_BYTES, pre_buffer=False)
        columns = choose(parquet.schema_arrow)
        for number in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(number)
            offset = group.column(0).data_page_offset
            if offset < split.start or (split.stop is not None and offset >= split.stop):
                position += group.num_rows
                continue
            fitting_rows = 4 * CHUNK_BYTES * group.num_rows // (group.total_byte_size + 1)
            size = min(max(fitting_rows, 1), most_rows)
            for batch in parquet.iter_batches(size, [number], columns, use_threads=False):
                yield Batch(position + np.arange(len(batch)), pa.table(batch))
                position += len(batch)
    except pa.ArrowException as error:
        raise OSError(str(error)) from None
