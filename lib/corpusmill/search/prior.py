"""Evidence that is the same for every query: a rank from links, or a number in a field."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.graph.levels import DOMAIN, HOST, PAGE, Level
from corpusmill.graph.reader import MEASURES, level_tables, stage_of
from corpusmill.graph.tables import DOCUMENT_NODES, EDGES, NODES
from corpusmill.index.reader import IndexReader
from corpusmill.search.settings import PRIORS
from corpusmill.store.snapshot import Snapshot

_LINK_PRIORS = [(PAGE, "pagerank"), (PAGE, "in-degree"), (HOST, "pagerank"), (DOMAIN, "pagerank")]
_ADDRESSES_KEPT = 1 << 16


@dataclass(frozen=True)
class Prior:
    name: str
    values: Callable[[Array], Array]
    """For one or more sorted documents, in units of the mean. An unknown document has 0."""
    pivot: float

    def saturated(self, documents: Array) -> Array:
        """Map the values to the range from 0 to 1, with a half at the pivot."""
        values = self.values(documents)
        return values / (values + self.pivot)


def open_prior(snapshot: Snapshot, index: IndexReader, name: str, pivot: float) -> Prior:
    for known, (level, measure) in zip(PRIORS, _LINK_PRIORS, strict=True):
        if _plain(name) == _plain(known):
            return Prior(known, _NodeValues(snapshot, index, level, measure), pivot)
    from corpusmill.search.expressions import FieldValues  # DuckDB takes time to import

    return Prior(name, FieldValues(index, name), pivot)


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


class _NodeValues:
    """A measure of each document's node, or of that of its host or domain."""

    def __init__(self, snapshot: Snapshot, index: IndexReader, level: Level, measure: str) -> None:
        stage = stage_of(measure, level.name)
        self._tables = level_tables(snapshot, level, stage, "links give no prior")
        self._index, self._level, self._column = index, level, MEASURES[measure].column
        self._stored = self._tables[MEASURES[measure].table(level)]
        total = self._tables[EDGES].rows if measure == "in-degree" else 1
        self._scale = self._stored.rows / max(total, 1)
        self._node_above = lru_cache(_ADDRESSES_KEPT)(self._find_node_above)
        snapshot.warn_if_behind(stage)

    def __call__(self, documents: Array) -> Array:
        if self._level is PAGE:
            nodes = self._index.segments.values(self._nodes_of, documents)
        else:
            addresses = self._index.stored_fields(("id", "url"), documents.tolist())
            nodes = np.array([self._node_above(id, url) for id, url in addresses])
        values = np.zeros(len(documents))
        groups, at = np.divmod(nodes, self._stored.table.group_rows)
        for group in np.flatnonzero(np.bincount(groups + 1)[1:]).tolist():
            key, here = (self._stored.table.name, group), groups == group
            values[here] = self._index.cache.keep(key, self._read_group, group)[at[here]]
        return values

    def _read_group(self, group: int) -> Array:
        size = self._stored.table.group_rows
        rows = self._stored.slice(group * size, (group + 1) * size, [self._column])
        return self._scale * to_numpy(rows[0])

    def _find_node_above(self, id: str, url: str) -> int:
        from corpusmill.graph.host_names import domain_of, reverse, reversed_document_host

        name = reversed_document_host(id, url)
        if name is None:
            return -1
        if self._level is DOMAIN:
            name = reverse(domain_of(reverse(name)))
        found = self._index.cache.lookup(
            self._tables[self._level.nodes], name, ("reversed", "node")
        )
        return found[0][0] if found else -1

    def _nodes_of(self, segment: Segment) -> Array:
        stored = self._tables.part(segment.name)[DOCUMENT_NODES]
        if stored.rows:
            return stored.array("node")
        # The ranks are behind, and older than this segment: its ids must be looked for.
        import pyarrow.compute as pc

        ids = segment[DOCUMENTS].read(["id"])["id"]
        nodes = np.full(len(ids), -1)
        for rows in self._tables[NODES].batches(["node", "id"], groups_at_once=64):
            at = to_numpy(pc.index_in(ids, rows["id"].combine_chunks()).fill_null(-1))
            nodes[at >= 0] = to_numpy(rows["node"])[at[at >= 0]]
        return nodes
