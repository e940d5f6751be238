"""The input formats, and reading a split in the format of its file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from corpusmill.corpus.document import Record, Rejected
from corpusmill.sources.archives import tar_members, zip_members
from corpusmill.sources.compression import DAMAGE
from corpusmill.sources.delimited import read_csv, read_tsv
from corpusmill.sources.detection import HEAD_BYTES, detect_format
from corpusmill.sources.files import SourceFile, Split
from corpusmill.sources.html import read_html
from corpusmill.sources.json_records import read_json, read_jsonl
from corpusmill.sources.mediawiki import read_mediawiki
from corpusmill.sources.members import read_archive
from corpusmill.sources.parquet import read_parquet
from corpusmill.sources.reading import Reading
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.smart import read_smart
from corpusmill.sources.streams import damaged, open_split
from corpusmill.sources.text import read_text, read_text_lines
from corpusmill.sources.trec import read_trec
from corpusmill.sources.warc import read_warc


@dataclass(frozen=True)
class Format:
    read: Callable[[Reading], Iterator[Record]]
    unit: str = "line"
    """What a position counts."""
    cut_at: str | None = None
    """Where a large file can be cut among tasks: at `lines`, or at any `bytes`."""
    one_document: bool = False


def _read_member(member: Reading) -> Iterator[Record]:
    """A reject's reason says where in its member."""
    file = member.split.file
    for record in records_in(member):
        if isinstance(record, Rejected):
            unit = FORMATS[file.format].unit
            record.reason = f"{file.name} {unit} {record.position}: {record.reason}"
        yield record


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
    "tar": Format(partial(read_archive, tar_members, _read_member), "record"),
    "zip": Format(partial(read_archive, zip_members, _read_member), "record"),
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
        yield from records_in(reading)


def records_in(reading: Reading) -> Iterator[Record]:
    position = 0
    try:
        for record in FORMATS[reading.split.file.format].read(reading):
            position = record.position
            yield record
    except DAMAGE as error:
        yield damaged(position + 1, error)
