"""Verdicts on documents with different ids that are one page, or exact copies."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_arrow, to_numpy
from corpusmill.corpus.tables import DOCUMENTS, SHADOWED_STATE, STATES
from corpusmill.engine.relation import Source, group
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.row_status import Standing, verdict_table
from corpusmill.ingest.web.url_variants import cleanliness, variant_keys
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext


def same_page(context: StageContext, segments: list[Standing]) -> list[ScratchRows]:
    """Variants of one address that have one text. The cleanest address stands for them."""
    return _same_key(context, segments, _by_variant, "variant")


def same_text(context: StageContext, segments: list[Standing]) -> list[ScratchRows]:
    """The least id stands for them. Texts are compared by SHA-256, and need not be shuffled."""
    return _same_key(context, segments, _by_text, "text")


def _same_key(
    context: StageContext,
    segments: list[Standing],
    key: Callable[[Standing], Iterator[Rows]],
    reason: str,
) -> list[ScratchRows]:
    sources = [Source(partial(key, each), each.segment[DOCUMENTS].rows) for each in segments]
    return group(context, sources, partial(_verdicts, reason))


def _keyed(keys: Column, rows: pa.Table, merit: Array) -> Rows:
    return Rows.of(keys, segment=rows["segment"], row=rows["row"], id=rows["id"], merit=merit)


def _by_variant(segment: Standing) -> Iterator[Rows]:
    rows = segment.rows()
    texts = to_arrow(segment.segment.body_digests()[to_numpy(rows["row"])]).cast(pa.string())
    keys = pc.binary_join_element_wise(variant_keys(rows["id"]), texts, " ")
    rows = rows.filter(keys.is_valid())
    yield _keyed(keys.drop_null(), rows, cleanliness(rows["id"]))


def _by_text(segment: Standing) -> Iterator[Rows]:
    rows = segment.rows("text")
    rows = rows.filter(pc.match_substring_regex(rows["text"], r"\S"))
    digests = [
        hashlib.sha256(text).hexdigest() for text in rows["text"].cast(pa.binary()).to_pylist()
    ]
    yield _keyed(pa.array(digests, pa.string()), rows, np.zeros(len(rows), np.int64))


def _verdicts(reason: str, rows: Rows) -> pa.Table:
    best = rows.best(np.ones(len(rows), bool), rows["merit"], rows.earliness("id"))
    at = np.flatnonzero(best != np.arange(len(rows)))
    return shadowed(rows.take(at), take(rows.table["id"], best[at]), reason)


def shadowed(rows: Rows, representatives: Column, reason: Column | str) -> pa.Table:
    """Verdicts on rows that have `segment`, `row` and `id`."""
    columns = {name: rows.table[name] for name in ("segment", "row", "id")}
    state = STATES.index(SHADOWED_STATE)
    return verdict_table(len(rows), **columns, state=state, reason=reason, target=representatives)
