"""Numbering the terms of a dictionary of words, each as the language of its document has it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, offsets_of
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.document_languages import language_name
from corpusmill.index.invert import regroup_codes
from corpusmill.index.search_keys import keys_of
from corpusmill.kernels.strings import byte_order, take

_WORDS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class TermCodes:
    terms: pa.Array
    """The distinct terms and search keys, in order."""
    stop: Array
    term_of_code: Array
    """It is -1 for a stop word that gets no postings."""
    key_offsets: Array
    """Where the keys of each code start in `keys`."""
    keys: Array


def codes_by_language(
    analyzer: Analyzer, dictionary: pa.Array, codes: Array, languages: Array, lengths: Array
) -> tuple[dict[Analyzer, pa.Array], Array]:
    """Give a word a code of its own for each analyzer that meets it.

    The tokens come in runs, each with its language's number and its length. Returns the words of
    each analyzer, whose codes follow one another in that order, and the tokens in those codes.
    """
    distinct, of_run = np.unique(languages, return_inverse=True)
    of_language = [analyzer.in_language(language_name(number)) for number in distinct.tolist()]
    analyzers = list(dict.fromkeys(of_language)) or [analyzer]
    if len(analyzers) == 1:
        return {analyzers[0]: dictionary}, codes
    groups = np.array(list(map(analyzers.index, of_language)))[of_run]
    new_codes, old_codes, ends = regroup_codes(
        codes, len(dictionary), offsets_of(lengths.astype(np.int64)), groups, len(analyzers)
    )
    words = [take(dictionary, some) for some in np.split(old_codes, ends[:-1])]
    return dict(zip(analyzers, words, strict=True)), new_codes


def term_codes(words: dict[Analyzer, pa.Array], with_keys: bool) -> TermCodes:
    """Words are analyzed in batches, since Python's strings take many times the room of Arrow's."""
    batches = [
        _analyzed(analyzer, own[start : start + _WORDS_AT_ONCE].to_pylist(), with_keys)
        for analyzer, own in words.items()
        for start in range(0, max(len(own), 1), _WORDS_AT_ONCE)
    ]
    spellings, stop, key_counts, keys = zip(*batches, strict=True)
    listed = pa.concat_arrays([*spellings, *keys])
    count = sum(map(len, spellings))
    is_stop = np.concatenate([*stop, np.ones(len(listed) - count, bool)])
    wanted = np.ones(len(listed), bool)
    if not next(iter(words)).index.stop_postings:
        wanted[:count] = ~is_stop[:count]
    terms, stop_terms, numbers = _numbered(listed, is_stop, wanted)
    key_offsets = offsets_of(np.concatenate(key_counts)).astype(np.int32)
    return TermCodes(terms, stop_terms, numbers[:count], key_offsets, numbers[count:])


def _analyzed(
    analyzer: Analyzer, words: list[str], with_keys: bool
) -> tuple[pa.Array, Array, Array, pa.Array]:
    """Each word's term, its stop flag and its number of keys; and those keys in order."""
    steps = analyzer.steps(words)
    spellings, stop = analyzer.terms_after(steps)
    keys = keys_of(analyzer, words, steps.normalised) if with_keys else {}
    key_counts = np.zeros(len(words), np.int32)
    key_counts[list(keys)] = list(map(len, keys.values()))
    listed = pa.array([key for at in sorted(keys) for key, _ in keys[at]], pa.string())
    return pa.array(spellings, pa.string()), np.array(stop, bool), key_counts, listed


def _numbered(spellings: pa.Array, stop: Array, wanted: Array) -> tuple[pa.Array, Array, Array]:
    """The distinct terms in order, their flags, and the number of each given one, or -1."""
    stems_first = np.argsort(stop, kind="stable")
    stems_first = stems_first[wanted[stems_first]]
    listed = take(spellings, stems_first)
    order, new = byte_order(listed)
    places = stems_first[order]
    new[1:] |= stop[places[1:]] != stop[places[:-1]]
    numbers = np.full(len(spellings), -1, np.int32)
    numbers[places] = np.cumsum(new) - 1
    return take(listed, order[new]), stop[places[new]], numbers
