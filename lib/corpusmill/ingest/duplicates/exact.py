"""Finding documents with different ids that are one page, or exact copies."""

import hashlib
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_arrow, to_numpy
from corpusmill.corpus.tables import State
from corpusmill.engine.relation import group
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.row_status import SegmentStatus, keyed_segments, status_table
from corpusmill.ingest.web.url_variants import url_priority, variant_keys
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext


def same_page(context: StageContext, segments: list[SegmentStatus]) -> list[ScratchRows]:
    """Find variants of one address that have one text. The cleanest address stands for them."""
    return group(context, keyed_segments(segments, _by_variant), partial(_statuses, "variant"))


def same_text(context: StageContext, segments: list[SegmentStatus]) -> list[ScratchRows]:
    """Find equal texts by SHA-256, so that none is shuffled. The least id stands for them."""
    return group(context, keyed_segments(segments, _by_text), partial(_statuses, "text"))


def _keyed(keys: Column, rows: pa.Table, merit: Array) -> Rows:
    return Rows.of(keys, segment=rows["segment"], row=rows["row"], id=rows["id"], merit=merit)


def _by_variant(status: SegmentStatus) -> Iterator[Rows]:
    rows = status.live_rows()
    texts = to_arrow(status.segment.body_digests()[to_numpy(rows["row"])]).cast(pa.string())
    keys = pc.binary_join_element_wise(variant_keys(rows["id"]), texts, " ")
    rows = rows.filter(keys.is_valid())
    yield _keyed(keys.drop_null(), rows, url_priority(rows["id"]))


def _by_text(status: SegmentStatus) -> Iterator[Rows]:
    rows = status.live_rows("text")
    rows = rows.filter(pc.match_substring_regex(rows["text"], r"\S"))
    texts = rows["text"].cast(pa.binary()).to_pylist()
    digests = [hashlib.sha256(text).hexdigest() for text in texts]
    yield _keyed(pa.array(digests, pa.string()), rows, np.zeros(len(rows), np.int64))


def _statuses(reason: str, rows: Rows) -> pa.Table:
    best = rows.best(np.ones(len(rows), bool), rows["merit"], rows.byte_order_priority("id"))
    at = np.flatnonzero(best != np.arange(len(rows)))
    return shadowed(rows.take(at), take(rows.table["id"], best[at]), reason)


def shadowed(rows: Rows, representatives: Column, reason: Column | str) -> pa.Table:
    """Give the status of a duplicate to rows that have `segment`, `row` and `id`."""
    columns = {name: rows.table[name] for name in ("segment", "row", "id")}
    state = State.SHADOWED
    return status_table(len(rows), **columns, state=state, reason=reason, target=representatives)
