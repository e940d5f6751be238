"""The first half of the `lm` stage: one shuffle of the highest order gives all adjusted counts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import chain

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.batching import sentence_runs
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import TOKENS
from corpusmill.engine.scratch import ScratchCounts
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.lm.adjust_counts import HIGHEST_COUNT, Adjuster, Context
from corpusmill.lm.encoding import live_symbols
from corpusmill.lm.settings import MAX_ORDER
from corpusmill.lm.symbols import Shape
from corpusmill.lm.windows import count_windows, window_bytes
from corpusmill.pipeline.context import StageContext
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.text.tables import WORD_IDS

_SAMPLE_TOKENS = 100_000

PartialCounts = dict[Context, list[ScratchCounts]]


@dataclass(frozen=True)
class RangeCounts:
    """The adjusted counts from which one task writes the next rows of each order above 1."""

    parts: dict[int, list[ScratchCounts]]
    continued: set[int]
    """The orders whose first part an earlier key range writes."""


@dataclass(frozen=True)
class AdjustedCounts:
    shape: Shape
    unigrams: ScratchCounts
    key_ranges: list[RangeCounts]
    counts_of_counts: Array
    """A row for each order."""


@dataclass
class _TaskResult:
    """Only whole contexts are in `counts_of_counts`."""

    counts_of_counts: Array = field(
        default_factory=lambda: np.zeros((MAX_ORDER, HIGHEST_COUNT), np.int64)
    )
    whole: dict[Context, ScratchCounts] = field(default_factory=dict)
    partial_counts: dict[Context, ScratchCounts] = field(default_factory=dict)
    inner: dict[int, ScratchCounts] = field(default_factory=dict)


def adjusted_counts(
    context: StageContext, adjuster: Adjuster, known: StoredTable
) -> AdjustedCounts:
    """`known` has the ids in the corpus's vocabulary of the words that the model knows."""
    executor, shape = context.executor, adjuster.shape
    segments = segments_with(context.inputs, WORD_IDS)
    row_bytes = 8 * (shape.layout.width + 2)
    size_bytes = row_bytes * context.inputs[TOKENS].rows
    known_ids = _KnownIds(known)

    def sample(segment: Segment) -> Counts:
        return count_windows(shape, *live_symbols(segment, known_ids.ids, _SAMPLE_TOKENS))

    boundaries = choose_boundaries(executor, sample, segments, size_bytes, same_distribution=True)
    runs = partial(_runs, shape, known_ids, executor.budget_bytes)
    adjust = partial(_adjust, context.scratch, adjuster, executor.budget_bytes // 10 // row_bytes)
    key_ranges = list(chain(*shuffle_blocks(executor, Counts, runs, segments, boundaries, adjust)))

    complete = partial(_complete, context.scratch, adjuster)
    empty_context = (1, *[0] * shape.layout.width)
    tasks = _by_last_word(key_ranges, shape, executor.partitions_for(size_bytes))
    completed = executor.map(complete, tasks)
    results = key_ranges + completed
    counts = [r.partial_counts[empty_context] for r in results if empty_context in r.partial_counts]
    (unigrams,) = executor.map(complete, [{empty_context: counts}])
    whole = {key: rows for result in completed for key, rows in result.whole.items()}
    totals = np.sum([r.counts_of_counts[: shape.order] for r in (*results, unigrams)], axis=0)
    assembled = list(_assemble(key_ranges, whole))
    return AdjustedCounts(shape, unigrams.whole[empty_context], assembled, totals)


def _by_last_word(key_ranges: list[_TaskResult], shape: Shape, most: int) -> list[PartialCounts]:
    """Group boundary contexts into tasks. Those that end in different words share no rows."""
    by_word: dict[int, PartialCounts] = defaultdict(lambda: defaultdict(list))
    for key_range in key_ranges:
        for context, counts in key_range.partial_counts.items():
            if context[0] > 1:  # the empty context is common to all, and is completed last
                by_word[context[1] >> shape.layout.shifts[0]][context].append(counts)
    groups = list(by_word.values())
    return [
        {context: counts for group in groups[first::most] for context, counts in group.items()}
        for first in range(min(len(groups), most))
    ]


@dataclass(frozen=True)
class _KnownIds:
    """The ids of the known words, which a task reads once for all its segments."""

    stored: StoredTable

    @cached_property
    def ids(self) -> Array:
        return self.stored.array("id")


def _runs(shape: Shape, known: _KnownIds, budget: int, segment: Segment) -> Iterator[Counts]:
    for run in sentence_runs(*live_symbols(segment, known.ids), budget // window_bytes(shape)):
        yield count_windows(shape, *run)


def _adjust(
    scratch: Storage, adjuster: Adjuster, most_rows: int, arrived: KeyRange[Counts]
) -> list[_TaskResult]:
    """Cut what arrives into smaller key ranges that fit the memory, and adjust each."""
    results = []
    for counts in _at_least(most_rows, arrived.chunks):
        result = _TaskResult()
        for order, boundary_contexts, inner in adjuster.orders(counts):
            for context, rows in boundary_contexts.items():
                result.partial_counts[context] = ScratchCounts.of(scratch, rows)
            result.counts_of_counts[order - 1] = adjuster.counts_of_counts(order, inner)
            if order > 1:
                result.inner[order] = ScratchCounts.of(scratch, inner)
        results.append(result)
    return results


def _at_least(rows: int, chunks: Iterable[Counts]) -> Iterator[Array]:
    held: list[Array] = []
    for chunk in chunks:
        held.append(chunk.rows)
        if sum(map(len, held)) >= rows:
            joined, held = np.concatenate(held), []
            yield joined
    if held:
        yield np.concatenate(held)


def _complete(scratch: Storage, adjuster: Adjuster, contexts: PartialCounts) -> _TaskResult:
    """Sum each boundary context, the longest first, and pass its rows on to the shorter one."""
    result = _TaskResult()
    waiting = defaultdict(list, contexts)
    no_rows = np.empty((0, adjuster.shape.layout.width + 2), np.int64)

    def total(context: Context) -> Array:
        parts = (counts.read().rows for counts in waiting.pop(context))
        return reduce(partial(adjuster.add_partial_counts, context[0]), parts, no_rows)

    for context in sorted(contexts, reverse=True):
        order, rows = context[0], total(context)
        result.whole[context] = ScratchCounts.of(scratch, rows)
        result.counts_of_counts[order - 1] += adjuster.counts_of_counts(order, rows)
        if order > 1:
            lower = ScratchCounts.of(scratch, adjuster.lower_order(order, rows))
            waiting[adjuster.shorter_context(context)].append(lower)
    result.partial_counts = {key: ScratchCounts.of(scratch, total(key)) for key in list(waiting)}
    return result


def _assemble(
    key_ranges: list[_TaskResult], whole: dict[Context, ScratchCounts]
) -> Iterator[RangeCounts]:
    """Put the whole boundary contexts on both sides of each range's inner rows."""
    before: dict[Context, ScratchCounts] = {}
    for key_range in key_ranges:
        parts, continued = {}, set()
        for order, inner in key_range.inner.items():
            first, *last = (context for context in key_range.partial_counts if context[0] == order)
            parts[order] = [whole[first], inner, *(whole[context] for context in last)]
            if first in before:
                continued.add(order)
        if parts:
            yield RangeCounts(parts, continued)
        before = key_range.partial_counts
