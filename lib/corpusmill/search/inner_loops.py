"""The inner loops of a search, in NumPy or compiled. Both kinds give the same results."""

from collections.abc import Callable
from typing import NamedTuple

from corpusmill.arrays import Array
from corpusmill.index import positions
from corpusmill.search import top_k
from corpusmill.search.web import passages


class InnerLoops(NamedTuple):
    add_list: top_k.Step = top_k.add_list
    select_postings: positions.Select = positions.select_postings
    best_passages: Callable[[Array, Array, Array, int], Array] = passages.best_passages

    @classmethod
    def compiled(cls) -> "InnerLoops":
        """Load the kernels, which takes about a second."""
        from corpusmill.search import kernels

        return cls(kernels.add_list, kernels.select_postings, kernels.best_passages)
