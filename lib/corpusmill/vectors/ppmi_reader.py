"""Queries of the PPMI matrix: one pair's weight, and the words with the most similar rows.

Weights are worked out from the counts, which give a column as readily as a row.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import InputError
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Key
from corpusmill.text.vocabulary import Vocabulary, near_spellings, one_word
from corpusmill.vectors.ppmi import PairWeights
from corpusmill.vectors.settings import PpmiSettings
from corpusmill.vectors.tables import COOCCURRENCE, MARGINALS, PPMI_NORMS
from corpusmill.vectors.word_values import id_limit, values_at, values_between

_WORDS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class _Matrix:
    pairs: StoredTable
    totals: StoredTable
    norms: StoredTable
    weights: PairWeights
    scale: int

    @classmethod
    def of(cls, snapshot: Snapshot) -> "_Matrix":
        tables = snapshot.tables("ppmi", "cooccurrence")
        stats = snapshot.manifest("ppmi").output.stats
        if not stats:
            raise InputError(
                "ppmi has to be built again. "
                f"Run: corpusmill build --out {snapshot.storage.location} --stages ppmi"
            )
        scale = snapshot.manifest("cooccurrence", "ppmi").output.stats["scale"]
        settings = PpmiSettings(**snapshot.section("ppmi", "ppmi"))
        weights = PairWeights.of(settings, tables, scale, stats)
        return cls(tables[COOCCURRENCE], tables[MARGINALS], tables[PPMI_NORMS], weights, scale)

    def weigh(self, word: int, contexts: Array, counts: Array) -> tuple[Array, Array]:
        """The weights of some of a word's pairs, and the values of their contexts."""
        total = values_at(self.totals, np.array([word]))
        values = values_at(self.weights.context_values, contexts)
        return self.weights.formula(counts, total, values), values

    def products(self, word: int, start: int, stop: int) -> Array:
        """Multiply a word's row with those of a range of words, reading only the columns it has."""
        totals, products = values_between(self.totals, start, stop), np.zeros(stop - start)
        for row in self.pairs.scan((word,), (word,)):
            _, contexts, counts = map(to_numpy, row.columns)
            weights, values = self.weigh(word, contexts, counts)
            contexts, values, weights = (each[weights > 0] for each in (contexts, values, weights))
            for rows in self._columns(contexts, start, stop):
                near, lengths, others, counts = _pairs_of(rows, contexts, start, stop)
                terms = self.weights.formula(counts, totals[others], values[near].repeat(lengths))
                terms *= weights[near].repeat(lengths)
                np.add.at(products, others, terms)
        return products

    def _columns(self, contexts: Array, start: int, stop: int) -> Iterator[pa.Table]:
        """The row groups that may pair these contexts with a word of the range."""
        for file, near in groupby(self.pairs.groups_near(contexts), itemgetter(0)):
            keys = [*self.pairs.first_keys(file), file.last]
            for _, number in near:
                if _may_hold(keys[number], keys[number + 1], start, stop):
                    yield self.pairs.group(file, number)


def _may_hold(first: Key, last: Key, start: int, stop: int) -> bool:
    """A common word fills many row groups, of which few have contexts in one range."""
    return first[0] != last[0] or (first[1] < stop and last[1] >= start)


def _pairs_of(
    rows: pa.Table, contexts: Array, start: int, stop: int
) -> tuple[slice, Array, Array, Array]:
    """Find the pairs of these contexts with the words of a range.

    Returns a span of the contexts, how many pairs each has, and the offset and count of each pair.
    """
    first, second, counts = map(to_numpy, rows.columns)
    if second.min() < start or second.max() >= stop:
        inside = np.flatnonzero((second >= start) & (second < stop))
        first, second, counts = first[inside], second[inside], counts[inside]
    near = slice(*np.searchsorted(contexts, [rows[0][0].as_py(), rows[0][-1].as_py() + 1]))
    starts, stops = (np.searchsorted(first, contexts[near] + step) for step in (0, 1))
    lengths = stops - starts
    if lengths.sum() < len(first):
        at = np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        second, counts = second[at], counts[at]
    return near, lengths, second - start, counts


def describe_pair(snapshot: Snapshot, word: str, context: str) -> Json:
    vocabulary, matrix = Vocabulary.seen_by(snapshot, "ppmi"), _Matrix.of(snapshot)
    pair = [one_word(text, vocabulary.tokens(text)) for text in (word, context)]
    word_id, context_id = map(vocabulary.id_of, pair)
    count, ppmi = 0, 0.0
    if word_id is not None and context_id is not None:
        count = sum(row["count"] for row in matrix.pairs.lookup(word_id, context_id))
        if count:
            ppmi = matrix.weigh(word_id, np.array([context_id]), np.array([count]))[0].item()
    count_shown = count if matrix.scale == 1 else count / matrix.scale
    return {"word": pair[0], "context": pair[1], "count": count_shown, "ppmi": ppmi}


def similar_words(snapshot: Snapshot, text: str, k: int) -> list[Json]:
    """List the words whose PPMI rows have the largest cosine with this word's."""
    vocabulary, matrix = Vocabulary.seen_by(snapshot, "ppmi"), _Matrix.of(snapshot)
    word = one_word(text, vocabulary.tokens(text))
    word_id = vocabulary.id_of(word)
    if word_id is None:
        known = (w for rows in vocabulary.stored.batches(["word"]) for w in rows[0].to_pylist())
        hint = near_spellings(word, known)
        raise InputError(f"{word!r} does not occur in the body of any document. {hint}")
    (norm,) = values_at(matrix.norms, np.array([word_id]))
    if not norm:
        min_count = snapshot.section("cooccurrence", "cooccurrence", "ppmi")["min_count"]
        raise InputError(
            f"{word!r} has no PPMI vector: it is in no pair with positive PMI. "
            f"Words form pairs from {min_count} occurrences (cooccurrence.min_count)."
        )
    ids, scores = np.empty(0, np.int64), np.empty(0)
    for others, cosines in _cosines(matrix, word_id, norm):
        ids, scores = np.append(ids, others), np.append(scores, cosines)
        best = np.argsort(-scores, kind="stable")[:k]
        ids, scores = ids[best], scores[best]
    found = zip(vocabulary.words_of(ids), scores.tolist(), strict=True)
    return [{"word": other, "score": score} for other, score in found]


def _cosines(matrix: _Matrix, word: int, norm: float) -> Iterator[tuple[Array, Array]]:
    """The other words that share a context with this one, and their cosines, a range at a time."""
    limit = id_limit(matrix.norms)
    for start in range(0, limit, _WORDS_AT_ONCE):
        products = matrix.products(word, start, min(start + _WORDS_AT_ONCE, limit))
        others = np.flatnonzero(products) + start
        others = others[others != word]
        cosines = products[others - start] / (values_at(matrix.norms, others) * norm)
        yield others, np.minimum(cosines, 1).round(7)  # so that the last bits decide no tie
