"""Count n-grams of every order. Reads tokens; writes ngrams, sorted by word ids, with scores."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.segments import Segment, segments_with, sentence_runs
from corpusmill.corpus.tables import BODY, LIVE, SENTENCES, TOKENS
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.keys import KeyLayout
from corpusmill.lm.count_ngrams import count_ngrams
from corpusmill.lm.lower_orders import OrderCascade, OutsideCounts, outside_tally
from corpusmill.lm.settings import NgramSettings
from corpusmill.lm.symbols import Shape
from corpusmill.lm.tables import NGRAMS
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter
from corpusmill.text.tables import VOCABULARY, WORD_IDS

_SAMPLE_TOKENS = 100_000


def run(context: StageContext, settings: Settings) -> Output:
    executor, ngrams = context.executor, settings[NgramSettings]
    segments = segments_with(context.inputs, WORD_IDS)
    layout = Shape(ngrams.order, context.inputs[VOCABULARY].rows).layout
    size_bytes = 8 * layout.width * context.inputs[TOKENS].rows
    sample = partial(_sample, layout)
    boundaries = choose_boundaries(executor, sample, segments, size_bytes, same_distribution=True)
    keys = np.array(boundaries, np.int64).reshape(-1, layout.width)
    count = partial(_count, layout, executor.budget_bytes)
    tally = partial(outside_tally, layout, keys)
    total = sum(executor.map(_predicted_tokens, executor.deal(segments)))
    write = partial(_write, context.storage, layout, keys, ngrams.min_count, total)
    parts = shuffle_blocks(executor, Counts, count, segments, boundaries, write, tally=tally)
    return Output(files_of(parts), {"total": total})


def _predicted_tokens(segments: list[Segment]) -> int:
    """Count the tokens of live bodies, and the ends of their sentences."""
    total = 0
    for segment in segments:
        _, field, length, is_kept = segment.kept_sentences()
        total += int((length[is_kept & (field == BODY)] + 1).sum())
    return total


def _sample(layout: KeyLayout, segment: Segment) -> Counts:
    ids = segment[WORD_IDS].array("id")
    return count_ngrams(*segment.live_bodies(_SAMPLE_TOKENS), ids, layout)


def _count(layout: KeyLayout, budget_bytes: int, segment: Segment) -> Iterator[Counts]:
    ids = segment[WORD_IDS].array("id")
    codes, lengths = segment.live_bodies()
    for sentences in sentence_runs(codes, lengths, budget_bytes // (48 + 16 * layout.width)):
        yield count_ngrams(*sentences, ids, layout)


def _write(
    storage: Storage,
    layout: KeyLayout,
    boundaries: Array,
    min_count: int,
    total: int,
    arrived: KeyRange[Counts],
) -> Output:
    outside = OutsideCounts()
    if arrived.tally is not None:
        outside = OutsideCounts.of(arrived.tally, layout, boundaries, arrived.index)
    with ExitStack() as stack:
        writers = {n: stack.enter_context(TableWriter(storage, t)) for n, t in NGRAMS.items()}
        for scored in OrderCascade(layout, outside, total, min_count).run(arrived.chunks):
            words = {f"w{place}": ids for place, ids in enumerate(scored.words, 1)}
            writers[len(words)].append(**words, count=scored.counts, score=scored.scores)
    return Output([file for writer in writers.values() for file in writer.files])


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("ngrams", "vocabulary")
    unigrams = tables[NGRAMS[1]]
    if snapshot.section("ngrams", "ngrams")["min_count"] == 1 and unigrams.rows:
        words = tables[VOCABULARY].sum("count")
        words_and_ends = snapshot.manifest("ngrams").output.stats["total"]
        what = "unigrams, and words with two markers a sentence"
        yield Invariant(what, unigrams.sum("count"), 2 * words_and_ends - words)


STAGE = Stage(
    name="ngrams",
    version=1,
    settings=(NgramSettings,),
    reads=(LIVE, TOKENS, SENTENCES, VOCABULARY, WORD_IDS),
    writes=tuple(NGRAMS.values()),
    run=run,
    runs="by default",
    shares_slots=True,
    checks=_check,
)
