"""Reading the links around some nodes, and no others."""

import random
from collections.abc import Iterable, Iterator

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import InputError
from corpusmill.graph.citation_tables import DOCUMENT_HOSTS, IN_LINKS, OUT_LINKS
from corpusmill.graph.reader import require_links
from corpusmill.graph.tables import NODES
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.words import well_formed


class Neighbours:
    def __init__(self, snapshot: Snapshot) -> None:
        require_links(snapshot, "no node has neighbours")
        self._tables = tables = snapshot.tables("adjacency", "graph")
        self.into, self.out_of = tables[IN_LINKS], tables[OUT_LINKS]
        self.several_hosts: bool = snapshot.manifest("adjacency").output.stats["several_hosts"]
        snapshot.warn_if_behind("adjacency")

    def nodes(self, ids: Iterable[str]) -> dict[str, int]:
        """Those that the graph has."""
        stored = self._tables[NODES]
        return {id: row["node"] for id in ids for row in stored.lookup(id, columns=["node"])}

    def node(self, id: str) -> int:
        for node in self.nodes([well_formed(id)]).values():
            return node
        raise InputError(f"the graph of {self.into.storage.location} has no node {id!r}")

    def ids(self, nodes: Array) -> list[str]:
        return self._tables[NODES].values("id", nodes)

    def hosts(self, ids: list[str]) -> list[str | None]:
        """Of ids in order."""
        from corpusmill.graph.host_names import reversed_host  # its libraries are slow to load

        found = {id: reversed_host(id) for id in ids}
        unknown = np.array([id for id, host in found.items() if not host], object)
        for rows in self._tables[DOCUMENT_HOSTS].scan_near(unknown):
            found.update(zip(rows["id"].to_pylist(), rows["host"].to_pylist(), strict=True))
        return [found[id] for id in ids]


def links_of(stored: StoredTable, nodes: Array) -> Iterator[tuple[Array, Array]]:
    """The rows of these sorted nodes, a row group at a time."""
    for rows in stored.scan_near(nodes):
        node, other = map(to_numpy, rows.columns)
        wanted = nodes.take(nodes.searchsorted(node), mode="clip") == node
        yield node[wanted], other[wanted]


def others_of(stored: StoredTable, nodes: Array) -> Array:
    """The distinct nodes at the other end."""
    return np.unique(np.concatenate([nodes[:0], *(other for _, other in links_of(stored, nodes))]))


def sample_of(stored: StoredTable, node: int, most: int, seed: str) -> Array:
    """Of a long list, it reads only the row groups at its ends and those of the sample."""
    if stored.mask:
        others = others_of(stored, np.array([node])).tolist()
        return np.array(
            sorted(random.Random(seed).sample(others, min(most, len(others)))), np.int64
        )
    groups = list(stored.groups_between((node,), (node,)))
    if not groups:
        return np.empty(0, np.int64)
    file, size = groups[0][0], stored.table.group_rows  # one file holds all of a node's rows
    (_, first), (_, last) = groups[0], groups[-1]
    start = first * size + int(to_numpy(stored.group(file, first)[0]).searchsorted(node))
    stop = last * size + int(to_numpy(stored.group(file, last)[0]).searchsorted(node, "right"))
    rows = random.Random(seed).sample(range(start, stop), min(most, stop - start))
    return np.array(stored.only([file]).values("other", np.array(sorted(rows))), np.int64)
