"""Asking a model without compiled code: a sentence word by word, next words, and samples."""

import logging
import math

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.lm.model import NgramModel
from corpusmill.lm.spelling import MARKERS, escaped, spelt
from corpusmill.lm.symbols import END_ID, FIRST_WORD, START_ID, UNKNOWN_ID
from corpusmill.store.records import Json

log = logging.getLogger("corpusmill")


def score_sentence(model: NgramModel, text: str) -> Json:
    words = model.vocabulary.tokens(text)
    ids = [START_ID, *model.ids(words), END_ID] if words else []
    shown = [MARKERS[START_ID], *map(escaped, words), MARKERS[END_ID]]
    rows, zeros, total, longest = [], [], 0.0, model.shape.order
    for at in range(1, len(ids)):
        start = max(at + 1 - longest, 0)
        log10_prob, order = model.log10_prob(ids[start:at], ids[at])
        total += log10_prob
        if math.isinf(log10_prob):
            zeros.append(shown[start : at + 1])
        found = {"log10_prob": finite(log10_prob), "order": order, "oov": ids[at] == UNKNOWN_ID}
        rows.append({"word": shown[at], **found})
    zero = zero_probability(len(zeros), zeros[0]) if zeros else None
    return summary(total, len(rows), ids.count(UNKNOWN_ID), zero) | {"words": rows}


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def zero_probability(count: int, ngram: list[str]) -> Json:
    log.warning(
        "there is no perplexity: the last word of %r has probability 0 (in all, %d tokens do)",
        *(" ".join(ngram), count),
    )
    return {"tokens": count, "ngram": ngram}


def summary(log10_prob: float, tokens: int, oov: int, zero: Json | None) -> Json:
    """There is no perplexity of no text, nor of text that cannot occur."""
    perplexity = 10 ** (-log10_prob / tokens) if tokens and not zero else None
    figures = {"perplexity": perplexity, "tokens": tokens, "oov": oov}
    return figures | {"log10_prob": finite(log10_prob), "zero_probability": zero}


def next_words(model: NgramModel, text: str, k: int | None, start: bool) -> list[Json]:
    history = [START_ID] * start + model.ids(model.vocabulary.tokens(text))
    probs = model.distribution(history, model.unigrams())
    best = np.argsort(-probs, kind="stable")[: np.count_nonzero(probs)][:k]
    words = spelt(model.vocabulary, _ids(model, best).tolist())
    return [{"word": w, "prob": p} for w, p in zip(words, probs[best].tolist(), strict=True)]


def generate(
    model: NgramModel, prefix: str, count: int, max_words: int, temperature: float, seed: int
) -> list[Json]:
    """The unknown word is never drawn, since it has no spelling."""
    if not 0 <= temperature < math.inf:
        raise InputError(f"the temperature must be 0 or more, not {temperature}")
    if max_words < 1:
        raise InputError(f"max_words must be at least 1, not {max_words}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    given, unigrams = model.vocabulary.tokens(prefix), model.unigrams()
    random, opening = np.random.default_rng(seed), [START_ID, *model.ids(given)]
    sentences = []
    for _ in range(count):
        history = opening.copy()
        while history[-1] != END_ID and len(history) < len(opening) + max_words:
            probs = model.distribution(history, unigrams)
            probs[UNKNOWN_ID] = 0
            drawn = _draw(probs, temperature, random) if probs.any() else END_ID
            history.append(int(_ids(model, np.array(drawn))))
        ended = history[-1] == END_ID
        words = model.vocabulary.words_of(history[len(opening) : len(history) - ended])
        sentences.append({"text": " ".join(given + words), "ended": ended})
    return sentences


def _draw(probs: Array, temperature: float, random: "np.random.Generator") -> int:
    if temperature == 0:
        return int(probs.argmax())
    reached = np.cumsum((probs / probs.max()) ** (1 / temperature))
    return int(np.searchsorted(reached, random.random() * reached[-1], "right"))


def _ids(model: NgramModel, places: Array) -> Array:
    return (places + FIRST_WORD) % model.shape.symbols - FIRST_WORD
