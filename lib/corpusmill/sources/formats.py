"""The input formats, and reading a split in the format of its file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from corpusmill.corpus.document import Record
from corpusmill.sources.files import SourceFile, Split
from corpusmill.sources.jsonl import read_jsonl
from corpusmill.sources.parquet import read_parquet
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.streams import DAMAGE, Stream, damaged, open_split
from corpusmill.sources.text import read_text, read_text_lines


@dataclass(frozen=True)
class Format:
    read: Callable[[Stream, Split, InputSettings], Iterator[Record]]
    extensions: tuple[str, ...] = ()
    cut_at: str | None = None
    """Where a large file can be cut among tasks: at `lines`, or at any `bytes`."""
    one_document: bool = False


FORMATS = {
    "jsonl": Format(read_jsonl, (".jsonl", ".ndjson", ".json"), cut_at="lines"),
    "parquet": Format(read_parquet, (".parquet", ".pq"), cut_at="bytes"),
    "text": Format(read_text, (".txt", ".text", ".md", ".rst"), one_document=True),
    "lines": Format(read_text_lines, cut_at="lines"),
}


def format_of(file: SourceFile) -> str:
    """The format that the file's name says; empty if it says none."""
    name = file.plain_name.lower()
    return next((key for key, format in FORMATS.items() if name.endswith(format.extensions)), "")


def read_records(split: Split, settings: InputSettings) -> Iterator[Record]:
    position = 0
    try:
        with open_split(split) as stream:
            for record in FORMATS[split.file.format].read(stream, split, settings):
                position = record.position
                yield record
    except DAMAGE as error:
        yield damaged(position + 1, error)
