"""The two things that stages ask of an executor: a map over items, and a shuffle of messages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar, runtime_checkable

Item = TypeVar("Item")
Result = TypeVar("Result")

_SMALLEST_RANGE_BYTES = 4 << 20


@runtime_checkable
class Executor(Protocol):
    """Runs tasks. No result may depend on its kind, its slots or its budget."""

    budget_bytes: int
    """The memory for the buffers of one task."""
    forced_partitions: int | None
    is_remote: bool
    """Whether tasks run in other processes, which may lack the driver's files or packages."""

    @property
    def slots(self) -> int:
        """How many tasks run at once. It changes as machines come and go, so read it once."""

    def slots_of_each(self, tasks: int) -> int:
        """How many slots' cores and memory each of so few tasks may use."""

    def cores_of_each(self, tasks: int) -> int:
        """How many threads each of so few tasks may run."""

    def labelled(self, description: str) -> AbstractContextManager[None]:
        """Name the work of a block, for whoever watches it."""

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """One task for each item. Results come back to the driver, so they must be small."""

    def shuffle(
        self,
        produce: Callable[[Item], Iterable[tuple[int, Any]]],
        items: Sequence[Item],
        consume: Callable[[int, Iterator[Any]], Result],
        partitions: int,
    ) -> list[Result]:
        """Send each (partition, message) that `produce` yields to that partition's `consume`."""

    def deal(self, items: Sequence[Item]) -> list[list[Item]]:
        """The items in a batch for each slot, with no batch empty."""
        count = min(self.slots, len(items))
        return [list(items[first::count]) for first in range(count)]

    def partitions_for(self, size_bytes: int) -> int:
        """Enough key ranges to keep every slot busy and each range within the budget."""
        if self.forced_partitions:
            return self.forced_partitions
        needed = -(-size_bytes // max(self.budget_bytes // 4, _SMALLEST_RANGE_BYTES))
        slots = self.slots
        return max(min(-(-needed // slots) * slots, size_bytes // _SMALLEST_RANGE_BYTES), 1)
