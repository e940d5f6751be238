"""Scoring word vectors on files of similarity judgments and of analogies."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.evaluation.word_judgments import WordJudgment, read_word_judgments
from corpusmill.store.records import Json
from corpusmill.vectors.keyed_vectors import KeyedVectors, unit

_COSINES_AT_ONCE = 1 << 24


def evaluate_file(keyed: KeyedVectors, location: str, limit: int, endpoint: str | None) -> Json:
    """Return Spearman's correlation for pairs, or the accuracy for analogies, with the coverage."""
    rows = read_word_judgments(location, endpoint)
    found = _analogies(keyed, rows, limit) if rows[0].score is None else _similarity(keyed, rows)
    return found | {"total": len(rows), "coverage": found["covered"] / len(rows)}


def _similarity(keyed: KeyedVectors, rows: list[WordJudgment]) -> Json:
    from scipy.stats import spearmanr

    vectors, known = keyed.vectors([word for row in rows for word in row.words])
    covered = known.reshape(-1, 2).all(axis=1)
    pairs = unit(vectors).reshape(len(rows), 2, -1)
    cosines = (pairs[:, 0] * pairs[:, 1]).sum(axis=1)[covered]
    judged = np.array([row.score for row in rows])[covered]
    varied = len(set(cosines)) > 1 and len(set(judged)) > 1
    score = float(spearmanr(cosines, judged).statistic) if varied else None
    return {"measure": "spearman", "score": score, "covered": int(covered.sum())}


def _analogies(keyed: KeyedVectors, rows: list[WordJudgment], limit: int) -> Json:
    """Answer among the `limit` commonest words. An analogy with any other word is not covered."""
    candidates = keyed.rows_by_rank()[:limit]
    indices = np.full(keyed.stored.rows + 1, -1)
    indices[candidates] = np.arange(len(candidates))
    asked = indices[[[keyed.row_of(word) for word in row.words] for row in rows]]
    covered = (asked >= 0).all(axis=1)
    vectors = unit(keyed.at(candidates))
    right = np.zeros(len(rows), bool)
    batches = int(covered.sum()) * len(vectors) // _COSINES_AT_ONCE + 1
    for batch in np.array_split(np.flatnonzero(covered), batches):
        a, b, c, answer = asked[batch].T
        cosines = (vectors[b] - vectors[a] + vectors[c]) @ vectors.T
        np.put_along_axis(cosines, asked[batch, :3], -np.inf, axis=1)
        right[batch] = cosines.argmax(axis=1) == answer

    def accuracy(among: Array) -> Json:
        count = int((covered & among).sum())
        return {"score": int(right[among].sum()) / count if count else None, "covered": count}

    names = np.array([row.section for row in rows])
    sections = {str(name): accuracy(names == name) for name in dict.fromkeys(names) if name}
    return {"measure": "accuracy", **accuracy(np.ones(len(rows), bool)), "sections": sections}
