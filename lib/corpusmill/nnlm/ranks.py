"""From the symbols and windows of the n-gram model to the ranks that the network takes."""

from collections.abc import Sequence

import numpy as np

from corpusmill.arrays import Array
from corpusmill.lm.symbols import END, FIRST_WORD, PAD, START, UNKNOWN, Shape


class Ranks:
    """Maps symbols to ranks.

    The rank of a sentence's end also stands for its start, and for all that lies before that.
    Any other padding is the unknown word.
    """

    def __init__(self, shape: Shape, ids: Array) -> None:
        """`ids` has the id of each rank."""
        self._shape = shape
        self._of_symbols = np.empty(shape.symbols, np.int32)
        self._of_symbols[ids + FIRST_WORD] = np.arange(len(ids))
        self._of_symbols[[PAD, START]] = self._of_symbols[[UNKNOWN, END]]

    def of_windows(self, windows: Array) -> Array:
        """A row for each window: its context from the nearest word back, and then its word."""
        layout, order = self._shape.layout, self._shape.order
        ranks = np.empty((len(windows), order), np.int32)
        has_started = np.zeros(len(windows), bool)
        for field in range(order - 1):
            symbols = layout.unpack(windows, field)
            has_started |= symbols == START
            ranks[:, field] = self._of_symbols[np.where(has_started, START, symbols)]
        ranks[:, -1] = self._of_symbols[layout.unpack(windows, order - 1)]
        return ranks

    def of_history(self, ids: Sequence[int]) -> Array:
        """The context of the word after these ids."""
        nearest = [id + FIRST_WORD for id in reversed(ids)][: self._shape.order - 1]
        fields = np.full((self._shape.order, 1), PAD)
        fields[: len(nearest), 0] = nearest
        return self.of_windows(np.column_stack(self._shape.layout.pack(list(fields))))[0, :-1]
