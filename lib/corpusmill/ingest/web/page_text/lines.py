"""From blocks to lines: the cells of a table's row share one, as do the parts of a heading."""

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.ingest.web.page_text.blocks import Blocks
from corpusmill.ingest.web.page_text.outline import END, FIRST, Outline
from corpusmill.ingest.web.page_text.vocabulary import MARK


def line_numbers(outline: Outline) -> Array:
    """The line of each block. A row is a line unless one of its cells has several blocks."""
    row, cell = outline.nearest(MARK["row"], MARK["cell"])
    sizes = outline.table[:, END] - outline.table[:, FIRST]
    is_whole_cell = (row >= 0) & (cell >= 0) & (sizes[cell] == 1)
    whole_cells = np.bincount(row[is_whole_cell], minlength=len(sizes))
    continues = is_whole_cell & (whole_cells[row] == sizes[row]) & ~run_starts(row)
    return np.cumsum(~continues) - 1


def as_text(blocks: Blocks, rows: Array, lines: Array) -> str:
    """These blocks, with a blank line between two lines and a tab between two cells."""
    return _joined(blocks, rows, lines, b"\t")


def length_of_all(blocks: Blocks, lines: Array) -> int:
    """The length of the text of every block, without making it."""
    characters = np.count_nonzero(blocks.text & 0xC0 != 0x80)
    return int(characters + len(lines) - 1 + lines[-1])


def headings_of(blocks: Blocks, outline: Outline) -> str:
    (heading,) = outline.nearest(MARK["heading"])
    return _joined(blocks, np.flatnonzero(heading >= 0), heading, b" ")


def _joined(blocks: Blocks, rows: Array, lines: Array, within_line: bytes) -> str:
    parts = [b""] * (2 * len(rows))
    parts[::2] = [b"\n\n" if is_new else within_line for is_new in run_starts(lines[rows]).tolist()]
    parts[1::2] = blocks.texts(rows)
    return b"".join(parts[1:]).decode(errors="replace")
