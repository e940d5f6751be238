"""The examples of a network: written to Parquet a segment at a time, and streamed as batches.

An example is a token with its context, as a row of ranks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, offsets_of, to_numpy
from corpusmill.corpus.batching import sentence_runs
from corpusmill.corpus.segments import Segment
from corpusmill.lm.encoding import live_symbols
from corpusmill.lm.symbols import Shape
from corpusmill.lm.windows import windows_of
from corpusmill.nnlm.ranks import Ranks
from corpusmill.nnlm.stages.ranked_words import RankedWords
from corpusmill.pipeline.context import StageContext
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table, column
from corpusmill.store.writer import TableWriter

_GROUP_ROWS, _SHUFFLED_ROWS = 1 << 14, 1 << 19
_WINDOWS_AT_ONCE = 1 << 18
_HELD_OUT_ONE_IN, _HELD_OUT_TOKENS = 32, 1 << 16
_LONGEST_RUN, _FEWEST_RUNS = 1000, 10


@dataclass(frozen=True)
class Examples:
    training: StoredTable
    heldout: StoredTable

    @cached_property
    def groups(self) -> int:
        return int(self._first_groups[-1])

    def batches(self, groups: Array, size: int, random: np.random.Generator) -> Iterator[Array]:
        """Shuffle the examples of these row groups, several groups at a time."""
        held: list[Array] = []
        rows = 0
        for place, group in enumerate(groups.tolist(), 1):
            at = int(np.searchsorted(self._first_groups, group, "right")) - 1
            file, number = self.training.files[at], group - int(self._first_groups[at])
            held.append(_matrix(self.training.group(file, number)))
            rows += len(held[-1])
            if rows >= _SHUFFLED_ROWS or place == len(groups):
                yield from _shuffled_batches(np.concatenate(held), size, random)
                held, rows = [], 0

    def heldout_batches(self, size: int) -> list[Array]:
        """Shuffle the held-out examples too. A batch of only rare words would take much memory."""
        return _shuffled_batches(_matrix(self.heldout.read()), size, np.random.default_rng(0))

    @cached_property
    def _first_groups(self) -> Array:
        return offsets_of(np.array([-(-file.rows // _GROUP_ROWS) for file in self.training.files]))


def _matrix(rows: pa.Table) -> Array:
    return np.column_stack([to_numpy(each) for each in rows.columns])


def _shuffled_batches(examples: Array, size: int, random: np.random.Generator) -> list[Array]:
    shuffled = examples.take(random.permutation(len(examples)), axis=0)
    return np.split(shuffled, range(size, len(examples), size))


def count_tokens(segment: Segment) -> tuple[int, int]:
    """Count the words and the sentences that a language model sees of the segment."""
    codes, lengths = segment.live_bodies()
    return len(codes), len(lengths)


def write_examples(
    context: StageContext,
    shape: Shape,
    ranked: RankedWords,
    segments: list[Segment],
    sizes: Array,
    seed: int,
) -> Examples:
    """Write all examples to scratch files. `sizes` has their number in each segment."""
    table = Table(
        "examples",
        "The ranks of a context, from the nearest word back, and then that of its word.",
        tuple(column(f"rank{place}", pa.int32(), "") for place in range(shape.order)),
        group_rows=_GROUP_ROWS,
    )
    starts = offsets_of(sizes).tolist()
    writer = _Writer(context.scratch, table, shape, ranked, starts[-1], seed)
    written = context.executor.map(writer.write, list(zip(segments, starts, strict=False)))
    training, heldout = (
        StoredTable(context.scratch, table, tuple(chain.from_iterable(files)))
        for files in zip(*written, strict=True)
    )
    return Examples(training, heldout)


def is_held_out(places: Array, total: int) -> Array:
    """Evenly spaced runs of the text: a 32nd of it, or of a large one about 65,000 tokens.

    Single sentences would share too many words with their neighbours to show overfitting.
    """
    one_in = min(max(_HELD_OUT_ONE_IN, total // _HELD_OUT_TOKENS), total)
    run = min(max(total // one_in // _FEWEST_RUNS, 1), _LONGEST_RUN)
    return places // run % one_in == one_in // 2


@dataclass(frozen=True)
class _Writer:
    """Writes the examples of segments. A task reads the words once for all its segments."""

    scratch: Storage
    table: Table
    shape: Shape
    ranked: RankedWords
    total: int
    seed: int

    def write(self, placed: tuple[Segment, int]) -> tuple[list[DataFile], list[DataFile]]:
        """Write a segment's training examples, shuffled, and its held-out ones.

        The segment comes with the number of examples before it.
        """
        segment, start = placed
        symbols, lengths = live_symbols(segment, self._known)
        examples = np.empty((len(symbols) + len(lengths), self.shape.order), np.int32)
        held_out = np.empty(len(examples), bool)
        done = 0
        for run in sentence_runs(symbols, lengths, _WINDOWS_AT_ONCE):
            ranks = self._ranks.of_windows(windows_of(self.shape, *run))
            places = np.arange(done, done + len(ranks))
            examples[places], held_out[places] = ranks, is_held_out(start + places, self.total)
            done += len(ranks)
        training = np.flatnonzero(~held_out)
        np.random.default_rng([self.seed, start]).shuffle(training)
        return self._stored(examples, training), self._stored(examples, np.flatnonzero(held_out))

    def _stored(self, examples: Array, places: Array) -> list[DataFile]:
        with TableWriter(self.scratch, self.table) as writer:
            for first in range(0, len(places), _WINDOWS_AT_ONCE):
                columns = examples.take(places[first : first + _WINDOWS_AT_ONCE], axis=0).T.copy()
                writer.append(**dict(zip(self.table.schema.names, columns, strict=True)))
        return writer.files

    @cached_property
    def _known(self) -> Array:
        return self.ranked.known.read()

    @cached_property
    def _ranks(self) -> Ranks:
        return Ranks(self.shape, self.ranked.ids.read())
