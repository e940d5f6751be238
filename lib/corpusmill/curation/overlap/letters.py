"""Texts as nothing but their letters and digits, and the places where words meet."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, string_buffers
from corpusmill.kernels.jit import Bytes, Int64s, kernel

_SPACE = ord(" ")


def without_punctuation(words: Column, in_its_place: str) -> pa.Array:
    """Replace all but letters and digits. `ı` becomes `i`, since a capital `I` may be either."""
    letters = pc.replace_substring_regex(words, r"[^\pL\pM\pN]+", in_its_place)
    return contiguous(pc.replace_substring(letters, "ı", "i"))


@dataclass(frozen=True)
class Letters:
    data: Array
    """UTF-8, with room after it for a kernel to load a whole word."""
    bounds: Array
    """Where each word starts in `data`, and where the last ends."""
    texts: Array
    """The number of each text's first word, and that of all words."""

    @classmethod
    def of(cls, strings: Column, firsts: Array | None = None) -> "Letters":
        """Words end at spaces and with their strings.

        `firsts` has the string with which each text starts. By default each string is a text.
        """
        data, bounds, words_before = _without_spaces(*string_buffers(strings))
        texts = words_before if firsts is None else words_before[np.append(firsts, len(strings))]
        return cls(data, bounds, texts)


@kernel
def _without_spaces(data: Bytes, offsets: Int64s) -> tuple[Array, Array, Array]:
    letters = np.zeros(len(data) + 8, np.uint8)
    bounds = np.zeros(np.count_nonzero(data == _SPACE) + len(offsets), np.int64)
    words_before = np.zeros(len(offsets), np.int64)
    size = words = 0
    for string in range(len(offsets) - 1):
        end = offsets[string + 1]
        for at in range(offsets[string], end + 1):
            if at < end and data[at] != _SPACE:
                letters[size] = data[at]
                size += 1
            elif size > bounds[words]:
                words += 1
                bounds[words] = size
        words_before[string + 1] = words
    return letters, bounds[: words + 1], words_before
