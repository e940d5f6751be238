"""Counting pairs of numbers in order, with all that share the first in one task."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.engine.executor import Executor, Result
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.keys import KeyLayout
from corpusmill.store.reader import StoredTable

Counted = Iterator[tuple[Array, Array, Array]]
"""Chunks of first, second and count. One first may go on in the next chunk."""

_SAMPLED_PLACES, _SAMPLED_ROWS = 16, 1000


def count_pairs(
    executor: Executor,
    layout: KeyLayout,
    links: StoredTable,
    firsts: str,
    produce: Callable[[StoredTable], Iterable[Sequence[Array]]],
    pairs: int,
    consume: Callable[[Counted], Result],
) -> list[Result]:
    """`produce` makes pairs of each file of `links`, whose column `firsts` is spread as theirs."""
    files = [links.only([file]) for file in links.files]
    boundaries = choose_boundaries(executor, partial(_sample, layout, firsts), files, 16 * pairs)
    send, receive = partial(_packed, layout, produce), partial(_unpacked, layout, consume)
    return shuffle_blocks(executor, Counts, send, files, boundaries, receive)


def _sample(layout: KeyLayout, name: str, links: StoredTable) -> Counts:
    starts = range(0, links.rows, max(links.rows // _SAMPLED_PLACES, _SAMPLED_ROWS))
    firsts = np.concatenate(
        [to_numpy(links.slice(at, at + _SAMPLED_ROWS, [name])[0]) for at in starts]
    )
    firsts.sort()  # repeats stay, so that ranges are even in pairs and not in nodes
    return Counts(np.column_stack([*layout.pack([firsts, 0 * firsts]), np.ones_like(firsts)]))


def _packed(
    layout: KeyLayout,
    produce: Callable[[StoredTable], Iterable[Sequence[Array]]],
    links: StoredTable,
) -> Iterator[Counts]:
    return (Counts.of(layout.pack(pair)) for pair in produce(links) if len(pair[0]))


def _unpacked(
    layout: KeyLayout, consume: Callable[[Counted], Result], arrived: KeyRange[Counts]
) -> Result:
    return consume(
        (layout.unpack(chunk.rows, 0), layout.unpack(chunk.rows, 1), chunk.counts)
        for chunk in arrived.chunks
        if len(chunk)
    )


def columns_of(
    links: StoredTable, names: Sequence[str], budget_bytes: int
) -> Iterator[tuple[Array, Array]]:
    groups = max(budget_bytes // 256 // links.table.group_rows, 1)
    for rows in links.batches(names, groups):
        yield to_numpy(rows[names[0]]), to_numpy(rows[names[1]])
