"""Reordering the top of a ranking by the scores of a user's function."""

import reprlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.evaluation.runs import Results, single_precision, trec_order, without_ties
from corpusmill.index.reader import IndexReader
from corpusmill.search.hits import Hit
from corpusmill.store.records import Json

_LARGEST_SCORE = 1e30
"""It leaves room in single precision for the rest of the ranking below any score."""


@dataclass(frozen=True)
class Reranker:
    function: Callable[[str, list[Json]], Iterable[float]]
    depth: int

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(
                "rerank must be a function of a query and its hits, "
                f"and not {type(self.function).__name__}"
            )

    def rerank(self, topic: str, query: str, hits: list[Hit], index: IndexReader) -> Results:
        """Return all the hits in their new order, with scores that never tie.

        Hits start in the order in which they are evaluated, and keep it where the function's scores
        are equal. So a function that changes no score changes no measure.
        """
        by_id = {hit.id: hit for hit in hits}
        ranked = trec_order({hit.id: single_precision(hit.score) for hit in hits})
        top, rest = [by_id[id] for id in ranked[: self.depth]], ranked[self.depth :]
        scores = self._scores(topic, query, top, index)
        order = np.argsort(-scores, kind="stable")
        below = scores.min() - np.arange(1, len(rest) + 1)
        ids = [*(top[at].id for at in order), *rest]
        return without_ties(zip(ids, map(single_precision, [*scores[order], *below]), strict=True))

    def _scores(self, topic: str, query: str, top: list[Hit], index: IndexReader) -> Array:
        texts = index.texts([hit.document for hit in top])
        given = [hit.as_json() | {"text": text} for hit, text in zip(top, texts, strict=True)]
        ids = [hit.id for hit in top]
        try:
            returned = self.function(query, given)
            if isinstance(returned, Iterator):  # a generator does its work, and fails, only now
                returned = list(returned)
        except Exception as error:
            raise InputError(
                f"the reranker failed on topic {topic!r}: {type(error).__name__}: {error}"
            ) from error
        if [hit.get("id") for hit in given] != ids:
            raise InputError(
                f"the reranker changed the list of hits of topic {topic!r}. "
                "It must leave the list as it is, and return a score for each hit."
            )
        return _checked(returned, ids, topic)


def _checked(returned: Any, ids: list[str], topic: str) -> Array:
    expected = (
        f"the reranker must return a number for each of the {len(ids)} hits of topic {topic!r}"
    )
    try:
        scores = np.asarray(returned)
    except (TypeError, ValueError, RuntimeError) as error:  # as a tensor on a GPU raises
        raise InputError(f"{expected}: {error}") from error
    if scores.dtype.kind not in "biuf" or not scores.ndim:
        raise InputError(f"{expected}, and returned {reprlib.repr(returned)}")
    if scores.shape not in ((len(ids),), (len(ids), 1)):  # a model's logits come as a column
        raise InputError(f"{expected}, and returned {' x '.join(map(str, scores.shape))}")
    scores = scores.astype(np.float64).ravel()
    for id, score in zip(ids, scores.tolist(), strict=True):
        if not abs(score) <= _LARGEST_SCORE:
            raise InputError(
                f"the reranker gave {id!r} the score {score} for topic {topic!r}. "
                f"A score must be a number from -{_LARGEST_SCORE} to {_LARGEST_SCORE}."
            )
    return scores
