"""Which files of a manifest each finished part gave, so that a refresh need not read its record."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from corpusmill.store.pages import PagedEntries, PageList, write_pages
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile


class IndexedPart(NamedTuple):
    label: str
    tables: list[str]
    """Its files are the only ones of these tables that have the label."""
    stats: Json
    warnings: list[str]


PartIndex = PagedEntries[dict[str, IndexedPart]]
"""By the fingerprint of the part's cache key."""


def open_part_index(storage: Storage, listed: PageList) -> PartIndex:
    return PagedEntries(storage, listed, _decode)


def write_part_index(
    storage: Storage,
    files: Sequence[DataFile],
    parts: Mapping[str, tuple[Sequence[DataFile], Json, list[str]]],
) -> PageList:
    """Only parts whose files can be told among `files` by their table and one label are listed."""
    counts = Counter((file.table, file.part) for file in files)
    alone = {file.path for file in files if counts[file.table, file.part] == 1}
    keys = [
        key
        for key, (own, _, _) in parts.items()
        if all(file.path in alone and file.part == own[0].part for file in own)
    ]

    def entry(key: str) -> IndexedPart:
        own, stats, warnings = parts[key]
        return IndexedPart(own[0].part if own else "", [f.table for f in own], stats, warnings)

    def encode(numbers: list[int]) -> Json:
        return {"parts": {keys[number]: entry(keys[number]) for number in numbers}}

    return write_pages(storage, keys, encode)[0]


def _decode(record: Json) -> dict[str, IndexedPart]:
    return {key: IndexedPart(*entry) for key, entry in record["parts"].items()}
