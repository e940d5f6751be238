"""What an input format is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from corpusmill.corpus.document import Record
from corpusmill.ingest.formats.reading import Reading
from corpusmill.registry import provided


@dataclass(frozen=True)
class Format:
    """A way to read documents from a file, which is decompressed first."""

    name: str
    """What `--format` calls it."""
    read: Callable[[Reading], Iterator[Record]]
    """Yields a `Document`, `Skipped` or `Rejected` for each record, with positions from 1."""
    extensions: tuple[str, ...] = ()
    """Those that settle the format of a file, in lower case and without the dot."""
    unit: str = "line"
    """What a position counts."""
    cut_at: Literal["lines", "bytes"] | None = None
    """Where a large file can be cut among tasks. Its reader must then keep to `Reading.split`."""
    one_document: bool = False
    """Whether a whole file is one document, whose id is the file's name."""


def formats() -> dict[str, Format]:
    """The formats by name: those of corpusmill, and then those of plug-ins."""
    return provided("formats")
