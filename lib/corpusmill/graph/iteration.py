"""What an iteration over the link matrix needs, whether it runs in one task or in many."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import CorpusmillError
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.settings import IterationSettings
from corpusmill.store.storage import Storage

Handle = Any
"""Stands for one saved piece of a vector."""


class Vectors(Protocol):
    def save(self, step: int, values: Array) -> Handle: ...

    def load(self, handle: Handle) -> Array: ...

    def drop(self, step: int) -> None: ...


class HeldVectors:
    """In memory: a piece is its own handle."""

    def save(self, step: int, values: Array) -> Handle:
        return values

    def load(self, handle: Handle) -> Array:
        return handle

    def drop(self, step: int) -> None:
        """A piece goes with its last handle."""


@dataclass(frozen=True)
class SavedVectors:
    """In files, which outlive an executor and give Spark no lineage to grow."""

    scratch: Storage

    def save(self, step: int, values: Array) -> Handle:
        name = f"step-{step}/{uuid.uuid4().hex}.f64"
        with self.scratch.write(name, durable=False) as stream:
            stream.write(values.data)
        return name

    def load(self, handle: Handle) -> Array:
        content = self.scratch.read(handle)
        if content is None:
            raise CorpusmillError(f"{self.scratch.location}/{handle} went missing during the run")
        return np.frombuffer(content)

    def drop(self, step: int) -> None:
        self.scratch.delete_folder(f"step-{step}")


@dataclass(frozen=True)
class Workspace:
    matrix: LinkMatrix
    vectors: Vectors
    checkpoints: Storage | None = None
    """A folder that outlives the run, for this matrix and these settings alone."""

    def product(self, piece: int, vector: Sequence[Handle], backward: bool = False) -> Array:
        return self.matrix.product(piece, lambda other: self.vectors.load(vector[other]), backward)


EachPiece = Callable[[Callable[[int], Any]], list[Any]]
"""Runs a function on the number of every piece, and gives the results in order."""


@dataclass(frozen=True)
class Outcome:
    columns: dict[str, list[Handle]]
    residuals: list[float]


def steps(settings: IterationSettings, residuals: list[float]) -> Iterator[int]:
    """The numbers of the steps still to take, until the residuals that the caller appends end them.

    Steps count from 1, and `residuals` has one value for each that has been taken.
    """
    for step in range(len(residuals) + 1, (settings.iterations or settings.max_iterations) + 1):
        if settings.iterations is None and residuals and residuals[-1] < settings.tolerance:
            return
        yield step
