"""Training a model in rounds: each task trains a copy on its shard, and the copies are merged."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array, aligned_zeros
from corpusmill.engine.scratch import ScratchArray
from corpusmill.errors import CorpusmillError
from corpusmill.pipeline.context import StageContext
from corpusmill.store.storage import Storage
from corpusmill.vectors.training import Trainer, merged

_SHORTEST_CHUNK, _LONGEST_CHUNK, _CHUNKS_PER_TASK = 1000, 1 << 16, 16
_DIVERGED = 2
"""Training has diverged at this many times the loss of an untrained model."""

ModelBlocks = list[ScratchArray]
"""The rows of a model, in blocks."""

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Schedule:
    examples: Sequence[ScratchArray]
    epochs: int
    seed: int
    threads: int
    partitions: int = 1
    rounds: int = 1

    def chunks(self, epoch: int, shard: int) -> list[tuple[ScratchArray, int, int]]:
        """Choose the chunks of one task in one round, from a seeded shuffle of the whole epoch."""
        shards = self.rounds * self.partitions
        size = sum(map(len, self.examples)) // shards // _CHUNKS_PER_TASK
        size = min(max(size, _SHORTEST_CHUNK), _LONGEST_CHUNK)
        every = [(s, at, at + size) for s in self.examples for at in range(0, len(s), size)]
        order = np.random.default_rng([self.seed, epoch]).permutation(len(every))
        return [every[at] for at in order[shard::shards]]


def model_bytes(shape: tuple[int, int]) -> int:
    """Starting or writing a model takes twice its size."""
    return 2 * 4 * shape[0] * shape[1]


def train(
    context: StageContext, trainer: Trainer, schedule: Schedule
) -> tuple[ModelBlocks, list[float]]:
    """Return the trained model, and the mean loss of each epoch."""
    executor, scratch = context.executor, context.scratch
    history = []
    model = executor.map(lambda _: ScratchArray.of(scratch, trainer.initial()), [None])
    for epoch in range(schedule.epochs):
        losses = np.zeros(3)
        for round in range(schedule.rounds):
            train_copy = partial(_train_copy, scratch, trainer, schedule, model, epoch, round)
            copies, sums = zip(*executor.map(train_copy, range(schedule.partitions)), strict=True)
            losses += np.sum(sums, axis=0)
            loss, untrained_loss, examples = losses
            if not loss <= _DIVERGED * untrained_loss:  # NaN has diverged too
                raise CorpusmillError(
                    f"{context.stage} diverged in epoch {epoch + 1}, with a loss of "
                    f"{loss / examples:.3g}. Nothing was published. "
                    f"Lower {context.stage}.learning_rate."
                )
            spent = list(model)
            if len(copies) == 1:
                model = list(copies)
            else:
                cuts = np.unique(np.linspace(0, len(copies[0]), len(copies) + 1, dtype=int))
                merge = partial(_merge, scratch, model, copies)
                model = executor.map(merge, list(pairwise(cuts.tolist())))
                spent += copies
            for saved in spent:
                saved.delete()
        history.append(float(loss / max(examples, 1)))
        log.info("    epoch %d of %d: loss %.4f", epoch + 1, schedule.epochs, history[-1])
    return model, history


def read_rows(blocks: ModelBlocks, start: int = 0, stop: int | None = None) -> Array:
    stop = sum(map(len, blocks)) if stop is None else stop
    rows = aligned_zeros((stop - start, blocks[0].shape[1]))
    first = -start
    for block in blocks:
        block.read_into(rows[max(first, 0) : max(first + len(block), 0)], max(-first, 0))
        first += len(block)
    return rows


def _train_copy(
    scratch: Storage,
    trainer: Trainer,
    schedule: Schedule,
    blocks: ModelBlocks,
    epoch: int,
    round: int,
    partition: int,
) -> tuple[ScratchArray, Array]:
    model = read_rows(blocks)
    learn = trainer.learner(model)
    shard = round * schedule.partitions + partition
    chunks = schedule.chunks(epoch, shard)
    rounds_done = round + np.linspace(0, 1, len(chunks) + 1)
    done = (epoch + rounds_done / schedule.rounds) / schedule.epochs
    seeds = np.random.SeedSequence([schedule.seed, epoch, shard]).generate_state(len(chunks))

    def step(at: int) -> Array:
        saved, start, stop = chunks[at]
        return np.array(learn(saved.read(start, stop), done[at], done[at + 1], int(seeds[at])))

    with ThreadPoolExecutor(schedule.threads) as threads:
        losses = sum(threads.map(step, range(len(chunks))), np.zeros(3))
    if not np.isfinite(model.sum(dtype=np.float64)):
        losses[0] = np.inf
    return ScratchArray.of(scratch, model), losses


def _merge(
    scratch: Storage, before: ModelBlocks, copies: Sequence[ScratchArray], span: tuple[int, int]
) -> ScratchArray:
    rows = merged(read_rows(before, *span), (copy.read(*span) for copy in copies))
    return ScratchArray.of(scratch, rows)
