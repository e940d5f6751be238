"""Number the words of live bodies in byte order, once for n-grams and pairs alike."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corpusmill.blocks.rows import Rows
from corpusmill.blocks.strings import take
from corpusmill.config import Settings
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DICTIONARY, LIVE, SENTENCES, TOKENS, VOCABULARY, WORD_IDS
from corpusmill.spark.context import StageContext
from corpusmill.spark.dense_ids import Numbering, assign_ids, listed
from corpusmill.spark.relation import Source
from corpusmill.spark.scatter import Target
from corpusmill.stages.stage import Stage
from corpusmill.store.arrays import to_numpy
from corpusmill.store.manifest import Output


def run(context: StageContext, settings: Settings) -> Output:
    segments = segments_with(context.inputs, DICTIONARY)
    targets = [Target(segment.name, segment[DICTIONARY].rows) for segment in segments]
    sources = [
        Source(partial(_live_words, *item), targets[item[0]].rows) for item in enumerate(segments)
    ]
    numbering = Numbering(VOCABULARY, WORD_IDS, context.storage, alike=True)
    words, ids = assign_ids(context, numbering, sources, targets)
    return Output([*words, *ids], {"words": sum(file.rows for file in words)})


def _live_words(number: int, segment: Segment) -> Iterator[Rows]:
    dictionary = segment[DICTIONARY].read()
    counts = to_numpy(dictionary["body_count"]).astype(np.int64)
    if not segment.live().all():
        counts = np.bincount(segment.live_bodies()[0], minlength=len(counts))
    codes = np.flatnonzero(counts)
    yield listed(take(dictionary["word"], codes), number, codes, counts[codes])


STAGE = Stage(
    name="vocabulary",
    version=1,
    settings=(),
    reads=(LIVE, DICTIONARY, TOKENS, SENTENCES),
    writes=(VOCABULARY, WORD_IDS),
    run=run,
)
