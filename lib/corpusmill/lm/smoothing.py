"""Every method as one formula: what a context keeps of its counts, and what it passes down.

P(w | h) = share x (count(h w) - discount) / count(h) + backoff(h) x P(w | shorter h), where the
backoff is whatever makes the sum 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.lm.settings import LmSettings

FALLBACK = (0.5, 1.0, 1.5)
"""The discounts that KenLM offers for the same case."""
_MOST_STEPS, _TOLERANCE = 500, 1e-9
_HEAVIEST = 1 - 1e-6
"""Held-out text without unknown words would otherwise leave them nothing."""


@dataclass(frozen=True)
class Smoothing:
    """For one order. The share is weight x count(h) / (count(h) + gamma)."""

    discounts: tuple[float, ...] = (0.0, 0.0, 0.0)
    """For the counts 1, 2, and 3 or more."""
    weight: float = 1.0
    gamma: float = 0.0


def check_method(settings: LmSettings, order: int) -> None:
    for name in ("weights", "heldout"):
        if getattr(settings, name) and settings.smoothing != "interpolated":
            raise InputError(
                f"lm.{name} is for lm.smoothing=interpolated, not {settings.smoothing}. "
                f"Set that, or lm.{name}=default."
            )
    if settings.weights and len(settings.weights) not in (order, order + 1):
        raise InputError(
            f"lm.weights has {len(settings.weights)} values, and ngrams.order is {order}. Give "
            "one for each order from 1 up, perhaps after one for the uniform distribution."
        )


def smoothings(settings: LmSettings, tallies: Array) -> tuple[list[Smoothing], list[str]]:
    """For each order, given its counts of counts; and warnings. Fitted weights come later."""
    order = len(tallies)
    if settings.smoothing == "modified-kneser-ney":
        found = [_discounts(*tally) for tally in tallies.tolist()]
        failed = [str(n) for n, discounts in enumerate(found, 1) if discounts is None]
        warning = (
            f"the counts of order {', '.join(failed)} give no Kneser-Ney discounts, so "
            f"{', '.join(map(str, FALLBACK))} stand in. The corpus is very small, is repeated, or "
            "has lost its rare words."
        )
        return [Smoothing(d or FALLBACK) for d in found], [warning] * bool(failed)
    if settings.smoothing in ("kneser-ney", "absolute"):
        return [Smoothing((settings.discount,) * 3)] * order, []
    if settings.smoothing == "mle" or settings.heldout:
        return [Smoothing()] * order, []
    if not settings.weights:
        return [Smoothing(gamma=settings.gamma)] * order, []
    weights = (0.0, *settings.weights)[-order - 1 :]
    shares = (
        w / total if w else 0.0 for w, total in zip(weights, accumulate(weights), strict=True)
    )
    return [Smoothing(weight=share) for share in shares][1:], []


def _discounts(*n: int) -> tuple[float, ...] | None:
    """Chen and Goodman's estimate, from the numbers of n-grams with the counts 1 to 4."""
    if not all(n[:3]):
        return None
    y = n[0] / (n[0] + 2 * n[1])
    discounts = tuple(k - (k + 1) * y * n[k] / n[k - 1] for k in (1, 2, 3))
    return discounts if min(discounts) > 0 else None


def fit_shares(likelihoods: Array, uniform: float) -> tuple[list[float], list[float]]:
    """The share of each order by EM, and the mean log10 likelihood before each step.

    `likelihoods` has a row for each order, with each held-out token's maximum-likelihood
    probability, or NaN where its context is unseen.
    """
    seen, likelihoods = ~np.isnan(likelihoods), np.nan_to_num(likelihoods)
    shares, history = np.full(len(seen), 0.5), list[float]()
    for _ in range(_MOST_STEPS):
        passed = 1 - shares[:, None] * seen
        reaching = np.cumprod(np.vstack([np.ones(seen.shape[1]), passed[::-1]]), axis=0)[::-1]
        made = reaching * np.vstack([np.full(seen.shape[1], uniform), (1 - passed) * likelihoods])
        total = made.sum(axis=0)
        history.append(float(np.log10(total).mean()))
        if len(history) > 1 and history[-1] - history[-2] < _TOLERANCE:
            break
        made /= total
        offered = (np.cumsum(made, axis=0)[1:] * seen).sum(axis=1)
        taken = made[1:].sum(axis=1)
        shares = np.minimum(np.divide(taken, offered, where=offered > 0, out=shares), _HEAVIEST)
    return shares.tolist(), history


def mixture(shares: Sequence[float]) -> list[float]:
    """The `lm.weights` that give these shares, the uniform one first."""
    left = np.cumprod([1, *(1 - share for share in reversed(shares))])[::-1]
    return (left * [1, *shares]).tolist()
