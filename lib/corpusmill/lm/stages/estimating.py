"""Writing the model's tables from the adjusted counts, a piece to a task."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from corpusmill.engine.executor import Executor
from corpusmill.engine.scratch import ScratchCounts
from corpusmill.lm.interpolate import interpolate, uniform, uniform_prob
from corpusmill.lm.smoothing import Smoothing
from corpusmill.lm.stages.counting import Counted, Piece
from corpusmill.lm.symbols import Shape
from corpusmill.lm.tables import LM
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.storage import Storage
from corpusmill.store.writer import write_table


@dataclass(frozen=True)
class Method:
    shape: Shape
    smoothings: list[Smoothing]
    min_counts: list[int]
    """Both by order, from 1. No unigram is pruned: a rare word has become the unknown one."""


def estimate(executor: Executor, storage: Storage, method: Method, counted: Counted) -> Output:
    write = partial(_write, storage, method, counted.unigrams)
    parts = executor.map(write, [*counted.pieces, None])
    return Output(files_of(parts), parts[-1].stats)


def _write(
    storage: Storage, method: Method, unigrams: ScratchCounts, piece: Piece | None
) -> Output:
    """Without a piece, the unigrams."""
    shape = method.shape
    lower = uniform(shape, unigrams.read().rows)
    lower, columns = interpolate(shape, 1, method.smoothings[0], 0, lower.rows, lower)
    if piece is None:
        share = 10 ** float(columns["log10_backoff"][0]) * uniform_prob(shape)
        return Output(write_table(storage, LM[1], **columns), {"unknown_prob": share})
    files = []
    for order, kept in sorted(piece.parts.items()):
        parts = [part.read().rows for part in kept]
        skipped, rows = len(parts[0]) * (order in piece.continued), np.concatenate(parts)
        del parts
        how = method.smoothings[order - 1], method.min_counts[order - 1]
        lower, columns = interpolate(shape, order, *how, rows, lower, skipped)
        files += write_table(storage, LM[order], **columns)
    return Output(files)
