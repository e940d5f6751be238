"""Lists of document ids, one a line."""

from collections.abc import Iterator

import pyarrow as pa
import xxhash

from corpusmill.corpus.document import Rejected
from corpusmill.errors import InputError
from corpusmill.ingest.files.lines import read_lines
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.streams import open_split
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.delimited import Line, is_filler, split


def read_ids(file: SourceFile) -> Iterator[pa.Array]:
    """Spaces around an id, and a spreadsheet's quotes and empty columns, are dropped.

    A comment that could be an id counts as one. That does no harm, whereas the reverse would.
    """
    separators = "\t,;" if file.plain_name.lower().endswith(".csv") else "\t"
    for lines in read_list_lines(file):
        ids = (_id(file, separators, *line) for line in lines)
        yield pa.array([id for id in ids if id], pa.string())


def read_list_lines(file: SourceFile) -> Iterator[list[Line]]:
    """Yield the lines that are not blank, in batches. The file may be compressed, or UTF-16."""
    with open_split(Split(file), InputSettings()) as reading:
        for lines in read_lines(reading):
            if isinstance(lines, Rejected):
                raise InputError(f"{file.location} line {lines.position}: {lines.reason}")
            yield [(number, _decoded(file, number, line)) for number, line in lines.numbered()]


def hash_of_ids(file: SourceFile) -> str:
    """Hash the whole list, so that a fault in it is reported before Spark starts."""
    digest = xxhash.xxh3_128()
    for ids in read_ids(file):
        digest.update("".join(f"{id}\n" for id in ids.to_pylist()).encode())
    return digest.hexdigest()


def _decoded(file: SourceFile, number: int, line: bytes) -> str:
    try:
        return line.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise InputError(f"{file.location} line {number}: not UTF-8. Save it as UTF-8.") from None


def _id(file: SourceFile, separators: str, number: int, line: str) -> str:
    text = line.strip()
    if text.startswith(("sep=", "```")) and is_filler(text):
        return ""
    text = text.strip(separators).strip()
    for separator in separators:
        cells = split(text, separator, strip=False)
        if len(cells) > 1 and text.startswith("# "):
            return ""
        if len(cells) > 1:
            raise InputError(
                f"{file.location} line {number}: {text[:60]!r} has several columns. "
                "Keep only the ids, or put the line in quotes if it is one id."
            )
    return cells[0]
