"""The embeddings of a root as one Parquet file."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.arrays import to_arrow, to_matrix
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.embedding.tables import EMBEDDINGS
from corpusmill.errors import InputError
from corpusmill.io.exports import ExportFormat
from corpusmill.store.table_set import Tables


def embeddings_format(tables: Tables) -> tuple[ExportFormat, dict[str, int]]:
    """The format, for live documents with their ids, and counts that writing it fills in."""
    if not tables[EMBEDDINGS].rows:
        raise InputError("no document has text, so there are no embeddings")
    counts = {"vectors": 0, "dimensions": to_matrix(tables[EMBEDDINGS].slice(0, 1)["vector"]).size}
    vector = pa.list_(pa.float32(), counts["dimensions"])
    mark = {b"corpusmill": b"embeddings"}
    schema = pa.schema({"id": pa.string(), "passage": pa.int32(), "vector": vector}, mark)

    def write(path: Path) -> None:
        with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
            for segment in segments_with(tables, EMBEDDINGS):
                ids, live = segment[DOCUMENTS].read(["id"])["id"], to_arrow(segment.live())
                for rows in segment[EMBEDDINGS].batches(["row", "passage", "vector"]):
                    rows = rows.filter(live.take(rows["row"]))
                    columns = [ids.take(rows["row"]), *rows.columns[1:]]
                    writer.write_table(pa.table(columns, schema=schema))
                    counts["vectors"] += len(rows)

    format = ExportFormat("embeddings", write, lambda file: pq.read_schema(file).metadata == mark)
    return format, counts
