"""Sums over runs of blocks, each as the difference of two running sums.

Place `n` of a running sum has the sum over the first `n` blocks.
"""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text.blocks import CONTROLS, LENGTH, LINKED
from corpusmill.ingest.web.page_text.outline import END, FIRST
from corpusmill.kernels.jit import Matrix, kernel, subroutine

PROSE = CONTROLS + 1
LABEL_LENGTH = 30
"""So much of a block's length outside links does not count as prose."""


@kernel
def running_sums(blocks: Matrix) -> Array:
    """A row for each column of `blocks` from LENGTH on, under the same number, and one of PROSE."""
    running = np.zeros((PROSE + 1, len(blocks) + 1), np.int64)
    for place in range(len(blocks)):
        for column in range(LENGTH, PROSE):
            running[column, place + 1] = running[column, place] + blocks[place, column]
        prose = max(blocks[place, LENGTH] - blocks[place, LINKED] - LABEL_LENGTH, 0)
        running[PROSE, place + 1] = running[PROSE, place] + prose
    return running


@subroutine
def of_block(running: Array, place: int) -> int:
    return running[place + 1] - running[place]


@subroutine
def of_row(running: Array, outline: Array, row: int) -> int:
    return running[outline[row, END]] - running[outline[row, FIRST]]


@subroutine
def before(running: Array, place: int, width: int) -> int:
    return running[place] - running[max(place - width, 0)]


@subroutine
def after(running: Array, place: int, width: int) -> int:
    return running[min(place + 1 + width, len(running) - 1)] - running[place + 1]
