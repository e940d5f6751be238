"""Verdicts on documents with different ids that are exact copies. The least id stands for them."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.blocks.rows import Rows
from corpusmill.blocks.strings import take
from corpusmill.corpus.tables import DOCUMENTS, SHADOWED_STATE, STATES
from corpusmill.spark.context import StageContext
from corpusmill.spark.relation import Saved, Source, group
from corpusmill.stages.ingest.verdicts import Standing, verdict_table
from corpusmill.store.arrays import Column, to_numpy


def same_canonical(context: StageContext, segments: list[Standing]) -> list[Saved]:
    """The page that has the address stands for those that name it."""
    return _same_key(context, segments, _by_canonical, "canonical")


def same_text(context: StageContext, segments: list[Standing]) -> list[Saved]:
    """Texts are compared by their SHA-256, so that they need not be shuffled."""
    return _same_key(context, segments, _by_text, "text")


def _same_key(
    context: StageContext,
    segments: list[Standing],
    key: Callable[[Standing], Iterator[Rows]],
    reason: str,
) -> list[Saved]:
    sources = [Source(partial(key, each), each.segment[DOCUMENTS].rows) for each in segments]
    return group(context, sources, partial(_verdicts, reason))


def _keyed(keys: Column, rows: pa.Table) -> Rows:
    return Rows.of(keys, segment=rows["segment"], row=rows["row"], id=rows["id"])


def _by_canonical(segment: Standing) -> Iterator[Rows]:
    rows = segment.rows("canonical")
    yield _keyed(pc.coalesce(rows["canonical"], rows["id"]), rows)


def _by_text(segment: Standing) -> Iterator[Rows]:
    rows = segment.rows("text")
    rows = rows.filter(pc.match_substring_regex(rows["text"], r"\S"))
    digests = [
        hashlib.sha256(text).hexdigest() for text in rows["text"].cast(pa.binary()).to_pylist()
    ]
    yield _keyed(pa.array(digests, pa.string()), rows)


def _verdicts(reason: str, rows: Rows) -> pa.Table:
    named = to_numpy(pc.equal(rows.keys, rows.table["id"]))
    best = rows.best(np.ones(len(rows), bool), named, rows.earliness("id"))
    at = np.flatnonzero(best != np.arange(len(rows)))
    return shadowed(rows.take(at), take(rows.table["id"], best[at]), reason)


def shadowed(rows: Rows, representatives: Column, reason: Column | str) -> pa.Table:
    """Verdicts on rows that have `segment`, `row` and `id`."""
    columns = {name: rows.table[name] for name in ("segment", "row", "id")}
    state = STATES.index(SHADOWED_STATE)
    return verdict_table(len(rows), **columns, state=state, reason=reason, target=representatives)
