"""Working out which fields the live documents have, and the one type of each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from corpusmill.corpus.fields import types
from corpusmill.corpus.fields.catalog import make_catalog
from corpusmill.corpus.fields.stored import kept_cells, with_own_columns
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS, FIELD_TYPES, LIVE, OWN_NAMES, column_of
from corpusmill.engine.executor import Item
from corpusmill.ingest.change import IngestContext
from corpusmill.store.manifest import content_fingerprint
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table

_MOST_SENT = 10 * types.MOST_COLUMNS
"""A task tells the driver of so many fields, the commonest."""


@dataclass
class _Summary:
    kinds: dict[str, pa.DataType] = field(default_factory=dict)
    documents: Counter[str] = field(default_factory=Counter)
    is_cut: bool = False

    def add(self, name: str, kind: pa.DataType, documents: int) -> None:
        self.kinds[name] = types.widen(self.kinds[name], kind) if name in self.kinds else kind
        self.documents[name] += documents

    def cut(self) -> None:
        if len(self.kinds) > _MOST_SENT:
            self.documents = Counter(dict(self.documents.most_common(_MOST_SENT)))
            self.kinds = {name: kind for name, kind in self.kinds.items() if name in self.documents}
            self.is_cut = True


def catalog_fields(
    context: IngestContext, tables: Tables, before: Tables, named: list[str], documents: int
) -> tuple[list[Json], list[DataFile]]:
    """The catalog, and the files of `field_types`. Only segments that have changed are read."""
    named = [name for name in named if column_of(name) not in OWN_NAMES]
    known = {_content(s): s[FIELD_TYPES] for s in segments_with(before, FIELD_TYPES)}
    segments = [(s, known.get(_content(s))) for s in segments_with(tables, DOCUMENTS)]
    executor, slots = context.executor, context.executor.slots
    results = executor.map(partial(_summarise_segments, named), _in_runs(segments, slots))
    files = [file for _, some in results for file in some]
    summary = _merged([each for each, _ in results])
    counts = dict(summary.documents) | {name: summary.documents[name] for name in named}
    names = with_own_columns(counts, documents, named)
    has_others = len(names) < len(counts)
    if summary.is_cut:  # a task may have left out a field that others have often
        stored = StoredTable(context.storage, FIELD_TYPES, tuple(files))
        batches = [stored.only(some) for some in _in_runs(files, slots)]
        summary = _merged(executor.map(partial(_summarise_names, set(names)), batches))
    kinds = {name: summary.kinds.get(name, pa.null()) for name in names}
    everywhere = {name for name in names if summary.documents[name] == documents}
    return make_catalog(kinds, named, everywhere, has_others), files


def _in_runs(items: list[Item], count: int) -> list[list[Item]]:
    """Consecutive items stay together, so that fields are met in one order with any slots."""
    size = max(-(-len(items) // count), 1)
    return [items[start : start + size] for start in range(0, len(items), size)]


def _content(segment: Segment) -> str:
    return content_fingerprint(segment[DOCUMENTS].files + segment[LIVE].files)


def _merged(summaries: list[_Summary]) -> _Summary:
    merged = _Summary(is_cut=any(each.is_cut for each in summaries))
    for each in summaries:
        for name, kind in each.kinds.items():
            merged.add(name, kind, each.documents[name])
    return merged


def _summarise_segments(
    named: list[str], segments: list[tuple[Segment, StoredTable | None]]
) -> tuple[_Summary, list[DataFile]]:
    summary, files = _Summary(), list[DataFile]()
    for segment, known in segments:
        stored = known or _write_types(segment, named)
        files += stored.files
        for row in _rows_of(stored):
            summary.add(*row)
        summary.cut()
    return summary, files


def _summarise_names(names: Collection[str], stored: StoredTable) -> _Summary:
    summary = _Summary()
    for name, kind, documents in _rows_of(stored):
        if name in names:
            summary.add(name, kind, documents)
    return summary


def _rows_of(stored: StoredTable) -> Iterator[tuple[str, pa.DataType, int]]:
    type_of = lru_cache(256)(types.deserialize_type)
    for rows in stored.batches():
        names, kinds, counts = rows.to_pydict().values()
        yield from zip(names, map(type_of, kinds), counts, strict=True)


def _write_types(segment: Segment, named: list[str]) -> StoredTable:
    summary, stored, live = _Summary(), segment[DOCUMENTS], segment.live()
    for cells in kept_cells(stored, live, named) if live.any() else ():
        if cells.name is None:
            for name, values in _by_key(cells.as_python()).items():
                summary.add(name, types.type_of_values(values), len(values))
        elif cells.is_json:
            summary.add(cells.name, types.type_of_values(cells.as_python()), len(cells.rows))
        else:
            summary.add(cells.name, types.type_of_array(cells.values), len(cells.rows))
    files = write_table(
        stored.storage,
        FIELD_TYPES,
        segment.name,
        name=list(summary.kinds),
        type=list(map(types.serialize_type, summary.kinds.values())),
        documents=[summary.documents[name] for name in summary.kinds],
    )
    return StoredTable(stored.storage, FIELD_TYPES, tuple(files))


def _by_key(objects: list[dict[str, Any]]) -> dict[str, list[Any]]:
    values = defaultdict(list)
    for each in objects:
        for name, value in each.items():
            if value is not None:
                values[name].append(value)
    return values
