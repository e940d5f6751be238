"""Co-citation and coupling: two nodes are related once for each list of links that holds both."""

import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array, offsets_of, ranks_in_runs, run_starts
from corpusmill.graph.neighbours import Links, Neighbours, links_of, neighbours_of
from corpusmill.store.records import Json

log = logging.getLogger("corpusmill")


def cap_warning(measure: str, count: int, max_degree: int) -> str:
    which = "cite" if measure == "cocitation" else "are cited by"
    return (
        f"{measure} leaves out the nodes that {which} more than {max_degree:,} others: {count:,}. "
        "The cap is citations.max_degree."
    )


class CappedLists:
    """Regroups batches of sorted links into whole adjacency lists, and skips the long ones."""

    def __init__(self, batches: Iterable[Links], max_degree: int) -> None:
        self._batches = batches
        self._max_degree = max_degree
        self.too_long = 0

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """Yield the lengths of some lists, and their members one list after another."""
        nodes = members = np.empty(0, np.int64)
        for more_nodes, more_members in self._batches:
            nodes, members = np.append(nodes, more_nodes), np.append(members, more_members)
            # The last list may go on. Of a long one, enough is held to know that it is too long.
            end = nodes.searchsorted(nodes[-1]) if len(nodes) else 0
            yield self._short_lists(nodes[:end], members[:end])
            nodes, members = (each[end : end + self._max_degree + 1] for each in (nodes, members))
        yield self._short_lists(nodes, members)

    def _short_lists(self, nodes: Array, members: Array) -> tuple[Array, Array]:
        lengths = np.diff(np.flatnonzero(run_starts(nodes)), append=len(nodes))
        short = lengths <= self._max_degree
        self.too_long += int(np.count_nonzero(~short))
        return lengths[short], members[np.repeat(short, lengths)]


def pairs_in(lengths: Array, members: Array, batch_size: int) -> Iterator[Links]:
    """Yield every ordered pair of two members of a list, about `batch_size` at a time."""
    sizes, starts = np.repeat(lengths, lengths), np.repeat(offsets_of(lengths)[:-1], lengths)
    cuts = np.flatnonzero(run_starts(offsets_of(sizes)[:-1] // batch_size)).tolist()
    for low, high in pairwise([*cuts, len(members)]):
        first = np.repeat(np.arange(low, high), sizes[low:high])
        second = starts[first] + ranks_in_runs(first)
        yield members[first[first != second]], members[second[first != second]]


def top_k_per_node(chunks: Iterable[tuple[Array, ...]], k: int) -> Iterator[Array]:
    """From sorted (node, other, count), yield each node's k rows with the largest counts."""
    held = np.empty((3, 0), np.int64)
    for chunk in chunks:
        rows = np.concatenate([held, chunk], axis=1)
        rows = rows[:, np.lexsort((-rows[2], rows[0]))]  # stable, so ties stay in the order of ids
        rows = rows[:, ranks_in_runs(rows[0]) < k]
        end = rows[0].searchsorted(rows[0, -1])
        yield rows[:, :end]
        held = rows[:, end:]
    yield held


def related(graph: Neighbours, id: str, measure: str, k: int, max_degree: int) -> list[Json]:
    """List the k nodes that have the highest co-citation or coupling with this one."""
    near, far = (
        (graph.into, graph.out_of) if measure == "cocitation" else (graph.out_of, graph.into)
    )
    node = graph.node(id)
    lists = CappedLists(links_of(far, neighbours_of(near, np.array([node]))), max_degree)
    members = np.concatenate([members for _, members in lists])
    others, counts = np.unique(members[members != node], return_counts=True)
    if lists.too_long:
        log.warning(cap_warning(measure, lists.too_long, max_degree))
    best = np.argsort(-counts, kind="stable")[:k]
    found = zip(graph.ids(others[best]), counts[best].tolist(), strict=True)
    return [{"id": other, "score": count} for other, count in found]
