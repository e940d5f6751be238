"""Holding back the records of a web archive, so that their pages are filled several at once."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from corpusmill.corpus.document import Document, Record, Rejected
from corpusmill.ingest.link_columns import LinkColumns
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.captures import with_named_headers
from corpusmill.ingest.web.html import UnreadPage, fill_pages
from corpusmill.ingest.web.warc_entry import WarcEntry

_MOST_RECORDS, _MOST_BYTES = 64, 2 << 20
"""A record's bytes count as they are stored, and again as they are decoded."""


class Interpreted(NamedTuple):
    record: Record | UnreadPage
    entry: WarcEntry


class Batch:
    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._held = deque[Interpreted | Rejected]()
        self._pages = deque[UnreadPage]()
        self._size_bytes = 0

    def add(self, read: Interpreted | Rejected) -> None:
        self._held.append(read)
        if isinstance(read, Rejected):
            return
        self._size_bytes += read.entry.size_bytes
        if isinstance(read.record, UnreadPage):
            self._pages.append(read.record)
            self._size_bytes += len(read.record.markup)
        elif isinstance(read.record, Document):
            self._size_bytes += len(read.record.text)
            self._size_bytes += sum(map(len, LinkColumns.of(read.record.links).targets))

    @property
    def is_due(self) -> bool:
        """Whether it is full, or has no page to wait with."""
        is_full = len(self._held) >= _MOST_RECORDS or self._size_bytes >= _MOST_BYTES
        return is_full or not self._pages

    def take(self) -> Iterator[Record]:
        """Yield the finished records in their order. It lets go of each, as one may be large."""
        pages = (self._pages.popleft() for _ in range(len(self._pages)))
        filled, self._size_bytes = fill_pages(pages, self._settings), 0
        while self._held:
            read = self._held.popleft()
            if isinstance(read, Rejected):
                yield read
            else:
                record = next(filled) if isinstance(read.record, UnreadPage) else read.record
                yield with_named_headers(record, read.entry, self._settings)
