"""Sums, nearest marks and lines, a row or a block at a time."""

import numpy as np

from corpusmill.arrays import run_starts
from corpusmill.ingest.web.page_text import outline
from corpusmill.ingest.web.page_text.outline import END, FIRST, MARKS, PARENT
from corpusmill.ingest.web.page_text.vocabulary import MARK


class Outline(outline.Outline):
    def sums(self, values):
        """From integers along the last axis for each block, their sums for each row."""
        spans = self.table[:, FIRST : END + 1]
        return np.stack([values[..., first:end].sum(axis=-1) for first, end in spans], axis=-1)

    def nearest(self, *marks):
        rows = self.table.tolist()

        def above(row, mark):
            while row and not rows[row][MARKS] & mark:
                row = rows[row][PARENT]
            return row if rows[row][MARKS] & mark else -1

        leaves = range(self.groups, len(rows))
        return np.array([[above(row, mark) for row in leaves] for mark in marks])


def line_numbers(outline):
    row, cell = outline.nearest(MARK["row"], MARK["cell"])
    sizes = outline.table[:, END] - outline.table[:, FIRST]
    is_whole_cell = (row >= 0) & (cell >= 0) & (sizes[cell] == 1)
    whole_cells = np.bincount(row[is_whole_cell], minlength=len(sizes))
    continues = is_whole_cell & (whole_cells[row] == sizes[row]) & ~run_starts(row)
    return np.cumsum(~continues) - 1
