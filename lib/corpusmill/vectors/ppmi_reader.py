"""Queries of the PPMI matrix: one pair's weight, and the words with the most similar rows."""

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import InputError
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.vocabulary import Vocabulary, near_spellings, one_word
from corpusmill.vectors.tables import COOCCURRENCE, PPMI, PPMI_BY_CONTEXT, PPMI_NORMS
from corpusmill.vectors.word_values import WordValues

_NORMS_BYTES = 64 << 20


def describe_pair(snapshot: Snapshot, word: str, context: str) -> Json:
    vocabulary = Vocabulary.seen_by(snapshot, "ppmi")
    tables = snapshot.tables("ppmi", "cooccurrence")
    scale = snapshot.manifest("cooccurrence", "ppmi").output.stats["scale"]
    pair = [one_word(text, vocabulary.tokens(text)) for text in (word, context)]
    ids = list(map(vocabulary.id_of, pair))
    count, ppmi = 0, 0.0
    if None not in ids:
        count = sum(row["count"] for row in tables[COOCCURRENCE].lookup(*ids))
        ppmi += sum(row["ppmi"] for row in tables[PPMI].lookup(*ids))
    count_shown = count if scale == 1 else count / scale
    return {"word": pair[0], "context": pair[1], "count": count_shown, "ppmi": ppmi}


def similar_words(snapshot: Snapshot, text: str, k: int) -> list[Json]:
    """List the words whose PPMI rows have the largest cosine with this word's."""
    vocabulary = Vocabulary.seen_by(snapshot, "ppmi")
    tables = snapshot.tables("ppmi")
    word = one_word(text, vocabulary.tokens(text))
    word_id = vocabulary.id_of(word)
    if word_id is None:
        known = (w for rows in vocabulary.stored.batches(["word"]) for w in rows[0].to_pylist())
        hint = near_spellings(word, known)
        raise InputError(f"{word!r} does not occur in the body of any document. {hint}")
    row = list(tables[PPMI].scan((word_id,), (word_id,)))
    if not row:
        min_count = snapshot.section("cooccurrence", "cooccurrence", "ppmi")["min_count"]
        raise InputError(
            f"{word!r} has no PPMI vector: it is in no pair with positive PMI. "
            f"Words form pairs from {min_count} occurrences (cooccurrence.min_count)."
        )
    contexts, weights = (np.concatenate([to_numpy(r[c]) for r in row]) for c in ("context", "ppmi"))
    products = _products(tables[PPMI_BY_CONTEXT], contexts, weights, vocabulary.stored.rows)
    products[word_id] = 0
    others = np.flatnonzero(products)
    norms = WordValues(tables[PPMI_NORMS], _NORMS_BYTES)[others] * np.linalg.norm(weights)
    cosines = np.minimum(products[others] / norms, 1).round(7)  # as precise as the stored values
    best = np.argsort(-cosines, kind="stable")[:k]
    found = zip(vocabulary.words_of(others[best]), cosines[best].tolist(), strict=True)
    return [{"word": other, "score": score} for other, score in found]


def _products(by_context: StoredTable, contexts: Array, weights: Array, words: int) -> Array:
    """Multiply one row with every row, reading only the columns that it has."""
    products = np.zeros(words)
    for rows in by_context.scan_near(contexts):
        context, word, ppmi = map(to_numpy, rows.columns)
        near = slice(*np.searchsorted(contexts, [context[0], context[-1] + 1]))
        starts, stops = (np.searchsorted(context, contexts[near] + step) for step in (0, 1))
        for start, stop, weight in zip(starts, stops, weights[near], strict=True):
            products[word[start:stop]] += weight * ppmi[start:stop]
    return products
