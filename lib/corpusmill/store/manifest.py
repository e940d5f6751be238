"""What a stage, or one part of a stage, has written. Readers trust this and never list files.

The record of a stage is a short head. If the stage has many files, the head has only the totals of
each long table, and names the pages that list its files.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from corpusmill.store.file_list import FileList
from corpusmill.store.inventory import Inventory
from corpusmill.store.paged_table import FilePage, PagedTable, grouped, key_of, write_table_pages
from corpusmill.store.paged_table import content_fingerprint as content_fingerprint
from corpusmill.store.pages import Page, page_name, read_pages
from corpusmill.store.part_index import IndexedPart, PartIndex, open_part_index, write_part_index
from corpusmill.store.records import (
    Json,
    create_record,
    create_records,
    fingerprint,
    read_record,
    require_record,
)
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile

Found = TypeVar("Found")

HEAD_FILES = 400
"""A manifest with more files than this lists in pages each table that has over an eighth of it."""


@dataclass(frozen=True)
class Output:
    """Files, a few statistics about them, and warnings for the user."""

    files: list[DataFile]
    stats: Json = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def as_json(self) -> Json:
        files = [file.as_json() for file in self.files]
        return {"files": files, "stats": self.stats, "warnings": self.warnings}

    @classmethod
    def from_json(cls, record: Json) -> "Output":
        files = [DataFile.from_json(file) for file in record["files"]]
        return cls(files, record["stats"], record["warnings"])

    @cached_property
    def listing(self) -> FileList:
        """Totals, or the files of one table, without reading every page as `files` does."""
        return FileList(self.files)


class _Deferred(Output):
    """Its field `files` is unset until it is first used, as also by `==`. That reads every page."""

    @cached_property
    def files(self) -> list[DataFile]:
        return list(self.listing)

    @classmethod
    def of(cls, head: Output, paged: list[PagedTable]) -> Output:
        output = cls([], head.stats, head.warnings)
        del vars(output)["files"]
        vars(output)["listing"] = FileList(head.files, paged)
        return output


def files_of(outputs: Iterable[Output]) -> list[DataFile]:
    """Join the files of several tasks, in order."""
    return [file for output in outputs for file in output.files]


def total_of(outputs: Iterable[Output], name: str) -> int:
    return sum(output.stats[name] for output in outputs)


@dataclass(frozen=True)
class Manifest:
    """One build of a stage. `cache_key` holds everything that its result depends on."""

    stage: str
    cache_key: Json
    output: Output
    seconds: float
    name: str = field(default="", compare=False)
    """Its record in the root, once it is committed."""
    part_index: PartIndex | None = field(default=None, compare=False, repr=False)

    @classmethod
    def load(cls, storage: Storage, name: str) -> "Manifest":
        """Only the head is read."""
        return cls._from_json(storage, name, require_record(storage, name))

    @classmethod
    def _from_json(cls, storage: Storage, name: str, record: Json) -> "Manifest":
        output = Output.from_json(record["output"])
        if tables := record.get("paged"):
            output = _Deferred.of(output, [PagedTable(storage, *each) for each in tables.items()])
        index = open_part_index(storage, record["parts"]) if record.get("parts") else None
        return cls(record["stage"], record["recipe"], output, record["seconds"], name, index)

    def commit(self, storage: Storage, parts: Mapping[str, Output] | None = None) -> "Manifest":
        """Returns the manifest that has the name, which a racing writer may have written.

        `parts` are those that gave its files, by the fingerprint of their cache keys.
        """
        name, found = _look_up_manifest(storage, self.stage, self.cache_key)
        if found:
            return found
        listed, written = _write_lists(storage, self.output, parts or {})
        record = {"stage": self.stage, "recipe": self.cache_key, **listed, "seconds": self.seconds}
        create_record(storage, name, record)
        committed = Manifest.load(storage, name)
        for page in committed.output.listing.pages():
            page.known = written.get(page.name)
        return committed

    def pages(self) -> list[Page[Any]]:
        of_parts = self.part_index.pages if self.part_index else []
        return [*self.output.listing.pages(), *of_parts]

    def is_intact(self, inventory: Inventory) -> bool:
        """Whether its pages and files are all there."""
        has_pages = inventory.has_records(page.name for page in self.pages())
        return has_pages and not inventory.missing(self.output.files)

    def known_parts(self, keys: Sequence[str]) -> list[Output | None]:
        """The part with each fingerprint of a cache key, where this build has listed it."""
        index = self.part_index
        if index is None:
            return [None] * len(keys)
        pages = list(map(index.page_of, keys))
        read_pages(pages)
        by_label = grouped(self.output.files, "part")

        def output(part: IndexedPart) -> Output:
            by_table = {file.table: file for file in by_label[part.label]} if part.tables else {}
            return Output([by_table[table] for table in part.tables], part.stats, part.warnings)

        parts = (page.content().get(key) for page, key in zip(pages, keys, strict=True))
        return [output(part) if part else None for part in parts]


def _write_lists(
    storage: Storage, output: Output, parts: Mapping[str, Output]
) -> tuple[Json, dict[str, FilePage]]:
    """Write the pages. Returns what the head says of the files, and the pages of those by name."""
    if len(output.files) <= HEAD_FILES:
        return {"output": output.as_json()}, {}
    paged, written = {}, dict[str, FilePage]()
    for table, files in grouped(output.files, "table").items():
        if len(files) > HEAD_FILES // 8 and (key := key_of(files)):
            paged[table], pages = write_table_pages(storage, files, key)
            names = (page_name(digest) for _, digest in paged[table]["pages"])
            written.update(zip(names, pages, strict=True))
    held = replace(output, files=[file for file in output.files if file.table not in paged])
    given = {key: (part.files, part.stats, part.warnings) for key, part in parts.items()}
    index = write_part_index(storage, output.files, given)
    return {"output": held.as_json(), "paged": paged, "parts": index}, written


def _look_up(
    storage: Storage,
    folder: str,
    stage: str,
    cache_key: Json,
    if_intact: Callable[[str, Json], Found | None],
) -> tuple[str, Found | None]:
    """The first name for the key that is free or whose files are intact, and what it holds."""
    attempt = 0
    while True:
        name = f"{folder}/{stage}/{fingerprint(cache_key)}-{attempt}.json"
        record = read_record(storage, name)
        found = None if record is None else if_intact(name, record)
        if record is None or found is not None:
            return name, found
        attempt += 1


def _look_up_manifest(storage: Storage, stage: str, cache_key: Json) -> tuple[str, Manifest | None]:
    def if_intact(name: str, record: Json) -> Manifest | None:
        manifest = Manifest._from_json(storage, name, record)
        return manifest if manifest.is_intact(Inventory(storage)) else None

    return _look_up(storage, "stages", stage, cache_key, if_intact)


def _look_up_part(storage: Storage, stage: str, cache_key: Json) -> tuple[str, Output | None]:
    def if_intact(_: str, record: Json) -> Output | None:
        output = Output.from_json(record["output"])
        return None if Inventory(storage).missing(output.files) else output

    return _look_up(storage, "parts", stage, cache_key, if_intact)


def find_manifest(storage: Storage, stage: str, cache_key: Json) -> Manifest | None:
    return _look_up_manifest(storage, stage, cache_key)[1]


def find_part(storage: Storage, stage: str, cache_key: Json) -> Output | None:
    return _look_up_part(storage, stage, cache_key)[1]


def reuse_part(storage: Storage, stage: str, cache_key: Json, make: Callable[[], Output]) -> Output:
    """The part with this cache key: one that an earlier run or attempt committed, or a new one."""
    return reuse_parts(storage, stage, [(cache_key, make)])[0]


def reuse_parts(
    storage: Storage, stage: str, wanted: Sequence[tuple[Json, Callable[[], Output]]]
) -> list[Output]:
    """As `reuse_part`. The new ones are committed together, even if a later one fails."""
    found = [_look_up_part(storage, stage, cache_key) for cache_key, _ in wanted]
    records: dict[str, Json] = {}
    try:
        for (name, output), (_, make) in zip(found, wanted, strict=True):
            if output is None and name not in records:
                records[name] = {"output": make().as_json()}
    finally:
        committed = dict(zip(records, create_records(storage, records), strict=True))
    return [output or Output.from_json(committed[name]["output"]) for name, output in found]
