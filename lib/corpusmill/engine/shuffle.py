"""The block shuffle: sorted blocks go out cut by key range, and arrive merged."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from typing import Any, Generic

import numpy as np

from corpusmill.arrays import Array
from corpusmill.engine.executor import FAN_OUT, Executor, Item, Regrouping, Result
from corpusmill.kernels.block import B, Block, slices
from corpusmill.kernels.merge import MergedRuns

_SAMPLED_ITEMS = 1000
_KEYS_PER_RANGE = 50
_SAMPLED_ITEMS_PER_RANGE = 32
_FEW_PRODUCERS = 32
_COMBINED_BYTES = 16 << 20
_MOST_CUTS = 1024
"""With more ranges, a block is cut by groups of them, and each group is merged and cut again."""


@dataclass(frozen=True)
class Note:
    """A small value that a producer sends to one key range beside its blocks."""

    partition: int
    value: Any


@dataclass(frozen=True)
class KeyRange(Generic[B]):
    """What one consumer gets: its rows as chunks in key order, and the notes sent to it."""

    index: int
    chunks: Iterable[B]
    notes: list[Any]
    own: Any = None
    """Its value among the `own` of the shuffle."""
    tally: Array | None = None
    """The sum of its rows in the `tally` of each block. It may be None in place of zeros."""


def spread(items: Sequence[Item], count: int) -> Sequence[Item]:
    """At most `count` items, evenly spaced."""
    return items[:: max(-(-len(items) // count), 1)]


def choose_boundaries(
    executor: Executor,
    sample: Callable[[Item], Block],
    items: Sequence[Item],
    size_bytes: int,
    same_distribution: bool = False,
) -> list[Any]:
    """The keys at which the second and later ranges start, from a sorted sample of each item.

    They are fixed before the shuffle runs, so a retried task cuts its blocks at the same places.
    Items with the `same_distribution` of keys, as of words and not of ids, need only few samples.
    """
    partitions = executor.partitions_for(size_bytes)
    if partitions == 1 or not items:
        return []
    per_range = 1 if same_distribution else _SAMPLED_ITEMS_PER_RANGE
    items = spread(items, min(per_range * partitions, _SAMPLED_ITEMS))
    count = max(_KEYS_PER_RANGE * partitions // len(items), _KEYS_PER_RANGE)
    samples = executor.map(partial(_weighted_keys, sample, count), items)
    keys = sorted(pair for pairs in samples for pair in pairs)
    if not keys:
        return []
    reached = np.cumsum([weight for _, weight in keys])
    cuts = np.searchsorted(reached, reached[-1] * np.arange(1, partitions) / partitions)
    return sorted({keys[cut][0] for cut in cuts})


def hash_boundaries(executor: Executor, size_bytes: int) -> list[Any]:
    """Boundaries for keys whose first word is a 63-bit hash, which need no sample."""
    partitions = executor.partitions_for(size_bytes)
    return [((number << 63) // partitions,) for number in range(1, partitions)]


def _weighted_keys(sample: Callable[[Item], Block], count: int, item: Item) -> list[Any]:
    block = sample(item)
    places = spread(range(len(block)), count)
    return [(block.key(at), len(block) / len(places)) for at in places]


def shuffle_blocks(
    executor: Executor,
    kind: type[B],
    produce: Callable[[Item], Iterable[B | Note]],
    items: Sequence[Item],
    boundaries: list[Any],
    consume: Callable[[KeyRange[B]], Result],
    *,
    own: Sequence[Any] = (),
    tally: Callable[[B], Array] | None = None,
) -> list[Result]:
    """Run `produce` on each item and `consume` on each key range; results are in key order.

    A task merges its small blocks before it sends them, so a block must not change once yielded.
    `own` has a value for each range, which only its task gets. `tally` gives a row of integers
    for each range, and those of all blocks are summed on the way.
    """
    partitions, budget = len(boundaries) + 1, executor.shuffle_bytes
    if own and not items:
        ranges = [KeyRange[B](index, [], [], value) for index, value in enumerate(own)]
        return executor.map(consume, ranges)
    handouts = [_Handout(index, value) for index, value in enumerate(own)]
    batches = executor.batches(items), executor.batches(handouts)
    tasks: list[Any] = list(zip_longest(*batches, fillvalue=()))
    # PySpark holds up to ten messages for each partition before it hands them to the JVM.
    fitting = max(budget // 2 // min(10 * partitions, 1000), 4 << 10)
    # A consumer decodes one or two from each producer at a time.
    message_bytes = min(fitting, 1 << 20 if len(tasks) <= _FEW_PRODUCERS else 1 << 18)
    exchange = _Exchange(kind, budget, message_bytes)
    group_size = 1
    while partitions > group_size * _MOST_CUTS:
        group_size *= FAN_OUT
    send = partial(exchange.send, produce, tally, boundaries, group_size)
    receive = partial(exchange.receive, consume)
    if group_size == 1:
        return executor.shuffle(send, tasks, receive, partitions)
    regrouping = Regrouping(group_size, partial(exchange.recut, boundaries))
    return executor.shuffle(send, tasks, receive, partitions, regrouping)


class _Handout(Note):
    """What a key range has as its `own`."""


class _Tally(Note):
    """Its value has a row for its partition, and for each later one of the same group."""


@dataclass(frozen=True)
class _Exchange(Generic[B]):
    """The work of the tasks of one shuffle. A message is a note, or a block with its end keys."""

    kind: type[B]
    budget_bytes: int
    message_bytes: int

    def send(
        self,
        produce: Callable[[Item], Iterable[B | Note]],
        tally: Callable[[B], Array] | None,
        boundaries: list[Any],
        group_size: int,
        task: tuple[Sequence[Item], Sequence[Note]],
    ) -> Iterator[tuple[int, Any]]:
        items, handouts = task
        tallied = None
        for block in self._combined(chain(handouts, chain.from_iterable(map(produce, items)))):
            if isinstance(block, Note):
                yield block.partition - block.partition % group_size, block
                continue
            if tally:
                tallied = _added(tallied, tally(block))
            yield from self._cut(block, boundaries, group_size)
        yield from _tallies(tallied, 0, group_size)

    def recut(self, boundaries: list[Any], messages: Iterator[Any]) -> Iterator[tuple[int, Any]]:
        with MergedRuns(self.kind, self.budget_bytes, self.message_bytes) as runs:
            tallied, first = None, 0
            for message in messages:
                if isinstance(message, _Tally):
                    tallied, first = _added(tallied, message.value), message.partition
                elif isinstance(message, Note):
                    yield message.partition, message
                else:
                    runs.add(*message)
            yield from _tallies(tallied, first, 1)
            for chunk in runs:
                yield from self._cut(chunk, boundaries, 1)

    def receive(
        self, consume: Callable[[KeyRange[B]], Result], index: int, messages: Iterator[Any]
    ) -> Result:
        notes, own, tallied = [], None, None
        with MergedRuns(self.kind, self.budget_bytes, self.message_bytes) as runs:
            for message in messages:
                if isinstance(message, _Tally):
                    tallied = _added(tallied, message.value[0])
                elif isinstance(message, _Handout):
                    own = message.value
                elif isinstance(message, Note):
                    notes.append(message.value)
                else:
                    runs.add(*message)
            return consume(KeyRange(index, runs, notes, own, tallied))

    def _combined(self, blocks: Iterable[B | Note]) -> Iterator[B | Note]:
        """Pass on notes and large blocks, and merge small blocks into large ones."""
        held: list[B] = []
        held_bytes = 0
        for block in blocks:
            if isinstance(block, Note) or block.size_bytes >= _COMBINED_BYTES // 4:
                yield block
            elif len(block):
                held.append(block)
                held_bytes += block.size_bytes
                if held_bytes >= _COMBINED_BYTES:
                    merged, held, held_bytes = self.kind.merge(held), [], 0
                    yield merged
        if held:
            yield self.kind.merge(held)

    def _cut(self, block: B, boundaries: list[Any], group_size: int) -> Iterator[tuple[int, Any]]:
        """Cut a block into messages, each for the first partition of its group of `group_size`."""
        start = 0
        while start < len(block):
            first, stop = bisect_right(boundaries, block.key(start)), len(block)
            first -= first % group_size
            if (last := first + group_size - 1) < len(boundaries):
                stop = bisect_left(range(stop), boundaries[last], start, key=block.key)
            for message in slices(block.slice(start, stop), self.message_bytes):
                yield first, (message.encode(), message.key(0), message.key(-1))
            start = stop


def _added(total: Array | None, more: Array) -> Array:
    return more if total is None else total + more


def _tallies(rows: Array | None, first: int, group_size: int) -> Iterator[tuple[int, _Tally]]:
    """A message for each group that has more than zeros, of the partitions from `first` on."""
    if rows is not None:
        for start in range(0, len(rows), group_size):
            if (some := rows[start : start + group_size]).any():
                yield first + start, _Tally(first + start, some)
