"""The figures of every live document under a model, in scratch tables of its segment.

A model that fits a task is read by each. A larger one is cut into key ranges: the windows of the
text go to their range, and sums come back.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from corpusmill.blocks.counts import Counts
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import BODY, DICTIONARY, TOKENS
from corpusmill.lm.encoding import Encoded, Encoder
from corpusmill.lm.join import blocks_between, memory_bytes, sums_by_tag
from corpusmill.lm.model import STUPID_BACKOFF, Model
from corpusmill.lm.repeats import repeated_lines, repeated_sentences
from corpusmill.lm.selection import UNITS, Figures
from corpusmill.lm.symbols import FIRST_WORD, PAD, UNKNOWN
from corpusmill.spark.cluster import Cluster
from corpusmill.spark.scatter import ABSENT, Target, addressed, scatter
from corpusmill.spark.shuffle import Note, cut_blocks, spread
from corpusmill.stages.lm.kept import Kept
from corpusmill.store.arrays import Array, contiguous
from corpusmill.store.storage import Storage
from corpusmill.store.table import Key

_SEGMENTS_PER_TASK = 16
"""Enough to repay reading the model, and few enough that a lost task is cheap."""
_SUMS_PER_FILE = 1 << 20

Numbered = list[tuple[int, Segment]]


@dataclass(frozen=True)
class Scored:
    segment: Segment
    measures: Kept
    sums: Kept

    def figures(self) -> Figures:
        """Of the live rows."""
        words, sentences, oov, repeated = self.measures.rows().T
        cost, zeros = self.sums.rows().T
        return Figures(words, sentences, oov, repeated / UNITS, cost, zeros)


def score_segments(
    cluster: Cluster, scratch: Storage, model: Model, segments: list[Segment], join: bool
) -> list[Scored]:
    """A segment that comes with tokens has been cut by the model's tokenizer."""
    numbered = list(enumerate(segments))
    tasks = -(-len(segments) // _SEGMENTS_PER_TASK // cluster.slots) * cluster.slots
    groups = list(filter(None, (numbered[start::tasks] for start in range(tasks))))
    scorer = _Scorer(scratch, model, cluster.budget_bytes)
    if not join:
        found = dict(pair for group in cluster.map(scorer.whole, groups) for pair in group)
        return [found[number] for number, _ in numbered]

    cuts = _cuts(model, cluster.partitions_for(memory_bytes(model)))
    send, look_up = partial(scorer.send, cuts), partial(scorer.look_up, [None, *cuts, None])
    ranges = cluster.shuffle(send, groups, look_up, len(cuts) + 1)
    measures = dict(note for notes, _ in ranges for note in notes)
    targets = [Target(str(number), 2 * measures[number][1]) for number, _ in numbered]
    files = [kept for _, files in ranges for kept in files]
    sums, _ = scatter(cluster, _load, files, targets, partial(_keep_sums, scratch), width=1)
    return [Scored(segment, measures[number][0], sums[number]) for number, segment in numbered]


def fits_a_task(model: Model, cluster: Cluster) -> bool:
    return memory_bytes(model) <= cluster.budget_bytes // 2


def _cuts(model: Model, ranges: int) -> list[Key]:
    """Contexts that part the model's row groups evenly, padded as those of windows are."""
    padding = (PAD - FIRST_WORD,) * model.shape.order
    keys = sorted(
        (*key[:-1], *padding)[: model.shape.order - 1]
        for stored in list(model.orders.values())[1:]
        for file in stored.files
        for key in stored.first_keys(file)
    )
    return sorted(set(spread(keys, ranges)[1:]))


@dataclass(frozen=True)
class _Scorer:
    scratch: Storage
    model: Model
    budget_bytes: int

    def whole(self, group: Numbered) -> list[tuple[int, Scored]]:
        blocks, scored = blocks_between(self.model), []
        for (number, segment), (measures, documents), runs in self._measured(group):
            sums = np.zeros(2 * documents, np.int64)
            for windows in runs:
                places, values = sums_by_tag(self.model, blocks, windows)
                sums[places] += values
            kept = Kept.of(self.scratch, sums.reshape(-1, 2))
            scored.append((number, Scored(segment, measures, kept)))
        return scored

    def send(self, cuts: list[Key], group: Numbered) -> Iterator[tuple[int, Any]]:
        layout = self.model.shape.layout
        packed = (layout.pack(np.array([*cut, -FIRST_WORD])[:, None] + FIRST_WORD) for cut in cuts)
        boundaries = [tuple(int(word[0]) for word in key) for key in packed]
        for (number, _), measures, runs in self._measured(group):
            yield 0, Note(0, (number, measures))
            for partition, (message, *_) in cut_blocks(
                map(Counts, runs), boundaries, self.budget_bytes
            ):
                yield partition, (number, message)

    def look_up(
        self, cuts: list[Key | None], index: int, messages: Iterable[Any]
    ) -> tuple[list[Any], list[Kept]]:
        """Each message is sorted in itself, which is all that the walk needs."""
        blocks = blocks_between(self.model, cuts[index], cuts[index + 1])
        notes, files, held = [], list[Kept](), list[Counts]()
        for message in messages:
            if isinstance(message, Note):
                notes.append(message.value)
                continue
            places, values = sums_by_tag(self.model, blocks, Counts.decode(message[1]).rows)
            if len(places):
                held.append(addressed(np.full(len(places), message[0]), places, values))
            if sum(map(len, held)) > _SUMS_PER_FILE:
                files, held = [*files, Kept.of(self.scratch, Counts.merge(held).rows)], []
        return notes, files + [Kept.of(self.scratch, Counts.merge(held).rows) for _ in held[:1]]

    def _measured(
        self, group: Numbered
    ) -> Iterator[tuple[tuple[int, Segment], tuple[Kept, int], Iterator[Array]]]:
        """As padding, an unknown word misses what a model has learnt of rare words."""
        unknown = UNKNOWN if self.model.facts["smoothing"] == STUPID_BACKOFF else PAD
        encoder = Encoder(self.model.vocabulary, unknown)
        for number, segment in group:
            batches = [contiguous(rows["text"]) for rows in segment.live_documents(["text"])]
            encoded = _stored(encoder, segment) if segment[TOKENS].rows else encoder.encode(batches)
            count = sum(map(len, batches))
            lines = np.concatenate([repeated_lines(texts) for texts in batches])
            ends = np.cumsum(encoded.lengths)
            strangers = np.searchsorted(ends, np.flatnonzero(encoded.words == unknown), "right")
            measures = (
                np.bincount(encoded.owners, encoded.lengths, count),
                np.bincount(encoded.owners, minlength=count),
                np.bincount(encoded.owners[strangers], minlength=count),
                np.maximum(lines, repeated_sentences(encoded, count)) * UNITS,
            )
            kept = Kept.of(self.scratch, np.column_stack(measures).astype(np.int64))
            runs = encoded.windows(self.model.shape, self.budget_bytes // 2)
            yield (number, segment), (kept, count), runs


def _stored(encoder: Encoder, segment: Segment) -> Encoded:
    live, (row, field, _) = segment.live(), segment.sentences()
    owners = (np.cumsum(live) - 1)[row[live[row] & (field == BODY)]]
    words = segment[DICTIONARY].read(["word"])["word"]
    return encoder.encode_tokens(words, *segment.live_bodies(), owners)


def _load(kept: Kept) -> list[Counts]:
    return [Counts(kept.rows())]


def _keep_sums(scratch: Storage, _: str, sums: Array) -> Kept:
    return Kept.of(scratch, np.where(sums == ABSENT, 0, sums).reshape(-1, 2))
