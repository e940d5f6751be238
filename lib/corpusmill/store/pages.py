"""Pages: the records that hold a manifest's long lists, each named by its content.

An entry lies in the page that the hash of its key leads to. So an entry that comes, goes or changes
alters one page, and a reader who knows the key needs only that one.
"""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import xxhash

from corpusmill.store.concurrency import read_each
from corpusmill.store.records import Json, create_record, fingerprint, require_record
from corpusmill.store.storage import Storage

Content = TypeVar("Content")

PAGE_ENTRIES = 256
"""The most entries of a page."""

_HASH_BITS = 32

PageList = list[tuple[int, str]]
"""The least hash that each page may hold, and its fingerprint, in order."""


class Page(Generic[Content]):
    """One page, which is read at most once, whichever threads ask."""

    def __init__(self, storage: Storage, name: str, decode: Callable[[Json], Content]) -> None:
        self.storage, self.name, self._decode = storage, name, decode
        self.known: Content | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Page, (self.storage, self.name, self._decode)

    def content(self) -> Content:
        with self._lock:
            if self.known is None:
                self.known = self._decode(require_record(self.storage, self.name))
            return self.known


class PagedEntries(Generic[Content]):
    """The pages of one list."""

    def __init__(
        self, storage: Storage, listed: PageList, decode: Callable[[Json], Content]
    ) -> None:
        self._least = [least for least, _ in listed]
        self.pages = [Page(storage, page_name(digest), decode) for _, digest in listed]

    def page_of(self, key: str) -> Page[Content]:
        """The only page that can hold the key."""
        return self.pages[max(bisect_right(self._least, _hash(key)) - 1, 0)]


def page_name(digest: str) -> str:
    return f"stages/pages/{digest}.json"


def read_pages(pages: Iterable[Page[Any]]) -> None:
    """Read the pages that are not yet known, all in one round."""
    if unread := [page for page in dict.fromkeys(pages) if page.known is None]:
        read_each(unread[0].storage, Page.content, unread)


def write_pages(
    storage: Storage, keys: Sequence[str], encode: Callable[[list[int]], Json]
) -> tuple[PageList, list[list[int]]]:
    """Write the pages that the root lacks. Returns the list, and the entries of each page.

    `encode` gives the record of the entries with these numbers.
    """

    def write(numbers: list[int]) -> str:
        record = encode(numbers)
        digest = fingerprint(record)
        if storage.sizes([page_name(digest)]) == [None]:
            create_record(storage, page_name(digest), record)
        return digest

    cut = _cut(keys)
    digests = read_each(storage, write, cut.values())
    return list(zip(cut, digests, strict=True)), list(cut.values())


def _cut(keys: Sequence[str]) -> Mapping[int, list[int]]:
    """Halve the range of hashes until each piece fits a page. No cut depends on another piece."""
    hashed = list(map(_hash, keys))
    order = sorted(range(len(keys)), key=hashed.__getitem__)
    hashed.sort()

    def pieces(least: int, width: int) -> Iterator[tuple[int, list[int]]]:
        start, end = bisect_left(hashed, least), bisect_left(hashed, least + width)
        if end - start > PAGE_ENTRIES and width > 1:
            yield from pieces(least, width // 2)
            yield from pieces(least + width // 2, width // 2)
        elif end > start:
            yield least, order[start:end]

    return dict(pieces(0, 1 << _HASH_BITS))


def _hash(key: str) -> int:
    return xxhash.xxh3_64_intdigest(key.encode()) >> (64 - _HASH_BITS)
