"""The two things that stages ask of an executor: a map over items, and a shuffle of messages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

Item = TypeVar("Item")
Result = TypeVar("Result")

FAN_OUT = 64
"""The most partitions that one task writes to. A wider shuffle runs in rounds."""

_SMALLEST_RANGE_BYTES = 4 << 20
_SMALLEST_SHUFFLE_BYTES = 64 << 20
"""A worker's libraries take several times as much, so smaller buffers would only cost time."""
_TASKS_PER_SLOT = 4
_BUDGETS_IN_A_TASK_BYTES = 256 << 20
_FULL_ITEMS_IN_A_TASK, _TINY_ITEMS_IN_A_TASK = 8, 256


class Regrouping(NamedTuple):
    """A step on the way of a wide shuffle, which spares producers a message for each partition.

    They address a group of partitions by its first. `recut` gets some of the messages of one
    group, and yields (partition, message) within it.
    """

    group_size: int
    """The partitions of a group: a power of FAN_OUT, below the number of partitions."""
    recut: Callable[[Iterator[Any]], Iterable[tuple[int, Any]]]


@runtime_checkable
class Executor(Protocol):
    """An executor runs tasks. No result may depend on its kind, its slots or its budget."""

    budget_bytes: int
    """The memory for the buffers of one task."""
    forced_partitions: int | None

    @property
    def slots(self) -> int:
        """How many tasks may run at once. It can change as machines join, so read it once."""

    def slots_of_each(self, tasks: int) -> int:
        """How many slots' cores and memory each of so few tasks may use."""

    def cores_of_each(self, tasks: int) -> int:
        """How many threads each of so few tasks may run."""

    def labelled(self, description: str) -> AbstractContextManager[None]:
        """Name the work of a block, for whoever watches it."""

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return a result for each item, in their order. A task takes one of their `batches`.

        Results come back to the driver, so they must be small.
        """

    def shuffle(
        self,
        produce: Callable[[Item], Iterable[tuple[int, Any]]],
        items: Sequence[Item],
        consume: Callable[[int, Iterator[Any]], Result],
        partitions: int,
        regrouping: Regrouping | None = None,
    ) -> list[Result]:
        """Send each (partition, message) that `produce` yields to that partition's `consume`.

        Each item is a task. So give `batches`, and combine what one of them sends.
        """

    @property
    def shuffle_bytes(self) -> int:
        """The memory for the key range, messages and merge windows of one task."""
        return max(self.budget_bytes, _SMALLEST_SHUFFLE_BYTES)

    def memory_of_each(self, tasks: int) -> int:
        """How many bytes each of so few tasks may hold."""
        return self.budget_bytes * self.slots_of_each(tasks)

    def batches(self, items: Sequence[Item]) -> list[list[Item]]:
        """The items dealt in turn to tasks, since a task costs far more than a small item.

        Items share a task only once every slot has several tasks. They are cut to fit the budget,
        so the smaller that is, the more of them a task may take.
        """
        slots = self.slots
        fitting = _BUDGETS_IN_A_TASK_BYTES // self.budget_bytes
        most = min(max(fitting, _FULL_ITEMS_IN_A_TASK), _TINY_ITEMS_IN_A_TASK)
        return _dealt(items, max(-(-len(items) // (most * slots)), _TASKS_PER_SLOT) * slots)

    def deal(self, items: Sequence[Item]) -> list[list[Item]]:
        """The items in a batch for each slot, with no batch empty."""
        return _dealt(items, self.slots)

    def partitions_for(self, size_bytes: int) -> int:
        """Enough key ranges to keep every slot busy and each range within the budget."""
        if self.forced_partitions:
            return self.forced_partitions
        needed = -(-size_bytes // max(self.shuffle_bytes // 4, _SMALLEST_RANGE_BYTES))
        slots = self.slots
        return max(min(-(-needed // slots) * slots, size_bytes // _SMALLEST_RANGE_BYTES), 1)


def _dealt(items: Sequence[Item], count: int) -> list[list[Item]]:
    return [list(items[first::count]) for first in range(min(count, len(items)))]


def in_item_order(batches: Sequence[Sequence[Result]]) -> list[Result]:
    """The results of items that were dealt into batches, in the order of the items."""
    count = len(batches)
    return [batches[at % count][at // count] for at in range(sum(map(len, batches)))]
