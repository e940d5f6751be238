"""Finding near duplicates by locality-sensitive hashing.

Documents that share a band of their signatures meet in a bucket, where each is compared with the
one of least id alone. So the work is linear in the size of a cluster. A document gives way only to
one that stays, so no chain of small differences joins unlike documents; those whose match gave way
itself try again in the next round.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import contiguous, to_arrow, to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS, SIGNATURES
from corpusmill.engine.relation import Source, group, keyed
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.duplicates import minhash
from corpusmill.ingest.duplicates.exact import shadowed
from corpusmill.ingest.row_status import SegmentStatus, segment_statuses
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter

_MOST_ROUNDS = 10
_BANDS = 16


def sign(context: StageContext, segments: list[Segment]) -> list[Output]:
    """Make the signatures of each segment, or reuse them if its documents are unchanged."""
    texts = Tables(context.storage, tuple(f for s in segments for f in s[DOCUMENTS].files))
    config = {"signatures": minhash.HASHES}
    return context.map_segments(_sign, segments_with(texts, DOCUMENTS), config)


def _sign(segment: Segment) -> Output:
    with TableWriter(segment.tables.storage, SIGNATURES, segment.name) as writer:
        for rows in segment[DOCUMENTS].batches(["row", "text"]):
            has_words, signatures = minhash.signatures(contiguous(rows["text"]))
            buffers = [None, pa.py_buffer(signatures)]
            packed = pa.Array.from_buffers(pa.binary(minhash.HASHES), len(has_words), buffers)
            writer.append(row=to_numpy(rows["row"])[has_words], signature=packed)
    return Output(writer.files)


def near_duplicates(
    context: StageContext,
    segments: list[Segment],
    signatures: list[Output],
    earlier: list[ScratchRows],
    threshold: float,
) -> list[ScratchRows]:
    stored = [StoredTable(context.storage, SIGNATURES, tuple(part.files)) for part in signatures]
    found: list[ScratchRows] = []
    for _ in range(_MOST_ROUNDS):
        current = segment_statuses(context, segments, earlier + found)
        sources = [
            Source(partial(_buckets, threshold, each, own), 2 * _BANDS * own.rows)
            for each, own in zip(current, stored, strict=True)
        ]
        matches = group(context, sources, partial(_matches, threshold))
        if not matches:
            break
        stable = group(context, keyed(matches, _by_leader) + keyed(matches, _by_follower), _stable)
        found += group(context, keyed(stable, _by_follower), _first_leader)
    return found


def _buckets(threshold: float, status: SegmentStatus, stored: StoredTable) -> Iterator[Rows]:
    live, ids = status.live(), status.segment[DOCUMENTS].read(["id"])["id"]
    for batch in stored.batches():
        rows = batch.filter(to_arrow(live[to_numpy(batch["row"])]))
        if len(rows):
            keys = minhash.band_keys(minhash.as_matrix(rows["signature"]), threshold)
            each = rows.take(to_arrow(np.tile(np.arange(len(rows)), len(keys))))
            yield Rows.of(
                pa.concat_arrays(keys),
                segment=np.full(len(each), status.number, np.int32),
                row=each["row"],
                id=ids.take(each["row"]),
                signature=each["signature"],
            )


def _matches(threshold: float, rows: Rows) -> pa.Table:
    rows = rows.take(np.flatnonzero(~rows.is_alone()))
    at = leaders = np.empty(0, np.int64)
    if len(rows):
        leaders = rows.best(np.ones(len(rows), bool), rows.byte_order_priority("id"))
        signatures = minhash.as_matrix(rows.table["signature"])
        similar = minhash.similarity(signatures, signatures[leaders]) >= threshold
        at = np.flatnonzero(similar & (leaders != np.arange(len(rows))))
    followers = rows.take(at).table.select(["segment", "row", "id"])
    return followers.append_column("leader", take(rows.table["id"], leaders[at]))


def _by(name: str, matches: pa.Table) -> Rows:
    return Rows.of(matches[name], **{c: matches[c] for c in ("segment", "row", "id", "leader")})


_by_leader, _by_follower = partial(_by, "leader"), partial(_by, "id")


def _stable(rows: Rows) -> pa.Table:
    """The matches whose leader follows nobody."""
    follows = rows.best(to_numpy(pc.equal(rows.keys, rows.table["id"])))
    return rows.take(np.flatnonzero(follows < 0)).table


def _first_leader(rows: Rows) -> pa.Table:
    best = rows.take(
        np.unique(rows.best(np.ones(len(rows), bool), rows.byte_order_priority("leader")))
    )
    return shadowed(best, best.table["leader"], "near")
