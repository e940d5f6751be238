"""Weigh pairs by positive PMI. Reads cooccurrence and its marginals; writes ppmi and its norms."""

from collections.abc import Iterator

import numpy as np

from corpusmill.arrays import to_numpy
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.vectors.ppmi_writer import write_ppmi
from corpusmill.vectors.settings import PpmiSettings
from corpusmill.vectors.tables import CONTEXT_SIZES, COOCCURRENCE, MARGINALS, PPMI, PPMI_NORMS


def run(context: StageContext, settings: Settings) -> Output:
    scale = context.stats["cooccurrence"]["scale"]
    return write_ppmi(context.executor, context.inputs, settings[PpmiSettings], scale)


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("ppmi")
    yield Invariant("words in PPMI and in its norms", _words(tables[PPMI]), tables[PPMI_NORMS].rows)


def _words(ppmi: StoredTable) -> int:
    count, last = 0, -1
    for rows in ppmi.batches(["word"]):
        words = to_numpy(rows[0])
        count += int(np.count_nonzero(np.diff(words, prepend=last)))
        last = words[-1]
    return count


STAGE = Stage(
    name="ppmi",
    version=2,
    settings=(PpmiSettings,),
    reads=(COOCCURRENCE, MARGINALS),
    writes=(PPMI, PPMI_NORMS, CONTEXT_SIZES),
    run=run,
    runs="by default",
    shares_slots=True,
    checks=_check,
)
