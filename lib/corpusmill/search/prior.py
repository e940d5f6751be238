"""PageRank as evidence that is the same for every query."""

import math

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.graph.reader import require_links
from corpusmill.graph.tables import DOCUMENT_NODES, NODES, PAGERANK
from corpusmill.index.reader import IndexReader
from corpusmill.store.snapshot import Snapshot


class PagerankPrior:
    """Adds weight x ln(1 + n x PageRank). A document that the ranks do not know yet gets 0."""

    def __init__(self, snapshot: Snapshot, index: IndexReader, weight: float) -> None:
        require_links(snapshot, "there is no PageRank to use as a prior")
        self._index, self._weight = index, weight
        self._tables = snapshot.tables("pagerank", "graph")
        self._ranks = self._tables[PAGERANK]
        self.max_score = weight * math.log1p(self._ranks.rows)
        snapshot.warn_if_behind("pagerank")

    def scores(self, documents: Array) -> Array:
        ranks = np.zeros(len(documents))
        if len(documents):
            nodes = self._index.per_document(self._nodes_of, documents)
            groups, at = np.divmod(nodes, PAGERANK.group_rows)
            for group in np.unique(groups[nodes >= 0]).tolist():
                values = self._index.cache.keep((PAGERANK.name, group), self._read_group, group)
                ranks[groups == group] = values[at[groups == group]]
        return self._weight * np.log1p(self._ranks.rows * ranks)

    def _read_group(self, group: int) -> Array:
        size = PAGERANK.group_rows
        return to_numpy(self._ranks.slice(group * size, (group + 1) * size, ["pagerank"])[0])

    def _nodes_of(self, segment: Segment) -> Array:
        stored = self._tables[DOCUMENT_NODES].part(segment.name)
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
