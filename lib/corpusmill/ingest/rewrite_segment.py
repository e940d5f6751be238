"""Writing the documents or the links of a segment again, with changes."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, columns_of, contiguous, to_arrow
from corpusmill.corpus.fields.stored import documents_table
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS, LINK_NAMES, LINKS
from corpusmill.kernels.strings import byte_order, take
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter, write_table


def amend_documents(
    segment: Segment,
    values: pa.Table,
    amend: Callable[[pa.Table, pa.ChunkedArray], dict[str, object]],
) -> list[DataFile]:
    """Write a segment's documents again. `values` has `row` and one more column.

    `amend` gets some documents with the value of each, or null, and gives the columns that change.
    """
    stored = segment[DOCUMENTS]
    table = documents_table(list(stored.stored_schema()))
    with TableWriter(stored.storage, table, segment.name) as writer:
        for rows in stored.batches():
            given = values[1].take(pc.index_in(rows["row"], contiguous(values["row"])))
            writer.append(**columns_of(rows) | amend(rows, given))
    return writer.files


def write_links(
    storage: Storage, segment: str, names: pa.Table, row: Array, source: Array, target: Array
) -> list[DataFile]:
    """Sources and targets are rows of `names`, of which only those in use are written."""
    used = np.union1d(source, target)
    used = used[byte_order(take(names["name"], used))[0]]
    codes = np.empty(len(names), np.int32)
    codes[used] = np.arange(len(used))
    names = names.take(to_arrow(used))
    return [
        *write_table(storage, LINK_NAMES, segment, name=names["name"], fallback=names["fallback"]),
        *write_table(storage, LINKS, segment, row=row, source=codes[source], target=codes[target]),
    ]
