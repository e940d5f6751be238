"""Number the words of live bodies in byte order, once for n-grams and pairs alike."""

import numpy as np

from corpusmill.blocks.rows import Rows
from corpusmill.blocks.strings import take
from corpusmill.config import Settings
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DICTIONARY, LIVE, SENTENCES, TOKENS, VOCABULARY, WORD_IDS
from corpusmill.spark.context import StageContext
from corpusmill.spark.dense_ids import Numbering, assign_ids
from corpusmill.stages.stage import Stage
from corpusmill.store.arrays import to_numpy
from corpusmill.store.manifest import Output


def run(context: StageContext, settings: Settings) -> Output:
    segments = segments_with(context.inputs, DICTIONARY)
    numbering = Numbering(_live_words, _codes, VOCABULARY, WORD_IDS, context.storage)
    words, ids = assign_ids(context, numbering, segments, 80 * context.inputs[DICTIONARY].rows)
    return Output([*words, *ids], {"words": sum(file.rows for file in words)})


def _codes(segment: Segment) -> int:
    return segment[DICTIONARY].rows


def _live_words(segment: Segment) -> Rows:
    dictionary = segment[DICTIONARY].read()
    counts = to_numpy(dictionary["body_count"]).astype(np.int64)
    if not segment.live().all():
        counts = np.bincount(segment.live_bodies()[0], minlength=len(counts))
    codes = np.flatnonzero(counts).astype(np.int32)
    return Rows.presorted(take(dictionary["word"], codes), code=codes, count=counts[codes])


STAGE = Stage(
    name="vocabulary",
    version=1,
    settings=(),
    reads=(LIVE, DICTIONARY, TOKENS, SENTENCES),
    writes=(VOCABULARY, WORD_IDS),
    run=run,
)
