"""Verdicts on the records that share an id. Only ids cross the shuffle, never text."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.blocks.radix import sort_order
from corpusmill.blocks.rows import Rows
from corpusmill.blocks.strings import take
from corpusmill.corpus import history
from corpusmill.corpus.document import Kind
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import (
    ATTACHED_STATE,
    DELETED_STATE,
    DOCUMENTS,
    LIVE,
    LIVE_STATE,
    SHADOWED_STATE,
    STATES,
    TOMBSTONES,
)
from corpusmill.corpus.versions import EPOCH_MICROSECONDS, UNDATED, rule
from corpusmill.sources.files import SourceFile
from corpusmill.sources.id_lists import read_ids
from corpusmill.spark.context import StageContext
from corpusmill.spark.relation import Saved, Source, by_key, save
from corpusmill.spark.shuffle import KeyRange
from corpusmill.stages.ingest.verdicts import verdict_table
from corpusmill.store.arrays import Array, Column, to_arrow, to_numpy
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter

_NUMBERS = ("segment", "row", "kind", "date", "generation", "file", "position", "version")


def superseded(
    context: StageContext, segments: list[Segment], files: list[str], tombstones: StoredTable
) -> tuple[list[Saved], list[Output]]:
    """The verdicts, and the tombstones from now on. `files` are all inputs, sorted."""
    change = context.change
    withdrawn = set(change.withdrawn)
    listed = pa.table(
        {
            "file": pa.array(files, pa.string()),
            "withdrawn": pa.array([f in withdrawn for f in files], pa.bool_()),
        }
    )
    sources = [
        Source(partial(_records, listed, change.generation, *item), item[1][DOCUMENTS].rows)
        for item in enumerate(segments)
    ]
    sources += [
        Source(partial(_tombstones, tombstones.only([f])), f.rows) for f in tombstones.files
    ]
    if change.delete:
        sources.append(Source(partial(_requests, change.delete), change.delete.size_bytes // 16))
    results = by_key(context, sources, partial(_judge, context.storage, context.scratch))
    return [saved for saved, _ in results if saved], [output for _, output in results]


def _rows(ids: Column, role: object, said: Column | None = None, **numbers: object) -> Rows:
    """All rows of the shuffle have the same columns."""
    columns = {name: np.full(len(ids), numbers.get(name, 0), np.int64) for name in _NUMBERS}
    texts = pa.nulls(len(ids), pa.string()) if said is None else said
    return Rows.of(ids, role=np.full(len(ids), role, np.int8), said=texts, **columns)


def _records(files: pa.Table, generation: int, number: int, segment: Segment) -> Iterator[Rows]:
    names = ["id", "row", "kind", "date", "title", "canonical", "file", "position", "version"]
    rows = segment[DOCUMENTS].read(names)
    generations = np.full(len(rows), generation)
    if is_old := segment[LIVE].rows > 0:
        kept = ~segment.deleted()
        rows, generations = rows.filter(to_arrow(kept)), segment[LIVE].array("generation")[kept]
    kind, file = to_numpy(rows["kind"]), to_numpy(pc.index_in(rows["file"], files["file"].chunk(0)))
    said = pc.if_else(to_arrow(kind == Kind.METADATA), rows["title"], rows["canonical"])
    yield _rows(
        rows["id"],
        np.where(to_numpy(files["withdrawn"])[file] & is_old, history.WITHDRAWN, history.RECORD),
        pc.if_else(to_arrow(kind > Kind.EXTRACT), said, None),
        segment=number,
        kind=kind,
        date=to_numpy(pc.add(rows["date"].cast(pa.int64()), EPOCH_MICROSECONDS).fill_null(UNDATED)),
        generation=generations,
        file=file,
        **{name: to_numpy(rows[name]) for name in ("row", "position", "version")},
    )


def _tombstones(stored: StoredTable) -> Iterator[Rows]:
    for rows in stored.batches():
        yield _rows(rows["id"], history.TOMBSTONE, version=to_numpy(rows["version"]))


def _requests(file: SourceFile) -> Iterator[Rows]:
    return (_rows(ids, history.REQUEST) for ids in read_ids(file))


def _judge(
    storage: Storage, scratch: Storage, arrived: KeyRange[Rows]
) -> tuple[Saved | None, Output]:
    unknown: list[str] = []
    stats = {"unknown": 0}
    with TableWriter(storage, TOMBSTONES) as tombstones:

        def verdicts() -> Iterator[pa.Table]:
            for rows in arrived.chunks:
                role = rows["role"]
                deleted, generation = history.recall(rows)
                buried = (rows.best(role == history.REQUEST) >= 0) & (role <= history.WITHDRAWN)
                dead = rows.take(np.flatnonzero(buried | (role == history.TOMBSTONE)))
                tombstones.append(id=dead.keys, version=dead["version"])
                strangers = np.flatnonzero(
                    rows.key_starts() & (rows.best(role != history.REQUEST) < 0)
                )
                stats["unknown"] += len(strangers)
                unknown.extend(take(rows.keys, strangers[: 3 - len(unknown)]).to_pylist())
                yield _verdicts(rows, (role == history.RECORD) & ~deleted, buried, generation)

        saved = save(scratch, verdicts())
    return saved, Output(tombstones.files, {**stats, "examples": unknown})


def _verdicts(rows: Rows, present: Array, buried: Array, generation: Array) -> pa.Table:
    order = np.empty(len(rows), np.int64)
    order[sort_order(generation, rows["file"], rows["position"], rows["row"])] = np.arange(
        len(rows)
    )
    ruling = rule(rows, present, order)
    plain = ruling.live & (ruling.title_from < 0) & (generation == rows["generation"])
    at = np.flatnonzero(~plain & (rows["role"] <= history.WITHDRAWN))
    some, live, attached, retired = (
        rows.take(at),
        ruling.live[at],
        ruling.attached[at],
        ruling.retired[at],
    )
    duplicate = present[at] & ~live & (some["kind"] <= Kind.EXTRACT)
    redirect = attached & (some["kind"] != Kind.METADATA)
    representative = pc.if_else(to_arrow(duplicate & ~retired), some.keys, None)
    titles = take(rows.table["said"], np.maximum(ruling.title_from[at], 0))
    states = {LIVE_STATE: live, ATTACHED_STATE: attached, SHADOWED_STATE: present[at]}
    return verdict_table(
        len(at),
        segment=some["segment"],
        row=some["row"],
        state=np.select(
            list(states.values()), list(map(STATES.index, states)), STATES.index(DELETED_STATE)
        ),
        id=some.keys,
        reason=take(pa.array(["", "id", "retired"]), duplicate * (1 + retired)),
        target=pc.if_else(to_arrow(redirect), some.table["said"], representative),
        title=pc.if_else(to_arrow(ruling.title_from[at] >= 0), titles, None),
        generation=generation[at],
        requested=buried[at],
    )
