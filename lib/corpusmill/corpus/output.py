"""Writing documents with added columns, from tasks, into a folder of Parquet or JSON Lines."""

import uuid
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.corpus.fields.catalog import Field, as_written
from corpusmill.corpus.fields.json_values import encode, json_values, parse_json
from corpusmill.corpus.fields.reader import live_documents
from corpusmill.corpus.fields.stored import holds_json, holds_others
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import INTERNAL_COLUMNS, OTHER_FIELDS
from corpusmill.pipeline.job_output import work_file
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile

_ROWS_AT_ONCE = 512
_GROUP_BYTES = 16 << 20


def documents_to_write(segment: Segment, fields: Sequence[Field], format: str) -> pa.Table:
    """The live documents with all their fields, as an output in this format needs them."""
    return live_documents(segment, as_written(fields) if format == "jsonl" else fields)


def with_columns(documents: pa.Table, added: dict[str, pa.Array]) -> pa.Table:
    """A field that is named like an added column gets `field_` in front, as in `documents`."""
    rows = documents.drop_columns([n for n in INTERNAL_COLUMNS if n in documents.schema.names])
    names = rows.column_names
    taken = {name.lower() for name in (*names, *added)}
    for at, name in enumerate(names):
        if name.lower() in added:
            while names[at].lower() in taken:
                names[at] = f"field_{names[at]}"
            taken.add(names[at].lower())
    rows = rows.rename_columns(names)
    for name, values in added.items():
        rows = rows.append_column(name, values)
    return rows


def write_documents(storage: Storage, format: str, rows: pa.Table, folder: str = "") -> DataFile:
    """Write one file under a name of its own. `folder` is where in the output it belongs."""
    name = uuid.uuid4().hex
    with storage.write(name) as stream:
        if format == "parquet":
            group_rows = max(len(rows) * _GROUP_BYTES // max(rows.nbytes, 1), 1)
            pq.write_table(rows, stream, group_rows, compression="zstd")
        else:
            for batch in rows.to_batches(_ROWS_AT_ONCE):
                stream.write(_lines(batch).encode())
    return work_file(storage, name, folder, len(rows))


def _lines(rows: pa.RecordBatch) -> str:
    """The fields that have no column of their own stand beside the others again."""
    pairs = zip(rows.schema, rows.columns, strict=True)
    columns = {c.name: (parse_json if holds_json(c) else json_values)(cells) for c, cells in pairs}
    others = [None] * len(rows)
    if any(map(holds_others, rows.schema)):
        others = columns.pop(OTHER_FIELDS)
    lines = []
    for more, *values in zip(others, *columns.values(), strict=True):
        record = dict(zip(columns, values, strict=True))
        for name, value in (more or {}).items():
            record[f"field_{name}" if name in record else name] = value
        lines.append(encode(record) + "\n")
    return "".join(lines)
