"""Co-citation and coupling: two nodes are related once for each list of links that holds both."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from corpusmill.arrays import Array, offsets_of, run_starts
from corpusmill.graph.local_hits import ranks_in_runs
from corpusmill.graph.neighbours import Neighbours, links_of, others_of
from corpusmill.store.records import Json

Links = tuple[Array, Array]
"""Sorted nodes, and the other end of each of their links."""

log = logging.getLogger("corpusmill")


def left_out(measure: str, count: int, most: int) -> str:
    which = "cite" if measure == "cocitation" else "are cited by"
    return (
        f"{measure} leaves out the nodes that {which} more than {most:,} others: {count:,}. "
        "The cap is citations.max_degree."
    )


class CappedLists:
    """Pieces of sorted links as whole lists, without those that are too long."""

    def __init__(self, pieces: Iterable[Links], most: int) -> None:
        self._pieces, self._most, self.too_long = pieces, most, 0

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """The lengths of some lists, and their members."""
        nodes = members = nothing = np.empty(0, np.int64)
        for piece in chain(self._pieces, [None]):
            nodes, members = map(np.append, (nodes, members), piece or (nothing, nothing))
            # The last list may go on. Of a long one, enough is held to know that it is too long.
            end = nodes.searchsorted(nodes[-1]) if piece and len(nodes) else len(nodes)
            lengths = np.diff(np.flatnonzero(run_starts(nodes[:end])), append=end)
            short = lengths <= self._most
            self.too_long += int(np.count_nonzero(~short))
            yield lengths[short], members[:end][np.repeat(short, lengths)]
            nodes, members = (each[end : end + self._most + 1] for each in (nodes, members))


def pairs_in(lengths: Array, members: Array, about: int) -> Iterator[Links]:
    """Every ordered pair of two members of a list, about so many at a time."""
    sizes, starts = np.repeat(lengths, lengths), np.repeat(offsets_of(lengths)[:-1], lengths)
    cuts = np.flatnonzero(run_starts(offsets_of(sizes)[:-1] // about)).tolist()
    for low, high in pairwise([*cuts, len(members)]):
        first = np.repeat(np.arange(low, high), sizes[low:high])
        second = starts[first] + ranks_in_runs(first)
        yield members[first[first != second]], members[second[first != second]]


def best_of_each(chunks: Iterable[tuple[Array, ...]], k: int) -> Iterator[Array]:
    """From sorted (node, other, count), each node's k rows with the largest counts."""
    held = np.empty((3, 0), np.int64)
    for chunk in chunks:
        rows = np.concatenate([held, chunk], axis=1)
        rows = rows[:, np.lexsort((-rows[2], rows[0]))]  # stable, so ties stay in the order of ids
        rows = rows[:, ranks_in_runs(rows[0]) < k]
        end = rows[0].searchsorted(rows[0, -1])
        yield rows[:, :end]
        held = rows[:, end:]
    yield held


def related(graph: Neighbours, id: str, measure: str, k: int, most: int) -> list[Json]:
    near, far = (graph.into, graph.out_of)[:: 1 if measure == "cocitation" else -1]
    node = graph.node(id)
    lists = CappedLists(links_of(far, others_of(near, np.array([node]))), most)
    members = np.concatenate([members for _, members in lists])
    others, counts = np.unique(members[members != node], return_counts=True)
    if lists.too_long:
        log.warning(left_out(measure, lists.too_long, most))
    best = np.argsort(-counts, kind="stable")[:k]
    found = zip(graph.ids(others[best]), counts[best].tolist(), strict=True)
    return [{"id": other, "score": count} for other, count in found]
