"""Queries that need no compiled code: a sentence word by word, next words, and samples."""

import logging
import math

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.lm.markers import MARKERS, escaped, spell
from corpusmill.lm.mixture import Mixture
from corpusmill.lm.model import NgramModel
from corpusmill.lm.symbols import END_ID, FIRST_WORD, START_ID, UNKNOWN_ID
from corpusmill.store.records import Json

log = logging.getLogger("corpusmill")


def score_sentence(model: Mixture, text: str) -> Json:
    words = model.ngram.vocabulary.tokens(text)
    ids = [START_ID, *model.ngram.ids(words), END_ID] if words else []
    shown = [MARKERS[START_ID], *map(escaped, words), MARKERS[END_ID]]
    rows, impossible, total = [], [], 0.0
    for at in range(1, len(ids)):
        start = max(at + 1 - model.ngram.shape.order, 0)
        log10_prob, order = model.log10_prob(ids[start:at], ids[at])
        total += log10_prob
        if math.isinf(log10_prob):
            impossible.append(shown[start : at + 1])
        found = {"log10_prob": _finite(log10_prob), "order": order, "oov": ids[at] == UNKNOWN_ID}
        rows.append({"word": shown[at], **found})
    example = impossible[0] if impossible else []
    result = perplexity_result(total, len(rows), ids.count(UNKNOWN_ID), len(impossible), example)
    return result | {"words": rows}


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def perplexity_result(total: float, tokens: int, oov: int, zeros: int, example: list[str]) -> Json:
    """Empty text has no perplexity, nor has text with `zeros`: tokens of probability 0."""
    if zeros:
        cause = f"the last word of {' '.join(example)!r} has probability 0"
        log.warning("there is no perplexity: %s (in all, %d tokens do)", cause, zeros)
    return {
        "perplexity": 10 ** (-total / tokens) if tokens and not zeros else None,
        "tokens": tokens,
        "oov": oov,
        "log10_prob": _finite(total),
        "zero_probability": {"tokens": zeros, "ngram": example} if zeros else None,
    }


def next_words(model: Mixture, text: str, k: int | None, start: bool) -> list[Json]:
    ids = model.ngram.ids(model.ngram.vocabulary.tokens(text))
    probs = model.distribution([START_ID, *ids] if start else ids)
    best = np.argsort(-probs, kind="stable")[: np.count_nonzero(probs)][:k]
    words = spell(model.ngram.vocabulary, _ids(model.ngram, best).tolist())
    return [{"word": w, "prob": p} for w, p in zip(words, probs[best].tolist(), strict=True)]


def generate(
    model: Mixture, prefix: str, count: int, max_words: int, temperature: float, seed: int
) -> list[Json]:
    """Sample sentences. The unknown word is never drawn, since it has no spelling."""
    if not 0 <= temperature < math.inf:
        raise InputError(f"the temperature must be 0 or more, not {temperature}")
    if max_words < 1:
        raise InputError(f"max_words must be at least 1, not {max_words}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    given = model.ngram.vocabulary.tokens(prefix)
    random = np.random.default_rng(seed)
    opening = [START_ID, *model.ngram.ids(given)]
    sentences = []
    for _ in range(count):
        history = opening.copy()
        while history[-1] != END_ID and len(history) < len(opening) + max_words:
            probs = model.distribution(history)
            probs[UNKNOWN_ID] = 0
            drawn = _draw(probs, temperature, random) if probs.any() else END_ID
            history.append(int(_ids(model.ngram, np.array(drawn))))
        ended = history[-1] == END_ID
        words = model.ngram.vocabulary.words_of(history[len(opening) : len(history) - ended])
        sentences.append({"text": " ".join(given + words), "ended": ended})
    return sentences


def _draw(probs: Array, temperature: float, random: "np.random.Generator") -> int:
    if temperature == 0:
        return int(probs.argmax())
    cumulative = np.cumsum((probs / probs.max()) ** (1 / temperature))
    return int(np.searchsorted(cumulative, random.random() * cumulative[-1], "right"))


def _ids(model: NgramModel, places: Array) -> Array:
    """The ids at these places of a distribution, at whose end lie the markers' negative ids."""
    return (places + FIRST_WORD) % model.shape.symbols - FIRST_WORD
