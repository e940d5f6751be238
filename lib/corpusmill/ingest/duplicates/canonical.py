"""Finding pages that have one canonical address, and nearly one text.

Many sites name one address on pages that have nothing in common, so the link alone merges nothing.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import contiguous, to_numpy
from corpusmill.corpus.tables import DOCUMENTS, SIGNATURES
from corpusmill.engine.relation import Source, group
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.duplicates import minhash
from corpusmill.ingest.duplicates.exact import shadowed
from corpusmill.ingest.row_status import SegmentStatus, keyed_segments
from corpusmill.ingest.web.url_variants import url_priority
from corpusmill.kernels.rows import Rows, best_of
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable

_LEAST_SIMILARITY = 0.6
_MOST_ROUNDS = 10


def is_shared(context: StageContext, segments: list[SegmentStatus]) -> bool:
    """Whether any two pages have one canonical address. If none do, no text needs a signature."""
    return bool(group(context, keyed_segments(segments, _addresses), _repeated))


def _addresses(status: SegmentStatus) -> Iterator[Rows]:
    rows = status.live_rows("canonical")
    yield Rows.of(pc.coalesce(rows["canonical"], rows["id"]))


def _repeated(rows: Rows) -> pa.Table:
    return rows.take(np.flatnonzero(~rows.key_starts())[:1]).table


def same_canonical(
    context: StageContext, segments: list[SegmentStatus], signatures: list[Output]
) -> list[ScratchRows]:
    sources = [
        Source(partial(_signed, each, own), 2 * each.segment[DOCUMENTS].rows)
        for each, own in zip(segments, signatures, strict=True)
    ]
    return group(context, sources, _statuses)


def _signed(status: SegmentStatus, signatures: Output) -> Iterator[Rows]:
    """Texts without words all have the same signature."""
    rows = status.live_rows("canonical")
    stored = StoredTable(status.segment.tables.storage, SIGNATURES, tuple(signatures.files)).read()
    own = stored["signature"].take(pc.index_in(rows["row"], contiguous(stored["row"])))
    yield Rows.of(
        pc.coalesce(rows["canonical"], rows["id"]),
        **{name: rows[name] for name in ("segment", "row", "id")},
        signature=own.fill_null(bytes(minhash.HASHES)),
        body=status.segment.body_digests()[to_numpy(rows["row"])],
    )


def _statuses(rows: Rows) -> pa.Table:
    """The page at the address, or else the cleanest, takes those like it. The rest try again."""
    rows = rows.take(np.flatnonzero(~rows.is_alone()))
    ids, places = rows.table["id"], np.arange(len(rows))
    if not len(rows):
        return shadowed(rows, ids, "canonical")
    merits = to_numpy(pc.equal(rows.keys, ids)), url_priority(ids), rows.byte_order_priority("id")
    signatures = minhash.as_matrix(rows.table["signature"])
    unplaced, leader = np.ones(len(rows), bool), places.copy()
    for _ in range(_MOST_ROUNDS):
        best = rows.best(unplaced, *merits)
        similar = unplaced & (minhash.similarity(signatures, signatures[best]) >= _LEAST_SIMILARITY)
        leader[similar] = best[similar]
        unplaced[similar] = False
    leader[unplaced] = best_of(rows.groups(rows["body"]), unplaced, *merits)[unplaced]
    at = np.flatnonzero(leader != places)
    return shadowed(rows.take(at), take(ids, leader[at]), "canonical")
