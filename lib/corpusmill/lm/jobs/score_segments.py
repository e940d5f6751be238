"""The scores of every live document under a model, as a table for each segment.

A model that fits a task is read by each. A larger one is cut into key ranges: the windows of the
text go to their range, and sums come back.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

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
from corpusmill.lm.encoding import Encoded, Encoder
from corpusmill.lm.join import Loaded, memory_bytes
from corpusmill.lm.model import STUPID_BACKOFF, NgramModel
from corpusmill.lm.punctuation import count_characters
from corpusmill.lm.repeats import repeated_lines, repeated_runs, repeated_sentences
from corpusmill.lm.rows import by_range, cuts_of
from corpusmill.lm.selection import UNITS, DocumentScores
from corpusmill.lm.symbols import PAD, UNKNOWN
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, reuse_part
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import Key, Table, column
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

Numbered = list[tuple[int, Segment]]


def read_scores(storage: Storage, part: Output) -> DocumentScores:
    stored = Tables(storage, tuple(part.files))[_SCORES].read()
    scores = DocumentScores(*map(to_numpy, stored.columns))
    return replace(scores, repeated=scores.repeated / UNITS, symbol_rate=scores.symbol_rate / UNITS)


def score_segments(
    context: StageContext, model: NgramModel, segments: list[Segment], join: bool
) -> list[Output]:
    """A part for each segment. One that comes with tokens has been cut by the model's tokenizer."""
    executor, keys = context.executor, context.segment_keys(segments)
    done = context.find_parts(keys)
    waiting = [(number, segment) for number, segment in enumerate(segments) if not done[number]]
    slots = executor.slots
    tasks = -(-len(waiting) // _SEGMENTS_PER_TASK // slots) * slots
    groups = [waiting[start::tasks] for start in range(min(tasks, len(waiting)))]
    scorer = _Scorer(context.scratch, model, executor.budget_bytes)
    commit = partial(_commit, context.storage, context.stage, keys)
    if join and waiting:
        parts = _score_by_join(executor, scorer, groups, commit)
    else:
        scored = executor.map(partial(scorer.whole, commit), groups)
        parts = dict(pair for group in scored for pair in group)
    return [part or parts[number] for number, part in enumerate(done)]


def _score_by_join(
    executor: Executor, scorer: "_Scorer", groups: list[Numbered], commit: Callable[..., Output]
) -> dict[int, Output]:
    cuts = cuts_of(scorer.model, executor.partitions_for(memory_bytes(scorer.model)))
    send, look_up = partial(scorer.send, cuts), partial(scorer.look_up, [None, *cuts, None])
    ranges = executor.shuffle(send, groups, look_up, len(cuts) + 1)
    measures = dict(note for notes, _ in ranges for note in notes)
    numbers = range(max(measures) + 1)
    targets = [Target(str(n), 2 * len(measures[n]) if n in measures else 0) for n in numbers]

    def receive(name: str, sums: Array) -> Output | None:
        if int(name) not in measures:
            return None
        return commit(int(name), measures[int(name)].read(), np.where(sums == ABSENT, 0, sums))

    files = [file for _, files in ranges for file in files]
    parts, _ = scatter(executor, lambda file: [file.read()], files, targets, receive, width=1)
    return {number: part for number, part in enumerate(parts) if part}


def _commit(
    storage: Storage, job: str, keys: list[Json], number: int, measures: Array, sums: Array
) -> Output:
    columns = dict(zip(_SCORES.schema.names, [*measures.T, *sums.reshape(-1, 2).T], strict=True))
    return reuse_part(
        storage, job, keys[number], lambda: Output(write_table(storage, _SCORES, **columns))
    )


def fits_a_task(model: NgramModel, executor: Executor) -> bool:
    return memory_bytes(model) <= executor.budget_bytes // 2


@dataclass(frozen=True)
class _Scorer:
    scratch: Storage
    model: NgramModel
    budget_bytes: int

    def whole(self, commit: Callable[..., Output], group: Numbered) -> list[tuple[int, Output]]:
        loaded, parts = Loaded(self.model), []
        for number, measures, runs in self._measured(group):
            sums = np.zeros(2 * len(measures), np.int64)
            for windows, owners in runs:
                places, values = _sums(loaded, windows, *_runs_of(owners))
                sums[places] += values
            parts.append((number, commit(number, measures, sums)))
        return parts

    def send(self, cuts: list[Key], group: Numbered) -> Iterator[tuple[int, Any]]:
        for number, measures, runs in self._measured(group):
            yield 0, Note(0, (number, ScratchArray.of(self.scratch, measures)))
            for windows, owners in runs:
                for partition, places in enumerate(by_range(self.model.shape, cuts, windows)):
                    if len(places):
                        yield (
                            partition,
                            (number, windows.take(places, 0), *_runs_of(owners[places])),
                        )

    def look_up(
        self, cuts: list[Key | None], index: int, messages: Iterable[Any]
    ) -> tuple[list[Any], list[ScratchCounts]]:
        loaded = Loaded(self.model, cuts[index], cuts[index + 1])
        notes, files, held = [], list[ScratchCounts](), list[Counts]()
        for message in messages:
            if isinstance(message, Note):
                notes.append(message.value)
                continue
            places, values = _sums(loaded, *message[1:])
            held.append(addressed(np.full(len(places), message[0]), places, values))
            if sum(map(len, held)) > _SUMS_PER_FILE:
                files.append(ScratchCounts.of(self.scratch, Counts.merge(held).rows))
                held = []
        if held:
            files.append(ScratchCounts.of(self.scratch, Counts.merge(held).rows))
        return notes, files

    def _measured(
        self, group: Numbered
    ) -> Iterator[tuple[int, Array, Iterator[tuple[Array, Array]]]]:
        """Each segment's number, the columns that need no probability, and its windows."""
        # As padding, an unknown word misses what a model has learnt of rare words.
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
            runs = encoded.windows(
                self.model.shape, min(self.budget_bytes // 1024, _WINDOWS_AT_ONCE)
            )
            yield number, np.column_stack(measures).astype(np.int64), runs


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
