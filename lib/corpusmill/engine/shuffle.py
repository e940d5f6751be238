"""The block shuffle: sorted blocks go out cut by key range, and arrive merged."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Generic

import numpy as np

from corpusmill.engine.executor import Executor, Item, Result
from corpusmill.kernels.block import B, Block, slices
from corpusmill.kernels.merge import MergedRuns

_SAMPLED_ITEMS = 1000
_KEYS_PER_RANGE = 50
_SAMPLED_ITEMS_PER_RANGE = 32
_FEW_PRODUCERS = 32
_LEAST_COMBINED_BYTES = 16 << 20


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
    """The same for keys whose first word is a 63-bit hash, which need no sample."""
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
) -> list[Result]:
    """Run `produce` on each item and `consume` on each key range; results are in key order.

    A task merges its small blocks before it sends them, so a block must not change once yielded.
    """
    partitions, budget = len(boundaries) + 1, executor.shuffle_bytes
    batches = executor.batches(items)
    # PySpark holds up to ten messages for each partition before it hands them to the JVM.
    fitting = max(budget // 2 // min(10 * partitions, 1000), 4 << 10)
    # A consumer decodes one or two from each producer at a time.
    message_bytes = min(fitting, 1 << 20 if len(batches) <= _FEW_PRODUCERS else 1 << 18)
    combine = partial(_combined, kind, produce, max(budget // 16, _LEAST_COMBINED_BYTES))
    send = partial(_send, combine, boundaries, message_bytes)
    receive = partial(_receive, kind, budget, message_bytes, consume)
    return executor.shuffle(send, batches, receive, partitions)


def _combined(
    kind: type[B], produce: Callable[[Item], Iterable[B | Note]], size_bytes: int, batch: list[Item]
) -> Iterator[B | Note]:
    """What the items produce, with small blocks merged into blocks of about this size."""
    held: list[B] = []
    held_bytes = 0
    for block in chain.from_iterable(map(produce, batch)):
        if isinstance(block, Note) or block.size_bytes >= size_bytes // 4:
            yield block
        elif len(block):
            held.append(block)
            held_bytes += block.size_bytes
            if held_bytes >= size_bytes:
                merged, held, held_bytes = kind.merge(held), [], 0
                yield merged
    if held:
        yield kind.merge(held)


def _send(
    produce: Callable[[Item], Iterable[B | Note]], boundaries: list[Any], size: int, item: Item
) -> Iterator[tuple[int, Any]]:
    for block in produce(item):
        if isinstance(block, Note):
            yield block.partition, block
            continue
        start = 0
        while start < len(block):
            partition, stop = bisect_right(boundaries, block.key(start)), len(block)
            if partition < len(boundaries):
                stop = bisect_left(range(stop), boundaries[partition], start, key=block.key)
            for message in slices(block.slice(start, stop), size):
                yield partition, (message.encode(), message.key(0), message.key(-1))
            start = stop


def _receive(
    kind: type[B],
    budget_bytes: int,
    message_bytes: int,
    consume: Callable[[KeyRange[B]], Result],
    index: int,
    messages: Iterator[Any],
) -> Result:
    notes = []
    with MergedRuns(kind, budget_bytes, message_bytes) as runs:
        for message in messages:
            if isinstance(message, Note):
                notes.append(message.value)
            else:
                runs.add(*message)
        return consume(KeyRange(index, runs, notes))
