"""The input formats, and reading a split in the format of its file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from corpusmill.corpus.document import Record, Rejected, Skipped
from corpusmill.sources.archives import Member, tar_members, zip_members
from corpusmill.sources.compression import DAMAGE
from corpusmill.sources.delimited import read_csv, read_tsv
from corpusmill.sources.detection import ARCHIVES, COMPANIONS, LITTER, detect_format
from corpusmill.sources.files import SourceFile, Split
from corpusmill.sources.html import read_html
from corpusmill.sources.json_records import read_json, read_jsonl
from corpusmill.sources.mediawiki import read_mediawiki
from corpusmill.sources.parquet import read_parquet
from corpusmill.sources.reading import Reading
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.smart import read_smart
from corpusmill.sources.streams import damaged, open_split
from corpusmill.sources.text import read_text, read_text_lines
from corpusmill.sources.trec import read_trec
from corpusmill.sources.warc import read_warc

HEAD_BYTES = 4096


@dataclass(frozen=True)
class Format:
    read: Callable[[Reading], Iterator[Record]]
    unit: str = "line"
    """What a position counts."""
    cut_at: str | None = None
    """Where a large file can be cut among tasks: at `lines`, or at any `bytes`."""
    one_document: bool = False


def _read_archive(
    members: Callable[[Reading], Iterator[Member]], outer: Reading
) -> Iterator[Record]:
    """Positions count the records of all members. A reject's reason says where in its member."""
    if outer.archive_depth >= outer.settings.max_archive_nesting:
        limit = outer.settings.max_archive_nesting
        yield Rejected(1, f"archives nested deeper than input.max_archive_nesting ({limit})")
        return
    position = 0
    for name, chunks in members(outer):
        if LITTER.search(name):
            continue
        file = replace(outer.split.file, name=name)
        stream = outer.expansion.decompressed(outer.expansion.stream(chunks))
        format = detect_format(file.plain_name, partial(stream.peek, HEAD_BYTES))
        if format not in ARCHIVES:
            format = file.member_format or format
        if not format or (COMPANIONS.search(file.plain_name) and format != "html"):
            position += 1
            yield Skipped(position, "file in an archive that is no corpus file")
            continue
        split = Split(replace(file, format=format))
        inner = replace(outer, stream=stream, split=split, archive_depth=outer.archive_depth + 1)
        for record in _guarded(inner):
            if isinstance(record, Rejected):
                record.reason = f"{name} {FORMATS[format].unit} {record.position}: {record.reason}"
            record.position = position = position + 1
            yield record
            if isinstance(record, Rejected) and record.damaged_file:
                return


FORMATS = {
    "jsonl": Format(read_jsonl, cut_at="lines"),
    "json": Format(read_json, "record"),
    "parquet": Format(read_parquet, "row", cut_at="bytes"),
    "csv": Format(read_csv),
    "tsv": Format(read_tsv),
    "text": Format(read_text, one_document=True),
    "lines": Format(read_text_lines, cut_at="lines"),
    "html": Format(read_html, one_document=True),
    "warc": Format(read_warc, "record"),
    "trec": Format(read_trec),
    "smart": Format(read_smart),
    "mediawiki": Format(read_mediawiki, "page"),
    "tar": Format(partial(_read_archive, tar_members), "record"),
    "zip": Format(partial(_read_archive, zip_members), "record"),
}


def format_of(file: SourceFile) -> str:
    def head() -> bytes:
        try:
            with open_split(Split(file), InputSettings()) as reading:
                return reading.stream.peek(HEAD_BYTES)[:HEAD_BYTES]
        except DAMAGE:
            return b""

    return detect_format(file.plain_name, head)


def read_records(split: Split, settings: InputSettings) -> Iterator[Record]:
    with open_split(split, settings) as reading:
        yield from _guarded(reading)


def _guarded(reading: Reading) -> Iterator[Record]:
    position = 0
    try:
        for record in FORMATS[reading.split.file.format].read(reading):
            position = record.position
            yield record
    except DAMAGE as error:
        yield damaged(position + 1, error)
