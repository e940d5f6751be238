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

from corpusmill.arrays import Array, offsets_of, to_arrow, to_numpy
from corpusmill.kernels.jit import Bools, Int32s, Int64s, kernel
from corpusmill.kernels.strings import Interner
from corpusmill.text.scripts import dictionary_segments, split_at_runs
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import Tokenizer

_CLITIC = r"['’] (?: s | ll | re | ve | m | d ) \b"
_JOINT = rf"[.@&] | (?! {_CLITIC} ) ['’] | (?<=\d) [,:/] (?=\d)"
WORD_OR_MARK = rf"""(?x)
    [a-zA-Z\d]++ (?! [.,:/@&'’\w] )                     # most words, found at once
  | (?: https?:// | www\. ) \S* [\w/]                    # an address
  | (?: \p{{L}}\. ){{2,}}+                               # U.S.
  | (?: \p{{Lu}} | Mrs? | Ms | Dr | Prof | St | Jr | Inc | Ltd | vs ) \. (?!\w)
  | \p{{L}}{{1,6}}? (?= n['’]t\b ) | n['’]t\b            # do, n't
  | (?<=\w) {_CLITIC}
  | \w++ (?: (?: {_JOINT} ) \w++ )*+                     # 3.14, O'Neill, AT&T
  | \.++ | -++ | =++ | \S
"""
_CHUNK_END = "\n"
_WORDS_OF_CHUNKS = regex.compile(f"{WORD_OR_MARK} | \\n")
_TERMINAL = regex.compile(r"\p{Sentence_Terminal}")


def words_of_chunks(chunks: pa.Array) -> tuple[pa.Array, Array]:
    """The words and marks of all chunks, one after another, and how many each has."""
    parts = split_at_runs(_CHUNK_END.join([*chunks.to_pylist(), ""]))
    parts[1::2] = [" ".join(dictionary_segments(run)) for run in parts[1::2]]
    found = pa.array(_WORDS_OF_CHUNKS.findall(" ".join(parts)), pa.string())
    is_end = to_numpy(pc.equal(found, _CHUNK_END))
    return found.filter(to_arrow(~is_end)), np.diff(np.flatnonzero(is_end), prepend=-1) - 1


def is_terminal(marks: pa.Array) -> Array:
    """Whether each string is one character, and one that ends a sentence."""
    short = marks.filter(pc.equal(pc.utf8_length(marks), 1)).unique().to_pylist()
    return to_numpy(pc.is_in(marks, pa.array(filter(_TERMINAL.match, short), pa.string())))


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
        """How many each line has. After a terminal mark, all but punctuation starts one."""
        starts_one = ~self.matching(r"^\pP+$")
        return _count_sentences(self.codes, self.offsets, is_terminal(self.spellings), starts_one)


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
    """The runs of text between ASCII whitespace in some lines. A line has at least an empty one."""

    def __init__(self, lines: pa.Array) -> None:
        lists, distinct = pc.ascii_split_whitespace(lines), Interner()
        self._codes = distinct.add(lists.flatten())
        self._firsts = to_numpy(lists.offsets)[:-1]
        self._distinct = distinct.strings()

    def words(self) -> Words:
        found, counts = words_of_chunks(self._distinct)
        spellings = Interner()
        codes = to_arrow(spellings.add(found))
        by_chunk = pa.ListArray.from_arrays(to_arrow(offsets_of(counts), pa.int32()), codes)
        in_order = to_numpy(by_chunk.take(to_arrow(self._codes)).flatten())
        return Words(spellings.strings(), in_order, offsets_of(self._sum_by_line(counts)))

    def tokens(self, settings: TextSettings) -> Array:
        """The tokens of each line. No token spans whitespace, so the chunks tell."""
        cut = Tokenizer(settings).tokenize_all([self._distinct])
        counts = np.bincount(cut.sentence_texts, cut.sentence_lengths, len(self._distinct))
        return self._sum_by_line(counts)

    def count_and_longest(self) -> tuple[Array, Array]:
        """For each line. Here all of Unicode's whitespace parts them."""
        lists = pc.utf8_split_whitespace(self._distinct)
        lengths, firsts = to_numpy(pc.utf8_length(lists.flatten())), to_numpy(lists.offsets)[:-1]
        counts = np.add.reduceat(lengths > 0, firsts, dtype=np.int32)
        longest = np.maximum.reduceat(lengths, firsts)
        return self._sum_by_line(counts), np.maximum.reduceat(longest[self._codes], self._firsts)

    def _sum_by_line(self, by_chunk: Array) -> Array:
        return np.add.reduceat(by_chunk.astype(np.int32)[self._codes], self._firsts, dtype=np.int32)
