"""Count word pairs within a window. Reads tokens; writes cooccurrence and its marginals."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corpusmill.arrays import to_numpy
from corpusmill.corpus.batching import in_groups
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE, SENTENCES, TOKENS
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.keys import KeyLayout
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter
from corpusmill.text.tables import VOCABULARY, WORD_IDS
from corpusmill.vectors.cooccurrence import Text, count_pairs, pairs_and_totals
from corpusmill.vectors.settings import CooccurrenceSettings
from corpusmill.vectors.tables import COOCCURRENCE, MARGINALS

_SAMPLE_TOKENS = 50_000
_BLOCK_BYTES = 8 << 20
_BUDGET_PER_TOKEN, _BUDGET_PER_WORD = 48, 64
"""In bytes, and generous: larger groups raise the peak of a worker, and gain little time."""
_MOST_GROUP_BYTES = 16 << 30
"""The positions in a larger group might not fit 32 bits."""


def run(context: StageContext, settings: Settings) -> Output:
    executor = context.executor
    segments = segments_with(context.inputs, WORD_IDS)
    words = context.inputs[VOCABULARY].rows
    section = settings[CooccurrenceSettings]
    layout = KeyLayout.of(words, words + 1)
    count = partial(_count, section, layout, min(executor.shuffle_bytes // 8, _BLOCK_BYTES))
    groups = in_groups(segments, partial(_share, executor.shuffle_bytes), executor.slots)
    size_bytes = 3 * min(section.reach, 20) * context.inputs[TOKENS].rows
    sample = partial(_sample, section, layout)
    boundaries = choose_boundaries(executor, sample, segments, size_bytes, same_distribution=True)
    write = partial(_write, context.storage, layout)
    parts = shuffle_blocks(executor, Counts, count, groups, boundaries, write)
    return Output(files_of(parts), {"scale": section.weights[0]})


def _share(budget_bytes: int, segment: Segment) -> float:
    tokens, words = segment[TOKENS].rows, segment[WORD_IDS].rows
    size_bytes = _BUDGET_PER_TOKEN * tokens + _BUDGET_PER_WORD * words
    return size_bytes / min(budget_bytes, _MOST_GROUP_BYTES)


def _count(
    settings: CooccurrenceSettings,
    layout: KeyLayout,
    block_bytes: int,
    group: list[Segment],
    max_tokens: int | None = None,
) -> Iterator[Counts]:
    def text(segment: Segment) -> Text:
        ids, counts = map(to_numpy, segment[WORD_IDS].read(["id", "count"]).columns)
        return *segment.live_bodies(max_tokens), np.where(counts >= settings.min_count, ids, -1)

    return count_pairs(map(text, group), settings.weights, layout, block_bytes)


def _sample(settings: CooccurrenceSettings, layout: KeyLayout, segment: Segment) -> Counts:
    blocks = _count(settings, layout, _BLOCK_BYTES, [segment], _SAMPLE_TOKENS)
    return Counts(np.concatenate([block.rows for block in (Counts.empty(layout.width), *blocks)]))


def _write(storage: Storage, layout: KeyLayout, arrived: KeyRange[Counts]) -> Output:
    with TableWriter(storage, COOCCURRENCE) as pairs, TableWriter(storage, MARGINALS) as marginals:
        for chunk in arrived.chunks:
            (word, context, count), totals = pairs_and_totals(chunk.rows, layout)
            pairs.append(word=word, context=context, count=count)
            marginals.append(word=totals[0], total=totals[1])
    return Output([*pairs.files, *marginals.files])


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("cooccurrence")
    pairs, marginals = tables[COOCCURRENCE].sum("count"), tables[MARGINALS].sum("total")
    yield Invariant("pair counts and marginals", pairs, marginals)


STAGE = Stage(
    name="cooccurrence",
    version=1,
    settings=(CooccurrenceSettings,),
    reads=(LIVE, TOKENS, SENTENCES, VOCABULARY, WORD_IDS),
    writes=(COOCCURRENCE, MARGINALS),
    run=run,
    runs="by default",
    shares_slots=True,
    checks=_check,
)
