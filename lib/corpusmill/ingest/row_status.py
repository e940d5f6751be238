"""Row statuses: what a run has decided about each row that is not simply live.

Shuffles by id, address or text produce them, and they are then sent to the segments of their rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_arrow, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS, LINK_NAMES, LINKS, LIVE, State
from corpusmill.engine.relation import Source, for_segment, keyed, to_segments
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.kernels.rows import Rows
from corpusmill.pipeline.context import StageContext
from corpusmill.store.storage import Storage
from corpusmill.store.table import Table

ROW_STATUS = pa.schema(
    {
        "segment": pa.int32(),
        "row": pa.int32(),
        "state": pa.int8(),  # a State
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
COPY_REASONS = ("canonical", "variant", "text", "near")
"""The reasons of duplicates that have another id, which leads on to their representative."""
NOWHERE = -1
ROW_BITS = 32


def place_of(segment: Array | int, row: Array) -> Array:
    """One number for a row of a segment."""
    return np.asarray(segment, np.int64) << ROW_BITS | row


@cache
def no_statuses() -> pa.Table:
    """Most segments have none, and making an empty table takes as long as reading a small one."""
    return ROW_STATUS.empty_table()


def status_table(size: int, **columns: object) -> pa.Table:
    """Build row statuses. A column may be given as one value, and those left out are null."""

    def column(value: object, kind: pa.DataType) -> object:
        if isinstance(value, np.ndarray):
            return to_arrow(value, kind)
        if isinstance(value, pa.Array | pa.ChunkedArray):
            return value
        return pa.repeat(pa.scalar(value, kind), size)

    return pa.table([column(columns.get(f.name), f.type) for f in ROW_STATUS], ROW_STATUS)


@dataclass(frozen=True)
class SegmentStatus:
    """A segment, with the row statuses that this run has given it so far."""

    number: int
    segment: Segment
    saved: ScratchRows | None

    def row_statuses(self) -> pa.Table:
        batches = self.saved.batches() if self.saved else ()
        return pa.concat_tables([no_statuses(), *batches])

    def is_in(self, *states: State) -> Array:
        return np.isin(states_of(self.segment, self.row_statuses()), states)

    def live(self, also: Sequence[str] = ()) -> Array:
        """Whether each row is live, or is a duplicate for one of the reasons in `also`."""
        statuses = self.row_statuses()
        live = states_of(self.segment, statuses) == State.LIVE
        if also:
            duplicates = statuses.filter(pc.is_in(statuses["reason"], pa.array(also)))
            live[to_numpy(duplicates["row"])] = True
        return live

    def read(self, *columns: str) -> pa.Table:
        """All rows, with `segment`, `row`, `id` and these columns."""
        rows = self.segment[DOCUMENTS].read(["row", "id", *columns])
        return rows.append_column("segment", to_arrow(np.full(len(rows), self.number, np.int32)))

    def live_rows(self, *columns: str, also: Sequence[str] = ()) -> pa.Table:
        return self.read(*columns).filter(to_arrow(self.live(also)))

    def link_names(self) -> Column:
        """The ends of the links in force, as they are written and in their normal form."""
        names = self.segment[LINK_NAMES].read()
        if self.segment[DOCUMENTS].rows:  # all the links of an edge file are in force
            row, _, target = map(to_numpy, self.segment[LINKS].read().columns)
            in_force = self.is_in(State.LIVE, State.ATTACHED)[row]
            names = names.take(to_arrow(np.unique(target[in_force])))
        fallbacks = names["fallback"].filter(pc.not_equal(names["fallback"], ""))
        return pa.concat_arrays([contiguous(names["name"]), contiguous(fallbacks)])


def keyed_segments(
    segments: list[SegmentStatus],
    key: Callable[[SegmentStatus], Iterator[Rows]],
    table: Table = DOCUMENTS,
    per_row: int = 1,
) -> list[Source]:
    """A shuffle source for each segment. It has about `per_row` rows for each row of `table`."""
    return [Source(partial(key, each), per_row * each.segment[table].rows) for each in segments]


def segment_statuses(
    context: StageContext, segments: list[Segment], statuses: list[ScratchRows]
) -> list[SegmentStatus]:
    """Send each row status to its segment."""
    if not statuses:
        return [SegmentStatus(number, segment, None) for number, segment in enumerate(segments)]
    keep = partial(_keep, context.scratch)
    saved = to_segments(context, keyed(statuses, for_segment), range(len(segments)), keep)
    return [
        SegmentStatus(number, segment, saved[number]) for number, segment in enumerate(segments)
    ]


def _keep(scratch: Storage, number: int, statuses: pa.Table | None) -> ScratchRows | None:
    return None if statuses is None else save(scratch, [statuses.select(ROW_STATUS.names)])


def states_of(segment: Segment, statuses: pa.Table) -> Array:
    """The state of each row. One that borrows a title can be a duplicate too, which then counts."""
    states = np.full(segment[DOCUMENTS].rows, State.LIVE, np.int8)
    if segment[LIVE].rows:
        states[segment.deleted()] = State.DELETED
    np.maximum.at(states, to_numpy(statuses["row"]), to_numpy(statuses["state"]))
    return states
