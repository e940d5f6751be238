"""`Corpus.export`: which subject writes each kind, and the options that it takes."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from corpusmill.api import embedding, graph, index, sql
from corpusmill.api import vectors as word_vectors
from corpusmill.api.root import Queries
from corpusmill.errors import InputError
from corpusmill.io.locations import absolute
from corpusmill.pipeline.catalog import built_in_tables
from corpusmill.store.records import Json
from corpusmill.vectors.tables import by_kind


class Export(NamedTuple):
    write: Callable[..., Json]
    """Takes the open root, the location and those options that are given. Returns counts."""
    options: tuple[str, ...] = ()


def _of_vectors(kinds: Iterable[str]) -> dict[str, Export]:
    return {kind: Export(partial(word_vectors.export_words, kind=kind)) for kind in kinds}


def built_in_exports() -> dict[str, Export]:
    from corpusmill.api import lm  # a search starts faster without it

    of_documents = ("format", "where", "dropped", "mask_addresses", "spark")
    return {
        "documents": Export(sql.export_documents, of_documents),
        "matrix": Export(index.export_matrix, ("tf", "idf")),
        "ciff": Export(index.export_ciff),
        "graph": Export(graph.export_graph, ("level",)),
        "graphml": Export(graph.export_graphml, ("level", "k", "ids")),
        "arpa": Export(lm.export_arpa),
        **_of_vectors(by_kind(built_in_tables().values())),
        "embeddings": Export(embedding.export_embeddings),
        "document-vectors": Export(word_vectors.export_documents, ("vectors", "pooling")),
    }


class Exports(Queries):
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
        format: str | None = None,
        where: str | None = None,
        dropped: bool = False,
        mask_addresses: bool = False,
        spark: Any = None,
    ) -> dict[str, Any]:
        """Write `documents`, the document-term `matrix`, the index as `ciff`, or the `graph`.

        Documents go to a new or empty folder, and take `format` (parquet or jsonl) and `where`, a
        SQL condition. They are those that filters keep, without masked lines, or with `dropped` the
        others. `mask_addresses` replaces e-mail and IP addresses.
        From 512 MB on they are written by Spark; `spark` is as for `build`.
        A matrix goes to .parquet or .npz, and takes `tf` (raw, binary, relative, sublinear or max)
        and `idf` (plain, smoothed or none). A graph goes to a folder, and takes `level` (page, host
        or domain). The first of each is the default. `graphml` takes `level` too, and holds the `k`
        nodes of highest PageRank, or `ids` and their best neighbours up to k nodes in all.
        `arpa` is the language model, compressed if the name ends in .gz. `svd`, `word2vec`,
        `glove` and `nnlm` are word vectors in word2vec's text form, or its binary one for .bin.
        `document-vectors` go to Parquet, and take `vectors` and `pooling` (mean or sum).
        `embeddings` go to Parquet too.
        Only an export of the same kind is overwritten.
        """
        exports = built_in_exports()
        if kind not in exports:
            exports |= _of_vectors(word_vectors.vector_kinds(self._root))
        if kind not in exports:
            raise InputError(f"cannot export {kind!r}. Choose from: {', '.join(exports)}")
        if kind != "matrix" and (tf or idf):
            raise InputError(f"tf and idf weight a matrix, and do not apply to {kind}")
        options = {"tf": tf, "idf": idf, "level": level, "k": k, "ids": ids}
        options |= {"vectors": vectors, "pooling": pooling}
        options |= {"format": format, "where": where, "spark": spark}
        options |= {"dropped": dropped or None, "mask_addresses": mask_addresses or None}
        given = {name: value for name, value in options.items() if value not in (None, "")}
        for name in given:
            if name not in exports[kind].options:
                kinds = " and ".join(other for other in exports if name in exports[other].options)
                raise InputError(f"the option {name} applies to {kinds}, and not to {kind}")
        location = absolute(output)
        return {"output": location, **exports[kind].write(self._root, location, **given)}
