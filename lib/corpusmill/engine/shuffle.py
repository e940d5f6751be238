"""The block shuffle: sorted blocks go out cut by key range, and arrive merged."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np

from corpusmill.engine.executor import Executor, Item, Result
from corpusmill.kernels.block import B, Block, slices
from corpusmill.kernels.merge import MergedRuns

_SAMPLED_ITEMS = 1000
_KEYS_PER_RANGE = 50
_FEW_PRODUCERS = 32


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
    items = spread(items, min(partitions, _SAMPLED_ITEMS) if same_distribution else _SAMPLED_ITEMS)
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
    """Run `produce` on each item and `consume` on each key range; results are in key order."""
    partitions, budget = len(boundaries) + 1, executor.budget_bytes
    # PySpark holds up to ten messages for each partition before it hands them to the JVM.
    fitting = max(budget // 2 // min(10 * partitions, 1000), 4 << 10)
    # A consumer decodes one or two from each producer at a time.
    message_bytes = min(fitting, 1 << 20 if len(items) <= _FEW_PRODUCERS else 1 << 18)
    send = partial(_send, produce, boundaries, message_bytes)
    receive = partial(_receive, kind, budget, message_bytes, consume)
    return executor.shuffle(send, items, receive, partitions)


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
