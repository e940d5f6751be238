"""Statistics and exports. What they need is imported on use, so that queries start fast."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from corpusmill.api.arguments import positive
from corpusmill.config import Settings
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import InputError
from corpusmill.store.locations import absolute
from corpusmill.store.snapshot import Snapshot
from corpusmill.vectors.space import Space
from corpusmill.vectors.tables import VECTORS

if TYPE_CHECKING:
    from corpusmill.search.searcher import Searcher

_OPTIONS: dict[str, tuple[str, ...]] = {
    "matrix": ("tf", "idf"),
    "ciff": (),
    "graph": ("level",),
    "graphml": ("level", "k", "ids"),
    "arpa": (),
    **dict.fromkeys(VECTORS, ()),
    "embeddings": (),
    "document-vectors": ("vectors", "pooling"),
}
EXPORT_KINDS = tuple(_OPTIONS)
SUBGRAPH_NODES = 1000


class TermStatistics(ABC):
    """The part of `Corpus` that reads the index or the graph as a whole. No stop word counts."""

    _settings: Settings

    @property
    @abstractmethod
    def _searcher(self) -> "Searcher": ...

    @abstractmethod
    def _snapshot(self, answering: str | None = None) -> Snapshot: ...

    @abstractmethod
    def _space(self, vectors: str | None) -> Space: ...

    def top_terms(self, by: str = "df", k: int = 10) -> dict[str, Any]:
        """The k `terms` with the largest df, cf, idf or information.

        By information, `mutual_information` is I(D;T) in nats; otherwise it is None.
        """
        from corpusmill.export.live_index import LiveIndex
        from corpusmill.export.terms import top_terms

        return top_terms(LiveIndex(self._snapshot("idf")), by, positive(k))

    def keywords(self, id: str, k: int = 10) -> list[dict[str, Any]]:
        """The k terms of a document with the largest tf x idf."""
        from corpusmill.export.terms import keywords

        return keywords(self._searcher.index, id, positive(k))

    def degrees(self, *, level: str = "page") -> dict[str, Any]:
        """How many nodes of the page, host or domain graph have each `in` and `out` degree."""
        from corpusmill.graph.degrees import describe_degrees
        from corpusmill.graph.levels import level_named

        graph = level_named(level)
        return describe_degrees(self._snapshot(graph.stage), graph)

    def export(
        self,
        kind: str,
        output: str | os.PathLike[str],
        *,
        tf: str | None = None,
        idf: str | None = None,
        level: str | None = None,
        k: int | None = None,
        ids: str | Sequence[str] | None = None,
        vectors: str | None = None,
        pooling: str | None = None,
    ) -> dict[str, Any]:
        """Write the document-term `matrix`, the index as `ciff`, the `graph`, or some as `graphml`.

        A matrix goes to .parquet or .npz, and takes `tf` (raw, binary, relative, sublinear or max)
        and `idf` (plain, smoothed or none). A graph goes to a folder, and takes `level` (page, host
        or domain). The first of each is the default. GraphML takes `level` too, and holds the `k`
        nodes of highest PageRank, or `ids` and their best neighbours up to k nodes in all.
        `arpa` is the language model, compressed if the name ends in .gz. `svd`, `word2vec` and
        `glove` are word vectors in word2vec's text form, or its binary one for .bin.
        `document-vectors` go to Parquet, and take `vectors` and `pooling` (mean or sum).
        `embeddings` go to Parquet too.
        Only an export of the same kind is overwritten.
        """
        if kind not in EXPORT_KINDS:
            raise InputError(f"cannot export {kind!r}. Choose from: {', '.join(EXPORT_KINDS)}")
        if kind != "matrix" and (tf or idf):
            raise InputError(f"tf and idf weight a matrix, and do not apply to {kind}")
        given = {"level": level, "k": k, "ids": ids, "vectors": vectors, "pooling": pooling}
        for name, value in given.items():
            if value is not None and name not in _OPTIONS[kind]:
                kinds = " and ".join(other for other in _OPTIONS if name in _OPTIONS[other])
                raise InputError(f"the option {name} applies to {kinds}, and not to {kind}")
        location = absolute(output)
        if kind == "graph":
            figures = self._export_graph(location, level or "page")
        elif kind == "graphml":
            figures = self._export_graphml(location, level or "page", k, ids)
        elif kind in VECTORS:
            figures = self._export_words(location, self._space(kind))
        elif kind == "document-vectors":
            figures = self._export_documents(location, self._space(vectors), pooling or "mean")
        elif kind == "embeddings":
            figures = self._export_embeddings(location)
        elif kind == "arpa":
            figures = self._export_arpa(location)
        else:
            figures = self._export_index(kind, location, tf, idf)
        return {"output": location, **figures}

    def _export_index(
        self, kind: str, location: str, tf: str | None, idf: str | None
    ) -> dict[str, Any]:
        from corpusmill.export.ciff import ciff_format
        from corpusmill.export.live_index import LiveIndex
        from corpusmill.export.matrix import matrix_format
        from corpusmill.export.output import write_export
        from corpusmill.export.weights import Weighting
        from corpusmill.index.analyzer import Analyzer

        snapshot = self._snapshot("idf")
        index = LiveIndex(snapshot)
        if kind == "matrix":
            weighting = Weighting(tf or "raw", idf or "plain", self._settings.search.tf_floor)
            format = matrix_format(index, weighting, location)
        else:
            format = ciff_format(index, Analyzer.of(snapshot), location)
        size_bytes = write_export(format, location, self._endpoint())
        counts = {"documents": index.documents, "terms": index.terms, "postings": index.postings}
        return {**counts, "bytes": size_bytes}

    def _export_arpa(self, location: str) -> dict[str, Any]:
        from corpusmill.export.arpa import arpa_format
        from corpusmill.export.output import write_export
        from corpusmill.lm.model import Model

        model = Model.of(self._snapshot("lm"))
        size_bytes = write_export(arpa_format(model, location), location, self._endpoint())
        return {"ngrams": sum(model.ngrams), "bytes": size_bytes}

    def _export_words(self, location: str, space: Space) -> dict[str, Any]:
        from corpusmill.export.output import write_export
        from corpusmill.export.vectors import word2vec_format

        size_bytes = write_export(word2vec_format(space, location), location, self._endpoint())
        return {"words": space.stored.rows, "dimensions": space.dimensions, "bytes": size_bytes}

    def _export_documents(self, location: str, space: Space, pooling: str) -> dict[str, Any]:
        from corpusmill.export.output import write_export
        from corpusmill.export.vectors import document_vectors_format
        from corpusmill.vectors.documents import document_vectors

        tables = self._snapshot().tables("ingest")
        batches = document_vectors(space, tables, pooling)
        format = document_vectors_format(space.dimensions, batches)
        size_bytes = write_export(format, location, self._endpoint())
        documents = sum(int(each.live().sum()) for each in segments_with(tables, DOCUMENTS))
        return {"documents": documents, "dimensions": space.dimensions, "bytes": size_bytes}

    def _export_embeddings(self, location: str) -> dict[str, Any]:
        from corpusmill.export.output import write_export
        from corpusmill.export.vectors import embeddings_format

        snapshot = self._snapshot()
        snapshot.require_current("embed", "an export")
        format, counts = embeddings_format(snapshot.tables("embed", "ingest"))
        return {"bytes": write_export(format, location, self._endpoint()), **counts}

    def _export_graph(self, location: str, level: str) -> dict[str, Any]:
        from corpusmill.export.web_graph import write_web_graph
        from corpusmill.graph.levels import level_named
        from corpusmill.graph.reader import level_tables

        graph = level_named(level)
        snapshot = self._snapshot(graph.stage)
        tables = level_tables(snapshot, graph, graph.stage, "there is no graph to export")
        return write_web_graph(tables, graph, location, self._endpoint())

    def _export_graphml(
        self, location: str, level: str, k: int | None, ids: str | Sequence[str] | None
    ) -> dict[str, Any]:
        from corpusmill.export.graphml import write_graphml
        from corpusmill.graph.levels import level_named
        from corpusmill.graph.reader import level_tables, stage_of
        from corpusmill.graph.subgraph import choose_nodes

        given = [ids] if isinstance(ids, str) else list(ids or ())
        if ids is not None and not (given and all(isinstance(id, str) for id in given)):
            raise InputError("ids must be one or more strings")
        graph, stage = level_named(level), stage_of("pagerank", level)
        tables = level_tables(self._snapshot(stage), graph, stage, "there is no graph to export")
        most = SUBGRAPH_NODES if k is None else positive(k)
        nodes, left_out = choose_nodes(tables, graph, given, most)
        written = write_graphml(tables, graph, nodes, location, self._endpoint())
        return written | {"left_out": left_out}

    def _endpoint(self) -> str | None:
        return self._settings.storage.endpoint
