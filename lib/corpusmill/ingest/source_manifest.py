"""The source manifest: the input files that a root has read, as they were when it read them."""

import json
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

from corpusmill.corpus.tables import SOURCES
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table

_MAY_HOLD_PAGES = ("html", "warc", "trec", "tar", "zip")


class Drift(IntEnum):
    """What reading a record today could change, against when it was last read."""

    NONE = 0
    FIELDS = 1
    TEXT = 2


@dataclass(frozen=True)
class SourceEntry:
    file: SourceFile
    counts: Counter[str]
    """What reading it gave, by names such as `skipped/redirect`."""
    generation: int | None = None
    """The run that first read these bytes. No record of the file is newer."""
    drift: Drift = Drift.NONE

    @property
    def has_earlier_extraction(self) -> bool:
        """Whether it may hold pages that an earlier release read, which noted no generation."""
        format = self.file.member_format or self.file.format
        return self.generation is None and format in _MAY_HOLD_PAGES


SourceManifest = dict[str, SourceEntry]
"""By the location of the file."""

_FILE_COLUMNS = ("name", "size_bytes", "modified_ns", "format", "member_format", "details")


def read_source_manifest(tables: Tables) -> SourceManifest:
    return {
        row["file"]: SourceEntry(
            SourceFile(row["file"], *(row[name] for name in _FILE_COLUMNS)),
            Counter(json.loads(row["counts"])),
            row["generation"],
            Drift(row["drift"] or Drift.NONE),
        )
        for rows in tables[SOURCES].batches()
        for row in rows.to_pylist()
    }


def write_source_manifest(storage: Storage, manifest: SourceManifest) -> list[DataFile]:
    entries = [manifest[location] for location in sorted(manifest)]
    return write_table(
        storage,
        SOURCES,
        file=sorted(manifest),
        counts=[json.dumps(entry.counts, sort_keys=True) for entry in entries],
        generation=[entry.generation for entry in entries],
        drift=[int(entry.drift) for entry in entries],
        **{name: [getattr(entry.file, name) for entry in entries] for name in _FILE_COLUMNS},
    )
