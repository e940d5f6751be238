"""A verdict says that a row is not simply live. They are made by key, and applied by segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_arrow, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import (
    ATTACHED_STATE,
    DELETED_STATE,
    DOCUMENTS,
    LINK_NAMES,
    LINKS,
    LIVE,
    LIVE_STATE,
    STATES,
)
from corpusmill.engine.relation import for_segment, keyed, to_segments
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.pipeline.context import StageContext
from corpusmill.store.storage import Storage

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
        "original": pa.int64(),  # of an open revisit, the place of its last resort; else null
    }
)
OF_ANOTHER_ID = ("canonical", "variant", "text", "near")
"""The reasons of duplicates whose names lead on to their representatives."""
NOWHERE = -1
ROW_BITS = 32


def place_of(segment: Array | int, row: Array) -> Array:
    """One number for a row of a segment."""
    return np.asarray(segment, np.int64) << ROW_BITS | row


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
    verdicts: ScratchRows | None

    def all_verdicts(self) -> pa.Table:
        tables = self.verdicts.batches() if self.verdicts else ()
        return pa.concat_tables([VERDICT.empty_table(), *tables])

    def is_in(self, *states: str) -> Array:
        return np.isin(
            states_of(self.segment, self.all_verdicts()), list(map(STATES.index, states))
        )

    def live(self) -> Array:
        return self.is_in(LIVE_STATE)

    def link_names(self) -> Column:
        """The ends of the links in force, as they are written and in their normal form."""
        names = self.segment[LINK_NAMES].read()
        if self.segment[DOCUMENTS].rows:  # all the links of an edge file are in force
            row, _, target = map(to_numpy, self.segment[LINKS].read().columns)
            in_force = self.is_in(LIVE_STATE, ATTACHED_STATE)[row]
            names = names.take(to_arrow(np.unique(target[in_force])))
        fallbacks = names["fallback"].filter(pc.not_equal(names["fallback"], ""))
        return pa.concat_arrays([contiguous(names["name"]), contiguous(fallbacks)])

    def rows(self, *columns: str, also: Sequence[str] = ()) -> pa.Table:
        """The live rows with their `segment`, `row` and `id`, and `also` duplicates by reason."""
        rows = self.segment[DOCUMENTS].read(["row", "id", *columns])
        rows = rows.append_column("segment", to_arrow(np.full(len(rows), self.number, np.int32)))
        wanted = self.live()
        if also:
            verdicts = self.all_verdicts()
            duplicates = verdicts.filter(pc.is_in(verdicts["reason"], pa.array(also)))
            wanted[to_numpy(duplicates["row"])] = True
        return rows.filter(to_arrow(wanted))


def standing(
    context: StageContext, segments: list[Segment], verdicts: list[ScratchRows]
) -> list[Standing]:
    saved: list[ScratchRows | None] = [None] * len(segments)
    if verdicts:
        keep = partial(_keep, context.scratch)
        saved = to_segments(context, keyed(verdicts, for_segment), len(segments), keep)
    return [
        Standing(number, *pair) for number, pair in enumerate(zip(segments, saved, strict=True))
    ]


def _keep(scratch: Storage, number: int, verdicts: pa.Table | None) -> ScratchRows | None:
    return None if verdicts is None else save(scratch, [verdicts.select(VERDICT.names)])


def states_of(segment: Segment, verdicts: pa.Table) -> Array:
    """A row that borrows a title can be a duplicate as well, and then that counts."""
    states = np.full(segment[DOCUMENTS].rows, STATES.index(LIVE_STATE), np.int8)
    if segment[LIVE].rows:
        states[segment.deleted()] = STATES.index(DELETED_STATE)
    np.maximum.at(states, to_numpy(verdicts["row"]), to_numpy(verdicts["state"]))
    return states
