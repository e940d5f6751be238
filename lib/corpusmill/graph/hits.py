"""Hubs and authorities by power iteration. A graph without edges scores 0 everywhere."""

from functools import partial
from math import fsum, sqrt
from typing import NamedTuple

import numpy as np

from corpusmill.graph.checkpoints import SavedScores
from corpusmill.graph.convergence import steps
from corpusmill.graph.power_iteration import MapBlocks, PowerIteration, Scores, VectorBlock, load
from corpusmill.graph.settings import IterationSettings


class _Unscaled(NamedTuple):
    values: VectorBlock
    sum_of_squares: float


class _Scaled(NamedTuple):
    values: VectorBlock
    residual: float


def hits(settings: IterationSettings, iteration: PowerIteration, map_blocks: MapBlocks) -> Scores:
    checkpoints = SavedScores(iteration, map_blocks)
    scores = checkpoints.resume()
    if scores is None:
        ones = map_blocks(partial(_ones, iteration))
        scores = Scores({"authority": ones, "hub": ones}, [])
    for step in steps(settings, scores.residuals):
        # The product is linear, so both vectors can be scaled after it, in one pass.
        product = partial(_product, iteration, step)
        authority = map_blocks(partial(product, scores.vectors["hub"]))
        hub = map_blocks(partial(product, [block.values for block in authority], backward=True))
        unscaled = {"authority": authority, "hub": hub}
        scaled = map_blocks(partial(_scale, iteration, step, unscaled, scores))
        for name in unscaled:
            scores.vectors[name] = [block[name].values for block in scaled]
        residuals = (fsum(block[name].residual for block in scaled) for name in unscaled)
        scores.residuals.append(max(residuals))
        iteration.drop(step - 1)
        checkpoints.save_if_due(scores)
    return scores


def _ones(iteration: PowerIteration, block: int) -> VectorBlock:
    return iteration.save(0, np.ones(iteration.matrix.size(block)))


def _product(
    iteration: PowerIteration,
    step: int,
    vector: list[VectorBlock],
    block: int,
    backward: bool = False,
) -> _Unscaled:
    values = iteration.product(block, vector, backward)
    return _Unscaled(iteration.save(step, values), float(np.square(values).sum()))


def _scale(
    iteration: PowerIteration, step: int, new: dict[str, list[_Unscaled]], old: Scores, block: int
) -> dict[str, _Scaled]:
    """Scale a block of each vector so that the vector has length 1, and say how far it moved."""
    scaled = {}
    for name, vector in new.items():
        length = sqrt(fsum(other.sum_of_squares for other in vector)) or 1
        values = load(vector[block].values) / length
        residual = float(np.abs(values - load(old.vectors[name][block])).sum())
        scaled[name] = _Scaled(iteration.save(step, values), residual)
    return scaled
