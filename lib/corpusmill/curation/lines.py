"""Measuring lines, for the table `lines`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.curation.words import Chunks, Words, ends_in_terminal
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.strings import take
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
    numbering = Interner()
    codes = numbering.add(lines)
    columns, words = _measure_distinct(numbering, settings)
    return {name: values.take(codes) for name, values in columns.items()}, words.take(codes)


def _measure_distinct(numbering: Interner, settings: TextSettings) -> tuple[Columns, Words]:
    """Measure the lines that `numbering` has, and add to it those that C4 reads otherwise."""
    lines = numbering.strings()
    chunks, trimmed = Chunks(lines), pc.utf8_trim_whitespace(lines)
    words = chunks.words()
    counts, longest = chunks.count_and_longest()
    digests = np.zeros((2, len(lines)), np.int64)
    digests[:, counts > 0] = _digests(trimmed.filter(to_arrow(counts > 0)))
    as_written = _shape(lines, words, np.arange(len(lines), dtype=np.int32))

    # Few lines read otherwise to C4, and only those are measured again.
    cleaned = _without_citations(trimmed)
    changed = np.flatnonzero(to_numpy(pc.not_equal(cleaned, lines)))
    as_cleaned = {name: values.copy() for name, values in as_written.items()}
    if len(changed):
        some = take(cleaned, changed)
        for name, values in _shape(some, Chunks(some).words(), numbering.add(some)).items():
            as_cleaned[name][changed] = values
    columns = {
        "tokens": chunks.tokens(settings),
        "is_blank": counts == 0,
        "digest": digests[0],
        "digest_end": digests[1],
        "chunks": counts,
        "longest_chunk": longest,
        "closing_punctuation": _has_closing_punctuation(cleaned),
        **as_written,
        **{f"c4_{name}": values for name, values in as_cleaned.items()},
        **_phrases(cleaned),
    }
    return columns, words


def _digests(lines: pa.Array) -> Array:
    """Two rows of 63 bits each."""
    joined = b"".join(map(xxhash.xxh3_128_digest, lines.cast(pa.binary()).to_pylist()))
    return np.frombuffer(joined, "<i8").reshape(-1, 2).T & _DIGEST_BITS


def _shape(lines: pa.Array, words: Words, codes: Array) -> Columns:
    return {
        "characters": to_numpy(pc.utf8_length(lines)),
        "words_and_marks": np.diff(words.offsets),
        "sentences": words.sentences(),
        "is_closed": ends_in_terminal(lines),
        "code": codes,
    }


def _without_citations(lines: pa.Array) -> pa.Array:
    citing = pc.match_substring_regex(lines, _CITATION)
    without = pc.replace_substring_regex(lines.filter(citing), _CITATION, "")
    return pc.replace_with_mask(lines, citing, without)


def _has_closing_punctuation(lines: pa.Array) -> Array:
    is_closed = np.any([to_numpy(pc.ends_with(lines, mark)) for mark in ".?!\"'"], axis=0)
    return is_closed & ~to_numpy(pc.ends_with(lines, "..."))


def _phrases(lines: pa.Array) -> Columns:
    """One search for all finds the few lines that are searched for each."""

    def holding(some: pa.Array, pattern: str) -> Array:
        return to_numpy(pc.match_substring_regex(some, pattern, ignore_case=True))

    suspects = np.flatnonzero(holding(lines, "|".join(_PHRASES.values())))
    columns = {name: np.zeros(len(lines), bool) for name in _PHRASES}
    for name, pattern in _PHRASES.items():
        columns[name][suspects] = holding(take(lines, suspects), pattern)
    return columns
