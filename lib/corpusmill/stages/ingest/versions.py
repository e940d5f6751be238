"""Verdicts on the records that share an id. Only ids cross the shuffle, never text."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.blocks.rows import Rows
from corpusmill.blocks.strings import take
from corpusmill.corpus.document import Kind
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import ATTACHED_STATE, DOCUMENTS, LIVE_STATE, SHADOWED_STATE, STATES
from corpusmill.corpus.versions import EPOCH_MICROSECONDS, UNDATED, rule
from corpusmill.spark.context import StageContext
from corpusmill.spark.relation import Saved, Source, group
from corpusmill.stages.ingest.verdicts import verdict_table
from corpusmill.store.arrays import to_arrow, to_numpy


def superseded(context: StageContext, segments: list[Segment]) -> list[Saved]:
    sources = [
        Source(partial(_versions, *item), item[1][DOCUMENTS].rows) for item in enumerate(segments)
    ]
    return group(context, sources, _verdicts)


def _versions(number: int, segment: Segment) -> Iterator[Rows]:
    rows = segment[DOCUMENTS].read(["id", "row", "kind", "date", "title", "canonical"])
    kind = to_numpy(rows["kind"])
    said = pc.if_else(to_arrow(kind == Kind.METADATA), rows["title"], rows["canonical"])
    yield Rows.of(
        rows["id"],
        segment=np.full(len(rows), number, np.int32),
        row=rows["row"],
        kind=kind,
        date=pc.add(rows["date"].cast(pa.int64()), EPOCH_MICROSECONDS).fill_null(UNDATED),
        # Segments and their rows are in the order of file path and position.
        order=number << 32 | to_numpy(rows["row"]).astype(np.int64),
        said=pc.if_else(to_arrow(kind > Kind.EXTRACT), said, None),
    )


def _verdicts(rows: Rows) -> pa.Table:
    ruling = rule(rows)
    at = np.flatnonzero(~ruling.live | (ruling.title_from >= 0))
    some, live, attached, retired = (
        rows.take(at),
        ruling.live[at],
        ruling.attached[at],
        ruling.retired[at],
    )
    duplicate = ~live & (some["kind"] <= Kind.EXTRACT)
    redirect = attached & (some["kind"] != Kind.METADATA)
    states = [STATES.index(state) for state in (LIVE_STATE, ATTACHED_STATE, SHADOWED_STATE)]
    representative = pc.if_else(to_arrow(duplicate & ~retired), some.keys, None)
    titles = take(rows.table["said"], np.maximum(ruling.title_from[at], 0))
    return verdict_table(
        len(at),
        segment=some["segment"],
        row=some["row"],
        state=np.select([live, attached], states[:2], states[2]),
        id=some.keys,
        reason=take(pa.array(["", "id", "retired"]), duplicate * (1 + retired)),
        target=pc.if_else(to_arrow(redirect), some.table["said"], representative),
        title=pc.if_else(to_arrow(live), titles, None),
    )
