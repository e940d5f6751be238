"""A clause's scores by document: computed at once if its postings are few, else by the block."""

from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.index.block_max import Blocks, read_blocks
from corpusmill.index.postings import NO_DOCUMENTS, Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.terms import Term
from corpusmill.search.clauses import Clause, Languages, Reading, terms_of
from corpusmill.search.matching import (
    Matches,
    external_postings,
    is_one_place,
    narrowed,
    reading_matches,
)
from corpusmill.search.ranking_models import BoundedSimilarity, Similarity

INEXACT_WEIGHT = 0.5
"""The share of its score that a document gets for a word in another spelling."""

READ_WHOLE = 1 << 17
"""A list of up to so many documents has too few row groups for skipping to save any."""
_MOST_OF_A_LIST = 0.25
"""For this share of a long list's blocks, all are scored, and kept for later queries."""
_CACHE_BYTES_A_SCORE = 16 * 16
"""No such list may take over a sixteenth of the cache."""


class EagerScorer(NamedTuple):
    df: int
    idf: float
    max_score: float
    documents: Array
    scores: Array

    def competitive(self, min_score: float, also: Array = NO_DOCUMENTS) -> tuple[Array, Array]:
        return self.documents, self.scores


class BlockMaxScorer(NamedTuple):
    """Scores one long list by the block, beside the few documents that match in other ways."""

    df: int
    idf: float
    max_score: float
    similarity: Similarity
    blocks: Blocks
    block_max_scores: Array
    languages: Languages
    others: EagerScorer
    clause: Clause

    def competitive(self, min_score: float, also: Array = NO_DOCUMENTS) -> tuple[Array, Array]:
        """Score at least the blocks that may reach `min_score` or hold one of `also`."""
        chosen = (self.block_max_scores >= min_score) | self.blocks.holding(also)
        cache = self.similarity.index.cache
        if chosen.mean() < _MOST_OF_A_LIST or self.df * _CACHE_BYTES_A_SCORE > cache.limit_bytes:
            return self._score(chosen)
        return cache.keep((self.similarity, self.clause, None), self._score, np.ones_like(chosen))

    def best_blocks(self, count: int) -> tuple[Array, Array]:
        return self._score(np.sort(np.argsort(-self.block_max_scores)[:count]))

    def _score(self, chosen: Array) -> tuple[Array, Array]:
        index, others = self.similarity.index, self.others
        postings = narrowed(index, index.postings(self.blocks.ranges(chosen)), self.languages)
        documents, scores = self.similarity.score_postings(postings, self.idf)
        if not others.df:
            return documents, scores
        own = ~places_in(others.documents, documents)[0]
        documents, scores = documents[own], scores[own]
        at = documents.searchsorted(others.documents)
        return np.insert(documents, at, others.documents), np.insert(scores, at, others.scores)


Scorer = EagerScorer | BlockMaxScorer


def scorer_of(similarity: Similarity, clause: Clause) -> Scorer:
    return similarity.index.cache.keep((similarity, clause), _new_scorer, similarity, clause)


def _new_scorer(similarity: Similarity, clause: Clause) -> Scorer:
    index = similarity.index
    index.term_infos.learn(terms_of([clause]))
    # Blocks cover neither phrases nor external fields.
    if isinstance(similarity, BoundedSimilarity) and similarity.external is None:
        for reading in clause.readings:
            if term := _long_list(index, reading):
                return _block_max_scorer(similarity, clause, reading, term)
    matches = clause_matches(similarity, clause)
    df, cf = _count(matches.postings.documents), int(matches.postings.tf.sum())
    idf = similarity.idf(df, cf) if similarity.scores_stop_words or not clause.is_stop else 0.0
    return _eager_scorer(similarity, matches, df, idf)


def _eager_scorer(similarity: Similarity, matches: Matches, df: int, idf: float) -> EagerScorer:
    documents, scores = score_matches(similarity, matches, idf)
    return EagerScorer(df, idf, float(scores.max(initial=0)), documents, scores)


def skips_blocks(index: IndexReader, clause: Clause) -> bool:
    """Tell whether a clause is scored by the block, under a model that allows that."""
    return any(_long_list(index, reading) for reading in clause.readings)


def _long_list(index: IndexReader, reading: Reading) -> Term | None:
    """Return the reading's own term, if most documents are searched for it and its list is long.

    Its stored df then serves, although that counts the term in the other languages too.
    """
    if not is_one_place(reading) or not reading.single_terms:
        return None
    (term,) = reading.exact or reading.single_terms[:1]
    if term not in reading.single_terms or (len(reading.single_terms) > 1 and not reading.exact):
        return None
    if sum(info.postings for info in index.term_infos[term]) <= READ_WHOLE:
        return None
    searched = sum(index.languages.get(language, 0) for language in reading.languages)
    if reading.languages and 2 * searched <= index.documents:
        return None
    return term if index.term_stats(term).df > READ_WHOLE else None


def _block_max_scorer(
    similarity: BoundedSimilarity, clause: Clause, reading: Reading, term: Term
) -> BlockMaxScorer:
    index = similarity.index
    blocks = read_blocks(index, index.term_infos[term])
    # Of the long list, only the documents that have another spelling too are read now.
    lists = {t: index.postings_of(t) for t in [*reading.single_terms, *reading.rivals] if t != term}
    respelled = Postings.merged(list(lists.values())).documents
    around = index.postings(blocks.ranges(blocks.holding(respelled)))
    lists[term] = around.take(places_in(respelled, around.documents)[0])
    rest = Clause(tuple(other for other in clause.readings if other != reading))
    own = reading_matches(index, reading, lists.__getitem__)
    others = Matches.merged([own, clause_matches(similarity, rest)])

    documents = others.postings.documents
    is_listed = places_in(lists[term].documents, documents)[0]
    stats = index.term_stats(term)
    df = min(stats.df + _count(documents[~is_listed]), index.documents)
    idf = similarity.idf(df, stats.cf + int(others.postings.tf[~is_listed].sum()))
    eager = _eager_scorer(similarity, others, _count(documents), idf)
    max_scores = similarity.max_scores(blocks, idf)
    max_score = max(float(max_scores.max()), eager.max_score)
    return BlockMaxScorer(
        df, idf, max_score, similarity, blocks, max_scores, reading.languages, eager, clause
    )


def _count(documents: Array) -> int:
    return int(np.count_nonzero(run_starts(documents)))


def clause_matches(similarity: Similarity, clause: Clause) -> Matches:
    """Find a clause's matches in the index, and in the external fields that are searched."""
    index, external = similarity.index, similarity.external
    if external is None:
        possible = (reading for reading in clause.readings if _may_match(index, reading))
        return Matches.merged([reading_matches(index, r, index.postings_of) for r in possible])

    def in_every_field(term: Term) -> Postings:
        return Postings.merged([index.postings_of(term), external.postings(term)])

    found = [reading_matches(index, reading, in_every_field) for reading in clause.readings]
    # Phrases are matched by their positions, and those are of the index alone.
    for reading in clause.readings:
        if not is_one_place(reading):
            found.append(Matches(external_postings(index, external, reading), NO_DOCUMENTS))
    return Matches.merged(found)


def _may_match(index: IndexReader, reading: Reading) -> bool:
    """Tell whether a reading may match. Most stems of other languages are in no document."""
    return not is_one_place(reading) or any(index.term_infos[t] for t in reading.patterns[0][0])


def score_matches(similarity: Similarity, matches: Matches, idf: float) -> tuple[Array, Array]:
    documents, scores = similarity.score_postings(matches.postings, idf)
    if len(matches.inexact):
        scores = np.where(places_in(matches.inexact, documents)[0], INEXACT_WEIGHT * scores, scores)
    return documents, scores
