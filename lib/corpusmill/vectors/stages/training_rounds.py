"""Training a model in rounds: each task improves a copy on its share, and the copies are merged."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array, aligned_zeros
from corpusmill.engine.executor import Executor
from corpusmill.engine.scratch import ScratchArray
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.pipeline.context import StageContext
from corpusmill.store.storage import Storage
from corpusmill.vectors.training import Trainer, merged

_SHORTEST_CHUNK, _LONGEST_CHUNK, _CHUNKS_PER_TASK = 1000, 1 << 16, 16
_DIVERGED = 2
"""Times the loss of an untrained model."""

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Schedule:
    examples: Sequence[ScratchArray]
    epochs: int
    seed: int
    threads: int
    partitions: int = 1
    rounds: int = 1

    def chunks(self, epoch: int, share: int) -> list[tuple[ScratchArray, int, int]]:
        """Those of one task in one round, from a seeded shuffle of the whole epoch."""
        shares = self.rounds * self.partitions
        size = sum(map(len, self.examples)) // shares // _CHUNKS_PER_TASK
        size = min(max(size, _SHORTEST_CHUNK), _LONGEST_CHUNK)
        every = [(s, at, at + size) for s in self.examples for at in range(0, len(s), size)]
        order = np.random.default_rng([self.seed, epoch]).permutation(len(every))
        return [every[at] for at in order[share::shares]]


def require_room(
    executor: Executor, stage: str, partitions: int, shape: tuple[int, int], remedies: str
) -> None:
    """Starting and writing a model each take as much again as its rows."""
    size_bytes = 2 * 4 * shape[0] * shape[1]
    room = executor.budget_bytes * executor.slots_of_each(partitions)
    if size_bytes > room:
        raise InputError(
            f"the {stage} model needs {size_bytes / 2**20:,.1f} MB, and its task has "
            f"{room / 2**20:,.1f} MB. {remedies}, or raise spark.task_memory."
        )


def train(
    context: StageContext, trainer: Trainer, schedule: Schedule
) -> tuple[list[ScratchArray], list[float]]:
    """The model in pieces of rows, and the mean loss of each epoch."""
    executor, scratch, history = context.executor, context.scratch, []
    model = executor.map(lambda _: ScratchArray.of(scratch, trainer.initial()), [None])
    for epoch in range(schedule.epochs):
        losses = np.zeros(3)
        for round in range(schedule.rounds):
            improve = partial(_improve, scratch, trainer, schedule, model, epoch, round)
            copies, sums = zip(*executor.map(improve, range(schedule.partitions)), strict=True)
            losses += np.sum(sums, axis=0)
            if not losses[0] <= _DIVERGED * losses[1]:
                raise CorpusmillError(
                    f"{context.stage} diverged in epoch {epoch + 1}, with a loss of "
                    f"{losses[0] / losses[2]:.3g}. Nothing was published. "
                    f"Lower {context.stage}.learning_rate."
                )
            spent, model = list(model), list(copies)
            if len(copies) > 1:
                cuts = np.unique(np.linspace(0, len(copies[0]), len(copies) + 1, dtype=int))
                merge = partial(_merge, scratch, spent, copies)
                model, spent = executor.map(merge, list(pairwise(cuts.tolist()))), [*spent, *copies]
            for saved in spent:
                saved.delete()
        history.append(float(losses[0] / max(losses[2], 1)))
        log.info("    epoch %d of %d: loss %.4f", epoch + 1, schedule.epochs, history[-1])
    return model, history


def read_rows(pieces: Sequence[ScratchArray], start: int = 0, stop: int | None = None) -> Array:
    stop = sum(map(len, pieces)) if stop is None else stop
    rows, first = aligned_zeros((stop - start, pieces[0].shape[1])), -start
    for piece in pieces:
        piece.read_into(rows[max(first, 0) : max(first + len(piece), 0)], max(-first, 0))
        first += len(piece)
    return rows


def _improve(
    scratch: Storage,
    trainer: Trainer,
    schedule: Schedule,
    pieces: list[ScratchArray],
    epoch: int,
    round: int,
    partition: int,
) -> tuple[ScratchArray, Array]:
    model, share = read_rows(pieces), round * schedule.partitions + partition
    learn, chunks = trainer.learner(model), schedule.chunks(epoch, share)
    done = (
        epoch + (round + np.linspace(0, 1, len(chunks) + 1)) / schedule.rounds
    ) / schedule.epochs
    seeds = np.random.SeedSequence([schedule.seed, epoch, share]).generate_state(len(chunks))

    def step(at: int) -> Array:
        saved, start, stop = chunks[at]
        return np.array(learn(saved.read(start, stop), done[at], done[at + 1], int(seeds[at])))

    with ThreadPoolExecutor(schedule.threads) as threads:
        losses = sum(threads.map(step, range(len(chunks))), np.zeros(3))
    if not np.isfinite(model.sum(dtype=np.float64)):
        losses[0] = np.inf
    return ScratchArray.of(scratch, model), losses


def _merge(
    scratch: Storage,
    before: list[ScratchArray],
    copies: Sequence[ScratchArray],
    span: tuple[int, int],
) -> ScratchArray:
    rows = merged(read_rows(before, *span), (copy.read(*span) for copy in copies))
    return ScratchArray.of(scratch, rows)
