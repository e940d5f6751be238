"""The columns that a search can test, rank by and show: those of the view `documents`, and more."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import pyarrow as pa

from corpusmill.arrays import Array, to_arrow
from corpusmill.corpus.fields.catalog import read_catalog, view_columns
from corpusmill.corpus.fields.json_values import json_values, parse_json
from corpusmill.corpus.fields.reader import documents_in
from corpusmill.corpus.fields.types import JSON
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import InputError
from corpusmill.graph.host_names import document_hosts, domain_of
from corpusmill.index.reader import IndexReader
from corpusmill.store.concurrency import read_each
from corpusmill.store.records import Json

_FROM_ADDRESS = ("host", "domain")
"""A field of the records with such a name comes first."""


class StoredFields:
    def __init__(self, index: IndexReader) -> None:
        self._index, self._fields = index, read_catalog(index.field_catalog)
        stored = {name.lower(): name for name in view_columns(self._fields)}
        self._derived = [name for name in _FROM_ADDRESS if name not in stored]
        self.columns = stored | {name: name for name in self._derived}
        """By their names in lower case."""

    def named(self, names: Iterable[str]) -> list[str]:
        """Pick the columns among some names in lower case."""
        return [self.columns[name] for name in dict.fromkeys(names) if name in self.columns]

    def empty(self, columns: Collection[str]) -> pa.Table:
        stored = documents_in(self._index.tables, self._fields).only(())
        return self._with_derived(stored.read(self._needed(columns)), columns)

    def of_live_rows(self, segment: Segment, columns: Collection[str]) -> tuple[Array, pa.Table]:
        """Return whether each row is live, and the columns of those that are.

        Other rows must neither make an expression fail, nor show in its message.
        """
        live = segment.live()
        rows = documents_in(segment.tables, self._fields).read(self._needed(columns))
        return live, self._with_derived(rows.filter(to_arrow(live)), columns)

    def of_documents(self, names: list[str], documents: list[int]) -> list[Json]:
        """Read the columns that a user has named, with values as JSON has them."""
        for name in names:
            if name.lower() not in self.columns:
                there = ", ".join(self.columns.values())
                raise InputError(f"there is no column {name!r}. Choose from: {there}")
        columns = self.named(map(str.lower, names))
        by_group: dict[tuple[str, int], dict[int, int]] = defaultdict(dict)
        tables = {}
        for document, (segment, row) in zip(
            documents, self._index.segments.locate(documents), strict=True
        ):
            group, at = divmod(row, DOCUMENTS.group_rows)
            by_group[segment.name, group][document], tables[segment.name] = at, segment.tables

        def read(place: tuple[str, int]) -> list[Json]:
            stored = documents_in(tables[place[0]], self._fields)
            rows = stored.group(stored.files[0], place[1], self._needed(columns))
            return self._as_json(rows.take(list(by_group[place].values())), columns)

        found: dict[int, Json] = {}
        for here, values in zip(
            by_group.values(), read_each(self._index.storage, read, by_group), strict=True
        ):
            found.update(zip(here, values, strict=True))
        return [found[document] for document in documents]

    def _as_json(self, rows: pa.Table, columns: list[str]) -> list[Json]:
        rows = self._with_derived(rows, columns)
        as_text = {field.column for field in self._fields if field.type == JSON}
        values = [(parse_json if c in as_text else json_values)(rows[c]) for c in columns]
        return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]

    def _needed(self, columns: Collection[str]) -> list[str]:
        stored = [name for name in columns if name not in self._derived]
        return list(dict.fromkeys(["id", "url", *stored]))

    def _with_derived(self, rows: pa.Table, columns: Collection[str]) -> pa.Table:
        wanted = [name for name in self._derived if name in columns]
        if not wanted:
            return rows
        hosts = document_hosts(rows["id"], rows["url"]).dictionary_encode()
        for name in wanted:
            names = hosts.dictionary.to_pylist()
            names = list(map(domain_of, names)) if name == "domain" else names
            rows = rows.append_column(name, pa.array(names, pa.string()).take(hosts.indices))
        return rows
