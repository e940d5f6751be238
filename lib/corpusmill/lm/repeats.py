"""How much of a text repeats itself. A model finds such text as likely as its one sentence."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.blocks.strings import Interner, padded
from corpusmill.lm.encoding import Encoded
from corpusmill.store.arrays import Array, offsets_of, to_numpy


def repeated_lines(texts: pa.Array) -> Array:
    """For each text, the share of its bytes in lines that it has had before."""
    split = pc.split_pattern(texts, "\n")
    lines = pc.ascii_trim_whitespace(split.values)
    owners = np.repeat(np.arange(len(texts)), np.diff(to_numpy(split.offsets)))
    return _share(Interner().add(lines), owners, to_numpy(pc.binary_length(lines)), len(texts))


def repeated_sentences(encoded: Encoded, texts: int) -> Array:
    """The same, of words and sentences."""
    bounds = offsets_of(encoded.lengths) * encoded.codes.itemsize
    codes = Interner().add_spans(padded(encoded.codes.view(np.uint8)), bounds[:-1], bounds[1:])
    return _share(codes, encoded.owners, encoded.lengths, texts)


def _share(codes: Array, owners: Array, sizes: Array, texts: int) -> Array:
    _, firsts = np.unique(owners.astype(np.int64) << 32 | codes, return_index=True)
    whole = np.bincount(owners, sizes, texts)
    return (whole - np.bincount(owners[firsts], sizes[firsts], texts)) / np.maximum(whole, 1)
