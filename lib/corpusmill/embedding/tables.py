"""The tables of embeddings, and of the encoder that made them."""

import pyarrow as pa

from corpusmill.corpus.tables import ROW
from corpusmill.store.table import Table, column

EMBEDDINGS = Table(
    "embeddings",
    "A row for each passage of each document that has text, live or not.",
    (
        ROW,
        column("passage", pa.int32(), "From 0."),
        column(
            "text_hash", pa.binary(16), "By which a refresh finds the vectors of the same text."
        ),
        column("tokens", pa.int32(), "The length of the whole document, in the model's tokens."),
        column("vector", pa.list_(pa.float32()), "Of unit length."),
    ),
    key=("row", "passage"),
    part="segment",
    group_rows=1 << 12,
)
ENCODER_FILES = Table(
    "encoder_files",
    "The tokenizer and the ONNX model in chunks, so that tasks and queries need no network.",
    (
        column("name", pa.string(), "`tokenizer` or `model`."),
        column("content", pa.binary(), "The next bytes of that file."),
    ),
    group_rows=1,
)
