"""Count n-grams of every order. Reads tokens; writes ngrams, sorted by word ids, with scores."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.batching import in_groups, shared_codes
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE, SENTENCES, TOKENS
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.keys import KeyLayout
from corpusmill.lm.count_ngrams import count_ngrams, most_words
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
_BUDGET_PER_TOKEN = 64
"""In bytes, and generous: larger groups raise the peak of a worker, and gain little time."""


def run(context: StageContext, settings: Settings) -> Output:
    executor, ngrams = context.executor, settings[NgramSettings]
    segments = segments_with(context.inputs, WORD_IDS)
    layout = Shape(ngrams.order, context.inputs[VOCABULARY].rows).layout
    size_bytes = 8 * layout.width * context.inputs[TOKENS].rows
    sample = partial(_sample, layout, executor.shuffle_bytes)
    boundaries = choose_boundaries(executor, sample, segments, size_bytes, same_distribution=True)
    keys = np.array(boundaries, np.int64).reshape(-1, layout.width)
    share = partial(_share, ngrams.order, executor.budget_bytes)
    groups = in_groups(segments, share, executor.slots)
    count = partial(_count, layout, executor.budget_bytes)
    tally = partial(outside_tally, layout, keys)
    write = partial(_write, context.storage, layout, keys, ngrams.min_count)
    parts = shuffle_blocks(executor, Counts, count, groups, boundaries, write, tally=tally)
    return Output(files_of(parts), parts[0].stats)


def _share(order: int, budget_bytes: int, segment: Segment) -> float:
    """How much of a task a segment takes, by its tokens or by its words."""
    of_memory = _BUDGET_PER_TOKEN * segment[TOKENS].rows / budget_bytes
    return max(of_memory, segment[WORD_IDS].rows / most_words(order))


def _sample(layout: KeyLayout, budget_bytes: int, segment: Segment) -> Counts:
    ids = segment[WORD_IDS].array("id")
    blocks = list(count_ngrams(*segment.live_bodies(_SAMPLE_TOKENS), ids, layout, budget_bytes))
    return Counts.merge(blocks) if blocks else Counts.empty(layout.width)


def _count(layout: KeyLayout, budget_bytes: int, group: list[Segment]) -> Iterator[Counts]:
    return count_ngrams(*_joined_bodies(group), layout, budget_bytes)


def _joined_bodies(group: list[Segment]) -> tuple[Array, Array, Array]:
    """Codes into one dictionary, the lengths of their sentences, and the id of each code."""
    ids, shared = shared_codes([segment[WORD_IDS].array("id") for segment in group])
    joined = np.empty(sum(segment[TOKENS].rows for segment in group), np.int32)
    size, lengths = 0, []
    for segment, shared_code in zip(group, shared, strict=True):
        codes, own_lengths = segment.live_bodies()
        joined[size : size + len(codes)] = shared_code.take(codes)
        size += len(codes)
        lengths.append(own_lengths)
    return joined[:size], np.concatenate(lengths), ids


def _write(
    storage: Storage,
    layout: KeyLayout,
    boundaries: Array,
    min_count: int,
    arrived: KeyRange[Counts],
) -> Output:
    outside = OutsideCounts()
    if arrived.tally is not None:
        outside = OutsideCounts.of(arrived.tally, layout, boundaries, arrived.index)
    with ExitStack() as stack:
        writers = {n: stack.enter_context(TableWriter(storage, t)) for n, t in NGRAMS.items()}
        for scored in OrderCascade(layout, outside, min_count).run(arrived.chunks):
            words = {f"w{place}": ids for place, ids in enumerate(scored.words, 1)}
            writers[len(words)].append(**words, count=scored.counts, score=scored.scores)
    files = [file for writer in writers.values() for file in writer.files]
    return Output(files, {"total": outside.total})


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
