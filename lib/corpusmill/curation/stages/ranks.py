"""Bring the PageRank of each document's page or host to its segment, for `filters.where`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.corpus.join import keyed_files, known, look_up
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.curation.condition import Condition
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import HOST_RANKS, PAGE_RANKS, SIGNALS
from corpusmill.engine.dense_ids import listed
from corpusmill.engine.relation import Source
from corpusmill.graph.levels import HOST, PAGE
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.table import Table
from corpusmill.store.writer import write_table


@dataclass(frozen=True)
class _RankJoin:
    ranks: Table
    names: Table
    name_column: str
    """Where `names` has each row's id in `ranks`."""
    output: Table

    @property
    def signal(self) -> str:
        return self.output.columns[1].name

    def stage(self) -> Stage:
        return Stage(
            name=self.output.name,
            version=1,
            reads=(self.names, self.ranks),
            writes=(self.output,),
            run=self._run,
            switch=self._is_asked_for,
            also_sees=(FilterSettings,),
            exact=False,  # a refresh starts PageRank from the last, and ends only near a rebuild
        )

    def _is_asked_for(self, settings: Settings) -> bool:
        where = settings[FilterSettings].where
        return bool(where) and self.signal in Condition.parse(where).signal_names

    def _run(self, context: StageContext, settings: Settings) -> Output:
        segments = segments_with(context.inputs, self.names)
        asking = [
            Source(partial(self._names, number, segment), segment[self.names].rows)
            for number, segment in enumerate(segments)
        ]
        sources = keyed_files(context.inputs[self.ranks], _known_ranks) + asking
        return Output(files_of(look_up(context, sources, segments, self.names, self._write)))

    def _names(self, number: int, segment: Segment) -> Iterator[Rows]:
        names = segment[self.names].read([self.name_column])[0]
        rows = np.flatnonzero(to_numpy(names.is_valid()))
        yield listed(take(names, rows), number, rows, 0).sorted()

    def _write(self, segment: Segment, bits: Array) -> Output:
        ranks = pa.array(np.ascontiguousarray(bits).view(np.float64), mask=bits < 0)
        columns = {"row": to_arrow(np.arange(len(bits)), pa.int32()), self.signal: ranks}
        return Output(write_table(segment.tables.storage, self.output, segment.name, **columns))


def _known_ranks(ranks: pa.Table) -> Rows:
    """A join carries integers that are not negative, as the bits of a rank are."""
    return known(ranks["id"], to_numpy(ranks["pagerank"]).view(np.int64)).sorted()


STAGES = (
    _RankJoin(PAGE.pagerank, DOCUMENTS, "id", PAGE_RANKS).stage(),
    _RankJoin(HOST.pagerank, SIGNALS, "host", HOST_RANKS).stage(),
)
