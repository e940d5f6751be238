"""Kernels that turn a segment's tokens into postings, by counting sort."""

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.kernels.byte_masks import bit_count
from corpusmill.kernels.jit import Int32s, Int32sOut, Int64s, kernel, prefetch

_AHEAD = 16
"""A token's slot in `places` is prefetched this many tokens before it is written."""


def invert(
    codes: Array,
    term_of_code: Array,
    key_offsets: Array,
    keys: Array,
    terms: int,
    text_lengths: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """Invert tokens that come text by text, where a text is one field of one row.

    Returns for each term its postings and its occurrences; for each posting its text and tf; and
    the positions. A code whose term is -1 keeps its position and gets no posting. A code with keys
    takes a position for each, and its term stands at the first.
    """
    occurrences = _occurrences(codes, term_of_code, key_offsets, keys, terms)
    cursors = offsets_of(occurrences).astype(np.int32)
    places, starts = _sorted_places(codes, term_of_code, key_offsets, keys, cursors, text_lengths)
    filled = np.flatnonzero(np.diff(starts)).astype(np.int32)
    postings, texts, tf = _cut_at_texts(places, occurrences, filled, starts[filled], starts[-1])
    return postings, occurrences, texts, tf, places


@kernel
def _occurrences(
    codes: Int32s, term_of_code: Int32s, key_offsets: Int32s, keys: Int32s, terms: int
) -> Array:
    code_counts = np.zeros(len(term_of_code), np.int32)
    for code in codes:
        code_counts[np.uint32(code)] += 1
    occurrences = np.zeros(terms, np.int32)
    for code in range(len(term_of_code)):
        if term_of_code[code] >= 0:
            occurrences[term_of_code[code]] += code_counts[code]
        for key in keys[key_offsets[code] : key_offsets[code + 1]]:
            occurrences[key] += code_counts[code]
    return occurrences


@kernel
def _sorted_places(
    codes: Int32s,
    term_of_code: Int32s,
    key_offsets: Int32s,
    keys: Int32s,
    cursors: Int32sOut,
    text_lengths: Int64s,
) -> tuple[Array, Array]:
    """The places of each term, from its cursor on; and the place at which each text starts.

    A place counts positions through all texts, so that a token costs one small write far away.
    """
    places, starts = np.empty(cursors[-1], np.int32), np.zeros(len(text_lengths) + 1, np.int32)
    has_keys = key_offsets[1:] != key_offsets[:-1]
    first = place = 0
    for text in range(len(text_lengths)):
        for at in range(first, first + text_lengths[text]):
            coming = term_of_code[np.uint32(codes[np.uint64(min(at + _AHEAD, len(codes) - 1))])]
            prefetch(places, cursors[np.uint32(max(coming, 0))])
            code = np.uint32(codes[np.uint64(at)])
            if term_of_code[code] >= 0:
                term = np.uint32(term_of_code[code])
                places[np.uint32(cursors[term])] = place
                cursors[term] += 1
            if has_keys[code]:
                for key in keys[key_offsets[code] : key_offsets[code + 1]]:
                    places[cursors[key]] = place
                    cursors[key] += 1
                    place += 1
            else:
                place += 1
        first, starts[text + 1] = first + text_lengths[text], place
    return places, starts


@kernel
def _cut_at_texts(
    places: Int32sOut, occurrences: Int32s, filled: Int32s, starts: Int32s, end: int
) -> tuple[Array, Array, Array]:
    """Turn places into positions, and return the postings of each term, with their texts and tf.

    `filled` are the texts that are not empty, and `starts` their first places. A place finds its
    text by its rank in a bitmap of those starts. `before` counts the bits before each word of 32.
    """
    bits, before = np.zeros(end // 32 + 1, np.uint32), np.zeros(end // 32 + 1, np.int32)
    for start in starts:
        bits[start >> 5] |= 1 << (start & 31)
    for at in range(1, len(bits)):
        before[at] = before[at - 1] + bit_count(bits[at - 1])

    postings = np.zeros(len(occurrences), np.int32)
    texts, tf = np.empty(len(places), np.int32), np.empty(len(places), np.int32)
    first, last = 0, -1
    for term in range(len(occurrences)):
        earlier, previous, count = last, -1, 0
        for at in range(first, first + occurrences[term]):
            place = places[np.uint64(at)]
            word = np.uint32(place >> 5)
            rank = before[word] + bit_count(bits[word] & ((2 << (place & 31)) - 1)) - 1
            new = int(rank != previous)
            count = (count & (new - 1)) + 1  # starts again at 1 in a new text, without a branch
            last, previous = last + new, rank
            texts[np.uint64(last)], tf[np.uint64(last)] = filled[np.uint64(rank)], count
            places[np.uint64(at)] = place - starts[np.uint64(rank)]
        first, postings[term] = first + occurrences[term], last - earlier
    return postings, texts[: last + 1], tf[: last + 1]
