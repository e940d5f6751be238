"""Kernels that turn a segment's tokens into postings, by counting sort, and that merge those."""

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.kernels.byte_masks import bit_count
from corpusmill.kernels.jit import Bools, Int32s, Int32sOut, Int64s, kernel, prefetch

BLOCK_DOCUMENTS = 128
_AHEAD = 16
"""A token's slot in `places` is prefetched this many tokens before it is written."""


@kernel
def regroup_codes(
    codes: Int32s, words: int, run_offsets: Int64s, run_groups: Int64s, groups: int
) -> tuple[Array, Array, Array]:
    """Number the pairs of a group and a word that occur, in that order.

    Returns the tokens in the new codes, the word of each new code, and where each group's end.
    """
    new_codes, old_codes = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    ends, size = np.empty(groups, np.int64), 0
    for group in range(groups):
        runs, new_code = np.flatnonzero(run_groups == group), np.zeros(words, np.int32)
        for run in runs:
            for word in codes[run_offsets[run] : run_offsets[run + 1]]:
                new_code[np.uint32(word)] = 1
        for word in np.flatnonzero(new_code):
            new_code[word], old_codes[size] = size, word
            size += 1
        for run in runs:
            for at in range(run_offsets[run], run_offsets[run + 1]):
                new_codes[at] = new_code[np.uint32(codes[at])]
        ends[group] = size
    return new_codes, old_codes[:size].copy(), ends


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


@kernel
def term_frequencies(
    postings: Int32s, rows: Int32s, tf: Int32s, signs: Int32s
) -> tuple[Array, Array]:
    """df and cf of each term, where a row counts as its sign says: 1, 0 or -1."""
    df, cf = np.zeros(len(postings), np.int32), np.zeros(len(postings), np.int32)
    at = 0
    for term in range(len(postings)):
        previous = -1
        for _ in range(postings[term]):
            sign = signs[rows[at]]
            if sign != 0:
                df[term] += sign if rows[at] != previous else 0
                cf[term] += sign * tf[at]
            previous, at = rows[at], at + 1
    return df, cf


@kernel
def document_sizes(
    postings: Int32s, stop: Bools, texts: Int32s, rows: Int32s, tf: Int32s, count: int, fields: int
) -> tuple[Array, Array]:
    """The length of each text and the largest tf of each of `count` rows, without stop words."""
    lengths, max_tf = np.zeros(count * fields, np.int32), np.zeros(count, np.int32)
    start = 0
    for term in range(len(postings)):
        if not stop[term]:
            previous, total = -1, 0
            for at in range(start, start + postings[term]):
                lengths[texts[at]] += tf[at]
                total = tf[at] + (total if rows[at] == previous else 0)
                previous = rows[at]
                max_tf[previous] = max(max_tf[previous], total)
        start += postings[term]
    return lengths, max_tf


@kernel
def block_bounds(
    postings: Int32s,
    df: Int32s,
    texts: Int32s,
    rows: Int32s,
    tf: Int32s,
    text_lengths: Int32s,
    lengths: Int32s,
) -> Array:
    """The rows of `unit_blocks`, in the order of its columns.

    The first and the last list may be parts of longer ones, whose `df` is given.
    """
    fields = len(text_lengths) // len(lengths)
    bounds = np.empty(((2 * len(rows) // BLOCK_DOCUMENTS + 3) * fields, 6), np.int32)
    size = end = 0
    for term in range(len(postings)):
        at, end = end, end + postings[term]
        while df[term] > BLOCK_DOCUMENTS and at < end:
            first, documents, row = at, 0, -1
            bounds[size : size + fields, 3] = 0
            bounds[size : size + fields, 4:] = np.iinfo(np.int32).max
            while at < end and (documents < BLOCK_DOCUMENTS or rows[at] == row):
                documents += rows[at] != row
                row = rows[at]
                slot = size + texts[at] - row * fields
                bounds[slot, 3] = max(bounds[slot, 3], tf[at])
                bounds[slot, 4] = min(bounds[slot, 4], text_lengths[texts[at]])
                bounds[slot, 5] = min(bounds[slot, 5], lengths[row])
                at += 1
            for field in range(fields):
                slot = size + field
                bounds[slot, 0], bounds[slot, 1], bounds[slot, 2] = first, field, row
            size += fields
    return bounds[:size]


@kernel
def lay_out_runs(groups: Int32s, sizes: Int32s, count: int) -> tuple[Array, Array]:
    """The size of each of `count` groups, and where each run starts if runs lie by group."""
    totals, starts = np.zeros(count, np.int64), np.empty(len(sizes), np.int64)
    for run in range(len(sizes)):
        starts[run] = totals[groups[run]]
        totals[groups[run]] += sizes[run]
    firsts = np.zeros(count, np.int64)
    for group in range(1, count):
        firsts[group] = firsts[group - 1] + totals[group - 1]
    for run in range(len(sizes)):
        starts[run] += firsts[groups[run]]
    return totals, starts


@kernel
def gather_runs(values: Int32s, starts: Int64s, sizes: Int32s) -> Array:
    """The runs of values that start there and have these sizes, one after another."""
    gathered, at = np.empty(sizes.sum(), np.int32), 0
    for run in range(len(starts)):
        for offset in range(sizes[run]):
            gathered[np.uint64(at + offset)] = values[np.uint64(starts[run] + offset)]
        at += sizes[run]
    return gathered
