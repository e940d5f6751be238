"""The figures of every live document under a model, in scratch tables of its segment.

A model that fits a task is read by each. A larger one is cut into key ranges: the windows of the
text go to their range, and sums come back.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from corpusmill.arrays import Array, contiguous, run_starts
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import BODY, DICTIONARY, TOKENS
from corpusmill.engine.executor import Executor
from corpusmill.engine.scatter import ABSENT, Target, addressed, scatter
from corpusmill.engine.shuffle import Note
from corpusmill.kernels.counts import Counts
from corpusmill.lm.encoding import Encoded, Encoder
from corpusmill.lm.join import Loaded, memory_bytes
from corpusmill.lm.kept import Kept
from corpusmill.lm.model import STUPID_BACKOFF, NgramModel
from corpusmill.lm.punctuation import count_characters
from corpusmill.lm.repeats import repeated_lines, repeated_runs, repeated_sentences
from corpusmill.lm.rows import by_range, cuts_of
from corpusmill.lm.selection import UNITS, Figures
from corpusmill.lm.symbols import PAD, UNKNOWN
from corpusmill.store.storage import Storage
from corpusmill.store.table import Key

_SEGMENTS_PER_TASK = 16
"""Enough to repay reading the model, and few enough that a lost task is cheap."""
_WINDOWS_AT_ONCE = 1 << 18
_SUMS_PER_FILE = 1 << 20

Numbered = list[tuple[int, Segment]]


@dataclass(frozen=True)
class Scored:
    segment: Segment
    measures: Kept
    sums: Kept

    def figures(self) -> Figures:
        """Of the live rows."""
        words, sentences, oov, repeated, symbol_rate = self.measures.rows().T
        cost, zeros = self.sums.rows().T
        return Figures(words, sentences, oov, repeated / UNITS, symbol_rate / UNITS, cost, zeros)


def score_segments(
    executor: Executor, scratch: Storage, model: NgramModel, segments: list[Segment], join: bool
) -> list[Scored]:
    """A segment that comes with tokens has been cut by the model's tokenizer."""
    numbered = list(enumerate(segments))
    slots = executor.slots
    tasks = -(-len(segments) // _SEGMENTS_PER_TASK // slots) * slots
    groups = list(filter(None, (numbered[start::tasks] for start in range(tasks))))
    scorer = _Scorer(scratch, model, executor.budget_bytes)
    if not join:
        found = dict(pair for group in executor.map(scorer.whole, groups) for pair in group)
        return [found[number] for number, _ in numbered]

    cuts = cuts_of(model, executor.partitions_for(memory_bytes(model)))
    send, look_up = partial(scorer.send, cuts), partial(scorer.look_up, [None, *cuts, None])
    ranges = executor.shuffle(send, groups, look_up, len(cuts) + 1)
    measures = dict(note for notes, _ in ranges for note in notes)
    targets = [Target(str(number), 2 * measures[number][1]) for number, _ in numbered]
    files = [kept for _, files in ranges for kept in files]
    sums, _ = scatter(executor, _load, files, targets, partial(_keep_sums, scratch), width=1)
    return [Scored(segment, measures[number][0], sums[number]) for number, segment in numbered]


def fits_a_task(model: NgramModel, executor: Executor) -> bool:
    return memory_bytes(model) <= executor.budget_bytes // 2


@dataclass(frozen=True)
class _Scorer:
    scratch: Storage
    model: NgramModel
    budget_bytes: int

    def whole(self, group: Numbered) -> list[tuple[int, Scored]]:
        loaded, scored = Loaded(self.model), []
        for (number, segment), (measures, documents), runs in self._measured(group):
            sums = np.zeros(2 * documents, np.int64)
            for windows, owners in runs:
                places, values = _sums(loaded, windows, *_runs_of(owners))
                sums[places] += values
            kept = Kept.of(self.scratch, sums.reshape(-1, 2))
            scored.append((number, Scored(segment, measures, kept)))
        return scored

    def send(self, cuts: list[Key], group: Numbered) -> Iterator[tuple[int, Any]]:
        for (number, _), measures, runs in self._measured(group):
            yield 0, Note(0, (number, measures))
            for windows, owners in runs:
                for partition, places in enumerate(by_range(self.model.shape, cuts, windows)):
                    if len(places):
                        yield (
                            partition,
                            (number, windows.take(places, 0), *_runs_of(owners[places])),
                        )

    def look_up(
        self, cuts: list[Key | None], index: int, messages: Iterable[Any]
    ) -> tuple[list[Any], list[Kept]]:
        loaded = Loaded(self.model, cuts[index], cuts[index + 1])
        notes, files, held = [], list[Kept](), list[Counts]()
        for message in messages:
            if isinstance(message, Note):
                notes.append(message.value)
                continue
            places, values = _sums(loaded, *message[1:])
            held.append(addressed(np.full(len(places), message[0]), places, values))
            if sum(map(len, held)) > _SUMS_PER_FILE:
                files, held = [*files, Kept.of(self.scratch, Counts.merge(held).rows)], []
        return notes, files + [Kept.of(self.scratch, Counts.merge(held).rows) for _ in held[:1]]

    def _measured(
        self, group: Numbered
    ) -> Iterator[tuple[tuple[int, Segment], tuple[Kept, int], Iterator[tuple[Array, Array]]]]:
        """As padding, an unknown word misses what a model has learnt of rare words."""
        unknown = UNKNOWN if self.model.metadata["smoothing"] == STUPID_BACKOFF else PAD
        encoder = Encoder(self.model.vocabulary, unknown)
        for number, segment in group:
            batches = [contiguous(rows["text"]) for rows in segment.live_documents(["text"])]
            encoded = _stored(encoder, segment) if segment[TOKENS].rows else encoder.encode(batches)
            count = sum(map(len, batches))
            lines = np.concatenate([repeated_lines(texts) for texts in batches])
            letters, symbols = np.concatenate([count_characters(texts) for texts in batches]).T
            words = np.bincount(encoded.owners, encoded.lengths, count).astype(np.int64)
            phrases = repeated_runs(encoded.codes, words, letters)
            ends = np.cumsum(encoded.lengths)
            strangers = np.searchsorted(ends, np.flatnonzero(encoded.words == unknown), "right")
            measures = (
                words,
                np.bincount(encoded.owners, minlength=count),
                np.bincount(encoded.owners[strangers], minlength=count),
                np.max([lines, repeated_sentences(encoded, count), phrases], axis=0) * UNITS,
                symbols / np.maximum(letters + symbols, 1) * UNITS,
            )
            kept = Kept.of(self.scratch, np.column_stack(measures).astype(np.int64))
            runs = encoded.windows(
                self.model.shape, min(self.budget_bytes // 1024, _WINDOWS_AT_ONCE)
            )
            yield (number, segment), (kept, count), runs


def _runs_of(owners: Array) -> tuple[Array, Array]:
    """The documents of some windows, and where those of each start."""
    starts = np.flatnonzero(run_starts(owners))
    return owners[starts], starts


def _sums(loaded: Loaded, windows: Array, documents: Array, starts: Array) -> tuple[Array, Array]:
    """Document d has its cost at the place 2d, and its tokens of probability 0 at 2d + 1."""
    values = loaded.log10_probs(windows)
    zeros = np.isinf(values)
    values[zeros] = 0
    each = (0.5 - values * UNITS).astype(np.int64), zeros
    sums = np.column_stack([np.add.reduceat(some, starts, dtype=np.int64) for some in each])
    return (2 * documents[:, None] + [0, 1]).ravel(), sums.ravel()


def _stored(encoder: Encoder, segment: Segment) -> Encoded:
    live, (row, field, _) = segment.live(), segment.sentences()
    owners = (np.cumsum(live) - 1)[row[live[row] & (field == BODY)]]
    words = segment[DICTIONARY].read(["word"])["word"]
    return encoder.encode_tokens(words, *segment.live_bodies(), owners)


def _load(kept: Kept) -> list[Counts]:
    return [Counts(kept.rows())]


def _keep_sums(scratch: Storage, _: str, sums: Array) -> Kept:
    return Kept.of(scratch, np.where(sums == ABSENT, 0, sums).reshape(-1, 2))
