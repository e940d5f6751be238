"""A term's scores by document: all at hand if the list is short, else read by the block."""

from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.index.blocks import Blocks, read_blocks
from corpusmill.index.postings import NO_DOCUMENTS, Postings
from corpusmill.search.phrases import phrase_postings
from corpusmill.search.query import Unit
from corpusmill.search.similarity import Similarity

_READ_WHOLE = 1 << 17
"""Postings. A shorter list has too few row groups for skipping to save any."""


class WholeList(NamedTuple):
    df: int
    idf: float
    bound: float
    documents: Array
    scores: Array

    def reaching(self, least: float, holding: Array = NO_DOCUMENTS) -> tuple[Array, Array]:
        return self.documents, self.scores


class BlockList(NamedTuple):
    df: int
    idf: float
    bound: float
    model: Similarity
    blocks: Blocks
    bounds: Array

    def reaching(self, least: float, holding: Array = NO_DOCUMENTS) -> tuple[Array, Array]:
        """Documents and scores of the blocks that may score so much, or hold one of these."""
        chosen = np.append(self.bounds >= least, False)
        chosen[self.blocks.last_documents.searchsorted(holding)] = True
        return self._read(chosen[:-1])

    def promising(self, count: int) -> Array:
        """The scores in so many blocks with the highest bounds."""
        return self._read(np.sort(np.argsort(-self.bounds)[:count]))[1]

    def _read(self, chosen: Array) -> tuple[Array, Array]:
        return self.model.scores(self.model.index.postings(self.blocks.runs(chosen)), self.idf)


ScoredList = WholeList | BlockList


def scored_list(model: Similarity, unit: Unit) -> ScoredList:
    return model.index.pages.keep((model, unit), _scored_list, model, unit)


def _scored_list(model: Similarity, unit: Unit) -> ScoredList:
    index, term = model.index, unit[0][0]
    if model.has_bounds and unit == ((term,),):
        places = index.places(term)
        if sum(place.postings for place in places) > _READ_WHOLE:
            df, blocks = index.statistics(term)["df"], read_blocks(index, places)
            bounds = model.bounds(blocks, idf := model.idf(df))
            return BlockList(df, idf, float(bounds.max()), model, blocks, bounds)
        postings = index.postings(places)
    else:
        postings = postings_of(model, unit)
    df = int(np.count_nonzero(run_starts(postings.documents)))
    # Stop words are in no norm, so they can have no share in a cosine.
    ignored = model.name == "cosine" and all(stop for phrase in unit for _, stop in phrase)
    documents, scores = model.scores(postings, idf := 0.0 if ignored else model.idf(df))
    return WholeList(df, idf, float(scores.max(initial=0)), documents, scores)


def postings_of(model: Similarity, unit: Unit) -> Postings:
    index, term = model.index, unit[0][0]
    postings = (
        index.postings(index.places(term)) if unit == ((term,),) else phrase_postings(index, unit)
    )
    if model.anchors is None:
        return postings
    # A group of synonyms has at most one single term, since the index maps the others to it.
    anchored = [model.anchors.postings(phrase[0]) for phrase in unit if len(phrase) == 1]
    joined = Postings.joined([postings, *anchored])
    return joined.take(np.argsort(joined.documents, kind="stable"))
