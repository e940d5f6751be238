"""What one run of ingest has to read, withdraw and delete."""

from dataclasses import dataclass, field
from functools import cached_property

from corpusmill.corpus.segments import segment_bytes
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.source_manifest import Drift, SourceManifest
from corpusmill.pipeline.context import StageContext
from corpusmill.registry import plugin_versions
from corpusmill.store.blocklist import NO_BLOCKS, Blocklist
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json, fingerprint


@dataclass(frozen=True)
class Change:
    """What ingest is to do. A first build is a change without a base."""

    to_read: list[SourceFile]
    base: Manifest | None = None
    source_manifest: SourceManifest = field(default_factory=dict)
    withdrawn: list[str] = field(default_factory=list)
    """Files whose earlier records go, since they have changed or are pruned."""
    delete: SourceFile | None = None
    delete_hash: str | None = None
    compact: bool = False
    missing: list[str] = field(default_factory=list)
    """Files that are gone, and whose records stay."""
    drift: Drift = Drift.NONE
    """How far today's settings and libraries are from those of the base."""
    lost: list[str] = field(default_factory=list)
    """Files of the base that are missing or damaged, and that `base` leaves out."""
    blocklist: Blocklist | None = None
    staged: dict[str, list[SourceFile]] = field(default_factory=dict)
    """For each DataFrame, by its location, the files that hold its rows during this run."""
    head_bytes: int | None = None
    """For a sample, how much text is read of each file."""

    @property
    def to_open(self) -> list[SourceFile]:
        return [part for file in self.to_read for part in self.staged.get(file.location, [file])]

    @property
    def to_sample(self) -> list[SourceFile]:
        """The files to open, and those that were read before and are still there."""
        gone = {*self.missing, *self.staged}
        return self.to_open + [entry.file for at, entry in self.unchanged.items() if at not in gone]

    @property
    def blocks(self) -> str:
        return self.blocklist.version if self.blocklist else NO_BLOCKS

    @property
    def has_new_blocks(self) -> bool:
        return self.blocks != (self.base.output.stats["blocks"] if self.base else NO_BLOCKS)

    @property
    def generation(self) -> int:
        return self.base.output.stats["generation"] + 1 if self.base else 0

    @cached_property
    def unchanged(self) -> SourceManifest:
        """The entries of the files that are not withdrawn."""
        withdrawn = set(self.withdrawn)
        return {
            name: entry for name, entry in self.source_manifest.items() if name not in withdrawn
        }

    @cached_property
    def formats(self) -> set[str]:
        """The formats of the files that the root will hold."""
        files = [*self.to_read, *(entry.file for entry in self.unchanged.values())]
        return {name for file in files for name in (file.format, file.member_format)}

    @property
    def format_versions(self) -> dict[str, str]:
        """The version of the package, for each format that a plug-in provides."""
        return plugin_versions("formats", self.formats)

    def is_untouched(self, file: SourceFile) -> bool:
        entry = self.source_manifest.get(file.location)
        return entry is not None and entry.file.identity == file.identity

    def generation_of(self, file: SourceFile) -> int:
        """The latest generation in which a record of the file can have been new."""
        if not self.is_untouched(file):
            return self.generation
        known = self.source_manifest[file.location].generation
        return self.generation - 1 if known is None else known

    @property
    def is_empty(self) -> bool:
        """Whether the base already is the result. A delete list holds until more is read."""
        if self.base is None or self.to_read or self.withdrawn or self.lost or self.has_new_blocks:
            return False
        stats = self.base.output.stats
        needs_compaction = self.compact and not stats["compact"]
        return self.delete_hash in (None, *stats["deletes"]) and not needs_compaction

    @cached_property
    def _files_fingerprint(self) -> str:
        return fingerprint([[file.identity for file in self.to_read], self.withdrawn])

    def cache_key(self) -> Json:
        cache_key: Json = {"the input files": self._files_fingerprint}
        if self.base:
            cache_key.update(base=self.base.name, deletes=self.delete_hash, compact=self.compact)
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
            "new files": len(read - self.source_manifest.keys()),
            "files to read again": len(read & self.source_manifest.keys()),
            "files pruned": len(set(self.withdrawn) - read),
            "stored files to make again": len(self.lost),
        }
        phrases = [f"{what}: {count:,}" for what, count in counts.items() if count]
        if self.delete:
            phrases.append("ids to delete")
        if self.has_new_blocks:
            phrases.append("blocks have changed")
        if self.compact:
            phrases.append("compaction")
        return ", ".join(phrases)


@dataclass(frozen=True, kw_only=True)
class IngestContext(StageContext):
    """The context of the ingest stage, which alone is told of the change."""

    change: Change

    @property
    def segment_bytes(self) -> int:
        return segment_bytes(self.executor.budget_bytes)
