"""The source manifest: the input files that a root has read, as they were when it read them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import pairwise

import pyarrow as pa

from corpusmill.corpus.tables import SOURCES
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile
from corpusmill.io.read_ahead import read_ahead, threads_for
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table

_MAY_HOLD_PAGES = ("html", "warc", "trec", "tar", "zip")
_ROWS_IN_A_FILE = 4096


class Drift(IntEnum):
    """What reading a record today could change, against when it was last read."""

    NONE = 0
    FIELDS = 1
    TEXT = 2


@dataclass(frozen=True)
class SourceEntry:
    file: SourceFile
    counts: Counter[str]
    """What reading it gave, by names such as `skipped/redirect`. Stored entries share them."""
    generation: int | None = None
    """The run that first read these bytes. No record of the file is newer."""
    drift: Drift = Drift.NONE
    stored_in: DataFile | None = None
    """The file of `sources` that has this entry as it is."""

    def with_drift(self, drift: Drift) -> "SourceEntry":
        if drift == self.drift:
            return self
        return SourceEntry(self.file, self.counts, self.generation, drift)

    @property
    def has_earlier_extraction(self) -> bool:
        """Whether it may hold pages that an earlier release read, which noted no generation."""
        format = self.file.member_format or self.file.format
        return self.generation is None and format in _MAY_HOLD_PAGES


SourceManifest = dict[str, SourceEntry]
"""By the location of the file."""

_FILE_COLUMNS = ("name", "size_bytes", "modified_ns", "format", "member_format", "details")


def read_source_manifest(tables: Tables) -> SourceManifest:
    parse_counts = cache(lambda text: Counter(json.loads(text)))
    parse_drift = cache(lambda number: Drift(number or Drift.NONE))
    manifest = {}
    for stored_in, rows in _read(tables):
        files = map(SourceFile, *(rows[name].to_pylist() for name in ("file", *_FILE_COLUMNS)))
        rest = (rows[name].to_pylist() for name in ("counts", "generation", "drift"))
        for file, counts, generation, drift in zip(files, *rest, strict=True):
            manifest[file.location] = SourceEntry(
                file, parse_counts(counts), generation, parse_drift(drift), stored_in
            )
    return manifest


def read_formats(tables: Tables) -> dict[tuple[str, int, int], str]:
    """The format of each file of documents, by its location, size and time of change."""
    return {
        (location, size_bytes, modified_ns): format
        for _, rows in _read(tables, ("file", "size_bytes", "modified_ns", "format"))
        for location, size_bytes, modified_ns, format in zip(
            *rows.to_pydict().values(), strict=True
        )
        if format != EDGE_FORMAT
    }


def _read(
    tables: Tables, columns: Sequence[str] | None = None
) -> Iterator[tuple[DataFile, pa.Table]]:
    stored = tables[SOURCES]

    def read(file: DataFile) -> tuple[DataFile, pa.Table]:
        return file, stored.only([file]).read(columns)

    return read_ahead(read, stored.files, threads_for(tables.storage.location))


def write_source_manifest(storage: Storage, manifest: SourceManifest) -> list[DataFile]:
    """A stored file stays if it is half full and none of its entries has changed or gone."""
    still_stored = Counter(entry.stored_in for entry in manifest.values())
    intact = [file for file, rows in still_stored.items() if file and rows == file.rows]
    files = [file for file in intact if file.rows >= _ROWS_IN_A_FILE // 2]
    kept = set(files)
    locations = sorted(at for at, entry in manifest.items() if entry.stored_in not in kept)
    count = -(-len(locations) // _ROWS_IN_A_FILE)
    cuts = [len(locations) * number // count for number in range(count)]
    for start, stop in pairwise([*cuts, len(locations)]):
        files += _write(storage, [manifest[location] for location in locations[start:stop]])
    return files


def _write(storage: Storage, entries: list[SourceEntry]) -> list[DataFile]:
    spell = cache(lambda counts: json.dumps(dict(counts), sort_keys=True))
    return write_table(
        storage,
        SOURCES,
        file=[entry.file.location for entry in entries],
        counts=[spell(tuple(entry.counts.items())) for entry in entries],
        generation=[entry.generation for entry in entries],
        drift=[int(entry.drift) for entry in entries],
        **{name: [getattr(entry.file, name) for entry in entries] for name in _FILE_COLUMNS},
    )
