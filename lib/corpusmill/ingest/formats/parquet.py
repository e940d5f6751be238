"""Parquet: a document for each row. A row group belongs to the split in which it starts."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.corpus.document import Document, Record, Rejected
from corpusmill.ingest.files.streams import CHUNK_BYTES, damaged, seekable, too_large
from corpusmill.ingest.formats.fields import FieldReader
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings


def read_parquet(reading: Reading) -> Iterator[Record]:
    stream, split, settings = seekable(reading), reading.split, reading.settings
    stream.seek(0)
    if (magic := stream.read(4)) != b"PAR1":
        yield Rejected(1, f"not a Parquet file (it starts with {magic!r})")
        return
    reader = FieldReader(split.file, settings)
    position = 0
    try:
        parquet = pq.ParquetFile(stream, buffer_size=CHUNK_BYTES, pre_buffer=False)
        fields = reader.field_map(tuple(parquet.schema_arrow.names))
        for number in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(number)
            offset = group.column(0).data_page_offset
            if offset < split.start or (split.stop is not None and offset >= split.stop):
                position += group.num_rows
                continue
            fitting_rows = 4 * CHUNK_BYTES * group.num_rows // (group.total_byte_size + 1)
            size = min(max(fitting_rows, 1), 1024)
            columns = fields.used or fields.names[:1]
            for batch in parquet.iter_batches(size, [number], columns, use_threads=False):
                for row in batch.to_pylist():
                    position += 1
                    yield _limited(reader.document(position, row, fields), settings)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        yield damaged(position + 1, error)


def _limited(record: Record, settings: InputSettings) -> Record:
    if isinstance(record, Document) and len(record.text) > settings.max_record_bytes:
        return too_large(record.position, settings)
    return record
