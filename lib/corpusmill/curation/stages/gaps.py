"""Find the masked lines ahead of the overlap stage, on whose result `filter` has to wait."""

from functools import partial

import numpy as np

from corpusmill.arrays import columns_of
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.curation.evidence import Evidence
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import GAPS, LINE_COUNTS, LINES, SIGNALS
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.writer import write_table


def run(context: StageContext, settings: Settings) -> Output:
    write = partial(_write, settings[FilterSettings])
    return Output(files_of(context.map_segments(write, segments_with(context.inputs, SIGNALS))))


def _write(settings: FilterSettings, segment: Segment) -> Output:
    masked = Evidence(segment, settings, []).masked_lines(np.ones(segment[SIGNALS].rows, bool))
    return Output(write_table(segment.tables.storage, GAPS, segment.name, **columns_of(masked)))


def _is_needed(settings: Settings) -> bool:
    filters = settings[FilterSettings]
    return bool(filters.exclude_overlap and (filters.repeated_lines or "c4" in filters.rule_sets))


STAGE = Stage(
    name="gaps",
    version=1,
    settings=(FilterSettings,),
    reads=(SIGNALS, LINES, LINE_COUNTS),
    writes=(GAPS,),
    run=run,
    switch=_is_needed,
)
