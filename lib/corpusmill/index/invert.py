"""Kernels that turn a segment's tokens into postings, by counting sort, and that merge those."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Bools, Int32s, Int64s, kernel

BLOCK_DOCUMENTS = 128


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


@kernel
def invert(
    codes: Int32s,
    term_of_code: Int32s,
    key_offsets: Int32s,
    keys: Int32s,
    terms: int,
    text_lengths: Int64s,
) -> tuple[Array, Array, Array, Array, Array]:
    """Invert tokens that come text by text, where a text is one field of one row.

    Returns for each term its postings and its occurrences; for each posting its text and tf; and
    the positions. A code whose term is -1 keeps its position and gets no posting. A code with keys
    takes a position for each, and its term stands at the first.
    """
    code_counts = np.zeros(len(term_of_code), np.int32)
    for code in codes:
        code_counts[np.uint32(code)] += 1
    occurrences = np.zeros(terms, np.int32)
    for code in range(len(term_of_code)):
        if term_of_code[code] >= 0:
            occurrences[term_of_code[code]] += code_counts[code]
        for key in keys[key_offsets[code] : key_offsets[code + 1]]:
            occurrences[key] += code_counts[code]
    cursors = (np.cumsum(occurrences) - occurrences).astype(np.int32)
    has_keys = key_offsets[1:] != key_offsets[:-1]

    # Text and position share a word, so that each token costs one write to a far place.
    found = np.empty(occurrences.sum(), np.int64)
    at = 0
    for text in range(len(text_lengths)):
        place = text << 32
        for token in codes[at : at + text_lengths[text]]:
            code = np.uint32(token)
            term = term_of_code[code]
            if term >= 0:
                found[np.uint32(cursors[term])] = place
                cursors[term] += 1
            if has_keys[code]:
                for key in keys[key_offsets[code] : key_offsets[code + 1]]:
                    found[cursors[key]] = place
                    cursors[key] += 1
                    place += 1
            else:
                place += 1
        at += text_lengths[text]

    postings = np.zeros(terms, np.int32)
    texts, tf = np.empty(len(found), np.int32), np.empty(len(found), np.int32)
    positions = np.empty(len(found), np.int32)
    at, last = 0, -1
    for term in range(terms):
        before, previous, count = last, -1, 0
        for _ in range(occurrences[term]):
            text = found[at] >> 32
            new = int(text != previous)
            last, count = last + new, count * (1 - new) + 1
            texts[last], tf[last], positions[at] = text, count, found[at] & 0xFFFFFFFF
            previous, at = text, at + 1
        postings[term] = last - before
    return postings, occurrences, texts[: last + 1], tf[: last + 1], positions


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
def gather_runs(values: Int32s, starts: Int64s, sizes: Int32s) -> Array:
    """The runs of values that start there and have these sizes, one after another."""
    gathered, at = np.empty(sizes.sum(), np.int32), 0
    for run in range(len(starts)):
        for offset in range(sizes[run]):
            gathered[np.uint64(at + offset)] = values[np.uint64(starts[run] + offset)]
        at += sizes[run]
    return gathered
