"""How much of a text is punctuation and other symbols.

A tokenizer drops them, so a model scores a page of symbols by the few words among them. Characters
are counted here, and not tokens, so that the rate is the same under every tokenizer.
"""

import sys
import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, string_buffers
from corpusmill.kernels.jit import Bytes, Int64s, kernel, load_word
from corpusmill.kernels.strings import padded

_ALPHANUMERIC, _SYMBOL, _NEITHER = 0, 1, 2
_HAN_PLANES = range(0x20000, 0x40000)
_TAGS_AND_SELECTORS = range(0xE0000, 0xE1000)
_HIGH_BITS = -0x7F7F7F7F7F7F7F80  # the top bit of each of 8 bytes


def count_characters(texts: pa.Array) -> Array:
    """A row for each text holds the number of its letters and digits, and that of its symbols.

    Spaces, combining marks and invisible format characters count as neither.
    """
    data, offsets = string_buffers(texts)
    return _count(padded(data), offsets, _classes())


@cache
def _classes() -> Array:
    """The class of every code point. One that is unassigned or private is a symbol."""
    classes = np.full(sys.maxunicode + 1, _SYMBOL, np.uint8)
    classes[: _HAN_PLANES.start] = [_class_of(chr(point)) for point in range(_HAN_PLANES.start)]
    classes[_HAN_PLANES.start : _HAN_PLANES.stop] = _ALPHANUMERIC
    classes[_TAGS_AND_SELECTORS.start : _TAGS_AND_SELECTORS.stop] = _NEITHER
    return classes


def _class_of(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] in "LN":
        return _ALPHANUMERIC
    if category[0] == "M" or category == "Cf" or character.isspace():
        return _NEITHER
    return _SYMBOL


@kernel
def _count(data: Bytes, offsets: Int64s, classes: Bytes) -> Array:
    """ASCII has a pass of its own without branches or look-ups, which compiles to SIMD."""
    counts = np.zeros((len(offsets) - 1, 3), np.int64)
    for number in range(len(counts)):
        at, stop = offsets[number], offsets[number + 1]
        text = data[at:stop]
        alphanumeric = symbols = 0
        for place in range(len(text)):
            byte = text[place]
            is_word = (np.uint8((byte | 32) - 97) < 26) | (np.uint8(byte - 48) < 10)
            is_space = (np.uint8(byte - 9) < 5) | (np.uint8(byte - 28) < 5)
            alphanumeric += int(is_word)
            symbols += (byte < 128) & ~is_word & ~is_space
        counts[number, _ALPHANUMERIC] = alphanumeric
        counts[number, _SYMBOL] = symbols
        while at < stop:
            if not load_word(data, at) & _HIGH_BITS:
                at += 8
            elif data[at] < 128:
                at += 1
            else:
                size = 2 + (data[at] >= 0xE0) + (data[at] >= 0xF0)
                point = data[at] & (0x7F >> size)
                for place in range(at + 1, at + size):
                    point = point << 6 | data[place] & 0x3F
                counts[number, classes[min(point, len(classes) - 1)]] += 1
                at += size
    return counts[:, :_NEITHER].copy()
