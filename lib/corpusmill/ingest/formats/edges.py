"""Edge files in any of their formats. The readers are in `ingest.edges`."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from corpusmill.corpus.document import Rejected
from corpusmill.ingest.edges.batch import Edges
from corpusmill.ingest.edges.layout import EdgeLayout, MatrixLayout, ParquetLayout
from corpusmill.ingest.edges.matrix_market import BANNER, matrix_edges, matrix_layout
from corpusmill.ingest.edges.other_formats import refuse_binary_format, refuse_text_format
from corpusmill.ingest.edges.parquet import parquet_edges, parquet_layout
from corpusmill.ingest.edges.sample import first_lines, without_comments
from corpusmill.ingest.edges.text import text_edges
from corpusmill.ingest.edges.text_layout import text_layout
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.edge_files import is_parquet
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.streams import open_split
from corpusmill.ingest.formats.detection import HEAD_BYTES
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings, LinkSettings

_SAMPLE_LINES = 2000


def edge_layout(file: SourceFile, settings: InputSettings, links: LinkSettings) -> EdgeLayout:
    """Raise InputError for a file that is no edge list, or that can be read in two ways."""
    with open_split(Split(file), settings) as reading:
        head = b""
        with suppress(*DAMAGE):  # the reader reports it
            head = reading.stream.peek(HEAD_BYTES)[:HEAD_BYTES]
        if is_parquet(file, head):
            return parquet_layout(reading, links)
        refuse_binary_format(file, head)
        lines = first_lines(reading)
        first = list(islice(lines, 1))
        sample = list(islice(without_comments(chain(first, lines)), _SAMPLE_LINES))
    if first and BANNER.match(first[0][1]):
        return matrix_layout(file.location, first[0][1], sample, links.reversed)
    refuse_text_format(file, "".join(f"{text}\n" for _, text in sample)[:HEAD_BYTES])
    return text_layout(file.location, sample, links)


def layout_for(split: Split, settings: InputSettings, links: LinkSettings) -> EdgeLayout:
    """For reading the split. Parquet is not opened twice: its reader checks the columns too."""
    is_cut_by_bytes = split.stop is not None and not split.by_lines
    if is_cut_by_bytes or is_parquet(split.file, b""):
        return ParquetLayout(links.reversed)
    return edge_layout(split.file, settings, links)


def edges_in(reading: Reading, layout: EdgeLayout) -> Iterator[Edges | Rejected]:
    if isinstance(layout, ParquetLayout):
        return parquet_edges(reading, layout)
    if isinstance(layout, MatrixLayout):
        return matrix_edges(reading, layout)
    return text_edges(reading, layout)
