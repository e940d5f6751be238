"""PageRank by power iteration. The ranks sum to 1 after every step."""

from dataclasses import dataclass
from functools import partial
from math import fsum

import numpy as np

from corpusmill.arrays import Array
from corpusmill.graph.checkpoints import Checkpoints
from corpusmill.graph.iteration import EachPiece, Handle, Outcome, Workspace, steps
from corpusmill.graph.settings import PagerankSettings
from corpusmill.graph.teleport import Teleport
from corpusmill.graph.warm_start import earlier_ranks
from corpusmill.store.reader import Tables

_EVERY_STEP = -1
"""Files a vector under a step that is never dropped."""


@dataclass(frozen=True)
class _Piece:
    ranks: Handle
    shares: Handle
    """What each node gives along an out-link of weight 1."""
    linked: float
    """The rank of the nodes that have out-links."""
    residual: float


@dataclass(frozen=True)
class _Walk:
    """What stays the same from step to step."""

    settings: PagerankSettings
    space: Workspace
    teleport: Teleport | None
    out_weights: list[Handle] | None


def may_start_warm(settings: PagerankSettings) -> bool:
    """Whether any start ends within 2d / (1 - d) tolerances of any other.

    Renormalizing is no contraction by d, so it has no such bound.
    """
    return settings.iterations is None and settings.damping < 1 and settings.dangling == "teleport"


def pagerank(
    settings: PagerankSettings,
    space: Workspace,
    each: EachPiece,
    earlier: Tables | None = None,
    teleport: Teleport | None = None,
) -> Outcome:
    """Goes on from a saved step, or else starts from the earlier ranks where that is allowed."""
    out_weights = each(partial(_out_weights, space)) if space.matrix.weighted else None
    walk, checkpoints = _Walk(settings, space, teleport, out_weights), Checkpoints(space, each)
    pieces, residuals = _begin(walk, each, checkpoints.resume(), earlier)
    for step in steps(settings, residuals):
        pieces = each(partial(_step, walk, step, pieces))
        space.vectors.drop(step - 1)
        residuals.append(fsum(piece.residual for piece in pieces))
        checkpoints.offer(_outcome(pieces, residuals))
    return _outcome(pieces, residuals)


def _outcome(pieces: list[_Piece], residuals: list[float]) -> Outcome:
    return Outcome({"pagerank": [piece.ranks for piece in pieces]}, residuals)


def _out_weights(space: Workspace, piece: int) -> Handle:
    sums = space.matrix.product(piece, lambda other: np.ones(space.matrix.size(other)), True)
    return space.vectors.save(_EVERY_STEP, sums)


def _begin(
    walk: _Walk, each: EachPiece, saved: Outcome | None, earlier: Tables | None
) -> tuple[list[_Piece], list[float]]:
    if saved:
        step, ranks = len(saved.residuals), saved.columns["pagerank"]
        return each(partial(_start_from, walk, step, ranks, 1.0)), saved.residuals
    if earlier and may_start_warm(walk.settings):
        warm = each(partial(_warm, walk.space, earlier))
        if total := fsum(mass for _, mass in warm):  # all nodes with any rank may have gone
            return each(partial(_start_from, walk, 0, [ranks for ranks, _ in warm], total)), []
    return each(partial(_start_evenly, walk)), []


def _start_evenly(walk: _Walk, piece: int) -> _Piece:
    matrix = walk.space.matrix
    return _save(walk, 0, piece, np.full(matrix.size(piece), 1 / matrix.nodes), 0)


def _warm(space: Workspace, earlier: Tables, piece: int) -> tuple[Handle, float]:
    ranks = earlier_ranks(earlier, space.matrix, piece)
    return space.vectors.save(0, ranks), float(ranks.sum())


def _start_from(walk: _Walk, step: int, ranks: list[Handle], total: float, piece: int) -> _Piece:
    return _save(walk, step, piece, walk.space.vectors.load(ranks[piece]) / total, 0)


def _step(walk: _Walk, step: int, before: list[_Piece], piece: int) -> _Piece:
    space, damping = walk.space, walk.settings.damping
    followed = min(damping * fsum(other.linked for other in before), 1)
    ranks = space.product(piece, [other.shares for other in before])
    if walk.settings.dangling == "renormalize":
        total = followed + (1 - damping)
        ranks *= damping / total
        jumping = (1 - damping) / total
    else:
        ranks *= damping
        jumping = 1 - followed
    if walk.teleport:
        ranks[walk.teleport.places(piece)] += jumping / walk.teleport.nodes
    else:
        ranks += jumping / space.matrix.nodes
    change = ranks - space.vectors.load(before[piece].ranks)
    return _save(walk, step, piece, ranks, float(np.abs(change, out=change).sum()))


def _save(walk: _Walk, step: int, piece: int, ranks: Array, residual: float) -> _Piece:
    matrix, vectors = walk.space.matrix, walk.space.vectors
    out = vectors.load(walk.out_weights[piece]) if walk.out_weights else matrix.out_degrees(piece)
    linking = out > 0
    shares = ranks * linking
    linked = float(shares.sum())
    shares /= out + ~linking
    return _Piece(vectors.save(step, ranks), vectors.save(step, shares), linked, residual)
