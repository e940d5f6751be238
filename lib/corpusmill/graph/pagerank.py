"""PageRank by power iteration. The rank of nodes without out-links is spread evenly."""

from dataclasses import dataclass
from functools import partial
from math import fsum

import numpy as np

from corpusmill.graph.iteration import EachPiece, Handle, Outcome, Workspace, steps
from corpusmill.graph.settings import PagerankSettings
from corpusmill.graph.warm_start import earlier_ranks
from corpusmill.store.arrays import Array
from corpusmill.store.reader import Tables


@dataclass(frozen=True)
class _Piece:
    ranks: Handle
    shares: Handle
    """What each node gives to every node that it links to."""
    dangling: float
    residual: float


def pagerank(
    settings: PagerankSettings, space: Workspace, each: EachPiece, earlier: Tables | None = None
) -> Outcome:
    """Starts from the earlier ranks where the result does not depend on the start."""
    if earlier and settings.iterations is None and settings.damping < 1:
        pieces: list[_Piece] = each(partial(_rescale, space, each(partial(_warm, space, earlier))))
    else:
        pieces = each(partial(_start, space))
    residuals: list[float] = []
    for step in steps(settings, residuals):
        pieces = each(partial(_step, space, settings.damping, step, pieces))
        space.vectors.drop(step - 1)
        residuals.append(fsum(piece.residual for piece in pieces))
    return Outcome({"pagerank": [piece.ranks for piece in pieces]}, residuals)


def _start(space: Workspace, piece: int) -> _Piece:
    return _save(space, 0, piece, np.full(space.matrix.size(piece), 1 / space.matrix.nodes), 0)


def _warm(space: Workspace, earlier: Tables, piece: int) -> tuple[Handle, float]:
    ranks = earlier_ranks(earlier, space.matrix, piece)
    return space.vectors.save(0, ranks), float(ranks.sum())


def _rescale(space: Workspace, warm: list[tuple[Handle, float]], piece: int) -> _Piece:
    return _save(space, 0, piece, space.vectors.load(warm[piece][0]) / fsum(s for _, s in warm), 0)


def _step(space: Workspace, damping: float, step: int, before: list[_Piece], piece: int) -> _Piece:
    dangling = fsum(other.dangling for other in before)
    ranks = damping * space.product(piece, [other.shares for other in before])
    ranks += (1 - damping + damping * dangling) / space.matrix.nodes
    residual = np.abs(ranks - space.vectors.load(before[piece].ranks)).sum()
    return _save(space, step, piece, ranks, float(residual))


def _save(space: Workspace, step: int, piece: int, ranks: Array, residual: float) -> _Piece:
    degrees = space.matrix.out_degrees(piece)
    shares = space.vectors.save(step, ranks / np.maximum(degrees, 1))
    dangling = float((ranks * (degrees == 0)).sum())
    return _Piece(space.vectors.save(step, ranks), shares, dangling, residual)
