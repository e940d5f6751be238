"""Numbering the terms of a dictionary of words, each as the language of its document has it."""

from dataclasses import dataclass
from itertools import starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, offsets_of, to_arrow, to_numpy
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.document_languages import language_name
from corpusmill.index.search_keys import keys_of
from corpusmill.index.stemmers import Stem
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.jit import Int32s, Int64s, kernel
from corpusmill.kernels.strings import byte_order, take

_WORDS_AT_ONCE = 1 << 14
_WORDS_KEPT = 1 << 17
_VERY_MANY_WORDS = 1 << 20
_ANALYZED = pa.schema({"term": pa.string(), "stop": pa.bool_(), "keys": pa.list_(pa.string())})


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


class TermCoder:
    """Numbers terms. It remembers what it has analyzed, since small segments share many words."""

    def __init__(self, with_keys: bool) -> None:
        self._with_keys = with_keys
        self._known: dict[Analyzer, tuple[Interner, pa.Table]] = {}

    def codes(self, words: dict[Analyzer, pa.Array]) -> TermCodes:
        spellings, stop, keys = pa.concat_tables(starmap(self._recalled, words.items())).columns
        keys, count = contiguous(keys), len(spellings)
        spellings = pa.concat_arrays([*spellings.chunks, keys.flatten()])
        is_stop = np.append(to_numpy(stop), np.ones(len(spellings) - count, bool))
        stems_first = np.argsort(is_stop, kind="stable").astype(np.int32)
        if not next(iter(words)).index.stop_postings:
            stems_first = stems_first[~is_stop[stems_first] | (stems_first >= count)]
        numbers = np.full(len(spellings), -1, np.int32)
        spellings = take(spellings, stems_first)
        if count > _VERY_MANY_WORDS:  # memory peaks next, and NumPy cannot reuse what Arrow freed
            pa.default_memory_pool().release_unused()
        terms, stop_terms, numbers[stems_first] = _numbered(spellings, is_stop[stems_first])
        key_offsets = offsets_of(to_numpy(keys.value_lengths())).astype(np.int32)
        return TermCodes(terms, stop_terms, numbers[:count], key_offsets, numbers[count:])

    def _recalled(self, analyzer: Analyzer, words: pa.Array) -> pa.Table:
        if len(words) > _WORDS_KEPT // 4:
            return _analyzed(analyzer, words, self._with_keys)
        if sum(len(known) for _, known in self._known.values()) > _WORDS_KEPT:
            self._known.clear()
        seen, known = self._known.get(analyzer) or (Interner(), _ANALYZED.empty_table())
        numbers = seen.add(words)
        new = _analyzed(analyzer, seen.strings(len(known)), self._with_keys)
        known = pa.concat_tables([known, new]).combine_chunks()
        self._known[analyzer] = seen, known
        return known.take(to_arrow(numbers))


def _analyzed(analyzer: Analyzer, words: pa.Array, with_keys: bool) -> pa.Table:
    """A row for each word. Most have only small ASCII letters and digits, and are just stemmed."""
    if not analyzer.plain_steps:
        return _fully_analyzed(analyzer, words, with_keys)
    is_plain = to_numpy(pc.and_(pc.ascii_is_alnum(words), pc.equal(pc.ascii_lower(words), words)))
    plain = _stemmed(words.filter(to_arrow(is_plain)), *analyzer.plain_steps)
    others = _fully_analyzed(analyzer, words.filter(to_arrow(~is_plain)), with_keys)
    places = np.where(is_plain, np.cumsum(is_plain), len(plain) + np.cumsum(~is_plain)) - 1
    return pa.concat_tables([plain, others]).take(to_arrow(places))


def _stemmed(words: pa.Array, stop_words: frozenset[str], stem: Stem) -> pa.Table:
    batches = (words[at : at + _WORDS_AT_ONCE] for at in range(0, len(words), _WORDS_AT_ONCE))
    stems = [pa.array(stem(batch.to_pylist()), pa.string()) for batch in batches]
    terms = contiguous(pa.chunked_array(stems, pa.string()))
    stop = pc.is_in(words, pa.array(stop_words, pa.string()))
    terms = pc.if_else(pc.or_(stop, pc.equal(terms, "")), words, terms)
    offsets = to_arrow(np.zeros(len(words) + 1, np.int32))
    no_keys = pa.ListArray.from_arrays(offsets, pa.nulls(0, pa.string()))
    return pa.Table.from_arrays([terms, stop, no_keys], schema=_ANALYZED)


def _fully_analyzed(analyzer: Analyzer, words: pa.Array, with_keys: bool) -> pa.Table:
    """Words go in batches, since Python's strings take many times the room of Arrow's."""
    batches = []
    for start in range(0, len(words), _WORDS_AT_ONCE):
        some = words[start : start + _WORDS_AT_ONCE].to_pylist()
        steps = analyzer.steps(some)
        spellings, stop = analyzer.terms_after(steps)
        keys = keys_of(analyzer, some, steps.normalised) if with_keys else {}
        key_counts = np.zeros(len(some), np.int32)
        key_counts[list(keys)] = list(map(len, keys.values()))
        listed = pa.array([key for at in sorted(keys) for key, _ in keys[at]], pa.string())
        lists = pa.ListArray.from_arrays(to_arrow(offsets_of(key_counts), pa.int32()), listed)
        columns = [pa.array(spellings, pa.string()), to_arrow(np.array(stop, bool)), lists]
        batches.append(pa.RecordBatch.from_arrays(columns, schema=_ANALYZED))
    return pa.Table.from_batches(batches, _ANALYZED)


def _numbered(spellings: pa.Array, stop: Array) -> tuple[pa.Array, Array, Array]:
    """The distinct terms in order, their flags, and the number of each given one.

    The stop words must be given last.
    """
    order, new = byte_order(spellings)
    stop = stop[order]
    new[1:] |= stop[1:] != stop[:-1]
    numbers = np.empty(len(spellings), np.int32)
    numbers[order] = np.cumsum(new, dtype=np.int32) - 1
    return take(spellings, order[new]), stop[new], numbers
