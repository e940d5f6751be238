"""The files of one table, listed in pages.

A file's key is its part, or its path if the table has several files in one part. Pages go by the
hash of that key, so each entry names the key before it, which gives the files their order back.
"""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cached_property
from sys import intern
from typing import Any, NamedTuple

from corpusmill.store.pages import Page, PagedEntries, read_pages, write_pages
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile

_SUFFIX = ".parquet"


class Totals(NamedTuple):
    files: int
    rows: int
    size_bytes: int

    @classmethod
    def of(cls, files: Sequence[DataFile]) -> "Totals":
        return cls(len(files), sum(f.rows for f in files), sum(f.size_bytes for f in files))


class FilePage(NamedTuple):
    files: list[DataFile]
    after: list[str | None]
    """The key of the file that comes before each."""


def content_fingerprint(files: Iterable[DataFile]) -> str:
    """Equal for files that hold the same bytes, whichever attempt wrote them."""
    return fingerprint([(file.table, file.part, file.checksum) for file in files])


class PagedTable:
    """`head` is what the manifest says of the table. No page is read until files are asked for."""

    def __init__(self, storage: Storage, name: str, head: Json) -> None:
        self.name = name
        self.totals = Totals(*head["totals"])
        self.fingerprint: str = head["fingerprint"]
        self._key: str = head["key"]
        self._storage, self._head = storage, head
        self._entries = PagedEntries(storage, head["pages"], decode_files)
        self.pages = self._entries.pages
        self._files: tuple[DataFile, ...] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return PagedTable, (self._storage, self.name, self._head)

    def pages_of(self, label: str | None) -> list[Page[FilePage]]:
        """The pages that may list files of a part; without a label, all."""
        if label is None or self._key != "part":
            return self.pages
        return [self._entries.page_of(label)]

    def files(self, label: str | None = None) -> Sequence[DataFile]:
        """The files of a part; without a label, all."""
        if label is None:
            if self._files is None:
                self._files = self._in_order()
            return self._files
        if self._key != "part":
            return self._by_part.get(label, ())
        return [file for file in self._entries.page_of(label).content().files if file.part == label]

    @cached_property
    def _by_part(self) -> dict[str, list[DataFile]]:
        return grouped(self.files(), "part")

    def _in_order(self) -> tuple[DataFile, ...]:
        read_pages(self.pages)
        following: dict[str | None, DataFile] = {}
        for page in self.pages:
            following.update(zip(page.content().after, page.content().files, strict=True))
        files = [following[None]]
        while len(files) < self.totals.files:
            files.append(following[getattr(files[-1], self._key)])
        return tuple(files)


def grouped(files: Iterable[DataFile], by: str) -> dict[str, list[DataFile]]:
    """The files of each `table` or `part`, in order."""
    groups: dict[str, list[DataFile]] = {}
    for file in files:
        groups.setdefault(getattr(file, by), []).append(file)
    return groups


def key_of(files: Sequence[DataFile]) -> str | None:
    """The attribute that tells these files apart, if one does."""
    for attribute in ("part", "path"):
        if len({getattr(file, attribute) for file in files}) == len(files):
            return attribute
    return None


def write_table_pages(
    storage: Storage, files: Sequence[DataFile], key: str
) -> tuple[Json, list[FilePage]]:
    """Returns the table's entry in the head, and the content of each of its pages."""
    keys = [getattr(file, key) for file in files]

    def page(numbers: list[int]) -> FilePage:
        return FilePage([files[n] for n in numbers], [keys[n - 1] if n else None for n in numbers])

    listed, numbers = write_pages(storage, keys, lambda numbers: _encode(page(numbers)))
    head = {"totals": Totals.of(files), "fingerprint": content_fingerprint(files)}
    return head | {"key": key, "pages": listed}, list(map(page, numbers))


def _encode(page: FilePage) -> Json:
    """Store a page by columns. What all entries share is said once, as is the start of paths."""
    columns = {each.name: [getattr(f, each.name) for f in page.files] for each in fields(DataFile)}
    start = posixpath.dirname(page.files[0].path).removesuffix(page.files[0].part)
    stems = [posixpath.basename(file.path).removesuffix(_SUFFIX) for file in page.files]
    record: Json = {"after": page.after}
    if _paths(start, columns["part"], stems) == columns["path"]:
        del columns["path"]
        record |= {"start": start, "stems": stems}
    shared = {name: own[0] for name, own in columns.items() if own.count(own[0]) == len(own)}
    columns = {name: own for name, own in columns.items() if name not in shared}
    return record | {"shared": shared, "columns": columns}


def decode_files(record: Json) -> FilePage:
    count = len(record["after"])
    columns = record["columns"] | {name: [one] * count for name, one in record["shared"].items()}
    if "stems" in record:
        columns["path"] = _paths(record["start"], columns["part"], record["stems"])
    entries = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    after = [key and intern(key) for key in record["after"]]
    return FilePage(list(map(DataFile.from_json, entries)), after)


def _paths(start: str, parts: list[str], stems: list[str]) -> list[str]:
    return [f"{start}{part}/{stem}{_SUFFIX}" for part, stem in zip(parts, stems, strict=True)]
