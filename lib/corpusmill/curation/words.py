"""The words and marks that quality rules count.

Their published thresholds assume spaCy's tokens: punctuation counts, and case is kept. So these
are not the tokens of the index. Text is cut at whitespace first, and each distinct chunk only once.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from corpusmill.arrays import Array, offsets_of, string_buffers, to_arrow, to_numpy
from corpusmill.curation.word_scan import word_spans
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.jit import Bools, Int32s, Int64s, kernel
from corpusmill.kernels.strings import padded, take
from corpusmill.text.scan import byte_classes, non_ascii_chunks
from corpusmill.text.scripts import UNSPACED, dictionary_segments, split_at_runs
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import Tokenizer

_TERMINAL = regex.compile(r"\p{Sentence_Terminal}")


def words_of_chunks(chunks: pa.Array) -> tuple[pa.Array, Array, Array]:
    """The distinct words and marks, their codes in all chunks in turn, and how many each has."""
    is_unspaced = pc.match_substring_regex(chunks, f"[{UNSPACED}]")
    if unspaced := chunks.filter(is_unspaced).to_pylist():
        parts = split_at_runs("\n".join(unspaced))
        parts[1::2] = [" ".join(dictionary_segments(run)) for run in parts[1::2]]
        chunks = pc.replace_with_mask(chunks, is_unspaced, pa.array(" ".join(parts).split("\n")))
    data, offsets = string_buffers(chunks)
    starts, ends, counts = word_spans(data, offsets)
    spellings = Interner()
    codes = spellings.add_spans(padded(data), starts, ends)
    return spellings.strings(), codes, counts


def ends_in_terminal(strings: pa.Array) -> Array:
    """Whether the last character of each is one that ends a sentence."""
    data, offsets = string_buffers(strings)
    last = np.where(np.diff(offsets) > 0, padded(data)[offsets[1:] - 1], 0)
    found, beyond_ascii = np.isin(last, list(b".?!")), np.flatnonzero(last > 127)
    ends = pc.utf8_slice_codeunits(take(strings, beyond_ascii), -1).dictionary_encode()
    is_terminal = [bool(_TERMINAL.match(character)) for character in ends.dictionary.to_pylist()]
    found[beyond_ascii] = np.array(is_terminal, bool)[to_numpy(ends.indices)]
    return found


@dataclass(frozen=True)
class Words:
    """The words and marks of some lines, as codes into `spellings`."""

    spellings: pa.Array
    codes: Array
    offsets: Array
    """Where those of each line start."""

    def matching(self, pattern: str) -> Array:
        """Whether each spelling has a match."""
        return to_numpy(pc.match_substring_regex(self.spellings, pattern))

    @cached_property
    def lengths(self) -> Array:
        return to_numpy(pc.utf8_length(self.spellings))

    def sentences(self) -> Array:
        """Count each line's sentences. After a terminal mark, all but punctuation starts one."""
        starts_one, ends_one = ~self.matching(r"^\pP+$"), self.lengths == 1
        ends_one[ends_one] = ends_in_terminal(self.spellings.filter(to_arrow(ends_one)))
        return _count_sentences(self.codes, self.offsets, ends_one, starts_one)


@kernel
def _count_sentences(codes: Int32s, offsets: Int64s, ends_one: Bools, starts_one: Bools) -> Array:
    counts = np.zeros(len(offsets) - 1, np.int32)
    for line in range(len(counts)):
        has_ended = False
        counts[line] = offsets[line] < offsets[line + 1]
        for code in codes[offsets[line] : offsets[line + 1]]:
            counts[line] += has_ended & starts_one[code]
            has_ended = ends_one[code] | (has_ended & ~starts_one[code])
    return counts


class Chunks:
    """The runs of text between ASCII whitespace in some lines."""

    def __init__(self, lines: pa.Array) -> None:
        raw, offsets = string_buffers(lines)
        data, distinct = padded(raw), Interner()
        starts, ends = non_ascii_chunks(data, offsets, byte_classes(True), True)
        self._codes = distinct.add_spans(data, starts, ends)
        self._offsets = starts.searchsorted(offsets)
        self._distinct = distinct.strings()

    def words(self) -> Words:
        spellings, codes, counts = words_of_chunks(self._distinct)
        by_chunk = pa.ListArray.from_arrays(offsets_of(counts), to_arrow(codes))
        in_order = to_numpy(by_chunk.take(to_arrow(self._codes)).flatten())
        return Words(spellings, in_order, offsets_of(self._by_line(np.add, counts)))

    def tokens(self, settings: TextSettings) -> Array:
        """The tokens of each line. No token spans whitespace, so the chunks tell."""
        cut = Tokenizer(settings).tokenize_all([self._distinct])
        counts = np.bincount(cut.sentence_texts, cut.sentence_lengths, len(self._distinct))
        return self._by_line(np.add, counts)

    def count_and_longest(self) -> tuple[Array, Array]:
        """Each line's number of chunks and longest length, cut at all of Unicode's whitespace."""
        lists = pc.utf8_split_whitespace(self._distinct)
        lengths, firsts = to_numpy(pc.utf8_length(lists.flatten())), to_numpy(lists.offsets)[:-1]
        counts = np.add.reduceat(lengths > 0, firsts, dtype=np.int32)
        longest = np.maximum.reduceat(lengths, firsts)
        return self._by_line(np.add, counts), self._by_line(np.maximum, longest)

    def _by_line(self, combine: np.ufunc, by_chunk: Array) -> Array:
        filled = np.diff(self._offsets) > 0
        values, combined = by_chunk.astype(np.int32)[self._codes], np.zeros(len(filled), np.int32)
        combined[filled] = combine.reduceat(values, self._offsets[:-1][filled], dtype=np.int32)
        return combined
