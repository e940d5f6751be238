"""What `filters.exclude_overlap` names: files, or the segments of another root."""

import codecs
from dataclasses import dataclass, field, replace

from corpusmill.corpus.fields.catalog import Field, fields_of
from corpusmill.corpus.segments import LARGEST_SEGMENT_BYTES, Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import InputError
from corpusmill.ingest.files.listing import every_file
from corpusmill.ingest.files.saved_datasets import dataset_metadata
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.splits import group_splits
from corpusmill.ingest.formats.detection import NOTES, is_media_or_code
from corpusmill.ingest.formats.records import format_of, head_of
from corpusmill.ingest.job_input import root_among
from corpusmill.store.manifest import content_fingerprint
from corpusmill.store.records import fingerprint


@dataclass(frozen=True)
class RootSegment:
    segment: Segment
    fields: list[Field]


Source = SourceFile | RootSegment


@dataclass(frozen=True)
class Sources:
    batches: list[list[Source]]
    """Those of each task, in order. They do not depend on the budget."""
    identity: str
    """It changes when the content does. Files count by path, size and time, as inputs do."""
    left_out: list[str] = field(default_factory=list)
    """The names of files that hold no text to read."""


def find_sources(location: str, endpoint: str | None) -> Sources:
    try:
        return _root_at(location, endpoint) or _files_at(location, endpoint)
    except InputError as error:
        raise InputError(
            f"filters.exclude_overlap: {str(error).rstrip('.')}. Every run that builds needs the "
            "test set. Restore it, name another, or set this to `default`."
        ) from None


def _root_at(location: str, endpoint: str | None) -> Sources | None:
    root = root_among([location], endpoint)
    if root is None:
        return None
    snapshot, blocklist = root
    tables, fields = snapshot.tables("ingest"), fields_of(snapshot)
    return Sources(
        [[RootSegment(segment, fields)] for segment in segments_with(tables, DOCUMENTS)],
        fingerprint([content_fingerprint(tables.files), blocklist.version]),
    )


def _files_at(location: str, endpoint: str | None) -> Sources:
    """Unlike a corpus, a test set keeps its `queries` and `topics`, and files of any name."""
    found = every_file(location, endpoint)
    metadata = dataset_metadata(found)
    data = [f for f in found if f.name not in metadata and not NOTES.search(f.plain_name)]
    files = [
        replace(file, format=_format(file, file.location == location)) for file in data or found
    ]
    readable = [file for file in files if file.format]
    left_out = [file.name for file in files if not file.format]
    if not readable:
        raise InputError(f"{location} has no file of text or of a known format")
    groups = group_splits(list(map(Split, readable)), LARGEST_SEGMENT_BYTES)
    return Sources(
        [[split.file for split in group] for group in groups],
        fingerprint([file.identity for file in files]),
        left_out,
    )


def _format(file: SourceFile, is_named: bool) -> str:
    """Plain text is read by lines, whatever its extension, as in `newstest2014.de`."""
    format = format_of(file)
    if format:
        return "lines" if format == "text" else format
    if is_media_or_code(file.plain_name) and not is_named:
        return ""
    head = head_of(file)
    is_text = b"\0" not in head or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "lines" if is_text else ""
