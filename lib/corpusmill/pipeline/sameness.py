"""Whether two builds of one corpus hold the same tables, however they are cut into files."""

import numpy as np
import pyarrow as pa

from corpusmill.config import Settings
from corpusmill.corpus.tables import VOCABULARY
from corpusmill.graph import citation_tables as citations
from corpusmill.graph.levels import LEVELS
from corpusmill.graph.pagerank import may_start_warm
from corpusmill.graph.tables import DOCUMENT_NODES, WEIGHTED_EDGES
from corpusmill.index.tables import ANCHOR_LENGTHS, ANCHOR_POSTINGS, IDF, NORMS
from corpusmill.lm.tables import LM_TABLES, NGRAMS
from corpusmill.store.arrays import to_numpy
from corpusmill.store.reader import StoredTable
from corpusmill.vectors.tables import COOCCURRENCE, PPMI

CORPUS_WIDE = (
    IDF,
    NORMS,
    ANCHOR_POSTINGS,
    ANCHOR_LENGTHS,
    VOCABULARY,
    *NGRAMS.values(),
    *LM_TABLES,
    COOCCURRENCE,
    PPMI,
    DOCUMENT_NODES,
    WEIGHTED_EDGES,
    *(table for level in LEVELS.values() for table in level.tables),
    citations.OUT_LINKS,
    citations.IN_LINKS,
    citations.DOCUMENT_HOSTS,
    citations.COCITATION,
    citations.COUPLING,
    citations.IMPACT,
)
_IN_STRIPES = (WEIGHTED_EDGES, *(level.edges for level in LEVELS.values()))
_MIX = np.uint64(0x9E3779B97F4A7C15)


def warm_start_bound(settings: Settings) -> float:
    """How far a warm start may land from a cold one, in L1."""
    pagerank = settings.pagerank
    warm = may_start_warm(pagerank)
    return 1e-12 + (
        2 * pagerank.damping / (1 - pagerank.damping) * pagerank.tolerance if warm else 1e-9
    )


def difference(pagerank_bound: float, pair: tuple[StoredTable, StoredTable]) -> str | None:
    old, new = pair
    name = old.table.name
    if old.rows != new.rows:
        return f"{name} has {old.rows:,} rows, and a rebuild {new.rows:,}"
    if old.table in _IN_STRIPES:  # their order depends on the stripes
        return None if _edge_sum(old) == _edge_sum(new) else f"{name} differ from a rebuild's"
    distance, step = 0.0, 1 << 20
    for start in range(0, old.rows, step):
        ours, theirs = old.slice(start, start + step), new.slice(start, start + step)
        for field in ours.schema:
            if field.name == "pagerank":
                distance += np.abs(to_numpy(ours["pagerank"]) - to_numpy(theirs["pagerank"])).sum()
            elif not _same(ours[field.name], theirs[field.name]):
                return f"{name}.{field.name} differs from a rebuild's, from row {start:,} on"
    return (
        f"pagerank is {distance:.2g} from a rebuild's, in L1" if distance > pagerank_bound else None
    )


def _same(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> bool:
    if pa.types.is_floating(ours.type):
        return np.allclose(to_numpy(ours), to_numpy(theirs), rtol=1e-9, atol=1e-12)
    return ours.equals(theirs)


def _edge_sum(edges: StoredTable) -> int:
    total = 0
    for rows in edges.batches():
        mixed = np.zeros(len(rows), np.uint64)
        for column in rows.columns:
            mixed = (mixed + to_numpy(column).view(np.uint64)) * _MIX
        total += int((mixed ^ mixed >> np.uint64(29)).sum())
    return total % (1 << 64)
