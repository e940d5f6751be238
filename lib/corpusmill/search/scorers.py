"""A clause's scores by document: computed at once if its postings are few, else by the block."""

from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.index.block_max import Blocks, read_blocks
from corpusmill.index.postings import NO_DOCUMENTS, Postings
from corpusmill.search.phrases import clause_postings
from corpusmill.search.query import Clause, is_stop_clause
from corpusmill.search.ranking_models import BoundedSimilarity, Similarity

_READ_WHOLE = 1 << 17
"""A list of up to so many postings has too few row groups for skipping to save any."""


class EagerScorer(NamedTuple):
    df: int
    idf: float
    max_score: float
    documents: Array
    scores: Array

    def competitive(self, min_score: float, also: Array = NO_DOCUMENTS) -> tuple[Array, Array]:
        return self.documents, self.scores


class BlockMaxScorer(NamedTuple):
    df: int
    idf: float
    max_score: float
    similarity: Similarity
    blocks: Blocks
    block_max_scores: Array

    def competitive(self, min_score: float, also: Array = NO_DOCUMENTS) -> tuple[Array, Array]:
        """Documents and scores of the blocks that may reach `min_score` or hold one of `also`."""
        chosen = np.append(self.block_max_scores >= min_score, False)
        chosen[self.blocks.last_documents.searchsorted(also)] = True
        return self._score(chosen[:-1])

    def scores_of_best_blocks(self, count: int) -> Array:
        return self._score(np.sort(np.argsort(-self.block_max_scores)[:count]))[1]

    def _score(self, chosen: Array) -> tuple[Array, Array]:
        postings = self.similarity.index.postings(self.blocks.ranges(chosen))
        return self.similarity.score_postings(postings, self.idf)


Scorer = EagerScorer | BlockMaxScorer


def scorer_of(similarity: Similarity, clause: Clause) -> Scorer:
    return similarity.index.cache.keep((similarity, clause), _new_scorer, similarity, clause)


def _new_scorer(similarity: Similarity, clause: Clause) -> Scorer:
    index, term = similarity.index, clause[0][0]
    # Blocks cover neither phrases nor anchor text.
    has_blocks = clause == ((term,),) and similarity.anchors is None
    if has_blocks and isinstance(similarity, BoundedSimilarity):
        infos = index.term_infos(term)
        if sum(info.postings for info in infos) > _READ_WHOLE:
            df = index.term_stats(term).df
            idf = similarity.idf(df)
            blocks = read_blocks(index, infos)
            max_scores = similarity.max_scores(blocks, idf)
            return BlockMaxScorer(df, idf, float(max_scores.max()), similarity, blocks, max_scores)
        postings = index.postings(infos)
    else:
        postings = searched_postings(similarity, clause)
    df = int(np.count_nonzero(run_starts(postings.documents)))
    idf = similarity.idf(df) if similarity.scores_stop_words or not is_stop_clause(clause) else 0.0
    documents, scores = similarity.score_postings(postings, idf)
    return EagerScorer(df, idf, float(scores.max(initial=0)), documents, scores)


def searched_postings(similarity: Similarity, clause: Clause) -> Postings:
    """A clause's postings in the index, and in anchor text if that is searched."""
    postings = clause_postings(similarity.index, clause)
    if similarity.anchors is None:
        return postings
    # A group of synonyms has at most one single term, since the index maps the others to it.
    anchored = [similarity.anchors.postings(phrase[0]) for phrase in clause if len(phrase) == 1]
    joined = Postings.concat([postings, *anchored])
    return joined.take(np.argsort(joined.documents, kind="stable"))
