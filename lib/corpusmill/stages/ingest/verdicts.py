"""A verdict says that a row is not simply live. They are made by key, and applied by segment."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.blocks.strings import take
from corpusmill.corpus.rewriting import amend_documents
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DELETED_STATE, DOCUMENTS, DUPLICATES, LIVE, LIVE_STATE, STATES
from corpusmill.spark.context import StageContext
from corpusmill.spark.relation import Saved, Source, for_segment, keyed, save, to_segments
from corpusmill.store.arrays import Array, to_arrow, to_numpy
from corpusmill.store.manifest import Output, content_fingerprint, reuse_part
from corpusmill.store.records import fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.writer import write_table

VERDICT = pa.schema(
    {
        "segment": pa.int32(),
        "row": pa.int32(),
        "state": pa.int8(),  # its place in STATES
        "id": pa.string(),
        "reason": pa.string(),  # why it is a duplicate; empty if it is none
        "target": pa.string(),  # its representative, or where it redirects to
        "title": pa.string(),  # a title that a live row takes from another
        "generation": pa.int32(),
        "requested": pa.bool_(),  # whether --delete named it
        "renamed": pa.bool_(),  # whether its segment has another id for it
    }
)


def verdict_table(size: int, **columns: object) -> pa.Table:
    """A column may be given as one value. Those left out are null."""

    def column(value: object, kind: pa.DataType) -> object:
        if isinstance(value, np.ndarray):
            return to_arrow(value, kind)
        return (
            value
            if isinstance(value, pa.Array | pa.ChunkedArray)
            else pa.repeat(pa.scalar(value, kind), size)
        )

    return pa.table([column(columns.get(field.name), field.type) for field in VERDICT], VERDICT)


@dataclass(frozen=True)
class Standing:
    """A segment, with the verdicts on it so far."""

    number: int
    segment: Segment
    verdicts: Saved | None

    def live(self) -> Array:
        tables = self.verdicts.batches() if self.verdicts else ()
        return _states(self.segment, pa.concat_tables([VERDICT.empty_table(), *tables])) == 0

    def rows(self, *columns: str) -> pa.Table:
        """The live rows with their `segment`, `row` and `id`."""
        rows = self.segment[DOCUMENTS].read(["row", "id", *columns])
        rows = rows.append_column("segment", to_arrow(np.full(len(rows), self.number, np.int32)))
        return rows.filter(to_arrow(self.live()))


def standing(
    context: StageContext, segments: list[Segment], verdicts: list[Saved]
) -> list[Standing]:
    saved: list[Saved | None] = [None] * len(segments)
    if verdicts:
        keep = partial(_keep, context.scratch)
        saved = to_segments(context, keyed(verdicts, for_segment), len(segments), keep)
    return [
        Standing(number, *pair) for number, pair in enumerate(zip(segments, saved, strict=True))
    ]


def _keep(scratch: Storage, number: int, verdicts: pa.Table | None) -> Saved | None:
    return None if verdicts is None else save(scratch, [verdicts.select(VERDICT.names)])


def _states(segment: Segment, verdicts: pa.Table) -> Array:
    """A row that borrows a title can be a duplicate as well, and then that counts."""
    states = np.full(segment[DOCUMENTS].rows, STATES.index(LIVE_STATE), np.int8)
    if segment[LIVE].rows:
        states[segment.deleted()] = STATES.index(DELETED_STATE)
    np.maximum.at(states, to_numpy(verdicts["row"]), to_numpy(verdicts["state"]))
    return states


def write_states(
    context: StageContext, segments: list[Segment], versions: list[Saved], copies: list[Source]
) -> list[tuple[Output, Saved | None]]:
    """For each segment its `live`, `duplicates` and `documents`, and the rows that came or went."""
    sources = [*keyed(versions, for_segment), *copies]
    return to_segments(
        context,
        sources,
        len(segments),
        partial(_write, context.scratch, context.change.generation, segments),
    )


def _write(
    scratch: Storage,
    generation: int,
    segments: list[Segment],
    number: int,
    arrived: pa.Table | None,
) -> tuple[Output, Saved | None]:
    segment, storage = segments[number], segments[number].tables.storage
    verdicts = VERDICT.empty_table() if arrived is None else arrived.sort_by("row")
    states = _states(segment, verdicts)
    live, was_live = states == STATES.index(LIVE_STATE), np.zeros(len(states), bool)
    generations = np.full(len(states), generation)
    if segment[LIVE].rows:
        was_live, generations = segment.live(), segment[LIVE].array("generation").copy()
    aged = verdicts.filter(verdicts["generation"].is_valid())
    generations[to_numpy(aged["row"])] = to_numpy(aged["generation"])
    columns = {"row": np.arange(len(states)), "state": take(pa.array(STATES), states)}
    files = write_table(storage, LIVE, segment.name, **columns, generation=generations)
    flipped = None
    if generation and (live != was_live).any():
        rows = segment[DOCUMENTS].read(["id", "digest"]).append_column("live", to_arrow(live))
        flipped = save(scratch, [rows.filter(to_arrow(live != was_live))])

    duplicates = verdicts.filter(pc.not_equal(verdicts["reason"], ""))
    if len(duplicates):
        places = segment[DOCUMENTS].read(["file", "position", "version"]).take(duplicates["row"])
        files += write_table(
            storage,
            DUPLICATES,
            id=duplicates["id"],
            representative=duplicates["target"],
            reason=duplicates["reason"],
            file=places["file"],
            position=places["position"],
            version=places["version"],
            generation=generations[to_numpy(duplicates["row"])],
        )
    documents = list(segment[DOCUMENTS].files)
    if len(titles := verdicts.filter(verdicts["title"].is_valid())):
        recipe = {
            "documents": content_fingerprint(documents),
            "titles": fingerprint(titles.select(["row", "title"]).to_pydict()),
        }
        documents = reuse_part(storage, "ingest", recipe, partial(_retitled, segment, titles)).files
    stats = {
        "live": int(live.sum()),
        "duplicate": len(duplicates),
        "deleted": int((states == STATES.index(DELETED_STATE)).sum()),
        "requested": int(was_live[to_numpy(aged.filter(aged["requested"])["row"])].sum()),
    }
    return Output([*documents, *files], stats), flipped


def _retitled(segment: Segment, titles: pa.Table) -> Output:
    """The segment again with borrowed titles filled in, so that no later stage needs to know."""

    def with_titles(rows: pa.Table, borrowed: pa.ChunkedArray) -> dict[str, object]:
        return {"title": pc.coalesce(borrowed, rows["title"])}

    return Output(amend_documents(segment, titles.select(["row", "title"]), with_titles))
