"""Hashing runs of letters, and finding them in other text through a Bloom filter.

A run may be any number of words in a document, so the filter also holds its gates: the hashes of
its first 32, 64, 128, ... bytes. From each word, a search goes only as far as the gates let it,
which is mostly nowhere. A run below 32 bytes has one gate, of as many bytes as it has words.
"""

import math
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.curation.overlap.letters import Letters
from corpusmill.kernels.jit import Bytes, Int64s, Int64sOut, inline, kernel, load_word, low_bytes

FIRST_GATE_BYTES = 32

_SEED, _OTHER_SEED = 0x243F6A8885A308D3, 0x13198A2E03707344
_LOW_63_BITS = (1 << 63) - 1
_MOST_PROBES = 5


def hash_runs(letters: Letters, run_words: int) -> Array:
    """A row for each run of each text, in order: both halves of its hash, and the text's number."""
    return _hash_runs(letters.data, letters.bounds, letters.texts, run_words)


def entries_of_a_run(size_bytes: float) -> float:
    """About how many hashes the filter holds for a run of this size."""
    return 2 + max(math.log2(size_bytes / FIRST_GATE_BYTES) - 0.5, 0)


@dataclass(frozen=True)
class RunFilter:
    """A Bloom filter in which all the bits of a hash lie in one 64-bit block."""

    blocks: Array
    probes: int
    """The bits that a hash sets."""
    run_words: int

    @staticmethod
    def probes_for(bits_per_entry: float) -> int:
        return min(max(round(0.6 * bits_per_entry), 1), _MOST_PROBES)

    def add(self, letters: Letters) -> None:
        _add(letters.data, letters.bounds, letters.texts, self.run_words, self.blocks, self.probes)

    def search(self, letters: Letters, first: int, stop: int) -> Array:
        """Rows as from `hash_runs`, of all its runs that start at these words, and of some others.

        A run below 32 bytes must span half its number of words here, or `1 0 0 0 0 0 0` would be
        found in `1,000,000`.
        """
        text = letters.data, letters.bounds, letters.texts
        return _search(*text, first, stop, self.run_words, self.blocks, self.probes)


@inline
def _mix(value: int) -> int:
    """The finalizer of SplitMix64. With less, changes in neighbouring words could cancel out."""
    value = (value ^ (value >> 30 & (1 << 34) - 1)) * -0x40A7B892E31B1A47
    value = (value ^ (value >> 27 & (1 << 37) - 1)) * -0x6B2FB644ECCEEE15
    return value ^ (value >> 31 & (1 << 33) - 1)


@inline
def _hash(data: Array, start: int, stop: int, seed: int) -> int:
    """No letter has a zero byte, so the length need not be hashed."""
    state = seed
    for at in range(start, stop, 8):
        state = _mix(state ^ low_bytes(load_word(data, at), min(stop - at, 8)))
    return state & _LOW_63_BITS


@inline
def _block_and_bits(digest: int, blocks: int, probes: int) -> tuple[int, int]:
    bits = 0
    for probe in range(probes):
        bits |= 1 << (digest >> 6 * probe & 63)
    return (digest >> 32) * blocks >> 31, bits


@inline
def _insert(data: Array, start: int, stop: int, blocks: Array, probes: int) -> None:
    block, bits = _block_and_bits(_hash(data, start, stop, _SEED), len(blocks), probes)
    blocks[block] |= bits


@inline
def _may_hold(data: Array, start: int, stop: int, blocks: Array, probes: int) -> bool:
    block, bits = _block_and_bits(_hash(data, start, stop, _SEED), len(blocks), probes)
    return blocks[block] & bits == bits


@kernel
def _hash_runs(data: Bytes, bounds: Int64s, texts: Int64s, run_words: int) -> Array:
    runs, size = np.empty((len(bounds), 3), np.int64), 0
    for text in range(len(texts) - 1):
        for word in range(texts[text], texts[text + 1] - run_words + 1):
            start, stop = bounds[word], bounds[word + run_words]
            runs[size, 0] = _hash(data, start, stop, _SEED)
            runs[size, 1] = _hash(data, start, stop, _OTHER_SEED)
            runs[size, 2] = text
            size += 1
    return runs[:size]


@kernel
def _add(
    data: Bytes, bounds: Int64s, texts: Int64s, run_words: int, blocks: Int64sOut, probes: int
) -> None:
    for text in range(len(texts) - 1):
        for word in range(texts[text], texts[text + 1] - run_words + 1):
            start, stop = bounds[word], bounds[word + run_words]
            _insert(data, start, stop, blocks, probes)
            gate = FIRST_GATE_BYTES
            if stop - start < gate:
                _insert(data, start, start + run_words, blocks, probes)
            while gate <= stop - start:
                _insert(data, start, start + gate, blocks, probes)
                gate *= 2


@kernel
def _search(
    data: Bytes,
    bounds: Int64s,
    texts: Int64s,
    first: int,
    stop: int,
    run_words: int,
    blocks: Int64s,
    probes: int,
) -> Array:
    found = []
    text = np.searchsorted(texts, first, side="right") - 1
    for word in range(first, stop):
        while texts[text + 1] <= word:
            text += 1
        start, last = bounds[word], texts[text + 1]
        # Each turn tries the runs that have this gate as their last: those below `limit` bytes.
        gate, limit, end = run_words, FIRST_GATE_BYTES, word + 1
        while start + min(gate, limit) <= bounds[last]:
            is_short = limit == FIRST_GATE_BYTES
            if gate < limit and _may_hold(data, start, start + gate, blocks, probes):
                while end <= last and bounds[end] - start < limit:
                    fits = bounds[end] - start >= gate
                    fits &= not is_short or 2 * (end - word) >= run_words
                    if fits and _may_hold(data, start, bounds[end], blocks, probes):
                        found.append((start, bounds[end], text))
                    end += 1
            elif not is_short:
                break
            gate, limit = limit, 2 * limit
    runs = np.empty((len(found), 3), np.int64)
    for row, (start, end, text) in enumerate(found):
        runs[row, 0] = _hash(data, start, end, _SEED)
        runs[row, 1] = _hash(data, start, end, _OTHER_SEED)
        runs[row, 2] = text
    return runs
