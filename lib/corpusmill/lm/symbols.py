"""The numbers that stand for words and markers in keys, and the keys of a language model.

A table holds a symbol less FIRST_WORD. So markers lie outside the vocabulary, and no text can
spell them.
"""

from dataclasses import dataclass
from functools import cached_property

from corpusmill.kernels.keys import KeyLayout

PAD, UNKNOWN, START, END, FIRST_WORD = range(5)
UNKNOWN_ID, START_ID, END_ID = (symbol - FIRST_WORD for symbol in (UNKNOWN, START, END))


@dataclass(frozen=True)
class Shape:
    """A key holds a word's context from the nearest word back, and then the word.

    In that order each context is followed by the longer ones that end in it, so all that
    smoothing and scoring need of an n-gram lies close by. A shorter context is padded.
    """

    order: int
    words: int

    @property
    def symbols(self) -> int:
        return self.words + FIRST_WORD

    @cached_property
    def layout(self) -> KeyLayout:
        return KeyLayout.of(*[self.symbols] * self.order)

    @property
    def word_mask(self) -> int:
        """The word is in the lowest bits of a key."""
        return (1 << self.layout.bits[-1]) - 1

    def fields(self, order: int) -> list[int]:
        """The fields that hold an n-gram of this order, in the order of its table's key."""
        return [*range(order - 1), self.order - 1]
