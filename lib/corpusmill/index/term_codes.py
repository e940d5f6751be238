"""Numbering the terms of a dictionary of words, each as the language of its document has it."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, offsets_of
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.document_languages import language_name
from corpusmill.index.invert import regroup_codes
from corpusmill.index.search_keys import keys_of
from corpusmill.kernels.strings import byte_order, take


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
) -> tuple[dict[Analyzer, list[str]], Array]:
    """Give a word a code of its own for each analyzer that meets it.

    The tokens come in runs, each with its language's number and its length. Returns the words of
    each analyzer, whose codes follow one another in that order, and the tokens in those codes.
    """
    distinct, of_run = np.unique(languages, return_inverse=True)
    of_language = [analyzer.in_language(language_name(number)) for number in distinct.tolist()]
    analyzers = list(dict.fromkeys(of_language)) or [analyzer]
    if len(analyzers) == 1:
        return {analyzers[0]: dictionary.to_pylist()}, codes
    groups = np.array(list(map(analyzers.index, of_language)))[of_run]
    new_codes, old_codes, ends = regroup_codes(
        codes, len(dictionary), offsets_of(lengths.astype(np.int64)), groups, len(analyzers)
    )
    words = [take(dictionary, some).to_pylist() for some in np.split(old_codes, ends[:-1])]
    return dict(zip(analyzers, words, strict=True)), new_codes


def term_codes(words: dict[Analyzer, list[str]], with_keys: bool) -> TermCodes:
    spellings, flags, keys = list[str](), list[bool](), dict[int, list[str]]()
    for analyzer, tokens in words.items():
        steps = analyzer.steps(tokens)
        if with_keys:
            for at, found in keys_of(analyzer, tokens, steps.normalised).items():
                keys[len(spellings) + at] = [key for key, _ in found]
        stems, stop = analyzer.terms_after(steps)
        spellings += stems
        flags += stop
    count, keyed = len(spellings), sorted(keys)
    key_counts = np.zeros(count, np.int32)
    key_counts[keyed] = [len(keys[code]) for code in keyed]
    spellings += chain.from_iterable(map(keys.__getitem__, keyed))
    is_stop = np.append(np.array(flags, bool), np.ones(len(spellings) - count, bool))
    wanted = np.ones(len(spellings), bool)
    if not analyzer.index.stop_postings:
        wanted[:count] = ~is_stop[:count]
    terms, stop_terms, numbers = _numbered(pa.array(spellings, pa.string()), is_stop, wanted)
    key_offsets = offsets_of(key_counts).astype(np.int32)
    return TermCodes(terms, stop_terms, numbers[:count], key_offsets, numbers[count:])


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
