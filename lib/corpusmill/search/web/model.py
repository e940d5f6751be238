"""The term weights of the model `web`, and the stages that it draws on."""

import logging
from functools import cached_property

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.tables import DOCUMENTS, TITLE
from corpusmill.graph.reader import has_links
from corpusmill.index.block_max import Blocks
from corpusmill.index.postings import Postings
from corpusmill.index.reader import IndexReader
from corpusmill.search.external_fields import ANCHOR, WEB_FIELDS, WebFields
from corpusmill.search.ranking_models import BM25F, Lengths
from corpusmill.store.snapshot import Snapshot

FIELD_WEIGHTS = {"body": 0.07, "title": 0.85, "headings": 0.25, "url": 2.8, ANCHOR: 0.85}
"""Any other field weighs as the body does."""
FIELD_B = {"body": 0.75, "title": 0.5, "headings": 0.6, "url": 0.7, ANCHOR: 0.0}
MOST_VOTES = 3.0
"""The tf of anchor text rises towards this, however many sites link."""
FLOOR = 0.16
"""What any match is worth, in a page of any length (BM25+)."""
WHOLE_TITLE = 2.0
"""A term gains this, times the share of the title's words that it is."""

log = logging.getLogger("corpusmill")


class Web(BM25F):
    prior_weight = 3.0
    seeks_other_forms = True
    external_names = WEB_FIELDS

    @classmethod
    def _default_weights(cls, own: list[str]) -> dict[str, float]:
        return dict.fromkeys(own, FIELD_WEIGHTS["body"]) | FIELD_WEIGHTS

    @classmethod
    def _open_external(
        cls, snapshot: Snapshot, index: IndexReader, weights: dict[str, float]
    ) -> WebFields | None:
        """Open the fields of `anchors` if it is built.

        A warning names the stages that are missing.
        """
        if stages := _missing_stages(snapshot, index):
            message = "web would rank better with %s. Run: corpusmill build --out %s --stages %s"
            log.warning(message, " and ".join(stages), snapshot.storage.location, ",".join(stages))
        return WebFields(snapshot, index) if WebFields.are_in(snapshot) else None

    def idf(self, df: int, cf: int) -> float:
        """A word that every page of a site has still tells that site from others."""
        return 1 + super().idf(df, cf)

    def field_frequency(self, fields: Array, tf: Array, field_lengths: Lengths) -> Array:
        return super().field_frequency(fields, tf / (1 + tf * self._damping[fields]), field_lengths)

    def tf_weight(self, frequency: Array, lengths: Lengths) -> Array:
        return FLOOR + super().tf_weight(frequency, lengths)

    def score_postings(self, postings: Postings, idf: float) -> tuple[Array, Array]:
        documents, scores = super().score_postings(postings, idf)
        titles = postings.take(np.flatnonzero(postings.fields == TITLE))
        if len(titles.documents) and self.weights[TITLE]:
            lengths = np.maximum(self._field_lengths(titles.documents)[:, TITLE], titles.tf)
            scores[documents.searchsorted(titles.documents)] += WHOLE_TITLE * titles.tf / lengths
        return documents, scores

    def max_scores(self, blocks: Blocks, idf: float) -> Array:
        return super().max_scores(blocks, idf) + WHOLE_TITLE * (blocks.max_tf[:, TITLE] > 0)

    @cached_property
    def _field_b(self) -> Array:
        return np.array([FIELD_B.get(name.lower(), FIELD_B["body"]) for name in self.fields])

    @cached_property
    def _damping(self) -> Array:
        return np.array([1 / MOST_VOTES if name == ANCHOR else 0.0 for name in self.fields])


def own_prior(snapshot: Snapshot) -> str | None:
    return "pagerank" if has_links(snapshot) and "pagerank" in snapshot.stages else None


def _missing_stages(snapshot: Snapshot, index: IndexReader) -> list[str]:
    """Name the stages that are not built, although the documents have something for them."""
    missing = ["pagerank"] if has_links(snapshot) and "pagerank" not in snapshot.stages else []
    if not WebFields.are_in(snapshot) and (has_links(snapshot) or _starts_with_pages(index)):
        missing.append("anchors")
    return missing


def _starts_with_pages(index: IndexReader) -> bool:
    """Tell whether one of the first documents has an address or headings."""
    from corpusmill.index.url_words import addresses  # a query starts faster without it

    rows = index.tables[DOCUMENTS].slice(0, DOCUMENTS.group_rows, ["id", "url", "headings"])
    return any(addresses(rows["id"], rows["url"]).to_pylist() + rows["headings"].to_pylist())
