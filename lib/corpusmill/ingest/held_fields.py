"""The fields of the documents of a segment that is being filled."""

import marshal
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from corpusmill.arrays import Array, contiguous, to_arrow
from corpusmill.corpus.document import Document
from corpusmill.corpus.fields.json_values import as_text, encode, json_texts
from corpusmill.corpus.fields.stored import Cells, holds_json, with_own_columns
from corpusmill.corpus.tables import OTHER_FIELDS, OWN_NAMES, column_of
from corpusmill.ingest.row_hashes import row_hashes
from corpusmill.ingest.settings import InputSettings

_WITHOUT_REFERENCES = 2
"""Later versions of `marshal` give other bytes for equal values."""
_BYTES_IN_MEMORY = 2
"""For each marshalled byte, to the scale of a segment's text."""


class HeldFields:
    """A document's fields are Python values, or a row of a table, or both."""

    def __init__(self, settings: InputSettings) -> None:
        self._typed, self._named = settings.typed, settings.named_fields
        self._in_own_columns = {name for name in self._named if column_of(name) in OWN_NAMES}
        self._values: list[Mapping[str, Any]] = []
        self._digests: list[int] = []
        self._tables: list[tuple[pa.Table, list[int], list[int]]] = []
        """Each with the rows in the segment that come from it, and their rows in it."""
        self._columns, self._row_bytes = set[str](), 0
        """Of the last of those tables."""

    def add(self, document: Document) -> int:
        """Returns about how many bytes they take."""
        values, size_bytes = document.fields, 0
        if document.table_row:
            table, row = document.table_row
            if not self._tables or self._tables[-1][0] is not table:
                self._tables.append((table, [], []))
                self._columns, self._row_bytes = set(table.column_names), table.nbytes // len(table)
            self._tables[-1][1].append(len(self._values))
            self._tables[-1][2].append(row)
            size_bytes = self._row_bytes
            values = {name: value for name, value in values.items() if name not in self._columns}
        digest = 0
        if values and not self._typed:
            values = {name: as_text(value) for name, value in values.items()}
            size_bytes += sum(map(len, filter(None, values.values())))
            unnamed = {name: value for name, value in values.items() if name not in self._named}
            digest = xxhash.xxh3_64_intdigest(_as_bytes(unnamed)) if unnamed else 0
        elif values:
            content = _as_bytes(values)
            size_bytes += _BYTES_IN_MEMORY * len(content)
            digest = xxhash.xxh3_64_intdigest(content)
        self._values.append(values)
        self._digests.append(digest)
        return size_bytes

    def take(self) -> tuple[list[Cells], Array]:
        """The cells, and a digest for each row."""
        every, digests = self._python_cells(), np.array(self._digests, np.uint64)
        for table, rows, places in self._tables:
            taken, numbers = table.take(to_arrow(np.array(places))), np.array(rows)
            digests[numbers] += row_hashes(taken)
            for column, values in zip(taken.schema, taken.columns, strict=True):
                is_json = holds_json(column)
                name = None if is_json and column.name == OTHER_FIELDS else column.name
                every.append(Cells(name, numbers, contiguous(values), is_json))
        self._values, self._digests, self._tables = [], [], []
        every = [cells for cells in every if cells.name not in self._in_own_columns]
        return every, digests.view(np.int64)

    def _python_cells(self) -> list[Cells]:
        records, rows = self._values, np.arange(len(self._values))
        counts = Counter(chain.from_iterable(records))
        names = with_own_columns(counts, len(records), self._named)
        every = [
            Cells.of_values(_well_formed(name), rows, [each.get(name) for each in records])
            for name in names
        ]
        if len(names) < len(counts):
            chosen = set(names)
            others = ({k: v for k, v in each.items() if k not in chosen} for each in records)
            every.append(Cells(None, rows, json_texts(each or None for each in others), True))
        return every


def _as_bytes(values: Mapping[str, Any]) -> bytes:
    try:
        return marshal.dumps(values, _WITHOUT_REFERENCES)  # type: ignore[arg-type]
    except ValueError:  # a value that JSON does not have, such as a date
        return encode(dict(values)).encode(errors="replace")


def _well_formed(name: str) -> str:
    return name.encode(errors="replace").decode()
