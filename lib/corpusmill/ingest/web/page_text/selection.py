"""Choosing the blocks of the main text, from the model's beliefs and the page's structure."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text.features import CERTAIN
from corpusmill.ingest.web.page_text.outline import Outline


def main_blocks(blocks: Array, outline: Outline, lines: Array, belief: Array) -> Array:
    """Whether each block is main text. At least one is, and a line is kept or left as a whole."""
    length = blocks[:, block.LENGTH]
    belief = (np.bincount(lines, belief * length) // np.bincount(lines, length))[lines]
    return belief >= _threshold(belief, length)


def _threshold(belief: Array, length: Array) -> float:
    """The least belief of the blocks that give the best expected F1."""
    order = np.argsort(-belief, kind="stable")
    found, taken = np.cumsum((belief * length)[order]), CERTAIN * np.cumsum(length[order])
    return belief[order[np.argmax(found / (taken + found[-1]))]]
