"""The matrix and the vectors of a power iteration, whether it runs in one task or in many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from corpusmill.arrays import Array
from corpusmill.engine.scratch import ScratchArray
from corpusmill.errors import CorpusmillError
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.store.storage import Storage

VectorBlock = Array | ScratchArray
"""The values of a vector for one block of nodes."""
MapBlocks = Callable[[Callable[[int], Any]], list[Any]]
"""Runs a function on the number of every block, and returns the results in order."""


@dataclass(frozen=True)
class Scores:
    vectors: dict[str, list[VectorBlock]]
    residuals: list[float]


@dataclass(frozen=True)
class PowerIteration:
    matrix: LinkMatrix
    scratch: Storage | None = None
    """Files outlive an executor and give Spark no lineage to grow. None keeps vectors in memory."""
    checkpoints: Storage | None = None
    """A folder that outlives the run, for this matrix and these settings alone."""

    def save(self, step: int, values: Array) -> VectorBlock:
        if self.scratch is None:
            return values
        return ScratchArray.of(self.scratch.within(f"step-{step}"), values)

    def drop(self, step: int) -> None:
        """Delete what a step saved. A vector in memory goes with its last reference."""
        if self.scratch is not None:
            self.scratch.delete_folder(f"step-{step}")

    def product(self, block: int, vector: Sequence[VectorBlock], backward: bool = False) -> Array:
        return self.matrix.product(block, lambda other: load(vector[other]), backward)


def load(values: VectorBlock) -> Array:
    if not isinstance(values, ScratchArray):
        return values
    try:
        return values.read()
    except FileNotFoundError:
        path = f"{values.storage.location}/{values.name}"
        raise CorpusmillError(f"{path} went missing during the run") from None
