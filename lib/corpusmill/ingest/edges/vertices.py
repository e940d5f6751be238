"""Files that give the name of each numbered vertex, as in Common Crawl's web graphs."""

from collections.abc import Iterator
from itertools import islice

from corpusmill.corpus.document import Rejected
from corpusmill.errors import InputError
from corpusmill.ingest.edges.batch import Edges
from corpusmill.ingest.edges.first_row import is_number
from corpusmill.ingest.edges.layout import TextLayout
from corpusmill.ingest.edges.sample import (
    EXAMINED,
    first_lines,
    sample_of,
    usual_width,
    without_comments,
)
from corpusmill.ingest.edges.text import text_edges
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.streams import open_split
from corpusmill.ingest.settings import InputSettings


def vertices_layout(file: SourceFile, settings: InputSettings) -> TextLayout | None:
    """The layout, if the rows start with a number and a name of its own, and have no header."""
    with open_split(Split(file), settings) as reading:
        lines = without_comments(first_lines(reading))
        sample = sample_of(list(islice(lines, EXAMINED)), may_have_header=False)
    rows = [cells for _, cells in sample.rows]
    names = [cells[1] for cells in rows if len(cells) > 1 and cells[0].isdecimal()]
    if rows and not rows[0][0].isdecimal():
        return None
    if rows and 2 * len({name for name in names if not is_number(name)}) <= len(rows):
        return None
    return TextLayout(sample.separator, 1, 0, 1, usual_width(sample.rows))


def read_vertices(split: Split, layout: TextLayout, settings: InputSettings) -> Iterator[Edges]:
    """Pairs of an id and its name. A bad line would cost all links of a vertex, so it is fatal."""
    with open_split(split, settings) as reading:
        for item in text_edges(reading, layout):
            if isinstance(item, Rejected):
                reason = item.reason.replace("a source and a target", "an id and a name")
                raise InputError(f"{split.file.location} line {item.position}: {reason}")
            yield item
