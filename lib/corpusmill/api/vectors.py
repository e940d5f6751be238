"""Using word vectors, ours or imported. Nothing here starts Java."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.api.arguments import Location, positive
from corpusmill.api.root import OpenRoot, Queries, storage_of
from corpusmill.arrays import Array
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import InputError
from corpusmill.io.exports import write_export
from corpusmill.io.locations import absolute
from corpusmill.pipeline.catalog import built_in_tables, known_tables
from corpusmill.pipeline.job_output import empty_folder
from corpusmill.pipeline.settings import Settings, endpoint_in
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.table import Table
from corpusmill.text.settings import TextSettings
from corpusmill.vectors.keyed_vectors import KeyedVectors, cosine
from corpusmill.vectors.tables import by_kind


def open_vectors(
    source: Location,
    vectors: str | None = None,
    *,
    snapshot: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> "WordVectors":
    """Open a folder that `import_vectors` wrote, or the vectors of a root's stage.

    That is `svd`, `word2vec`, `glove` or `nnlm`; by default the only one that is built.
    """
    keyed = imported_vectors(source, settings)
    if keyed is None:
        root = OpenRoot(source, snapshot, settings)
        return WordVectors(vectors_of(root, vectors), root.endpoint)
    if vectors or snapshot:
        raise InputError(f"{source} holds imported vectors only, and no other kind or snapshot")
    return WordVectors(keyed, endpoint_in(settings or {}))


def imported_vectors(folder: Location, settings: Mapping[str, Any] | None) -> KeyedVectors | None:
    storage = storage_of(folder, settings)
    if storage.is_file():
        raise InputError(
            f"{storage.location} is a file. For a file of vectors, first run: "
            f"corpusmill import-vectors {folder} --out FOLDER"
        )
    return KeyedVectors.in_folder(storage)


def vector_kinds(root: OpenRoot) -> dict[str, Table]:
    """The table of each stage that can give word vectors, with those of the root's plug-ins."""
    published = root.published()
    # `known_tables` would read every manifest, which only a plug-in's stage is worth.
    tables = known_tables(published) if published.plugins.get("stages") else built_in_tables()
    return by_kind(tables.values())


def vectors_of(root: OpenRoot, vectors: str | None) -> KeyedVectors:
    kinds = vector_kinds(root)
    if vectors is None:
        built = [kind for kind in kinds if kind in root.snapshot().stages] or ["word2vec"]
        if len(built) > 1:
            raise InputError(f"the root has {' and '.join(built)}. Choose with --vectors.")
        (vectors,) = built
    if vectors in kinds:
        return KeyedVectors.of(root.snapshot(vectors), vectors, kinds[vectors])
    if keyed := imported_vectors(vectors, {"storage.endpoint": root.endpoint}):
        return keyed
    raise InputError(
        f"there are no {vectors!r} vectors for this. Choose from: {', '.join(kinds)}, "
        "or a folder from `corpusmill import-vectors`"
    )


class VectorQueries(Queries):
    def ppmi(self, word: str, context: str) -> dict[str, Any]:
        """The weighted count of a pair, and its PPMI in bits."""
        from corpusmill.vectors.ppmi_reader import describe_pair

        return describe_pair(self._root.snapshot("ppmi"), word, context)

    def similar(self, word: str, k: int = 10, *, vectors: str = "ppmi") -> list[dict[str, Any]]:
        """The k words whose vectors have the largest cosine with this word's.

        `vectors` is ppmi, svd, word2vec, glove, nnlm, or a folder that `import_vectors` wrote.
        """
        if vectors == "ppmi":
            from corpusmill.vectors.ppmi_reader import similar_words

            return similar_words(self._root.snapshot("ppmi"), word, positive(k))
        return WordVectors(vectors_of(self._root, vectors)).similar(word, k)

    def collocations(self, k: int = 10, *, min_count: float = 10) -> list[dict[str, Any]]:
        """Words, count and PMI of the k pairs with the highest PMI, of those seen so often."""
        from corpusmill.vectors.collocations import collocations

        return collocations(self._root.snapshot("cooccurrence"), positive(k), min_count)


class WordVectors:
    """Get one from `open_vectors`. For an unknown word, the error names near spellings."""

    def __init__(self, keyed: KeyedVectors, endpoint: str | None = None) -> None:
        self._keyed = keyed
        self._endpoint = endpoint

    def vector(self, word: str) -> Array:
        """The word's vector as stored, not scaled to unit length."""
        self._keyed.unit_vectors([word])  # refuses an unknown word
        return self._keyed.vectors([word])[0][0]

    def similar(self, word: str, k: int = 10) -> list[dict[str, Any]]:
        """Word and cosine of the k nearest other words."""
        return self._keyed.nearest(self._keyed.unit_vectors([word])[0], positive(k), [word])

    def similarity(self, first: str, second: str) -> float:
        """The cosine of the two words' vectors."""
        return cosine(np.dot(*self._keyed.unit_vectors([first, second])))

    def analogy(self, a: str, b: str, c: str, k: int = 10) -> list[dict[str, Any]]:
        """a is to b as c is to these: the other words nearest b - a + c."""
        direction = np.array([-1, 1, 1], np.float32) @ self._keyed.unit_vectors([a, b, c])
        return self._keyed.nearest(direction, positive(k), [a, b, c])

    def evaluate(self, file: Location, *, limit: int = 30_000) -> dict[str, Any]:
        """The `score` and `coverage` on a file of judged pairs, or of analogies.

        Analogies are asked and answered among the `limit` commonest words.
        """
        from corpusmill.evaluation.word_vectors import evaluate_file

        if limit < 4:
            raise InputError(f"an analogy has four words, so limit must be at least 4, not {limit}")
        return evaluate_file(self._keyed, os.fspath(file), limit, self._endpoint)

    def plot(self, words: Sequence[str], output: Location) -> list[dict[str, Any]]:
        """Draw the words on their two principal components. Returns word, x and y of each."""
        from corpusmill.evaluation.plots import plot_words

        chosen = list(dict.fromkeys(words))
        if isinstance(words, str) or not 2 <= len(chosen) <= 500:
            raise InputError("a plot takes from 2 to 500 different words")
        vectors = self._keyed.unit_vectors(chosen)
        points = plot_words(os.fspath(output), chosen, vectors, self._endpoint).tolist()
        return [{"word": w, "x": x, "y": y} for w, (x, y) in zip(chosen, points, strict=True)]

    def embed(self, texts: Iterable[str], *, pooling: str = "mean") -> Array:
        """A row for each text: the `mean` or `sum` of its words' vectors, or else zeros."""
        from corpusmill.vectors.documents import pooled

        listed = [texts] if isinstance(texts, str) else list(texts)
        return pooled(self._keyed, pa.array(listed, pa.string()), pooling)[0]


def import_vectors(
    file: Location, out: Location, *, settings: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Make a folder of vectors from a word2vec, GloVe or fastText `.vec` file.

    `text.*` settings say how documents are cut into its words. Of repeats, the first counts.
    """
    from corpusmill.ingest.files.listing import one_file
    from corpusmill.pipeline.job import run_job
    from corpusmill.vectors.jobs.import_vectors import import_job

    chosen = Settings().changed({"text.keep_case": True}).changed(settings or {})
    source = one_file(absolute(file), chosen[StorageSettings].endpoint)
    job = import_job(source, empty_folder(out, chosen), chosen[TextSettings])
    return run_job(job, chosen, spark=False)


def export_words(root: OpenRoot, location: str, kind: str) -> Json:
    from corpusmill.vectors.word2vec_format import word2vec_format

    keyed = vectors_of(root, kind)
    size_bytes = write_export(word2vec_format(keyed, location), location, root.endpoint)
    return {"words": keyed.stored.rows, "dimensions": keyed.dimensions, "bytes": size_bytes}


def export_documents(
    root: OpenRoot, location: str, vectors: str | None = None, pooling: str = "mean"
) -> Json:
    from corpusmill.vectors.documents import document_vectors_format

    keyed = vectors_of(root, vectors)
    tables = kept_tables(root.snapshot())
    format = document_vectors_format(keyed, tables, pooling)
    size_bytes = write_export(format, location, root.endpoint)
    documents = sum(int(each.live().sum()) for each in segments_with(tables, DOCUMENTS))
    return {"documents": documents, "dimensions": keyed.dimensions, "bytes": size_bytes}
