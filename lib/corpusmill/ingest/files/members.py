"""The records of the files in an archive, as one sequence."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from corpusmill.corpus.document import Record, Rejected, Skipped
from corpusmill.ingest.files.archives import Member
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.rejections import damaged
from corpusmill.ingest.files.roots import is_named_as_in_a_root
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.files.table_folders import refuse_packed_table
from corpusmill.ingest.formats import detection
from corpusmill.ingest.formats.detection import DATA_FORMATS, SAMPLE_RECORDS
from corpusmill.ingest.formats.reading import Reading

_NO_CORPUS = "file in an archive that is no corpus file"
_MOST_WAITING = 100_000
"""So many records without text, before any page, are a corpus with a wrong text field."""

Read = Callable[[Reading], Iterator[Record]]


def read_archive(
    members: Callable[[Reading], Iterator[Member]], read: Read, outer: Reading
) -> Iterator[Record]:
    """Positions count the records of all members."""
    limit = outer.settings.max_archive_nesting
    if outer.archive_depth >= limit:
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
    waiting_files = 0
    is_site, may_wait = False, not outer.split.file.member_format
    try:
        for name, chunks in members:
            refuse_packed_table(outer.split.file.location, name)
            if detection.LITTER.search(name):
                continue
            inner = _open_member(name, chunks, outer)
            file = inner.split.file
            if file.format == "html" and may_wait:
                yield from (Skipped(0, _NO_CORPUS) for _ in range(waiting_files))
                waiting, waiting_files, is_site = [], 0, True
            records = _member_records(inner, read)
            first = list(islice(records, SAMPLE_RECORDS if file.format in DATA_FORMATS else 0))
            if may_wait and first and detection.holds_no_text(first):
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


def _open_member(name: str, chunks: Iterator[bytes], outer: Reading) -> Reading:
    file = replace(outer.split.file, name=name)
    stream = outer.expansion.decompressed(outer.expansion.stream(chunks))
    format = detection.detect_format(file.plain_name, partial(stream.peek, detection.HEAD_BYTES))
    if format not in detection.ARCHIVES:
        format = file.member_format or format
    split = Split(replace(file, format=format))
    return replace(outer, stream=stream, split=split, archive_depth=outer.archive_depth + 1)


def _member_records(inner: Reading, read: Read) -> Iterator[Record]:
    file, name = inner.split.file, inner.split.file.plain_name
    companions = detection.NOTES if inner.settings.whole_records else detection.COMPANIONS
    is_companion = companions.search(name) or detection.SITE_NOTICE.search(name)
    if not file.format or is_named_as_in_a_root(name) or (is_companion and file.format != "html"):
        yield Skipped(0, _NO_CORPUS)
    elif file.format in DATA_FORMATS and detection.EDGE_NAME.fullmatch(name.rpartition("/")[2]):
        yield Rejected(0, f"{name}: links are not read from an archive. Unpack it for --links.")
    else:
        yield from read(inner)
