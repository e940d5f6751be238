"""How much of a text repeats itself. A model finds such text as likely as its one sentence."""

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, offsets_of, string_buffers
from corpusmill.kernels.jit import Bytes, Int32s, Int64s, inline, kernel, load_word, low_bytes
from corpusmill.kernels.strings import padded
from corpusmill.lm.encoding import EncodedTexts

_RUN_WORDS = 8
_RUN_LETTERS = 24
"""The run in a text whose tokens are a letter or two, as in Chinese, where 8 recur in any prose."""
_MULTIPLIER = 0x2545F4914F6CDD1D
_ROOMY_SLOTS = 1 << 16
"""A table of up to this size stays in the cache, so it may be sparse to spare collisions."""


def repeated_lines(texts: pa.Array) -> Array:
    """Return for each text the fraction of its bytes in lines that it has had before."""
    data, offsets = string_buffers(texts)
    starts, ends, owners = _trimmed_lines(data, offsets, np.flatnonzero(data == ord("\n")))
    return _repeated_fraction(data, starts, ends, owners, len(texts))


def repeated_sentences(encoded: EncodedTexts, texts: int) -> Array:
    """Return for each text the fraction of its words in sentences that it has had before."""
    bounds = offsets_of(encoded.lengths) * encoded.codes.itemsize
    data = encoded.codes.view(np.uint8)
    return _repeated_fraction(data, bounds[:-1], bounds[1:], encoded.owners, texts)


def repeated_runs(codes: Array, words: Array, letters: Array) -> Array:
    """Return for each text the fraction of its words in a run that it has had before.

    `words` and `letters` count those of each text. A run may cross lines and sentences, so a loop
    is found whatever its period, and wherever its breaks fall.
    """
    run_lengths = np.where(letters < 2 * words, _RUN_LETTERS, _RUN_WORDS)
    return _covered(codes, offsets_of(words), run_lengths) / np.maximum(words, 1)


@kernel
def _covered(codes: Int32s, offsets: Int64s, run_lengths: Int64s) -> Array:
    """A hash table holds where each distinct run starts, so the time is linear in the words.

    A start before the current text counts as a free slot, so the table is never cleared.
    """
    covered = np.zeros(len(run_lengths), np.int64)
    starts = np.empty(0, np.int32)
    for text in range(len(run_lengths)):
        first, stop, length = offsets[text], offsets[text + 1], run_lengths[text]
        if stop - first <= length:
            continue
        bits = 1
        while 1 << bits < max(3 * (stop - first) // 2, min(16 * (stop - first), _ROOMY_SLOTS)):
            bits += 1
        mask = (1 << bits) - 1
        if len(starts) <= mask:
            starts = np.full(mask + 1, -1, np.int32)
        rolling, oldest_weight = 0, 1
        for at in range(first, first + length - 1):
            rolling = (rolling + codes[at]) * _MULTIPLIER
            oldest_weight *= _MULTIPLIER
        oldest_weight *= _MULTIPLIER
        covered_until = first
        for start in range(first, stop - length + 1):
            end = start + length
            rolling = (rolling + codes[np.uint64(end - 1)]) * _MULTIPLIER
            slot = np.uint64(rolling >> (64 - bits) & mask)
            while starts[slot] >= first and not _same_run(codes, starts[slot], start, length):
                slot = np.uint64((np.int64(slot) + 1) & mask)
            if starts[slot] >= first:
                covered[text] += end - max(start, covered_until)
                covered_until = end
            else:
                starts[slot] = start
            rolling -= codes[np.uint64(start)] * oldest_weight
    return covered


@inline
def _same_run(codes: Array, one: int, other: int, length: int) -> bool:
    step = 0
    while step < length and codes[one + step] == codes[other + step]:
        step += 1
    return step == length


def _repeated_fraction(data: Array, starts: Array, ends: Array, owners: Array, texts: int) -> Array:
    sizes = ends - starts
    again = _seen_before(padded(data), starts, ends, owners.astype(np.int64))
    whole = np.bincount(owners, sizes, texts)
    return np.bincount(owners[again], sizes[again], texts) / np.maximum(whole, 1)


@kernel
def _trimmed_lines(data: Bytes, offsets: Int64s, breaks: Int64s) -> tuple[Array, Array, Array]:
    """The start and end of each line without the ASCII spaces around it, and its text's number."""
    spans = np.empty((3, len(breaks) + len(offsets) - 1), np.int64)
    starts, ends, owners = spans[0], spans[1], spans[2]
    text, start = 0, 0
    for line in range(len(starts)):
        passed = line - text
        is_last = passed == len(breaks) or breaks[passed] >= offsets[text + 1]
        end = offsets[text + 1] if is_last else breaks[passed]
        following = end if is_last else end + 1
        while start < end and _is_space(data[start]):
            start += 1
        while start < end and _is_space(data[end - 1]):
            end -= 1
        starts[line], ends[line], owners[line] = start, end, text
        start = following
        if is_last:
            text += 1
    return starts, ends, owners


@inline
def _is_space(byte: int) -> bool:
    return byte == 32 or 9 <= byte <= 13


@kernel
def _seen_before(data: Bytes, starts: Int64s, ends: Int64s, owners: Int64s) -> Array:
    """Whether each span of padded `data` equals an earlier one of its owner. Nothing is copied."""
    bits = 1
    while 1 << bits < 2 * len(starts):
        bits += 1
    mask = (1 << bits) - 1
    firsts = np.full(mask + 1, -1, np.int32)
    hashes = np.empty(len(starts), np.int64)
    seen = np.zeros(len(starts), np.bool_)
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        mixed = (owners[span] << 32 | end - start) * _MULTIPLIER
        for at in range(start, end, 8):
            word = low_bytes(load_word(data, at), min(end - at, 8))
            mixed = ((mixed ^ mixed >> 29) + word) * _MULTIPLIER
        hashes[span] = mixed
        slot = mixed >> (64 - bits) & mask
        while firsts[slot] >= 0 and not seen[span]:
            other = firsts[slot]
            if hashes[other] == mixed and owners[other] == owners[span]:
                seen[span] = np.array_equal(data[starts[other] : ends[other]], data[start:end])
            slot = (slot + 1) & mask
        if not seen[span]:
            firsts[slot] = span
    return seen
