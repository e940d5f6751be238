"""The scores of every live document under a model, as a table for each segment.

Each task loads a model that fits its memory. Larger n-grams are joined: they are cut into key
ranges, the windows of the text go to their range, and sums come back.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, contiguous, run_starts, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import BODY, DICTIONARY, TOKENS
from corpusmill.engine.executor import Executor
from corpusmill.engine.scatter import ABSENT, Target, addressed, scatter
from corpusmill.engine.scratch import ScratchArray, ScratchCounts
from corpusmill.engine.shuffle import Note
from corpusmill.kernels.counts import Counts
from corpusmill.lm.document_filter import UNITS, DocumentScores
from corpusmill.lm.encoding import EncodedTexts, Encoder
from corpusmill.lm.mixture import Mixture
from corpusmill.lm.model import STUPID_BACKOFF
from corpusmill.lm.packed_rows import Bounds, range_boundaries, split_by_range
from corpusmill.lm.probing import ProbingModel, memory_bytes
from corpusmill.lm.punctuation import count_characters
from corpusmill.lm.repeats import repeated_lines, repeated_runs, repeated_sentences
from corpusmill.lm.symbols import PAD, UNKNOWN
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, reuse_part
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import Key, Table, column
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table

_SEGMENTS_PER_TASK = 16
"""Enough to repay reading the model, and few enough that a lost task is cheap."""
_WINDOWS_AT_ONCE = 1 << 18
_SUMS_PER_FILE = 1 << 20

_SCORES = Table(
    "scores",
    "A row for each live document, with the fields of `DocumentScores`. Fractions are in UNITS.",
    tuple(column(field.name, pa.int64(), "") for field in fields(DocumentScores)),
)

_Measured = tuple[Json, ScratchArray]
"""The cache key of a segment, and its measures."""


class _Waiting(NamedTuple):
    """A segment that has no scores yet."""

    number: int
    segment: Segment
    cache_key: Json


def read_scores(storage: Storage, part: Output) -> DocumentScores:
    stored = Tables(storage, tuple(part.files))[_SCORES].read()
    scores = DocumentScores(*map(to_numpy, stored.columns))
    return replace(scores, repeated=scores.repeated / UNITS, symbol_rate=scores.symbol_rate / UNITS)


def needs_join(model: Mixture, executor: Executor) -> bool:
    is_too_large = memory_bytes(model.ngram) > executor.budget_bytes // 2
    return model.uses_ngrams and (is_too_large or (executor.forced_partitions or 1) > 1)


def score_segments(context: StageContext, model: Mixture, segments: list[Segment]) -> list[Output]:
    """Return a part for each segment. Tokens that come with one must be the model's own."""
    executor = context.executor
    keys = context.segment_keys(segments)
    done = context.find_parts(keys)
    waiting = [_Waiting(n, segment, keys[n]) for n, segment in enumerate(segments) if not done[n]]
    tasks = math.ceil(len(waiting) / (_SEGMENTS_PER_TASK * executor.slots)) * executor.slots
    groups = [waiting[start::tasks] for start in range(min(tasks, len(waiting)))]
    scorer = _Scorer(context.scratch, model, executor.budget_bytes)
    commit = partial(_commit, context.storage, context.stage)
    if waiting and needs_join(model, executor):
        parts = _score_by_join(executor, scorer, groups, commit)
    else:
        scored = executor.map(partial(scorer.score, commit), groups)
        parts = {number: part for group in scored for number, part in group.items()}
    return [part or parts[number] for number, part in enumerate(done)]


def _score_by_join(
    executor: Executor,
    scorer: "_Scorer",
    groups: list[list[_Waiting]],
    commit: Callable[..., Output],
) -> dict[int, Output]:
    ngram = scorer.model.ngram
    boundaries = range_boundaries(ngram, executor.partitions_for(memory_bytes(ngram)))
    key_ranges = list(pairwise([None, *boundaries, None]))
    look_up = partial(scorer.look_up, key_ranges)
    ranges = executor.shuffle(partial(scorer.send, boundaries), groups, look_up, len(key_ranges))
    measures = dict(note for notes, _ in ranges for note in notes)
    targets: list[Target[_Measured | None]] = [Target(None, 0)] * (max(measures) + 1)
    for number, _, cache_key in chain(*groups):
        targets[number] = Target((cache_key, measures[number]), 2 * len(measures[number]))

    def receive(measured: _Measured | None, sums: Array) -> Output | None:
        if measured is None:
            return None
        cache_key, saved = measured
        return commit(cache_key, saved.read(), np.where(sums == ABSENT, 0, sums))

    files = [file for _, files in ranges for file in files]
    parts, _ = scatter(executor, lambda file: [file.read()], files, targets, receive, width=1)
    return {number: part for number, part in enumerate(parts) if part}


def _commit(storage: Storage, job: str, cache_key: Json, measures: Array, sums: Array) -> Output:
    columns = dict(zip(_SCORES.schema.names, [*measures.T, *sums.reshape(-1, 2).T], strict=True))
    return reuse_part(
        storage, job, cache_key, lambda: Output(write_table(storage, _SCORES, **columns))
    )


@dataclass(frozen=True)
class _Scorer:
    scratch: Storage
    model: Mixture
    budget_bytes: int

    def score(self, commit: Callable[..., Output], group: list[_Waiting]) -> dict[int, Output]:
        probing = ProbingModel(self.model.ngram) if self.model.uses_ngrams else None
        parts = {}
        for waiting, measures, runs in self._measured(group):
            sums = np.zeros(2 * len(measures), np.int64)
            for windows, owners in runs:
                places, values = _sums(self.model.log10_probs(windows, probing), *_runs_of(owners))
                sums[places] += values
            parts[waiting.number] = commit(waiting.cache_key, measures, sums)
        return parts

    def send(self, boundaries: list[Key], group: list[_Waiting]) -> Iterator[tuple[int, Any]]:
        """Send windows to their key ranges. The measures of each segment go to the first."""
        for (number, _, _), measures, runs in self._measured(group):
            yield 0, Note(0, (number, ScratchArray.of(self.scratch, measures)))
            for windows, owners in runs:
                members = split_by_range(self.model.ngram.shape, boundaries, windows)
                for index, places in enumerate(members):
                    if len(places):
                        yield index, (number, windows.take(places, 0), *_runs_of(owners[places]))

    def look_up(
        self, key_ranges: list[Bounds], index: int, messages: Iterable[Any]
    ) -> tuple[list[Any], list[ScratchCounts]]:
        """Return the notes, and files of sums that are addressed to their segments."""
        probing = ProbingModel(self.model.ngram, key_ranges[index])
        notes, files, held = [], list[ScratchCounts](), list[Counts]()
        for message in messages:
            if isinstance(message, Note):
                notes.append(message.value)
                continue
            number, windows, documents, starts = message
            places, values = _sums(self.model.log10_probs(windows, probing), documents, starts)
            held.append(addressed(np.full(len(places), number), places, values))
            if sum(map(len, held)) > _SUMS_PER_FILE:
                files.append(ScratchCounts.of(self.scratch, Counts.merge(held).rows))
                held = []
        if held:
            files.append(ScratchCounts.of(self.scratch, Counts.merge(held).rows))
        return notes, files

    def _measured(
        self, group: list[_Waiting]
    ) -> Iterator[tuple[_Waiting, Array, Iterator[tuple[Array, Array]]]]:
        """Yield each segment, the columns that need no probability, and its windows."""
        # As padding, an unknown word misses what a model has learnt of rare words.
        unknown = UNKNOWN if self.model.ngram.metadata["smoothing"] == STUPID_BACKOFF else PAD
        encoder = Encoder(self.model.ngram.vocabulary, unknown)
        most_windows = min(self.budget_bytes // 1024, _WINDOWS_AT_ONCE)
        for waiting in group:
            segment = waiting.segment
            batches = [contiguous(rows["text"]) for rows in segment.live_documents(["text"])]
            has_tokens = segment.tables.if_any(TOKENS).rows > 0 and not len(segment.masked_lines())
            encoded = _encode_stored(encoder, segment) if has_tokens else encoder.encode(batches)
            runs = encoded.windows(self.model.ngram.shape, most_windows)
            yield waiting, _measures(batches, encoded, unknown), runs


def _measures(batches: list[pa.Array], encoded: EncodedTexts, unknown: int) -> Array:
    """Return a row for each document, with the fields of `DocumentScores` before `cost`."""
    count = sum(map(len, batches))
    lines = np.concatenate([repeated_lines(texts) for texts in batches])
    letters, symbols = np.concatenate([count_characters(texts) for texts in batches]).T
    words = np.bincount(encoded.owners, encoded.lengths, count).astype(np.int64)
    phrases = repeated_runs(encoded.codes, words, letters)
    ends = np.cumsum(encoded.lengths)
    oov_sentences = np.searchsorted(ends, np.flatnonzero(encoded.words == unknown), "right")
    sentences = np.bincount(encoded.owners, minlength=count)
    oov = np.bincount(encoded.owners[oov_sentences], minlength=count)
    repeated = np.max([lines, repeated_sentences(encoded, count), phrases], axis=0) * UNITS
    symbol_rate = symbols / np.maximum(letters + symbols, 1) * UNITS
    return np.column_stack([words, sentences, oov, repeated, symbol_rate]).astype(np.int64)


def _runs_of(owners: Array) -> tuple[Array, Array]:
    """Return the documents that own some windows, and where the windows of each start."""
    starts = np.flatnonzero(run_starts(owners))
    return owners[starts], starts


def _sums(log10_probs: Array, documents: Array, starts: Array) -> tuple[Array, Array]:
    """Document d has its cost at the place 2d, and its tokens of probability 0 at 2d + 1."""
    zeros = np.isinf(log10_probs)
    log10_probs[zeros] = 0
    each = (0.5 - log10_probs * UNITS).astype(np.int64), zeros
    sums = np.column_stack([np.add.reduceat(some, starts, dtype=np.int64) for some in each])
    return (2 * documents[:, None] + [0, 1]).ravel(), sums.ravel()


def _encode_stored(encoder: Encoder, segment: Segment) -> EncodedTexts:
    live = segment.live()
    row, field, _ = segment.sentences()
    owners = (np.cumsum(live) - 1)[row[live[row] & (field == BODY)]]
    words = segment[DICTIONARY].read(["word"])["word"]
    return encoder.encode_tokens(words, *segment.live_bodies(), owners)
