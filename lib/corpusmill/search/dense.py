"""Ranking by embeddings, alone or fused with BM25. The scan is exact, a row group at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, run_starts, to_matrix, to_numpy
from corpusmill.embedding.encoder import Encoder, stored_encoder
from corpusmill.embedding.tables import EMBEDDINGS, ENCODER_FILES
from corpusmill.errors import InputError
from corpusmill.index.reader import IndexReader
from corpusmill.search.hits import Hit, Ranker, Search, best_hits, best_remaining
from corpusmill.search.query import QueryParser
from corpusmill.search.top_k import Accept, keep_best
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table import DataFile
from corpusmill.text.words import well_formed

_RRF_DEPTH, _RRF_K = 1000, 60


@dataclass
class Embeddings:
    index: IndexReader
    metadata: Json
    newer: IndexReader | None
    """The current index if the embeddings are behind it, to tell what has been deleted since."""

    @cached_property
    def encoder(self) -> Encoder:
        return stored_encoder(self.index.tables[ENCODER_FILES], self.metadata, 0)


@dataclass
class Dense(Ranker):
    embeddings: Embeddings
    parser: QueryParser
    """It has the languages to search, and finds the words for snippets."""
    where: Accept | None = None

    def __post_init__(self) -> None:
        self.index = self.embeddings.index

    def prepare(self, query: str, boolean: bool) -> Search:
        if boolean:
            raise InputError("a Boolean query is ranked by a term-based model, such as bm25")
        vector = self.embeddings.encoder.query(well_formed(query))
        return Search(
            lambda k: [] if vector is None else self._nearest(vector, k),
            lambda: [clause for clause in self.parser.parse(query) if not clause.is_stop],
            lambda hits: [[{"part": "dense", "score": hit.score}] for hit in hits],
        )

    def more_like_this(self, id: str, k: int) -> list[Json]:
        """Search with a document's vector, or the mean of its passages' vectors."""
        ((segment, row),) = self.index.segments.locate([self.index.find(id)])
        found = list(segment[EMBEDDINGS].scan((row,), (row,)))
        if not found:
            raise InputError(f"{id!r} has no text, and so no embedding")
        vector = np.vstack([to_matrix(rows["vector"]) for rows in found]).sum(axis=0)
        hits = self._nearest(vector / np.linalg.norm(vector), k + 1)
        return [hit.as_json() for hit in hits if hit.id != id][:k]

    def _nearest(self, vector: Array, k: int | None) -> list[Hit]:
        """Find the k nearest documents, without those that were deleted after the embeddings."""

        def top(depth: int | None) -> list[Hit]:
            documents, scores = np.empty(0, np.int64), np.empty(0)
            for found, cosines in self._scan(vector):
                documents, scores = np.append(documents, found), np.append(scores, cosines)
                documents, scores = keep_best(documents, scores, depth)
            return best_hits(self.index, documents, scores, depth)

        newer = self.embeddings.newer
        return top(k) if newer is None else best_remaining(top, partial(_still_in, newer), k)

    def _scan(self, vector: Array) -> Iterator[tuple[Array, Array]]:
        """Yield the live documents of each segment, with the cosine of their best passage."""
        for first, segment in self.index.segments:
            stored, rows, cosines = segment[EMBEDDINGS], [], []
            for file in stored.files:
                for group in range(-(-file.rows // EMBEDDINGS.group_rows)):
                    key = (file.path, group)
                    group_rows, matrix = self.index.cache.keep(key, _read, stored, file, group)
                    rows.append(group_rows)
                    cosines.append(matrix @ vector)
            if rows:
                documents = np.concatenate(rows) + np.int64(first)
                firsts = np.flatnonzero(run_starts(documents))
                best = np.maximum.reduceat(np.concatenate(cosines), firsts)
                live = self.index.is_live(documents[firsts])
                if languages := self.parser.languages:
                    live = live & self.index.is_in_languages(documents[firsts], languages)
                if self.where:
                    live = live & self.where(documents[firsts])
                yield documents[firsts][live], best[live].astype(np.float64).round(6)


def _still_in(index: IndexReader, hits: list[Hit]) -> list[Hit]:
    import pyarrow.compute as pc  # a query starts faster without it

    wanted = pa.array([hit.id for hit in hits], pa.string())
    live = {id for ids in index.live_ids() for id in ids.filter(pc.is_in(ids, wanted)).to_pylist()}
    return [hit for hit in hits if hit.id in live]


def _read(stored: StoredTable, file: DataFile, group: int) -> tuple[Array, Array]:
    rows = stored.group(file, group, ["row", "vector"])
    return to_numpy(rows["row"]), to_matrix(rows["vector"])


@dataclass
class Hybrid(Ranker):
    """Joins the hits of BM25 and of embeddings by reciprocal rank fusion."""

    bm25: Ranker
    dense: Dense

    def __post_init__(self) -> None:
        self.index = self.dense.index

    def prepare(self, query: str, boolean: bool) -> Search:
        dense, bm25 = self.dense.prepare(query, boolean), self.bm25.prepare(query, boolean)
        hits, parts = dict[str, Hit](), dict[str, list[Json]]()
        for name, search in (("dense", dense), ("bm25", bm25)):
            for rank, hit in enumerate(search.top(_RRF_DEPTH), 1):
                hits.setdefault(hit.id, hit)
                part = {"part": f"{name} rank {rank}", "score": 1 / (_RRF_K + rank)}
                parts.setdefault(hit.id, []).append(part)
        fused = [hit._replace(score=sum(p["score"] for p in parts[id])) for id, hit in hits.items()]
        fused.sort(key=lambda hit: (-hit.score, hit.id))
        return Search(
            lambda k: fused[:k],
            dense.highlighted,
            lambda best: [parts[hit.id] for hit in best],
            bm25.expanded_query,
        )
