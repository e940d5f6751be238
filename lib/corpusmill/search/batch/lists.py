"""The posting lists of a batch, each read and weighed once. They lie end to end in a few arrays.

A document is known by its place in `UnitReader.all_documents`. A list has those of every language,
live or not, so that all the words with one stem share it.
"""

from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.kernels.jit import (
    FloatsOut,
    Int32s,
    Int32sOut,
    Int64sOut,
    Matrix,
    MatrixOut,
    kernel,
)
from corpusmill.search.batch.catalog import ListCatalog, ListName, Respelled
from corpusmill.search.kernels import gallop
from corpusmill.search.ranking_models import BM25
from corpusmill.search.scorers import INEXACT_WEIGHT

BYTES_PER_POSTING = 16
START, STOP, FIRST_BIT, SHIFT = range(4)
"""The columns of `WeighedLists.layout`."""

_BITS_PER_DOCUMENT = 16
_WEIGHED_AT_ONCE = 1 << 13
"""Their arrays stay in the processor's cache."""


class WeighedLists(NamedTuple):
    documents: Array
    weights: Array
    """The scores, but for the idf."""
    bits: Array
    """A list has the bit `FIRST_BIT + (document >> SHIFT)` set for each of its documents."""
    first_places: Array
    """For each word of 64 bits, how many documents of its list come before it."""
    layout: Array
    """A row for each list."""


def weighed_lists(
    similarity: BM25, lengths: Array, names: list[ListName], catalog: ListCatalog
) -> WeighedLists:
    """Read and weigh the named lists.

    `lengths` has that of every document, and the `own` term of a respelled list is among `names`.
    """
    respelled = [name for name in names if isinstance(name, Respelled)]
    others = (term for name in respelled for term, _, _ in name.others)
    numbers = {name: number for number, name in enumerate(dict.fromkeys([*names, *others]))}
    offsets = offsets_of(np.array(list(map(catalog.size_of, numbers))))
    spans = np.column_stack((offsets[:-1], offsets[:-1]))
    documents, weights = np.zeros(offsets[-1], np.int32), np.zeros(offsets[-1])

    terms = [(name, n) for name, n in numbers.items() if not isinstance(name, Respelled)]
    wanted = [(info, number) for term, number in terms for info in catalog.infos[term]]
    for rows, tf, runs in similarity.index.units.posting_runs(wanted):
        append_postings(rows, tf, runs, spans, documents, weights)
    inexact = [np.empty(0, np.int64)]
    for name in respelled:
        sources = [(numbers[term], *factors) for term, *factors in name.others]
        own = numbers[name.own] if name.own else -1
        inexact.append(
            merge_spellings(np.array(sources), own, numbers[name], spans, documents, weights)
        )

    for first in range(0, len(weights), _WEIGHED_AT_ONCE):
        some = slice(first, first + _WEIGHED_AT_ONCE)
        weights[some] = _weighed(similarity, weights[some], lengths.take(documents[some]))
    weights[np.concatenate(inexact)] *= INEXACT_WEIGHT
    return WeighedLists(documents, weights, *_marked(documents, spans[: len(names)], len(lengths)))


def _weighed(similarity: BM25, frequencies: Array, lengths: Array) -> Array:
    with np.errstate(invalid="ignore"):  # the gaps between lists may give 0 / 0
        return similarity.tf_weight(frequencies, lambda: lengths)


def _marked(documents: Array, spans: Array, count: int) -> tuple[Array, Array, Array]:
    """Return `bits`, `first_places` and `layout`.

    A short list has one bit for several of the `count` documents.
    """
    stretches = count // (_BITS_PER_DOCUMENT * np.maximum(spans[:, STOP] - spans[:, START], 1))
    shifts = np.log2(np.maximum(stretches, 1)).astype(np.int64)
    first_words = offsets_of((count >> shifts) // 64 + 1)
    layout = np.column_stack((spans, 64 * first_words[:-1], shifts))
    bits, first_places = np.zeros(first_words[-1], np.int64), np.zeros(first_words[-1], np.int32)
    set_bits(documents, layout, bits, first_places)
    return bits, first_places, layout


@kernel
def append_postings(
    rows: Int32s,
    tf: Int32s,
    runs: Matrix,
    spans: MatrixOut,
    documents: Int32sOut,
    frequencies: FloatsOut,
) -> None:
    """Add each run of postings to the end of its list, with tf summed over the fields."""
    for run in range(len(runs)):
        number = runs[run, 2]
        place, last, frequency = spans[number, STOP] - 1, -1, 0
        for at in range(runs[run, START], runs[run, STOP]):
            row = rows[np.uint64(at)]
            place += row != last
            frequency = frequency * (row == last) + tf[np.uint64(at)]
            documents[np.uint64(place)], frequencies[np.uint64(place)], last = row, frequency, row
        spans[number, STOP] = place + 1


@kernel
def merge_spellings(
    others: Matrix,
    own: int,
    target: int,
    spans: MatrixOut,
    documents: Int32sOut,
    frequencies: FloatsOut,
) -> Array:
    """Fill the list of a `Respelled`, and return the places of those without the typed spelling.

    Lists are given by number, and `own` is -1 if there is none.
    """
    heads, most = np.empty(len(others), np.int64), 0
    for n in range(len(others)):
        heads[n] = spans[others[n, 0], START]
        most += spans[others[n, 0], STOP] - heads[n]
    inexact, count = np.empty(most, np.int64), 0
    at, stop = (spans[own, START], spans[own, STOP]) if own >= 0 else (0, 0)
    while True:
        document = -1
        for n in range(len(others)):
            has_more = heads[n] < spans[others[n, 0], STOP]
            if has_more and (document < 0 or documents[heads[n]] < document):
                document = documents[heads[n]]
        if document < 0:
            return inexact[:count]
        at = gallop(documents[:stop], at, document)
        frequency = as_typed = frequencies[at] if at < stop and documents[at] == document else 0.0
        for n in range(len(others)):
            if heads[n] < spans[others[n, 0], STOP] and documents[heads[n]] == document:
                frequency += others[n, 1] * frequencies[heads[n]]
                as_typed += others[n, 2] * frequencies[heads[n]]
                heads[n] += 1
        if frequency:
            place = inexact[count] = spans[target, STOP]
            documents[place], frequencies[place] = document, frequency
            spans[target, STOP] += 1
            count += as_typed <= 0


@kernel
def set_bits(documents: Int32s, layout: Matrix, bits: Int64sOut, first_places: Int32sOut) -> None:
    for number in range(len(layout)):
        start, first_bit, shift = (
            layout[number, START],
            layout[number, FIRST_BIT],
            layout[number, SHIFT],
        )
        for at in range(layout[number, STOP] - 1, start - 1, -1):
            bit = first_bit + (documents[np.uint64(at)] >> shift)
            bits[np.uint64(bit >> 6)] |= 1 << (bit & 63)
            first_places[np.uint64(bit >> 6)] = at - start
