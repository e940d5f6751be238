"""PageRank by power iteration. The ranks sum to 1 after every step."""

from dataclasses import dataclass
from functools import partial
from math import fsum

import numpy as np

from corpusmill.arrays import Array
from corpusmill.graph.checkpoints import SavedScores
from corpusmill.graph.convergence import steps
from corpusmill.graph.power_iteration import MapBlocks, PowerIteration, Scores, VectorBlock, load
from corpusmill.graph.settings import PagerankSettings
from corpusmill.graph.teleport import Teleport
from corpusmill.graph.warm_start import may_start_warm, previous_ranks
from corpusmill.store.table_set import Tables

_NEVER_DROPPED = -1
"""The step under which a vector is saved that every step needs."""


@dataclass(frozen=True)
class _RankBlock:
    ranks: VectorBlock
    contributions: VectorBlock
    """What each node gives along an out-link of weight 1."""
    linking_rank: float
    """The total rank of the nodes that have out-links."""
    residual: float


@dataclass(frozen=True)
class _RandomWalk:
    """What stays the same from step to step. Each method computes the ranks of one block."""

    settings: PagerankSettings
    iteration: PowerIteration
    teleport: Teleport | None
    out_weights: list[VectorBlock] | None

    def start_cold(self, block: int) -> _RankBlock:
        matrix = self.iteration.matrix
        ranks = np.zeros(matrix.size(block))
        if self.teleport and self.teleport.is_start:
            self.teleport.spread(1, block, ranks)
        else:
            ranks += 1 / matrix.nodes
        return self._save(0, block, ranks)

    def start_from(
        self, step: int, ranks: list[VectorBlock], mass: float, block: int
    ) -> _RankBlock:
        return self._save(step, block, load(ranks[block]) / mass)

    def advance(self, step: int, before: list[_RankBlock], block: int) -> _RankBlock:
        damping = self.settings.damping
        followed = min(damping * fsum(other.linking_rank for other in before), 1)
        ranks = self.iteration.product(block, [other.contributions for other in before])
        if self.settings.dangling == "renormalize":
            total = followed + (1 - damping)
            ranks *= damping / total
            jumping = (1 - damping) / total
        else:
            ranks *= damping
            jumping = 1 - followed
        if self.teleport:
            self.teleport.spread(jumping, block, ranks)
        else:
            ranks += jumping / self.iteration.matrix.nodes
        change = ranks - load(before[block].ranks)
        return self._save(step, block, ranks, float(np.abs(change, out=change).sum()))

    def _save(self, step: int, block: int, ranks: Array, residual: float = 0) -> _RankBlock:
        matrix, save = self.iteration.matrix, self.iteration.save
        out = load(self.out_weights[block]) if self.out_weights else matrix.out_degrees(block)
        linking = out > 0
        contributions = ranks * linking
        linking_rank = float(contributions.sum())
        contributions /= out + ~linking  # a dangling node divides 0 by 1
        return _RankBlock(save(step, ranks), save(step, contributions), linking_rank, residual)


def pagerank(
    settings: PagerankSettings,
    iteration: PowerIteration,
    map_blocks: MapBlocks,
    previous: Tables | None = None,
    teleport: Teleport | None = None,
) -> Scores:
    """Resume from a checkpoint, or else start from the previous build's ranks if that is safe."""
    weights = map_blocks(partial(_out_weights, iteration)) if iteration.matrix.weighted else None
    walk = _RandomWalk(settings, iteration, teleport, weights)
    checkpoints = SavedScores(iteration, map_blocks)
    blocks, residuals = _start(walk, map_blocks, checkpoints.resume(), previous)
    for step in steps(settings, residuals):
        blocks = map_blocks(partial(walk.advance, step, blocks))
        iteration.drop(step - 1)
        residuals.append(fsum(block.residual for block in blocks))
        checkpoints.save_if_due(Scores({"pagerank": [block.ranks for block in blocks]}, residuals))
    return Scores({"pagerank": [block.ranks for block in blocks]}, residuals)


def _out_weights(iteration: PowerIteration, block: int) -> VectorBlock:
    matrix = iteration.matrix
    sums = matrix.product(block, lambda other: np.ones(matrix.size(other)), backward=True)
    return iteration.save(_NEVER_DROPPED, sums)


def _start(
    walk: _RandomWalk, map_blocks: MapBlocks, saved: Scores | None, previous: Tables | None
) -> tuple[list[_RankBlock], list[float]]:
    if saved:
        resume = partial(walk.start_from, len(saved.residuals), saved.vectors["pagerank"], 1.0)
        return map_blocks(resume), saved.residuals
    if previous and may_start_warm(walk.settings):
        warm = map_blocks(partial(_warm_ranks, walk.iteration, previous))
        if total := fsum(mass for _, mass in warm):  # all nodes with any rank may have gone
            return map_blocks(partial(walk.start_from, 0, [ranks for ranks, _ in warm], total)), []
    return map_blocks(walk.start_cold), []


def _warm_ranks(
    iteration: PowerIteration, previous: Tables, block: int
) -> tuple[VectorBlock, float]:
    ranks = previous_ranks(previous, iteration.matrix, block)
    return iteration.save(0, ranks), float(ranks.sum())
