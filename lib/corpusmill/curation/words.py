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
        parts[1::2] = " ".join(dictionary_segments("\n".join(parts[1::2]))).split(" \n ")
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

    def take(self, lines: Array) -> "Words":
        return Words(self.spellings, *_take_lists(self.codes, self.offsets, lines))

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
def _take_lists(values: Int32s, offsets: Int64s, lists: Int32s) -> tuple[Array, Array]:
    """The values of these lists in turn, and where those of each start."""
    starts = np.zeros(len(lists) + 1, np.int64)
    for at, number in enumerate(lists):
        starts[at + 1] = starts[at] + offsets[number + 1] - offsets[number]
    taken = np.empty(starts[-1], np.int32)
    for at, number in enumerate(lists):
        for index in range(starts[at + 1] - starts[at]):
            taken[np.uint64(starts[at] + index)] = values[np.uint64(offsets[number] + index)]
    return taken, starts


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
        in_order, starts = _take_lists(codes, offsets_of(counts), self._codes)
        return Words(spellings, in_order, starts[self._offsets])

    def tokens(self, settings: TextSettings) -> Array:
        """The tokens of each line. No token spans whitespace, so the chunks tell."""
        cut = Tokenizer(settings).tokenize_all([self._distinct])
        counts = np.bincount(cut.sentence_texts, cut.sentence_lengths, len(self._distinct))
        return self._sum_and_most(counts)[0]

    def count_and_longest(self) -> tuple[Array, Array]:
        """Each line's number of chunks and longest length, cut at all of Unicode's whitespace."""
        lists = pc.utf8_split_whitespace(self._distinct)
        lengths, firsts = to_numpy(pc.utf8_length(lists.flatten())), to_numpy(lists.offsets)[:-1]
        counts = np.add.reduceat(lengths > 0, firsts, dtype=np.int32)
        longest = np.maximum.reduceat(lengths, firsts)
        return self._sum_and_most(counts)[0], self._sum_and_most(longest)[1]

    def _sum_and_most(self, by_chunk: Array) -> tuple[Array, Array]:
        return _sum_and_most(by_chunk.astype(np.int32), self._codes, self._offsets)


@kernel
def _sum_and_most(by_code: Int32s, codes: Int32s, offsets: Int64s) -> tuple[Array, Array]:
    """For each line, the sum of the values of its codes, and the greatest or else 0."""
    sums, greatest = np.empty(len(offsets) - 1, np.int32), np.empty(len(offsets) - 1, np.int32)
    for line in range(len(sums)):
        total = most = 0
        for at in range(offsets[line], offsets[line + 1]):
            value = by_code[np.uint32(codes[np.uint64(at)])]
            total, most = total + value, max(most, value)
        sums[line], greatest[line] = total, most
    return sums, greatest
