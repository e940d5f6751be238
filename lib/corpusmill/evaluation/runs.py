"""A run's results for one topic: their order, the precision of their scores, and their lines."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.evaluation.ids import escape

Results = dict[str, float]
"""The score of each document that was retrieved for one topic."""

_LEAST_STEP = np.float32(1e-30)
"""The step from 0 to the next number is subnormal, and some libraries flush those to 0."""


def single_precision(score: float) -> float:
    """Evaluators that read scores in single precision must see the same ties as others."""
    return float(str(np.float32(score)))


def single_precisions(scores: Array) -> list[float]:
    """Round many scores as `single_precision` rounds one."""
    digits = to_arrow(scores.astype(np.float32)).cast(pa.string())
    return to_numpy(digits.cast(pa.float64())).tolist()


def without_ties(ranked: Iterable[tuple[str, float]]) -> Results:
    """Lower each single-precision score just enough that sorting by score gives this order."""
    results: Results = {}
    last = math.inf
    for document, score in ranked:
        if score >= last:
            above = np.float32(last)
            score = single_precision(float(above - max(np.spacing(abs(above)), _LEAST_STEP)))
        results[document] = last = score
    return results


def run_lines(topic: str, results: Mapping[str, float], tag: str) -> bytes:
    start, end = escape(topic), escape(tag)
    return "".join(
        f"{start} Q0 {escape(document)} {rank} {score!r} {end}\n"
        for rank, (document, score) in enumerate(results.items(), 1)
    ).encode()


def trec_order(results: Mapping[str, float]) -> list[str]:
    """trec_eval sorts by score, and equal scores by id as written, both descending."""
    keyed = zip(results.values(), map(escape, results), results, strict=True)
    return [name for _, _, name in sorted(keyed, reverse=True)]
