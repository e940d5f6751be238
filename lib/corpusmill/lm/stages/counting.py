"""One shuffle of the highest order, and from it the adjusted counts of all, in scratch files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.segments import Segment, segments_with, sentence_runs
from corpusmill.corpus.tables import TOKENS
from corpusmill.engine.scratch import ScratchCounts
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.lm.adjust import HIGHEST_COUNT, Adjuster, Context
from corpusmill.lm.symbols import FIRST_WORD, UNKNOWN_ID, Shape
from corpusmill.lm.windows import count_windows, window_bytes
from corpusmill.pipeline.context import StageContext
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.text.tables import WORD_IDS
from corpusmill.text.vocabulary import places_among

_SAMPLE_TOKENS = 100_000


@dataclass
class Adjusted:
    """What one task has made."""

    tallies: Array
    """For each order, the counts of counts of the whole contexts."""
    whole: dict[Context, ScratchCounts] = field(default_factory=dict)
    shares: dict[Context, ScratchCounts] = field(default_factory=dict)
    inner: dict[int, ScratchCounts] = field(default_factory=dict)


@dataclass(frozen=True)
class Piece:
    """All that one task needs to write the next rows of each order above the first."""

    parts: dict[int, list[ScratchCounts]]
    continued: set[int]
    """The orders whose first part an earlier piece writes."""


@dataclass(frozen=True)
class Counted:
    unigrams: ScratchCounts
    pieces: list[Piece]
    tallies: Array


def count(context: StageContext, adjuster: Adjuster, known: StoredTable) -> Counted:
    """`known` has the ids in the corpus's vocabulary of the words that the model knows."""
    executor, shape = context.executor, adjuster.shape
    segments = segments_with(context.inputs, WORD_IDS)
    row_bytes = 8 * (shape.layout.width + 2)
    size_bytes = row_bytes * context.inputs[TOKENS].rows
    sample = partial(_sample, shape, known)
    boundaries = choose_boundaries(executor, sample, segments, size_bytes, same_distribution=True)
    runs = partial(_runs, shape, known, executor.budget_bytes)
    adjust = partial(_adjust, context.scratch, adjuster, executor.budget_bytes // 10 // row_bytes)
    ranges = shuffle_blocks(executor, Counts, runs, segments, boundaries, adjust)
    pieces = [piece for pieces in ranges for piece in pieces]

    # Contexts that end in different words have only the empty context in common.
    complete, nothing = (
        partial(_complete, context.scratch, adjuster),
        (1, *[0] * shape.layout.width),
    )
    by_word: dict[int, dict[Context, list[ScratchCounts]]] = defaultdict(lambda: defaultdict(list))
    for rim, share in (item for piece in pieces for item in piece.shares.items()):
        if rim != nothing:
            by_word[rim[1] >> shape.layout.shifts[0]][rim].append(share)
    words = list(by_word.values())
    tasks = min(len(words), executor.partitions_for(size_bytes))
    rims = executor.map(
        complete, [{k: v for w in words[at::tasks] for k, v in w.items()} for at in range(tasks)]
    )
    shares = [made.shares[nothing] for made in (*pieces, *rims) if nothing in made.shares]
    (unigrams,) = executor.map(complete, [{nothing: shares}])
    whole = {rim: kept for made in rims for rim, kept in made.whole.items()}
    tallies = np.sum([made.tallies for made in (*pieces, *rims, unigrams)], axis=0)
    return Counted(unigrams.whole[nothing], list(_assembled(pieces, whole)), tallies)


def _sentences(known: StoredTable, segment: Segment, most: int | None) -> tuple[Array, Array]:
    ids = places_among(known.array("id"), segment[WORD_IDS].array("id"), UNKNOWN_ID)
    codes, lengths = segment.live_bodies(most)
    return (ids + FIRST_WORD).take(codes), lengths


def _sample(shape: Shape, known: StoredTable, segment: Segment) -> Counts:
    return count_windows(shape, *_sentences(known, segment, _SAMPLE_TOKENS))


def _runs(shape: Shape, known: StoredTable, budget: int, segment: Segment) -> Iterator[Counts]:
    for run in sentence_runs(*_sentences(known, segment, None), budget // window_bytes(shape)):
        yield count_windows(shape, *run)


def _adjust(
    scratch: Storage, adjuster: Adjuster, most_rows: int, arrived: KeyRange[Counts]
) -> list[Adjusted]:
    pieces = []
    for counts in _at_least(most_rows, arrived.chunks):
        made = _nothing_yet(adjuster)
        for layer in adjuster.layers(counts):
            made.shares |= {
                rim: ScratchCounts.of(scratch, rows) for rim, rows in layer.rims.items()
            }
            made.tallies[layer.order - 1] = adjuster.counts_of_counts(layer.order, layer.inner)
            if layer.order > 1:
                made.inner[layer.order] = ScratchCounts.of(scratch, layer.inner)
        pieces.append(made)
    return pieces


def _at_least(rows: int, chunks: Iterable[Counts]) -> Iterator[Array]:
    held: list[Array] = []
    for chunk in chunks:
        held.append(chunk.rows)
        if sum(map(len, held)) >= rows:
            joined, held = np.concatenate(held), []
            yield joined
    if held:
        yield np.concatenate(held)


def _nothing_yet(adjuster: Adjuster) -> Adjusted:
    return Adjusted(np.zeros((adjuster.shape.order, HIGHEST_COUNT), np.int64))


def _complete(
    scratch: Storage, adjuster: Adjuster, rims: dict[Context, list[ScratchCounts]]
) -> Adjusted:
    """Sum the shares of each rim, the longest first, and hand each on to the shorter one."""
    made, waiting = _nothing_yet(adjuster), defaultdict(list, rims)
    empty = np.empty((0, adjuster.shape.layout.width + 2), np.int64)

    def total(context: Context) -> Array:
        shares = (share.read().rows for share in waiting.pop(context))
        return reduce(partial(adjuster.summed, context[0]), shares, empty)

    for rim in sorted(rims, reverse=True):
        order, rows = rim[0], total(rim)
        made.whole[rim] = ScratchCounts.of(scratch, rows)
        made.tallies[order - 1] += adjuster.counts_of_counts(order, rows)
        if order > 1:
            waiting[adjuster.shorter(rim)].append(
                ScratchCounts.of(scratch, adjuster.shortened(order, rows))
            )
    made.shares = {context: ScratchCounts.of(scratch, total(context)) for context in list(waiting)}
    return made


def _assembled(pieces: list[Adjusted], whole: dict[Context, ScratchCounts]) -> Iterator[Piece]:
    before: dict[Context, ScratchCounts] = {}
    for piece in pieces:
        parts, continued = {}, set()
        for order, inner in piece.inner.items():
            first, *last = (rim for rim in piece.shares if rim[0] == order)
            parts[order] = [whole[first], inner, *(whole[rim] for rim in last)]
            if first in before:
                continued.add(order)
        if parts:
            yield Piece(parts, continued)
        before = piece.shares
