"""A filter that drops documents which are all in capitals."""

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.plugins import DocumentFilter


def is_calm(documents: pa.Table) -> pa.ChunkedArray:
    return pc.invert(pc.utf8_is_upper(documents["text"]))


FILTER = DocumentFilter("shouting", is_calm)
