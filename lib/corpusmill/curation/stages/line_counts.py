"""Count the live documents that hold each line, and tell each segment of those that repeat.

A segment sends each of its lines once, so that a footer costs a row for each segment and not for
each page. The counts do not depend on the threshold.
"""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from corpusmill.arrays import Array, run_starts, to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE
from corpusmill.curation.repetition import is_duplicate
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import LINE_COUNTS, LINES
from corpusmill.engine.scatter import ABSENT, Target, addressed, scatter
from corpusmill.engine.scratch import ScratchCounts
from corpusmill.engine.shuffle import KeyRange, hash_boundaries, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.rows import group_numbers
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import write_table

_SENT_BYTES = 40


def run(context: StageContext, settings: Settings) -> Output:
    executor, segments = context.executor, segments_with(context.inputs, LINES)
    boundaries = hash_boundaries(executor, _SENT_BYTES * context.inputs[LINES].rows)
    total = partial(_total, context.scratch)
    saved = shuffle_blocks(executor, Counts, _send, list(enumerate(segments)), boundaries, total)
    targets = [Target(segment, segment[LINES].rows) for segment in segments]
    written, _ = scatter(executor, partial(map, ScratchCounts.read), saved, targets, _write, 1)
    return Output([file for files in written for file in files])


def _live_lines(segment: Segment) -> tuple[Array, Array, list[Array]]:
    """Each live line's place in `lines`, a code that equal ones share, and its row and digest."""
    stored = segment[LINES].read(["is_blank", "row", "digest", "digest_end"])
    is_blank, *columns = map(to_numpy, stored.columns)
    places = np.flatnonzero(~is_blank & segment.live()[columns[0]])
    columns = [values[places] for values in columns]
    return places, group_numbers(*columns[1:]), columns


def _send(numbered: tuple[int, Segment]) -> Iterator[Counts]:
    number, segment = numbered
    _, codes, (rows, *digests) = _live_lines(segment)
    once = ~is_duplicate(rows, codes)
    yield Counts.of([*(half[once] for half in digests), np.full(once.sum(), number), codes[once]])


def _total(scratch: Storage, arrived: KeyRange[Counts]) -> list[ScratchCounts]:
    saved = []
    for rows in _whole_lines(arrived.chunks):
        digest, digest_end, segment, code, count = rows.T
        line = np.cumsum(run_starts(digest) | run_starts(digest_end)) - 1
        documents = np.bincount(line, count).astype(np.int64)[line]
        if (repeated := documents > 1).any():
            answers = addressed(segment[repeated], code[repeated], documents[repeated])
            saved.append(ScratchCounts.of(scratch, answers.rows))
    return saved


def _whole_lines(chunks: Iterable[Counts]) -> Iterator[Array]:
    """The rows in blocks that each have all those of their lines."""
    held = np.empty((0, 5), np.int64)
    for chunk in filter(len, chunks):
        rows = np.concatenate([held, chunk.rows])
        whole, held = np.split(rows, [rows[:, 0].searchsorted(rows[-1, 0])])
        yield whole
    yield held


def _write(segment: Segment, by_code: Array) -> list[DataFile]:
    places, codes, _ = _live_lines(segment)
    documents = by_code[codes, 0]
    repeated = documents != ABSENT
    storage = segment.tables.storage
    return write_table(
        storage, LINE_COUNTS, segment.name, line=places[repeated], documents=documents[repeated]
    )


STAGE = Stage(
    name="line_counts",
    version=1,
    reads=(LIVE, LINES),
    writes=(LINE_COUNTS,),
    run=run,
    switch=lambda settings: settings[FilterSettings].repeated_lines,
    also_sees=(FilterSettings,),
    unfiltered=True,
)
