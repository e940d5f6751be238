"""The input files that a root has read, and what a refresh has to do about them."""

import json
from collections import Counter
from dataclasses import dataclass, field

from corpusmill.corpus.tables import SOURCES
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.history.recognition import Drift
from corpusmill.registry import plugin_versions
from corpusmill.store.blocklist import NO_BLOCKS, Blocklist
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import write_table


@dataclass(frozen=True)
class Entry:
    file: SourceFile
    counts: Counter[str]
    """What reading it gave, by names such as `skipped/redirect`."""
    generation: int | None = None
    """That of the run which first read these bytes. No record of the file is newer."""
    drift: Drift = Drift.NONE


_OF_FILE = ("name", "size_bytes", "modified_ns", "format", "member_format")


def read_ledger(tables: Tables) -> dict[str, Entry]:
    return {
        row["file"]: Entry(
            SourceFile(row["file"], *(row[name] for name in _OF_FILE)),
            Counter(json.loads(row["counts"])),
            row["generation"],
            Drift(row["drift"] or Drift.NONE),
        )
        for rows in tables[SOURCES].batches()
        for row in rows.to_pylist()
    }


def write_ledger(storage: Storage, ledger: dict[str, Entry]) -> list[DataFile]:
    entries = [ledger[location] for location in sorted(ledger)]
    return write_table(
        storage,
        SOURCES,
        file=sorted(ledger),
        counts=[json.dumps(entry.counts, sort_keys=True) for entry in entries],
        generation=[entry.generation for entry in entries],
        drift=[int(entry.drift) for entry in entries],
        **{name: [getattr(entry.file, name) for entry in entries] for name in _OF_FILE},
    )


@dataclass(frozen=True)
class Change:
    """What ingest is to do. A first build is a change without a base."""

    to_read: list[SourceFile]
    base: Manifest | None = None
    ledger: dict[str, Entry] = field(default_factory=dict)
    withdrawn: list[str] = field(default_factory=list)
    """Files whose earlier records go, since they have changed or are pruned."""
    delete: SourceFile | None = None
    delete_hash: str | None = None
    compact: bool = False
    missing: list[str] = field(default_factory=list)
    """Files that are gone, and whose records stay."""
    drift: Drift = Drift.NONE
    """Of today's settings and libraries from those of the base."""
    lost: list[str] = field(default_factory=list)
    """Files of the base that are missing or damaged, and that `base` leaves out."""
    blocklist: Blocklist | None = None

    @property
    def blocks(self) -> str:
        return self.blocklist.version if self.blocklist else NO_BLOCKS

    @property
    def has_new_blocks(self) -> bool:
        return self.blocks != (self.base.output.stats["blocks"] if self.base else NO_BLOCKS)

    @property
    def generation(self) -> int:
        return self.base.output.stats["generation"] + 1 if self.base else 0

    @property
    def formats(self) -> set[str]:
        """Those of the files that the root will hold."""
        staying = self.ledger.keys() - self.withdrawn
        files = [*self.to_read, *(self.ledger[location].file for location in staying)]
        return {name for file in files for name in (file.format, file.member_format)}

    @property
    def format_versions(self) -> dict[str, str]:
        """For each of them that a plug-in provides, the version of its package."""
        return plugin_versions("formats", self.formats)

    def is_untouched(self, file: SourceFile) -> bool:
        entry = self.ledger.get(file.location)
        return entry is not None and entry.file.identity == file.identity

    def generation_of(self, file: SourceFile) -> int:
        """The latest in which a record of the file can have been new."""
        if not self.is_untouched(file):
            return self.generation
        known = self.ledger[file.location].generation
        return self.generation - 1 if known is None else known

    @property
    def is_empty(self) -> bool:
        """Whether the base already is the result. A delete list holds until more is read."""
        if self.base is None or self.to_read or self.withdrawn or self.lost or self.has_new_blocks:
            return False
        stats = self.base.output.stats
        return self.delete_hash in (None, *stats["deletes"]) and stats["compact"] >= self.compact

    def cache_key(self) -> Json:
        files = fingerprint([[file.identity for file in self.to_read], self.withdrawn])
        cache_key: Json = {"the input files": files}
        if self.base:
            cache_key |= {
                "base": self.base.name,
                "deletes": self.delete_hash,
                "compact": self.compact,
            }
        if self.format_versions:
            cache_key["formats"] = self.format_versions
        if self.blocks:
            cache_key["blocks"] = self.blocks
        if self.lost:
            cache_key["lost"] = fingerprint(self.lost)
        return cache_key

    def describe(self) -> str:
        read = {file.location for file in self.to_read}
        counts = {
            "new files": len(read - self.ledger.keys()),
            "files to read again": len(read & self.ledger.keys()),
            "files pruned": len(set(self.withdrawn) - read),
            "stored files to make again": len(self.lost),
        }
        said = [f"{what}: {count:,}" for what, count in counts.items() if count]
        if self.delete:
            said.append("ids to delete")
        if self.has_new_blocks:
            said.append("blocks have changed")
        if self.compact:
            said.append("compaction")
        return ", ".join(said)
