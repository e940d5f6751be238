"""Numbering the terms of a dictionary of words."""

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array
from corpusmill.index.analyzer import Analyzer
from corpusmill.kernels.strings import byte_order, take


def term_codes(analyzer: Analyzer, words: list[str]) -> tuple[pa.Array, Array, Array]:
    """The distinct terms in order, whether each is a stop word, and the term of each word.

    A stop word that gets no postings has the term -1.
    """
    spellings, flags = analyzer.terms(words)
    stop = np.array(flags, bool)
    stems_first = np.argsort(stop, kind="stable")
    if not analyzer.index.stop_postings:
        stems_first = stems_first[~stop[stems_first]]
    listed = take(pa.array(spellings, pa.string()), stems_first)
    order, new = byte_order(listed)
    codes = stems_first[order]
    new[1:] |= stop[codes[1:]] != stop[codes[:-1]]
    term_of_code = np.full(len(words), -1, np.int32)
    term_of_code[codes] = np.cumsum(new) - 1
    return take(listed, order[new]), stop[codes[new]], term_of_code
