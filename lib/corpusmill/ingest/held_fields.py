"""The fields of the documents of a segment that is being filled."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash
from pydantic_core import to_json

from corpusmill.arrays import Array, contiguous, to_arrow
from corpusmill.corpus.document import Document
from corpusmill.corpus.fields.json_values import as_text, encode, json_texts
from corpusmill.corpus.fields.stored import Cells, holds_json, holds_others, with_own_columns
from corpusmill.corpus.fields.types import MOST_COLUMNS
from corpusmill.corpus.tables import OWN_NAMES, column_of
from corpusmill.ingest.row_hashes import row_hashes
from corpusmill.ingest.settings import InputSettings

_NO_FIELDS: Mapping[str, Any] = {}
_ROWS_AT_ONCE = 1024
"""Python values become columns this soon, while they are in the CPU's cache."""


class HeldFields:
    """A document's fields are Python values, or a row of a table, or both."""

    def __init__(self, settings: InputSettings) -> None:
        self._typed, self._named = settings.typed, settings.named_fields
        self._in_own_columns = {name for name in self._named if column_of(name) in OWN_NAMES}
        self._cells: list[Cells] = []
        self._values: list[Mapping[str, Any]] = []
        """Those of the last rows, which are not in `_cells` yet."""
        self._digests: list[int] = []
        self._tables: list[tuple[pa.Table, list[int], list[int]]] = []
        """Each with the rows in the segment that come from it, and their rows in it."""
        self._columns, self._row_bytes = set[str](), 0
        """Of the last of those tables."""

    def add(self, document: Document) -> int:
        """Take over all but the document's named fields. Returns about how many bytes they are."""
        values, size_bytes, digest = document.fields, 0, 0
        if values:
            document.fields = self._named_in(values) if self._named else _NO_FIELDS
        if document.table_row:
            size_bytes = self._add_table_row(*document.table_row)
            values = {name: value for name, value in values.items() if name not in self._columns}
        if values:
            if not self._typed:
                values = {name: as_text(value) for name, value in values.items()}
            content = _as_bytes(values)
            size_bytes += len(content)
            if self._typed or len(values) > len(document.fields):  # `digest` has named strings
                digest = xxhash.xxh3_64_intdigest(content)
        self._values.append(values)
        self._digests.append(digest)
        if len(self._values) == _ROWS_AT_ONCE:
            self._convert_values()
        return size_bytes

    def _named_in(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in self._named if name in values}

    def _add_table_row(self, table: pa.Table, row: int) -> int:
        if not self._tables or self._tables[-1][0] is not table:
            self._tables.append((table, [], []))
            self._columns, self._row_bytes = set(table.column_names), table.nbytes // len(table)
        _, rows, places = self._tables[-1]
        rows.append(len(self._digests))
        places.append(row)
        return self._row_bytes

    def take(self) -> tuple[list[Cells], Array]:
        """The cells, and a digest for each row."""
        self._convert_values()
        every, digests = self._cells, np.array(self._digests, np.uint64)
        for table, rows, places in self._tables:
            taken, numbers = table.take(to_arrow(np.array(places))), np.array(rows)
            digests[numbers] += row_hashes(taken)
            for column, values in zip(taken.schema, taken.columns, strict=True):
                name = None if holds_others(column) else column.name
                every.append(Cells(name, numbers, contiguous(values), holds_json(column)))
        self._cells, self._digests, self._tables = [], [], []
        every = [cells for cells in every if cells.name not in self._in_own_columns]
        return every, digests.view(np.int64)

    def _convert_values(self) -> None:
        records, self._values = self._values, []
        rows = np.arange(len(self._digests) - len(records), len(self._digests))
        columns, others = self._transposed(records)
        for name, values in columns.items():
            self._cells.append(Cells.of_values(_well_formed(name), rows, values))
        if others:
            self._cells.append(Cells(None, rows, json_texts(others), is_json=True))

    def _transposed(
        self, records: list[Mapping[str, Any]]
    ) -> tuple[Mapping[str, Sequence[Any]], list[dict[str, Any] | None]]:
        """The values of each field that gets a column, and if any does not, each record's rest."""
        layouts = set(map(tuple, records))
        if len(layouts) == 1 and len(records[0]) <= MOST_COLUMNS:  # as usual, and twice as fast
            values = zip(*map(methodcaller("values"), records), strict=True)
            return dict(zip(records[0], values, strict=True)), []
        counts = Counter(chain.from_iterable(records))
        names = with_own_columns(counts, len(records), self._named)
        columns = {name: [record.get(name) for record in records] for name in names}
        if len(columns) == len(counts):
            return columns, []
        return columns, [{k: v for k, v in r.items() if k not in columns} or None for r in records]


def _as_bytes(values: Mapping[str, Any]) -> bytes:
    try:
        return to_json(values)
    except ValueError:  # it takes neither deep nesting, nor what is not UTF-8
        return encode(dict(values)).encode(errors="replace")


def _well_formed(name: str) -> str:
    return name.encode(errors="replace").decode()
