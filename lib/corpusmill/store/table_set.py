"""The files of several tables that belong together, such as all that a stage reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from corpusmill.errors import CorpusmillError
from corpusmill.store.file_list import FileList
from corpusmill.store.paged_table import grouped
from corpusmill.store.pages import read_pages
from corpusmill.store.reader import Mask, StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table


@dataclass(frozen=True)
class Tables:
    """Files of several tables that belong together. `tables[TABLE]` gives a `StoredTable`."""

    storage: Storage
    files: tuple[DataFile, ...]
    mask: Mask | None = None
    declared: frozenset[str] | None = None
    """For the inputs of a stage, the tables that it may ask for."""

    @staticmethod
    def listed(
        storage: Storage,
        listing: FileList,
        mask: Mask | None = None,
        declared: frozenset[str] | None = None,
    ) -> "Tables":
        """Tables that read a page of the list only when files in it are asked for."""
        if not listing.paged:
            return Tables(storage, tuple(listing.held), mask, declared)
        tables = _Deferred(storage, (), mask, declared)
        del vars(tables)["files"]
        vars(tables)["listing"] = listing
        return tables

    @cached_property
    def listing(self) -> FileList:
        return FileList(self.files)

    def __reduce__(self) -> tuple[Any, ...]:
        """A task gets the files, and neither pages nor indexes."""
        return Tables, (self.storage, self.files, self.mask, self.declared)

    def __getitem__(self, table: Table) -> StoredTable:
        if self.declared is not None and table.name not in self.declared:
            raise CorpusmillError(f"a stage reads {table.name}, which it must list in `reads`")
        return self.if_any(table)

    def if_any(self, table: Table) -> StoredTable:
        """A table that need not have been declared. It is then empty."""
        files = self.listing.of_table(table.name)
        is_masked = self.mask is not None and self.mask.needs(table) is not None
        return StoredTable(self.storage, table, files, self.mask if is_masked else None)

    def with_mask(self, mask: Mask | None) -> "Tables":
        return Tables.listed(self.storage, self.listing, mask, self.declared)

    def by_part(self) -> dict[str, "Tables"]:
        return {
            label: Tables(self.storage, tuple(files), self.mask, self.declared)
            for label, files in grouped(self.files, "part").items()
        }

    def part(self, label: str) -> "Tables":
        """The files of one part, such as a segment."""
        return Tables.listed(self.storage, self.listing.part(label), self.mask, self.declared)

    def parts_of(self, table: Table, labels: Sequence[str]) -> list[StoredTable]:
        """Some parts of one table. The pages that list them are read in one round."""
        parts = list(map(self.part, labels))
        read_pages(page for part in parts for page in part.listing.pages(table.name))
        return [part[table] for part in parts]


class _Deferred(Tables):
    """Its field `files` is unset until it is first used, as also by `==`. That reads every page."""

    @cached_property
    def files(self) -> tuple[DataFile, ...]:
        return tuple(self.listing)
