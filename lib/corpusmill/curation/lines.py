"""Measuring lines, for the table `lines`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, hashes, to_arrow, to_numpy
from corpusmill.curation.words import Chunks, Words, is_terminal
from corpusmill.kernels.strings import Interner, take
from corpusmill.text.settings import TextSettings

Columns = dict[str, Array]

_CITATION = r"\[\d*\]|\[edit\]|\[citation needed\]"
_PHRASES = {
    "lorem_ipsum": "lorem ipsum",
    "javascript": "javascript",
    "curly_bracket": r"\{",
    "policy": "terms of use|privacy policy|cookie policy|uses? cookies|use of cookies",
}
_DIGEST_BITS = (1 << 63) - 1


def measure_lines(lines: pa.Array, settings: TextSettings) -> tuple[Columns, Words]:
    """The columns of `lines` but `row`, and the words of the lines."""
    chunks, trimmed = Chunks(lines), pc.utf8_trim_whitespace(lines)
    words = chunks.words()
    counts, longest = chunks.count_and_longest()
    is_blank = counts == 0
    digests = np.zeros((2, len(lines)), np.int64)
    digests[:, ~is_blank] = [hashes(trimmed.filter(to_arrow(~is_blank)), seed) for seed in (0, 1)]
    columns = {
        "tokens": chunks.tokens(settings),
        "is_blank": is_blank,
        "digest": digests[0] & _DIGEST_BITS,
        "digest_end": digests[1] & _DIGEST_BITS,
        "chunks": counts,
        "longest_chunk": longest,
        "words_and_marks": np.diff(words.offsets),
        **_shape(lines),
    }
    return columns | _as_c4_reads(trimmed, words), words


def _shape(lines: pa.Array) -> Columns:
    return {
        "characters": to_numpy(pc.utf8_length(lines)),
        "is_closed": is_terminal(pc.utf8_slice_codeunits(lines, -1)),
        "code": Interner().add(lines),
    }


def _as_c4_reads(lines: pa.Array, words: Words) -> Columns:
    """Only the lines that have citation marks are cut into words again."""
    counts, sentences = np.diff(words.offsets), words.sentences()
    has_citation = pc.match_substring_regex(lines, _CITATION)
    if (citing := to_numpy(has_citation)).any():
        without = pc.replace_substring_regex(lines.filter(has_citation), _CITATION, "")
        lines, left = pc.replace_with_mask(lines, has_citation, without), Chunks(without).words()
        counts[citing], sentences[citing] = np.diff(left.offsets), left.sentences()
    ends = pc.utf8_slice_codeunits(lines, -3)
    is_closed = to_numpy(pc.match_substring_regex(ends, "[.?!\"']$"))
    return {
        **{f"c4_{name}": values for name, values in _shape(lines).items()},
        "c4_words_and_marks": counts,
        "sentences": sentences,
        "closing_punctuation": is_closed & to_numpy(pc.not_equal(ends, "...")),
        **_phrases(lines),
    }


def _phrases(lines: pa.Array) -> Columns:
    """One search for all finds the few lines that are searched for each."""

    def holding(some: pa.Array, pattern: str) -> Array:
        return to_numpy(pc.match_substring_regex(some, pattern, ignore_case=True))

    suspects = np.flatnonzero(holding(lines, "|".join(_PHRASES.values())))
    columns = {name: np.zeros(len(lines), bool) for name in _PHRASES}
    for name, pattern in _PHRASES.items():
        columns[name][suspects] = holding(take(lines, suspects), pattern)
    return columns
