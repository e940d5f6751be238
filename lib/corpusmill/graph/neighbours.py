"""Reading the links of a few nodes without scanning the graph."""

import random
from collections.abc import Iterable, Iterator

import numpy as np

from corpusmill.arrays import Array, places_in, to_numpy
from corpusmill.errors import InputError
from corpusmill.graph.reader import require_links
from corpusmill.graph.tables import DOCUMENT_HOSTS, IN_LINKS, NODES, OUT_LINKS
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.words import well_formed

Links = tuple[Array, Array]
"""Sorted nodes, and the other end of each of their links."""


class Neighbours:
    def __init__(self, snapshot: Snapshot) -> None:
        require_links(snapshot, "no node has neighbours")
        self._tables = tables = snapshot.tables("adjacency", "graph")
        self.into, self.out_of = tables[IN_LINKS], tables[OUT_LINKS]
        self.several_hosts: bool = snapshot.manifest("adjacency").output.stats["several_hosts"]
        snapshot.warn_if_behind("adjacency")

    def nodes(self, ids: Iterable[str]) -> dict[str, int]:
        """Return the node of each id that the graph has."""
        stored = self._tables[NODES]
        return {id: row["node"] for id in ids for row in stored.lookup(id, columns=["node"])}

    def node(self, id: str) -> int:
        found = list(self.nodes([well_formed(id)]).values())
        if not found:
            raise InputError(f"the graph of {self.into.storage.location} has no node {id!r}")
        return found[0]

    def ids(self, nodes: Array) -> list[str]:
        return self._tables[NODES].values("id", nodes)

    def hosts(self, ids: list[str]) -> list[str | None]:
        """Return the reversed host of each id, or None. The ids must be sorted."""
        from corpusmill.graph.host_names import reversed_host  # its libraries are slow to load

        found = {id: reversed_host(id) for id in ids}
        unknown = np.array([id for id, host in found.items() if not host], object)
        for rows in self._tables[DOCUMENT_HOSTS].scan_near(unknown):
            found.update(zip(rows["id"].to_pylist(), rows["host"].to_pylist(), strict=True))
        return [found[id] for id in ids]


def links_of(links: StoredTable, nodes: Array) -> Iterator[Links]:
    """Yield the links of these sorted nodes, a row group at a time."""
    for rows in links.scan_near(nodes):
        node, other = map(to_numpy, rows.columns)
        kept, _ = places_in(nodes, node)
        yield node[kept], other[kept]


def neighbours_of(links: StoredTable, nodes: Array) -> Array:
    """Return the distinct nodes at the other end of these sorted nodes' links."""
    return np.unique(np.concatenate([nodes[:0], *(other for _, other in links_of(links, nodes))]))


def sample_neighbours(links: StoredTable, node: int, limit: int, seed: str) -> Array:
    """Of a long list, this reads only the row groups at its ends and those of the sample."""
    if links.mask:
        return _sample_visible(links, np.array([node]), limit, seed)
    groups = list(links.groups_between((node,), (node,)))
    if not groups:
        return np.empty(0, np.int64)
    (file, first), (_, last) = groups[0], groups[-1]  # one file holds all of a node's rows
    size = links.table.group_rows
    start = first * size + int(to_numpy(links.group(file, first)[0]).searchsorted(node))
    stop = last * size + int(to_numpy(links.group(file, last)[0]).searchsorted(node, "right"))
    rows = random.Random(seed).sample(range(start, stop), min(limit, stop - start))
    return np.array(links.only([file]).values("other", np.array(sorted(rows))), np.int64)


def _sample_visible(links: StoredTable, node: Array, limit: int, seed: str) -> Array:
    """Under a mask, one pass counts the links and another picks them."""
    count = sum(len(others) for _, others in links_of(links, node))
    places = np.array(sorted(random.Random(seed).sample(range(count), min(limit, count))), np.int64)
    sample = [node[:0]]
    for _, others in links_of(links, node):
        sample.append(others[places[(places >= 0) & (places < len(others))]])
        places -= len(others)
    return np.concatenate(sample)
