"""The kernel that cuts merged posting lists into blocks, and finds what bounds their scores."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Int32s, kernel

BLOCK_DOCUMENTS = 128


@kernel
def block_bounds(
    postings: Int32s,
    df: Int32s,
    texts: Int32s,
    rows: Int32s,
    tf: Int32s,
    text_lengths: Int32s,
    lengths: Int32s,
) -> Array:
    """The rows of `unit_blocks`, in the order of its columns.

    The first and the last list may be parts of longer ones, whose `df` is given.
    """
    fields = len(text_lengths) // len(lengths)
    bounds = np.empty(((2 * len(rows) // BLOCK_DOCUMENTS + 3) * fields, 6), np.int32)
    size = end = 0
    for term in range(len(postings)):
        at, end = end, end + postings[term]
        while df[term] > BLOCK_DOCUMENTS and at < end:
            first, documents, row = at, 0, -1
            bounds[size : size + fields, 3] = 0
            bounds[size : size + fields, 4:] = np.iinfo(np.int32).max
            while at < end and (documents < BLOCK_DOCUMENTS or rows[at] == row):
                documents += rows[at] != row
                row = rows[at]
                slot = size + texts[at] - row * fields
                bounds[slot, 3] = max(bounds[slot, 3], tf[at])
                bounds[slot, 4] = min(bounds[slot, 4], text_lengths[texts[at]])
                bounds[slot, 5] = min(bounds[slot, 5], lengths[row])
                at += 1
            for field in range(fields):
                slot = size + field
                bounds[slot, 0], bounds[slot, 1], bounds[slot, 2] = first, field, row
            size += fields
    return bounds[:size]
