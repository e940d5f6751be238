"""A list of files, of which the long tables are read from their pages only when asked for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from corpusmill.store.paged_table import (
    FilePage,
    PagedTable,
    Totals,
    content_fingerprint,
    grouped,
)
from corpusmill.store.pages import Page, read_pages
from corpusmill.store.table import DataFile

_MOST_SCANNED = 32
"""A list that is longer gets an index of its tables."""


@dataclass(frozen=True, eq=False)
class FileList:
    """The files of each table keep their order. Tables in pages come after the others."""

    held: Sequence[DataFile]
    paged: Sequence[PagedTable] = ()
    label: str | None = None
    """The part to which it is narrowed."""

    @classmethod
    def joined(cls, lists: Sequence["FileList"]) -> "FileList":
        held = [file for each in lists for file in each.held]
        return cls(held, [table for each in lists for table in each.paged])

    def __iter__(self) -> Iterator[DataFile]:
        read_pages(self.pages())
        return chain(self.held, *(table.files(self.label) for table in self.paged))

    def of_table(self, name: str) -> tuple[DataFile, ...]:
        paged = (table.files(self.label) for table in self.paged if table.name == name)
        return tuple(chain(self._held_of(name), *paged))

    def part(self, label: str) -> "FileList":
        paged = self.paged if self.label in (None, label) else ()
        return FileList(self._held_by_part.get(label, ()), paged, label)

    def pages(self, table: str | None = None) -> list[Page[FilePage]]:
        """The pages that list one table, or all tables."""
        wanted = (each for each in self.paged if table in (None, each.name))
        return [page for each in wanted for page in each.pages_of(self.label)]

    def totals(self) -> dict[str, Totals]:
        """The totals of each table that has files. Only the list of one part reads a page."""
        whole = self.paged if self.label is None else ()
        tables = grouped(self.held if whole else self, "table")
        totals = {name: Totals.of(files) for name, files in tables.items()}
        return totals | {table.name: table.totals for table in whole}

    def total(self) -> Totals:
        tables = self.totals().values()
        return Totals(
            sum(each.files for each in tables),
            sum(each.rows for each in tables),
            sum(each.size_bytes for each in tables),
        )

    def fingerprint(self, name: str) -> str:
        """The content fingerprint of a table."""
        for table in self.paged:
            if table.name == name and self.label is None:
                return table.fingerprint
        return content_fingerprint(self.of_table(name))

    def _held_of(self, name: str) -> Iterable[DataFile]:
        if len(self.held) > _MOST_SCANNED:
            return self._held_by_table.get(name, ())
        return [file for file in self.held if file.table == name]

    @cached_property
    def _held_by_table(self) -> dict[str, list[DataFile]]:
        return grouped(self.held, "table")

    @cached_property
    def _held_by_part(self) -> dict[str, list[DataFile]]:
        return grouped(self.held, "part")
