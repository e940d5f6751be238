"""From blocks to lines: the cells of a table's row share one, as do the parts of a heading."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text.blocks import Blocks
from corpusmill.ingest.web.page_text.outline import END, FIRST, Outline
from corpusmill.ingest.web.page_text.vocabulary import HEADING, MARK
from corpusmill.kernels.jit import Bools, Bytes, Int64s, Matrix, kernel

_NEWLINE, _TAB, _SPACE = b"\n\t "


def line_numbers(outline: Outline) -> Array:
    """The line of each block. A row is a line unless one of its cells has several blocks."""
    return _number(outline.table, *outline.nearest(MARK["row"], MARK["cell"]))


def as_text(blocks: Blocks, is_kept: Array, lines: Array) -> str:
    """These blocks, with a blank line between two lines and a tab between two cells."""
    return _joined(blocks, is_kept, lines, _TAB)


def length_of_all(blocks: Blocks, lines: Array) -> int:
    """The length of the text of every block, without making it."""
    characters = np.count_nonzero(blocks.text.view(np.int8) >= -64)  # no continuation byte
    return int(characters + len(lines) - 1 + lines[-1])


def headings_of(blocks: Blocks, outline: Outline) -> str:
    (heading,) = outline.nearest(HEADING)
    return _joined(blocks, heading >= 0, heading, _SPACE)


def _joined(blocks: Blocks, is_kept: Array, lines: Array, within_line: int) -> str:
    joined = _join(blocks.text, blocks.table, is_kept, lines, within_line)
    return joined.tobytes().decode(errors="replace")


@kernel
def _number(outline: Matrix, rows: Int64s, cells: Int64s) -> Array:
    whole_cells, lines = np.zeros(len(outline), np.int64), np.zeros(len(rows), np.int64)
    for place in range(len(rows)):
        row, cell = rows[place], cells[place]
        if row >= 0 and cell >= 0 and outline[cell, END] - outline[cell, FIRST] == 1:
            whole_cells[row] += 1
    for place in range(1, len(rows)):
        row = rows[place]
        is_line = row >= 0 and whole_cells[row] == outline[row, END] - outline[row, FIRST]
        lines[place] = lines[place - 1] + (not is_line or row != rows[place - 1])
    return lines


@kernel
def _join(text: Bytes, blocks: Matrix, is_kept: Bools, lines: Int64s, within_line: int) -> Array:
    out, size, line = np.empty(len(text) + 2 * len(blocks), np.uint8), 0, 0
    for place in range(len(blocks)):
        if not is_kept[place]:
            continue
        if size and lines[place] == line:
            out[size] = within_line
            size += 1
        elif size:
            out[size] = out[size + 1] = _NEWLINE
            size += 2
        start, end, line = blocks[place, block.START], blocks[place, block.END], lines[place]
        for index in range(end - start):
            out[np.uint64(size + index)] = text[np.uint64(start + index)]
        size += end - start
    return out[:size]
