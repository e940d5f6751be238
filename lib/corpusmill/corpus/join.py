"""Joins by a string key, between the rows of segments and values that are stored elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.engine.dense_ids import NO_CODE, listed
from corpusmill.engine.executor import Result
from corpusmill.engine.relation import Source, group
from corpusmill.engine.scatter import Target, addressed, scatter
from corpusmill.engine.scratch import ScratchRows
from corpusmill.engine.workspace import Workspace
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.rows import Rows
from corpusmill.store.reader import StoredTable
from corpusmill.store.table import Table


def keyed_files(stored: StoredTable, key: Callable[[pa.Table], Rows]) -> list[Source]:
    """A shuffle source for each file of a table, as `keyed` gives for scratch rows."""
    return [Source(partial(_keyed, file, key), file.rows) for file in stored.each_file()]


def _keyed(stored: StoredTable, key: Callable[[pa.Table], Rows]) -> Iterator[Rows]:
    return map(key, stored.batches())


def known(strings: Column, values: Array) -> Rows:
    """Distinct strings, each with a non-negative value."""
    return listed(strings, 0, NO_CODE, values)


def look_up(
    workspace: Workspace,
    sources: Sequence[Source],
    segments: Sequence[Segment],
    asking: Table,
    receive: Callable[[Segment, Array], Result],
) -> list[Result]:
    """Call `receive` with each segment and a value for each of its rows in `asking`; -1 if none.

    The sources hold what is `known`, and the rows that ask, `listed` by segment and row number.
    """
    targets = [Target(segment, segment[asking].rows) for segment in segments]
    deliver = partial(_deliver, receive)
    answers = group(workspace, sources, _answer)
    return scatter(workspace.executor, _addressed, answers, targets, deliver, width=1)[0]


def _answer(rows: Rows) -> pa.Table:
    asks = rows["code"] != NO_CODE
    answers = rows.best(~asks)
    at = np.flatnonzero(asks & (answers >= 0))
    places = {name: rows[name][at] for name in ("segment", "code")}
    return pa.table(places | {"value": rows["count"][answers[at]]})


def _addressed(answers: ScratchRows) -> Iterator[Counts]:
    return (addressed(*map(to_numpy, rows.columns)) for rows in answers.batches())


def _deliver(
    receive: Callable[[Segment, Array], Result], segment: Segment, values: Array
) -> Result:
    return receive(segment, values[:, 0])
