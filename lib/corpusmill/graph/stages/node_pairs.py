"""Sorting and counting pairs of numbers. All pairs with the same first number go to one task."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.engine.executor import Executor, Result
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.graph.neighbours import Links
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.keys import KeyLayout
from corpusmill.store.reader import StoredTable

PairCounts = Iterator[tuple[Array, Array, Array]]
"""Sorted chunks of (first, second, count). The pairs of one first may span chunks."""

_SAMPLES, _SAMPLED_ROWS = 16, 1000


def count_pairs(
    executor: Executor,
    layout: KeyLayout,
    links: StoredTable,
    sampled_column: str,
    produce: Callable[[StoredTable], Iterable[Sequence[Array]]],
    pairs: int,
    consume: Callable[[PairCounts], Result],
) -> list[Result]:
    """Count the pairs that `produce` makes of each file of `links`.

    The key ranges come from `sampled_column`, which must be distributed as the first numbers are.
    """
    files = links.each_file()
    sample = partial(_sample, layout, sampled_column)
    boundaries = choose_boundaries(executor, sample, files, 16 * pairs)

    def send(file: StoredTable) -> Iterator[Counts]:
        return (Counts.of(layout.pack(pair)) for pair in produce(file) if len(pair[0]))

    def receive(arrived: KeyRange[Counts]) -> Result:
        chunks = filter(len, arrived.chunks)
        return consume(
            (layout.unpack(c.rows, 0), layout.unpack(c.rows, 1), c.counts) for c in chunks
        )

    return shuffle_blocks(executor, Counts, send, files, boundaries, receive)


def _sample(layout: KeyLayout, name: str, links: StoredTable) -> Counts:
    starts = range(0, links.rows, max(links.rows // _SAMPLES, _SAMPLED_ROWS))
    samples = [links.slice(at, at + _SAMPLED_ROWS, [name])[0] for at in starts]
    firsts = np.concatenate([to_numpy(sample) for sample in samples])
    firsts.sort()  # repeats stay, so that ranges are even in pairs and not in nodes
    keys = layout.pack([firsts, np.zeros_like(firsts)])
    return Counts(np.column_stack([*keys, np.ones_like(firsts)]))


def read_links(
    links: StoredTable, budget_bytes: int, ends: Sequence[str] = ("node", "other")
) -> Iterator[Links]:
    groups = max(budget_bytes // 256 // links.table.group_rows, 1)
    for rows in links.batches(ends, groups):
        yield to_numpy(rows[ends[0]]), to_numpy(rows[ends[1]])
