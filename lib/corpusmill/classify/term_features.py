"""The features of a document: the counts of its terms, and of n-grams of them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from corpusmill.arrays import Array, offsets_of
from corpusmill.index.analyzer import Analyzer
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.jit import Int32s, kernel
from corpusmill.kernels.strings import padded, take
from corpusmill.text.tokenizer import Tokenizer


class NamedCounts(NamedTuple):
    counts: csr_array
    """A row for each example. Its entries are in an order that only the example decides."""
    names: pa.Array
    """A distinct name for each column."""


def count_terms(analyzer: Analyzer, longest: int, texts: pa.Array) -> NamedCounts:
    """Count n-grams of up to `longest` terms. They skip stop words, and stay within a sentence."""
    tokenizer, terms = Tokenizer(analyzer.text), Interner()
    tokens = tokenizer.tokenize_all([texts])
    spellings, stops = analyzer.terms(tokenizer.dictionary.strings().to_pylist())
    of_word = np.where(stops, -1, terms.add(pa.array(spellings, pa.string()))).astype(np.int32)
    codes, lengths = _without_stop_words(tokens.codes, tokens.sentence_lengths, of_word)
    names = [terms.strings()]
    parts = [_count_matrix(codes, lengths, tokens.sentence_texts, len(texts), terms.size)]
    for size in range(2, longest + 1):
        runs = Interner()
        sizes = np.maximum(lengths - size + 1, 0)
        firsts = np.repeat(offsets_of(lengths)[:-1] - offsets_of(sizes)[:-1], sizes)
        firsts += np.arange(len(firsts))
        # An n-gram is interned as the bytes of its codes, 4 each.
        found = runs.add_spans(padded(codes.view(np.uint8)), 4 * firsts, 4 * (firsts + size))
        example = np.empty(runs.size, np.int64)
        example[found] = firsts
        words = [take(names[0], codes[example + step]) for step in range(size)]
        names.append(pc.binary_join_element_wise(*words, " "))
        parts.append(_count_matrix(found, sizes, tokens.sentence_texts, len(texts), runs.size))
    return NamedCounts(hstack(parts, "csr"), pa.concat_arrays(names))


def _count_matrix(codes: Array, lengths: Array, owners: Array, texts: int, width: int) -> csr_array:
    sizes = np.bincount(owners, lengths, texts).astype(np.int32)
    return csr_array(_count(codes, sizes, width), (texts, width))


@kernel
def _without_stop_words(words: Int32s, lengths: Int32s, of_word: Int32s) -> tuple[Array, Array]:
    codes, kept = np.empty(len(words) + 1, np.int32), np.empty(len(lengths), np.int32)
    read = size = 0
    for sentence, length in enumerate(lengths):
        start = size
        for word in words[read : read + length]:
            codes[size] = of_word[np.uint32(word)]
            size += codes[size] >= 0
        kept[sentence], read = size - start, read + length
    return codes[:size], kept


@kernel
def _count(codes: Int32s, sizes: Int32s, width: int) -> tuple[Array, Array, Array]:
    """Return a CSR row for each text, with its codes in the order of their first occurrence."""
    counts, columns = np.empty(len(codes)), np.empty(len(codes) + 1, np.int32)
    offsets, seen = np.zeros(len(sizes) + 1, np.int32), np.zeros(width, np.int32)
    read = size = 0
    for text, length in enumerate(sizes):
        for code in codes[read : read + length]:
            columns[size] = code
            size += seen[np.uint32(code)] == 0
            seen[np.uint32(code)] += 1
        for at in range(offsets[text], size):
            counts[at], seen[np.uint32(columns[at])] = seen[np.uint32(columns[at])], 0
        offsets[text + 1], read = size, read + length
    return counts[:size], columns[:size], offsets
