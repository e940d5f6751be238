"""Writing documents with added columns, from tasks, into a folder of Parquet or JSON Lines."""

import json
import uuid
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.corpus.tables import INTERNAL_COLUMNS
from corpusmill.pipeline.job_output import work_file
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile

_ROWS_AT_ONCE = 512


def with_columns(documents: pa.Table, added: dict[str, pa.Array]) -> pa.Table:
    """A field that is named like an added column gets `field_` in front, as in `documents`."""
    own = {name: documents[name] for name in documents.schema.names if name not in INTERNAL_COLUMNS}
    for name in [name for name in added if name in own]:
        free = name
        while free in own:
            free = f"field_{free}"
        own[free] = own.pop(name)
    return pa.table(own | added)


def write_documents(storage: Storage, format: str, rows: pa.Table, folder: str = "") -> DataFile:
    """Write one file under a name of its own. `folder` is where in the output it belongs."""
    name = uuid.uuid4().hex
    with storage.write(name) as stream:
        if format == "parquet":
            pq.write_table(rows, stream, compression="zstd")
        else:
            for batch in rows.to_batches(_ROWS_AT_ONCE):
                stream.write("".join(map(_line, batch.to_pylist())).encode())
    return work_file(storage, name, folder, len(rows))


def _line(row: dict[str, object]) -> str:
    return json.dumps(row, ensure_ascii=False, default=datetime.isoformat) + "\n"
