"""Edges in the rows of a Parquet file."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, to_arrow, to_numpy
from corpusmill.corpus.document import Rejected
from corpusmill.corpus.fields.json_values import as_text, parse_json
from corpusmill.corpus.fields.stored import holds_json
from corpusmill.errors import InputError
from corpusmill.ingest.edges.batch import Edges, bad_weight, parse_weights
from corpusmill.ingest.edges.column_names import (
    are_positions,
    is_index_name,
    named_ends,
    named_weight,
)
from corpusmill.ingest.edges.layout import ParquetLayout
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.rejections import damaged
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.formats.table_files import Batch, parquet_batches
from corpusmill.ingest.settings import LinkSettings

_BATCH_ROWS = 1 << 16
_EXACT_INTEGER_BITS = {16: 11, 32: 24, 64: 53}
"""By the width of a float."""


def parquet_layout(reading: Reading, links: LinkSettings) -> ParquetLayout:
    """Refuse columns that give no links. Damage is left to the reader, which reports it."""
    location, layout = reading.split.file.location, ParquetLayout(links.reversed)
    with suppress(*DAMAGE):
        next(parquet_batches(reading, partial(_columns, location, layout), 1), None)
    return layout


def parquet_edges(reading: Reading, layout: ParquetLayout) -> Iterator[Edges | Rejected]:
    names: list[str] = []

    def choose(schema: pa.Schema) -> list[str]:
        names[:] = _columns(reading.split.file.location, layout, schema)
        return names.copy()

    position = 0
    try:
        for batch in parquet_batches(reading, choose, _BATCH_ROWS):
            yield from _edges(batch, names)
            position = int(batch.positions.max(initial=position))
    except DAMAGE as error:
        yield damaged(position + 1, error)


def _columns(location: str, layout: ParquetLayout, schema: pa.Schema) -> list[str]:
    """The names of the source, the target and perhaps the weight."""
    names = schema.names
    if ends := named_ends(names):
        chosen = [names[at] for at in ends]
        weight = named_weight(names)
    else:
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        names = [name for name in names if name not in index and not is_index_name(name)]
        weight = 2 if len(names) == 3 and are_positions(names) else named_weight(names)
        chosen = [name for at, name in enumerate(names) if at != weight]
        if len(chosen) != 2:
            raise InputError(
                f"{location}: cannot tell the source and the target among the columns "
                f"{', '.join(schema.names[:12])}. Name them `source` and `target`, or keep only "
                "those two and perhaps `weight`."
            )
        if layout.reversed:
            chosen.reverse()
    if weight >= 0:
        chosen.append(names[weight])
    for name in chosen:
        if schema.names.count(name) > 1:
            raise InputError(f"{location}: several columns are named {name!r}. Rename them.")
        if not _is_usable(kind := schema.field(name).type):
            raise InputError(
                f"{location}: the column {name!r} holds {kind}, not strings or numbers. Cast it; "
                "if it lists targets, explode it into a row for each."
            )
    return chosen


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_usable(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
    return _is_text(kind) or any(test(kind) for test in tests)


def _edges(batch: Batch, names: list[str]) -> Iterator[Edges | Rejected]:
    columns = [_plain(batch.rows.field(name), contiguous(batch.rows[name])) for name in names]
    sources, targets = map(_ids, columns[:2])
    weights = _weights(columns[2]) if len(columns) > 2 else None
    faults = [to_numpy(pc.binary_length(ids)) == 0 for ids in (sources, targets)]
    if weights is not None:
        faults.append(~np.isfinite(weights))
    is_bad = np.logical_or.reduce(faults)
    edges = Edges.of(sources, targets, weights)
    yield edges.only(~is_bad) if is_bad.any() else edges
    for row in np.flatnonzero(is_bad).tolist():
        at = next(at for at, fault in enumerate(faults) if fault[row])
        value = columns[at][row].as_py()
        no_id = f"{names[at]} is {'null' if value is None else repr(value)}, which is no id"
        yield Rejected(int(batch.positions[row]), no_id if at < 2 else bad_weight(value))


def _plain(column: pa.Field, values: pa.Array) -> pa.Array:
    if holds_json(column):  # of pandas' objects, some numbers and some strings
        return pa.array(map(as_text, parse_json(values)), pa.string())
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def _ids(column: pa.Array) -> pa.Array:
    """Spell ids as strings, empty for none. pandas holds integers as floats if one is missing."""
    if pa.types.is_floating(column.type):
        exact = 2.0 ** _EXACT_INTEGER_BITS[column.type.bit_width]
        values = to_numpy(column.cast(pa.float64()).fill_null(np.nan))
        is_whole = (np.abs(values) <= exact) & (values == np.floor(values))
        whole = to_arrow(np.where(is_whole, values, 0).astype(np.int64))
        column = pc.if_else(to_arrow(is_whole), whole, None)
    ids = column.cast(pa.string())
    return ids.fill_null("") if ids.null_count else ids


def _weights(column: pa.Array) -> Array:
    """A null weighs 1, as an empty cell does."""
    if _is_text(column.type):
        return parse_weights(column.cast(pa.string()).fill_null(""))
    return to_numpy(column.cast(pa.float64(), safe=False).fill_null(1))
