"""MinHash signatures of 5-word shingles, and the bands by which similar ones meet.

A signature keeps one byte of each of 128 minima, so the estimate of a Jaccard similarity of 0.8 has
a standard deviation of 0.035.
"""

import numpy as np
import pyarrow as pa
import xxhash

from corpusmill.arrays import Array, Column, contiguous, hashes, offsets_of, strings_from_buffers
from corpusmill.kernels.jit import Int32s, Int64s, kernel
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import Tokenizer

HASHES = 128
_SHINGLE_WORDS = 5
_MIX = 0x2545F4914F6CDD1D


def signatures(texts: pa.Array) -> tuple[Array, Array]:
    """Which texts have words, and a row of bytes for each of those."""
    tokenizer = Tokenizer(TextSettings("unicode"))  # stored signatures must stay comparable
    tokens = tokenizer.tokenize(texts)
    word_hashes = hashes(tokenizer.dictionary.strings())
    lengths = np.bincount(tokens.sentence_texts, tokens.sentence_lengths, len(texts))
    has_words = np.flatnonzero(lengths)
    seeds = [xxhash.xxh3_64_intdigest(b"", seed) for seed in range(2 * HASHES)]
    factors = np.array(seeds, np.uint64).astype(np.int32) | 1
    offsets = offsets_of(lengths[has_words].astype(np.int64))
    return has_words, _minima(tokens.codes, offsets, word_hashes, factors)


@kernel
def _minima(codes: Int32s, offsets: Int64s, word_hashes: Int64s, factors: Int32s) -> Array:
    rows = np.empty((len(offsets) - 1, HASHES), np.uint8)
    least = np.empty(HASHES, np.int32)
    for text in range(len(rows)):
        start, end = offsets[text], offsets[text + 1]
        width = min(_SHINGLE_WORDS, end - start)
        least[:] = np.iinfo(np.int32).max
        for at in range(start, end - width + 1):
            shingle = 0
            for step in range(width):
                shingle = (shingle + word_hashes[codes[at + step]]) * _MIX
                shingle ^= (shingle >> 32) & 0xFFFFFFFF
            low, high = np.int32(shingle), np.int32(shingle >> 32)
            for number in range(HASHES):
                value = np.int32(low * factors[number] + high * factors[HASHES + number])
                least[number] = min(least[number], value)
        for number in range(HASHES):
            rows[text, number] = (least[number] * _MIX) >> 56 & 255
    return rows


def as_matrix(signatures: Column) -> Array:
    """A stored column as a row of bytes for each signature."""
    array = contiguous(signatures)
    flat = np.frombuffer(array.buffers()[1], np.uint8, offset=array.offset * HASHES)
    return flat[: len(array) * HASHES].reshape(-1, HASHES)


def band_keys(rows: Array, threshold: float) -> list[pa.Array]:
    """For each band, a key for each signature. Over 90% of pairs at the threshold share one."""
    width = 8 if threshold >= 0.8 else 4
    offsets = np.arange(len(rows) + 1) * 2 * (width + 1)
    keys = []
    for band, part in enumerate(np.hsplit(rows, HASHES // width)):
        values = np.column_stack([part, np.full(len(rows), band)])
        letters = (np.stack([values >> 4, values & 15], axis=2) + ord("a")).astype(np.uint8)
        keys.append(strings_from_buffers(letters.ravel(), offsets))
    return keys


def similarity(first: Array, second: Array) -> Array:
    """Estimated Jaccard similarities, allowing for bytes that agree by chance."""
    return ((first == second).mean(axis=1) - 1 / 256) / (1 - 1 / 256)
