"""What ingest tells the pipeline about the input of a build."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from corpusmill.corpus.kept import FILTER_STAGE, document_counts
from corpusmill.errors import InputError
from corpusmill.ingest.change import Change
from corpusmill.ingest.files.source_file import EDGE_FORMAT
from corpusmill.ingest.guards import (
    check_filtered_shrinking,
    check_rejects,
    check_repair,
    check_shrinking,
)
from corpusmill.ingest.preview_change import change_in
from corpusmill.ingest.probe import probe
from corpusmill.ingest.settings import InputSettings, LinkSettings, RefreshSettings
from corpusmill.ingest.source_manifest import Drift
from corpusmill.pipeline.planner import Plan
from corpusmill.pipeline.resolve import OpenedRoot
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class IngestInput:
    """The `BuildInput` of every build. That protocol says what each method is for."""

    root: OpenedRoot
    last: Manifest | None
    """The published ingest. It is the base too, unless the build starts over."""
    change: Change
    sources: Json
    may_shrink: bool
    notes: list[str]

    @property
    def base(self) -> Manifest | None:
        return self.change.base

    @property
    def is_unchanged(self) -> bool:
        return self.change.is_empty

    @property
    def removes_records(self) -> bool:
        return bool(self.change.delete or (self.change.blocks and self.change.has_new_blocks))

    @property
    def formats(self) -> set[str]:
        return self.change.formats

    @property
    def is_sample(self) -> bool:
        return self.change.head_bytes is not None

    def cache_key(self) -> Json:
        return self.change.cache_key()

    def describe(self) -> str:
        return self.change.describe()

    def probe(self) -> None:
        if self.base is None or self.change.drift > Drift.NONE:
            settings = self.root.settings
            probe(self.change.to_open, settings[InputSettings], settings[LinkSettings])

    def lacks(self, needs: Collection[str], read: Manifest | None) -> str:
        files = [
            *self.change.to_read,
            *(entry.file for entry in self.change.source_manifest.values()),
        ]
        if "documents" in needs and all(file.format == EDGE_FORMAT for file in files):
            return "no documents"
        if "links" in needs and read and not read.output.stats["links"]["kept"]:
            return "no links"
        return ""

    def check(self, read: Manifest) -> None:
        last, settings = self.last, self.root.settings
        if last and last.name == read.name:
            return  # it passed when it was published
        check_rejects(self.root.storage, settings[InputSettings], read)
        stats = read.output.stats
        if self.base is None and not stats["records"]["read"] and not stats["links"]["kept"]:
            raise InputError("the input files hold no records and no links. Nothing was published.")
        if last is None or self.may_shrink:
            return
        if self.change.lost:
            check_repair(self.change.lost, last, read)
        # Other settings, such as a language filter, may well be meant to leave less.
        if last.cache_key["settings"] == read.cache_key["settings"]:
            check_shrinking(settings[RefreshSettings], last, read)

    def check_filtered(self, built: Mapping[str, Manifest]) -> None:
        """Other filters, or other test items for the same documents, are meant to leave less."""
        previous, last, read = self.root.previous, self.last, built["ingest"]
        if not previous or not last or last.name == read.name or self.may_shrink:
            return
        if FILTER_STAGE not in previous.stages:
            return
        before = {"ingest": last, FILTER_STAGE: previous.manifest(FILTER_STAGE)}
        if all(before[n].cache_key["settings"] == built[n].cache_key["settings"] for n in before):
            check_filtered_shrinking(self.root.settings[RefreshSettings], before, built)

    def summary(self, built: Mapping[str, Manifest]) -> Json:
        read = built["ingest"]
        links = read.output.stats["links"]
        return document_counts(built) | {"links": links, "changes": self._changes(read)}

    def run_record(self, read: Manifest | None) -> Json:
        if read is None:
            return {"records": None, "changes": None, "ingest": None}
        records = read.output.stats["records"]
        return {"records": records, "changes": self._changes(read), "ingest": read.name}

    def space_needed(self, plan: Plan, stale: list[str]) -> dict[str, Json]:
        # Imported late, since it builds a sample through this class.
        from corpusmill.ingest.estimates import space_needed

        return space_needed(self.change, self.root.settings, plan, stale)

    def in_scratch(self, scratch: Storage, most_bytes: int) -> "IngestInput":
        return replace(self, change=change_in(scratch, self.root.storage, self.change, most_bytes))

    def _changes(self, read: Manifest) -> Json | None:
        """The changes since the last snapshot, or None if the build started over."""
        if self.last and self.last.name == read.name:
            kept = read.output.stats["records"]["kept"]
            return {"added": 0, "replaced": 0, "deleted": 0, "unchanged": kept}
        if self.root.previous and not self.base:
            return None
        return read.output.stats["changes"]
