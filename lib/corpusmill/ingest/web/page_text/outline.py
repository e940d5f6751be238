"""The tree of a page, reduced to the elements that hold several blocks.

A chain of elements around the same blocks is one group, with the marks of them all. So the outline
is the same however many wrappers a site puts around its content.
"""

from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text import nodes as node
from corpusmill.kernels.jit import Int64s, Matrix, MatrixOut, kernel

PARENT, FIRST, END, MARKS, STYLE = range(5)
"""The columns of an outline. A row holds the blocks from FIRST up to END, that one left out."""


class Outline(NamedTuple):
    """Row 0 is the page and its own parent. Other groups follow, each after its parent, and then a
    row for each block."""

    table: Array
    groups: int

    @property
    def leaves(self) -> Array:
        return self.table[self.groups :]

    def nearest(self, *marks: int) -> Array:
        """For each mark and block, the innermost row with that mark that holds it, or else -1."""
        return _nearest(self.table, self.groups, np.array(marks, np.int64))


def make_outline(nodes: Array, blocks: Array) -> Outline:
    """From a table of nodes, and a table of some or all of their blocks."""
    # Each group but the page has two children or more.
    table = np.zeros((2 * len(blocks) + 1, STYLE + 1), np.int64)
    leaves = np.zeros((len(blocks), STYLE + 1), np.int64)
    scratch = np.zeros((3, len(nodes)), np.int64)
    groups = _group(nodes, blocks, scratch, table, leaves)
    return Outline(np.concatenate([table[:groups], leaves]), groups)


@kernel
def _group(
    nodes: Matrix, blocks: Matrix, scratch: MatrixOut, groups: MatrixOut, leaves: MatrixOut
) -> int:
    """Fill `groups` and `leaves`, which like `scratch` are zeros. Returns the number of groups."""
    held, end, group_of = scratch[0], scratch[1], scratch[2]
    for row in range(len(blocks)):
        held[blocks[row, block.ELEMENT]] += 1
        end[blocks[row, block.ELEMENT]] = row + 1
    for row in range(len(nodes) - 1, 0, -1):
        parent = nodes[row, node.PARENT]
        held[parent] += held[row]
        end[parent] = max(end[parent], end[row])

    count, groups[0, END] = 1, len(blocks)
    for row in range(1, len(nodes)):
        parent = nodes[row, node.PARENT]
        group_of[row] = group_of[parent]
        if held[row] == 1:
            leaves[end[row] - 1, MARKS] |= nodes[row, node.MARKS]
        elif held[row] > 1:
            if held[row] < held[parent]:
                group = groups[count]
                group[PARENT], group[STYLE] = group_of[parent], nodes[row, node.STYLE]
                group[FIRST], group[END] = end[row] - held[row], end[row]
                group_of[row] = count
                count += 1
            groups[group_of[row], MARKS] |= nodes[row, node.MARKS]

    for row in range(len(blocks)):
        element, leaf = blocks[row, block.ELEMENT], leaves[row]
        leaf[PARENT], leaf[FIRST], leaf[END] = group_of[element], row, row + 1
        leaf[STYLE] = nodes[nodes[element, node.CONTAINER], node.STYLE]
    return count


@kernel
def _nearest(outline: Matrix, groups: int, marks: Int64s) -> Array:
    of_blocks = np.empty((len(marks), len(outline) - groups), np.int64)
    found = np.empty(len(outline), np.int64)
    for index in range(len(marks)):
        found[0] = -1
        for row in range(len(outline)):
            found[row] = row if outline[row, MARKS] & marks[index] else found[outline[row, PARENT]]
        for place in range(len(outline) - groups):
            of_blocks[index, place] = found[groups + place]
    return of_blocks
