"""Packing tuples of ids into 63-bit words that sort as the tuples do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array


@dataclass(frozen=True)
class KeyLayout:
    """Where each field of a key lies. A key takes as many words as its fields need."""

    words: tuple[int, ...]
    shifts: tuple[int, ...]
    bits: tuple[int, ...]

    @classmethod
    def of(cls, *sizes: int) -> "KeyLayout":
        """The layout for fields that hold values below these sizes."""
        bits = [max((size - 1).bit_length(), 1) for size in sizes]
        words, shifts = [], []
        word = used = 0
        for width in reversed(bits):
            if used + width > 63:
                word, used = word + 1, 0
            words.append(word)
            shifts.append(used)
            used += width
        return cls(tuple(word - w for w in reversed(words)), tuple(shifts[::-1]), tuple(bits))

    @property
    def width(self) -> int:
        return self.words[-1] + 1

    @property
    def fields(self) -> Array:
        """For kernels: the word, shift and mask of each field."""
        masks = [(1 << bits) - 1 for bits in self.bits]
        return np.array(list(zip(self.words, self.shifts, masks, strict=True)), np.int64)

    def masks(self, fields: int) -> Array:
        """For each word of a key, the bits of the first so many fields."""
        masks = np.zeros(self.width, np.int64)
        for word, shift, mask in self.fields[:fields]:
            masks[word] |= mask << shift
        return masks

    def pack(self, fields: Sequence[Array]) -> list[Array]:
        """One array for each word of the keys."""
        words = [np.zeros(len(fields[0]), np.int64) for _ in range(self.width)]
        for values, word, shift in zip(fields, self.words, self.shifts, strict=True):
            words[word] |= values.astype(np.int64, copy=False) << shift
        return words

    def unpack(self, rows: Array, field: int) -> Array:
        """One field of rows whose first columns are the words of a key."""
        values = rows[:, self.words[field]] >> self.shifts[field]
        values &= (1 << self.bits[field]) - 1
        return values
