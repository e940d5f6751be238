"""Filtering documents by their scores, and splitting them into head, middle and tail."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError

PARTS = ("head", "middle", "tail")
UNITS = 1 << 28
"""Log probabilities are summed as integers, so that the order of the terms does not matter."""

_BINS = 10_000
"""Histogram bins for each power of ten of perplexity. A bin's documents stay in one part."""
_MOST_REPEATED, _MOST_UNKNOWN, _MOST_SYMBOLS = 0.5, 0.5, 0.5


@dataclass(frozen=True)
class DocumentScores:
    """Arrays with a value for each document."""

    words: Array
    sentences: Array
    oov: Array
    repeated: Array
    symbol_rate: Array
    cost: Array
    """Minus the sum of the finite log10 probabilities, in UNITS."""
    zeros: Array
    """The tokens of probability 0."""

    @property
    def tokens(self) -> Array:
        return self.words + self.sentences

    @property
    def oov_rate(self) -> Array:
        return self.oov / np.maximum(self.words, 1)

    @property
    def log10_sum(self) -> Array:
        return np.where(self.words > 0, -self.cost / UNITS, np.nan)

    def log10_perplexity(self) -> Array:
        """NaN for a text without words, or with a token that cannot occur."""
        return np.where(self.zeros == 0, -self.log10_sum / np.maximum(self.tokens, 1), np.nan)


@dataclass(frozen=True)
class Selection:
    max_perplexity: float | None = None
    max_oov_rate: float | None = None
    min_tokens: int | None = None
    max_tokens: int | None = None
    max_repeated: float | None = None
    split: bool = False

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            most = 1 if name in ("max_oov_rate", "max_repeated") else math.inf
            if limit is not None and not 0 <= limit <= most:
                span = "a share from 0 to 1" if most == 1 else "0 or more"
                raise InputError(f"{name.replace('_', '-')} must be {span}, not {limit}")
        if self.max_tokens is not None and (self.min_tokens or 0) > self.max_tokens:
            raise InputError("min-tokens is above max-tokens, so nothing would be kept")

    def kept(self, scores: DocumentScores) -> tuple[Array, Counter[str]]:
        """Return which are kept, and how many each limit drops that no earlier one has."""
        kept, dropped = np.ones(len(scores.words), bool), Counter[str]()
        for name, values, within in (
            ("min_tokens", scores.tokens, np.greater_equal),
            ("max_tokens", scores.tokens, np.less_equal),
            ("max_oov_rate", scores.oov_rate, np.less_equal),
            ("max_repeated", scores.repeated, np.less_equal),
            ("max_perplexity", 10 ** scores.log10_perplexity(), np.less_equal),
        ):
            if (limit := getattr(self, name)) is not None:
                fails = kept & ~within(values, limit)
                kept &= ~fails
                dropped[name] = int(fails.sum())
        return kept, dropped


def perplexity_bins(scores: DocumentScores) -> Array:
    """Return each document's bin. Where perplexity misleads it is infinite, so in the tail."""
    values = np.floor(scores.log10_perplexity() * _BINS)
    reliable = (scores.repeated <= _MOST_REPEATED) & (scores.oov_rate <= _MOST_UNKNOWN)
    reliable &= scores.symbol_rate <= _MOST_SYMBOLS
    return np.where(reliable & ~np.isnan(values), values, np.inf)


def last_bins(documents: Counter[float]) -> list[float]:
    """Return where the head and the middle end. Each has a third of those in finite bins."""
    ranked = sorted(bin for bin in documents if math.isfinite(bin))
    if not ranked:
        return [-math.inf] * 2
    totals = np.cumsum([documents[bin] for bin in ranked])
    return [ranked[at] for at in np.searchsorted(3 * totals, totals[-1] * np.array([1, 2]))]


def perplexity_at(last_bin: float) -> float | None:
    return 10 ** ((last_bin + 1) / _BINS) if math.isfinite(last_bin) else None


@dataclass(frozen=True)
class FilterOptions:
    selection: Selection
    output_format: str
    scores_only: bool
