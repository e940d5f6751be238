"""Hubs and authorities by power iteration. A graph without edges scores 0 everywhere."""

from dataclasses import dataclass
from functools import partial
from math import fsum, sqrt

import numpy as np

from corpusmill.graph.checkpoints import Checkpoints
from corpusmill.graph.iteration import EachPiece, Handle, Outcome, Workspace, steps
from corpusmill.graph.settings import IterationSettings


@dataclass(frozen=True)
class _Unscaled:
    values: Handle
    squares: float


def hits(settings: IterationSettings, space: Workspace, each: EachPiece) -> Outcome:
    checkpoints = Checkpoints(space, each)
    state = checkpoints.resume()
    if state is None:
        state = Outcome(dict.fromkeys(("authority", "hub"), each(partial(_ones, space))), [])
    authority, hub, residuals = state.columns["authority"], state.columns["hub"], state.residuals
    del state  # held vectors go with their last handle
    for step in steps(settings, residuals):
        # The product is linear, so both vectors can be scaled after it, in one pass.
        cited = each(partial(_product, space, step, hub, False))
        citing = each(partial(_product, space, step, [piece.values for piece in cited], True))
        scaled = each(partial(_scale, space, step, [(cited, authority), (citing, hub)]))
        authority, hub = ([piece[side][0] for piece in scaled] for side in (0, 1))
        residuals.append(max(fsum(piece[side][1] for piece in scaled) for side in (0, 1)))
        space.vectors.drop(step - 1)
        checkpoints.offer(Outcome({"authority": authority, "hub": hub}, residuals))
    return Outcome({"authority": authority, "hub": hub}, residuals)


def _ones(space: Workspace, piece: int) -> Handle:
    return space.vectors.save(0, np.ones(space.matrix.size(piece)))


def _product(
    space: Workspace, step: int, vector: list[Handle], backward: bool, piece: int
) -> _Unscaled:
    values = space.product(piece, vector, backward)
    return _Unscaled(space.vectors.save(step, values), float(np.square(values).sum()))


def _scale(
    space: Workspace, step: int, sides: list[tuple[list[_Unscaled], list[Handle]]], piece: int
) -> list[tuple[Handle, float]]:
    """For each side, this piece of the vector at unit length, and how far it moved."""
    scaled = []
    for new, old in sides:
        length = sqrt(fsum(other.squares for other in new)) or 1
        values = space.vectors.load(new[piece].values) / length
        residual = float(np.abs(values - space.vectors.load(old[piece])).sum())
        scaled.append((space.vectors.save(step, values), residual))
    return scaled
