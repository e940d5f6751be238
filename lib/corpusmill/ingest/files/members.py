"""The records of the files in an archive, as one sequence."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from corpusmill.corpus.document import Record, Rejected, Skipped
from corpusmill.ingest.files.archives import Member
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.roots import is_named_as_in_a_root
from corpusmill.ingest.files.sites import DATA_FORMATS, SAMPLE_RECORDS, SITE_NOTICE, holds_no_text
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.files.streams import damaged
from corpusmill.ingest.formats.detection import (
    ARCHIVES,
    COMPANIONS,
    EDGE_NAME,
    HEAD_BYTES,
    LITTER,
    detect_format,
)
from corpusmill.ingest.formats.reading import Reading

_NO_CORPUS = "file in an archive that is no corpus file"
_MOST_WAITING = 100_000
"""Records. So many without text and before any page are a corpus with a wrong text field."""

Read = Callable[[Reading], Iterator[Record]]


def read_archive(
    members: Callable[[Reading], Iterator[Member]], read: Read, outer: Reading
) -> Iterator[Record]:
    """Positions count the records of all members."""
    if outer.archive_depth >= outer.settings.max_archive_nesting:
        limit = outer.settings.max_archive_nesting
        yield Rejected(1, f"archives nested deeper than input.max_archive_nesting ({limit})")
        return
    for position, record in enumerate(_records(members(outer), read, outer), 1):
        record.position = position
        yield record
        if isinstance(record, Rejected) and record.damaged_file:
            return


def _records(members: Iterator[Member], read: Read, outer: Reading) -> Iterator[Record]:
    """An archive shows that it is a site only at its first page, so data without text waits."""
    waiting: list[Record] = []
    waiting_files, is_site, may_wait = 0, False, not outer.split.file.member_format
    try:
        for inner in (_opened(member, outer) for member in members if not LITTER.search(member[0])):
            file = inner.split.file
            if file.format == "html" and may_wait:
                yield from (Skipped(0, _NO_CORPUS) for _ in range(waiting_files))
                waiting, waiting_files, is_site = [], 0, True
            records = _member_records(inner, read)
            first = list(islice(records, SAMPLE_RECORDS if file.format in DATA_FORMATS else 0))
            if may_wait and first and holds_no_text(first):
                if is_site:
                    yield Skipped(0, _NO_CORPUS)
                    continue
                waiting += chain(first, islice(records, _MOST_WAITING))
                waiting_files += 1
                if len(waiting) < _MOST_WAITING:
                    continue
                first, waiting, may_wait = waiting, [], False
            for record in chain(first, records):
                if isinstance(record, Rejected) and record.damaged_file:
                    yield from waiting
                yield record
    except DAMAGE as error:
        waiting.append(damaged(0, error))
    yield from waiting


def _opened(member: Member, outer: Reading) -> Reading:
    name, chunks = member
    file = replace(outer.split.file, name=name)
    stream = outer.expansion.decompressed(outer.expansion.stream(chunks))
    format = detect_format(file.plain_name, partial(stream.peek, HEAD_BYTES))
    if format not in ARCHIVES:
        format = file.member_format or format
    split = Split(replace(file, format=format))
    return replace(outer, stream=stream, split=split, archive_depth=outer.archive_depth + 1)


def _member_records(inner: Reading, read: Read) -> Iterator[Record]:
    file, name = inner.split.file, inner.split.file.plain_name
    beside = COMPANIONS.search(name) or SITE_NOTICE.search(name)
    if not file.format or is_named_as_in_a_root(name) or (beside and file.format != "html"):
        yield Skipped(0, _NO_CORPUS)
    elif file.format in DATA_FORMATS and EDGE_NAME.fullmatch(name.rpartition("/")[2]):
        yield Rejected(0, f"{name}: links are not read from an archive. Unpack it for --links.")
    else:
        yield from read(inner)
