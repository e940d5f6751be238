"""Holding back the records of a web archive, so that their pages are filled several at once."""

from typing import NamedTuple

from corpusmill.corpus.document import Document, Record, Rejected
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
        self._held: list[Interpreted | Rejected] = []
        self._pages: list[UnreadPage] = []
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

    @property
    def is_due(self) -> bool:
        """Whether it is full, or has no page to wait with."""
        is_full = len(self._held) >= _MOST_RECORDS or self._size_bytes >= _MOST_BYTES
        return is_full or not self._pages

    def take(self) -> list[Record]:
        """Return the finished records in their order, and start anew."""
        filled = iter(fill_pages(self._pages, self._settings) if self._pages else ())
        records: list[Record] = []
        for read in self._held:
            if isinstance(read, Rejected):
                records.append(read)
            else:
                record = next(filled) if isinstance(read.record, UnreadPage) else read.record
                records.append(with_named_headers(record, read.entry, self._settings))
        self._held, self._pages, self._size_bytes = [], [], 0
        return records
