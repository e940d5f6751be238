"""What the shuffle and the merge need to know of a sorted block."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self, TypeVar


class Block(Protocol):
    """Rows in the order of their keys. Keys are Python values that compare as the rows do."""

    def __len__(self) -> int: ...

    @property
    def size_bytes(self) -> int: ...

    def key(self, at: int) -> Any: ...

    def slice(self, start: int, stop: int) -> Self: ...

    def encode(self) -> bytes: ...

    @classmethod
    def decode(cls, message: bytes) -> Self: ...

    @classmethod
    def merge(cls, blocks: Sequence[Self]) -> Self: ...


B = TypeVar("B", bound=Block)


def slices(block: B, size_bytes: int) -> Iterator[B]:
    """The block in slices of about this size."""
    step = max(len(block) * size_bytes // max(block.size_bytes, 1), 1)
    for start in range(0, len(block), step):
        yield block.slice(start, min(start + step, len(block)))
