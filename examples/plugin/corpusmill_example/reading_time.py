"""A stage, with its setting, table, view and check: how long each document takes to read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill import plugins
from corpusmill.plugins import ROW, SENTENCES, TOKENS, Output, Segment, column


@dataclass(frozen=True)
class ReadingSettings(plugins.Section, name="reading"):
    words_per_minute: int = plugins.setting(240, "The speed of the reader.", ge=1)


READING_TIME = plugins.Table(
    "reading_time",
    "A row for each document that has a word.",
    (
        ROW,
        column("words", pa.int64(), "In all its fields."),
        column("seconds", pa.float64(), "To read them."),
    ),
    key=("row",),
    part="segment",
)


def run(context: plugins.StageContext, settings: plugins.Settings) -> Output:
    """`map_segments` runs a task for each segment, and skips those that an earlier run did."""
    segments = plugins.segments_with(context.inputs, SENTENCES)
    measure = partial(_measure, context.storage, settings[ReadingSettings].words_per_minute)
    return Output(plugins.files_of(context.map_segments(measure, segments)))


def _measure(storage: plugins.Storage, words_per_minute: int, segment: Segment) -> Output:
    sentences = segment[SENTENCES]
    words = np.bincount(sentences.array("row"), sentences.array("length")).astype(np.int64)
    rows = np.flatnonzero(words)
    columns = {"row": rows, "words": words[rows], "seconds": 60 * words[rows] / words_per_minute}
    return Output(plugins.write_table(storage, READING_TIME, segment.name, **columns))


def _checks(snapshot: plugins.Snapshot) -> Iterator[plugins.Invariant]:
    tables = snapshot.tables("reading_time", "tokenize")
    counted = tables[READING_TIME].sum("words")
    yield plugins.Invariant("words in reading_time and tokens", counted, tables[TOKENS].rows)


STAGE = plugins.Stage(
    name="reading_time",
    version=1,
    settings=(ReadingSettings,),
    reads=(SENTENCES,),
    writes=(READING_TIME,),
    run=run,
    views=(
        plugins.View(
            "reading_time",
            "`id`, `words`, `seconds`",
            plugins.by_document("reading_time", "words", "seconds"),
        ),
    ),
    checks=_checks,
    incremental=True,
)
