"""Reading the items of a test set, each with every string that it has."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from corpusmill.arrays import to_arrow
from corpusmill.corpus.document import Document, Kind, Rejected, Skipped
from corpusmill.corpus.fields.json_values import parse_json
from corpusmill.corpus.fields.reader import documents_in
from corpusmill.corpus.fields.stored import holds_json
from corpusmill.curation.overlap.sources import RootSegment, Source
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.formats.fields import FieldReader
from corpusmill.ingest.formats.format import formats
from corpusmill.ingest.formats.records import read_records
from corpusmill.ingest.settings import WholeRecordSettings

_ADVICE_ON_SETTINGS = re.compile(r"\.? (Set|Check) input\..*|\. For JSON over several lines.*")
"""The readers' advice is about a corpus, whose settings do not apply here."""


class Item(NamedTuple):
    id: str
    place: str
    texts: list[str]
    continues: bool = False
    """Whether a run may reach into it from the item before, as in text that is wrapped."""


def read_items(source: Source, skipped: Counter[str]) -> Iterator[Item]:
    """Records that are no items, such as images in an archive, are counted in `skipped`."""
    if isinstance(source, RootSegment):
        yield from _live_documents(source)
        return
    documents = _documents(source, skipped)
    first = list(islice(documents, 2))
    if len(first) == 1 and source.format in ("json", "jsonl"):
        yield from _unwrapped(source, first[0])
        return
    for number, document in enumerate(chain(first, documents)):
        texts = _strings([document.title, document.text, document.fields])
        continues = source.format == "lines" and number > 0
        yield Item(document.id, f"{source.name}:{document.position}", texts, continues)


def _documents(file: SourceFile, skipped: Counter[str]) -> Iterator[Document]:
    for record in read_records(Split(file), WholeRecordSettings()):
        if isinstance(record, Rejected):
            reason = _ADVICE_ON_SETTINGS.sub("", record.reason).rstrip(".")
            raise InputError(
                f"filters.exclude_overlap: {file.location} {formats()[file.format].unit} "
                f"{record.position}: {reason}. Every test item must be read, and `input.*` does "
                "not apply to them, so mend or convert the file."
            )
        if isinstance(record, Skipped):
            skipped[record.reason] += 1
        elif record.kind in (Kind.DOCUMENT, Kind.EXTRACT):
            yield record


def _unwrapped(file: SourceFile, lone: Document) -> Iterator[Item]:
    """The objects within a file's only object: `{"version": 1, "data": [...]}`, or by their ids."""
    place = f"{file.name}:{lone.position}"
    if lone.id == place and _lists_objects(list(lone.fields.values())) and len(lone.fields) > 1:
        for position, (id, member) in enumerate(lone.fields.items(), 1):
            yield Item(id, f"{file.name}:{position}", _strings({id: member}))
        return
    lists = {key: value for key, value in lone.fields.items() if _lists_objects(value)}
    if not lists or lone.id != place:
        yield Item(lone.id, place, _strings(lone.fields))
        return
    reader = FieldReader(file, WholeRecordSettings())
    for position, member in enumerate(chain.from_iterable(lists.values()), 1):
        document = reader.document(position, member)
        assert isinstance(document, Document)
        yield Item(document.id, f"{file.name}:{position}", _strings(member))
    rest = _strings({key: value for key, value in lone.fields.items() if key not in lists})
    if not all(text.isascii() and " " not in text for text in rest):  # more than a version
        yield Item(file.name, file.name, rest)


def _lists_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _live_documents(source: RootSegment) -> Iterator[Item]:
    columns = ["title", "text", *(field.column for field in source.fields)]
    documents = documents_in(source.segment.tables, source.fields)
    live = source.segment.live()
    for batch in documents.batches(list(dict.fromkeys(["id", "file", "position", *columns]))):
        rows, live = batch.filter(to_arrow(live[: len(batch)])), live[len(batch) :]
        values = [
            parse_json(rows[name]) if holds_json(rows.field(name)) else rows[name].to_pylist()
            for name in ["id", "file", "position", *columns]
        ]
        for id, file, position, *fields in zip(*values, strict=True):
            yield Item(id, f"{file}:{position}", _strings(fields))


def _strings(record: Any) -> list[str]:
    """The strings at any depth. A key with a space is one, and so is a list of single words."""
    strings, waiting = [], [record]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            if value:
                strings.append(value)
        elif isinstance(value, list | tuple):
            is_tokenized = all(isinstance(each, str) and " " not in each for each in value)
            waiting += [" ".join(value)] if is_tokenized else value
        elif isinstance(value, Mapping):
            waiting += value.values()
            waiting += [key for key in value if isinstance(key, str) and " " in key]
        elif isinstance(value, bytes):
            with suppress(UnicodeDecodeError):  # an image or a sound
                waiting.append(value.decode())
    return strings
