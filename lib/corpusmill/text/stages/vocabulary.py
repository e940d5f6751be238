"""Number the words of live bodies in byte order, once for both n-grams and word pairs."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corpusmill.arrays import to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DICTIONARY, LIVE, SENTENCES, TOKENS
from corpusmill.engine.dense_ids import Numbering, assign_ids, listed
from corpusmill.engine.relation import Source
from corpusmill.engine.scatter import Target
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.text.tables import VOCABULARY, WORD_IDS


def run(context: StageContext, settings: Settings) -> Output:
    segments = segments_with(context.inputs, DICTIONARY)
    targets = [Target(segment.name, segment[DICTIONARY].rows) for segment in segments]
    sources = [Source(partial(_live_words, n, s), targets[n].rows) for n, s in enumerate(segments)]
    numbering = Numbering(VOCABULARY, WORD_IDS, context.storage, same_distribution=True)
    words, ids = assign_ids(context, numbering, sources, targets)
    return Output([*words, *ids], {"words": sum(file.rows for file in words)})


def _live_words(number: int, segment: Segment) -> Iterator[Rows]:
    dictionary = segment[DICTIONARY].read()
    counts = to_numpy(dictionary["body_count"]).astype(np.int64)
    if not segment.live().all() or len(segment.masked_lines()):
        counts = np.bincount(segment.live_bodies()[0], minlength=len(counts))
    codes = np.flatnonzero(counts)
    yield listed(take(dictionary["word"], codes), number, codes, counts[codes])


STAGE = Stage(
    name="vocabulary",
    version=1,
    reads=(LIVE, DICTIONARY, TOKENS, SENTENCES),
    writes=(VOCABULARY, WORD_IDS),
    run=run,
    runs="by default",
    shares_slots=True,
)
