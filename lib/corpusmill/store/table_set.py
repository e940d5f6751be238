"""The files of several tables that belong together, such as all that a stage reads."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from corpusmill.errors import CorpusmillError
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

    def __getitem__(self, table: Table) -> StoredTable:
        if self.declared is not None and table.name not in self.declared:
            raise CorpusmillError(f"a stage reads {table.name}, which it must list in `reads`")
        return self.if_any(table)

    def if_any(self, table: Table) -> StoredTable:
        """A table that need not have been declared. It is then empty."""
        files = tuple(file for file in self.files if file.table == table.name)
        is_masked = self.mask is not None and self.mask.needs(table) is not None
        return StoredTable(self.storage, table, files, self.mask if is_masked else None)

    def by_part(self) -> dict[str, "Tables"]:
        parts: dict[str, list[DataFile]] = defaultdict(list)
        for file in self.files:
            parts[file.part].append(file)
        return {label: replace(self, files=tuple(files)) for label, files in parts.items()}

    def part(self, label: str) -> "Tables":
        """The files of one part, such as a segment."""
        return replace(self, files=tuple(file for file in self.files if file.part == label))

    def parts_of(self, table: Table, labels: Sequence[str]) -> list[StoredTable]:
        """Some parts of one table."""
        return [self.part(label)[table] for label in labels]
