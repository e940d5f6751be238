"""Using word vectors, ours or imported. Nothing here starts Java."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.api.arguments import Location, positive
from corpusmill.api.folders import complete_model, empty_folder
from corpusmill.config import Settings
from corpusmill.errors import InputError
from corpusmill.store.arrays import Array, to_lists
from corpusmill.store.locations import absolute
from corpusmill.store.manifest import Output
from corpusmill.store.outputs import failures_of_writing
from corpusmill.store.writer import TableWriter
from corpusmill.vectors.space import VECTORS_RECORD, Space, cosine
from corpusmill.vectors.tables import IMPORTED

log = logging.getLogger("corpusmill")


class WordVectors:
    """Get one from `open_vectors`. For an unknown word, the error names near spellings."""

    def __init__(self, space: Space, endpoint: str | None = None) -> None:
        self._space, self._endpoint = space, endpoint

    def vector(self, word: str) -> Array:
        """As stored, not scaled to unit length."""
        self._space.required([word])
        return self._space.vectors([word])[0][0]

    def similar(self, word: str, k: int = 10) -> list[dict[str, Any]]:
        """Word and cosine of the k nearest other words."""
        return self._space.nearest(self._space.required([word])[0], positive(k), [word])

    def similarity(self, first: str, second: str) -> float:
        """Their cosine."""
        return cosine(np.dot(*self._space.required([first, second])))

    def analogy(self, a: str, b: str, c: str, k: int = 10) -> list[dict[str, Any]]:
        """a is to b as c is to these: the other words nearest b - a + c."""
        direction = np.array([-1, 1, 1], np.float32) @ self._space.required([a, b, c])
        return self._space.nearest(direction, positive(k), [a, b, c])

    def evaluate(self, file: Location, *, limit: int = 30_000) -> dict[str, Any]:
        """The `score` and `coverage` on a file of judged pairs, or of analogies.

        Analogies are asked and answered among the `limit` commonest words.
        """
        from corpusmill.evaluation.word_tests import evaluate_file

        if limit < 4:
            raise InputError(f"an analogy has four words, so limit must be at least 4, not {limit}")
        return evaluate_file(self._space, os.fspath(file), limit, self._endpoint)

    def plot(self, words: Sequence[str], output: Location) -> list[dict[str, Any]]:
        """Draw the words on their two principal components. Returns word, x and y of each."""
        from corpusmill.evaluation.plots import plot_words

        chosen = list(dict.fromkeys(words))
        if isinstance(words, str) or not 2 <= len(chosen) <= 500:
            raise InputError("a plot takes from 2 to 500 different words")
        vectors = self._space.required(chosen)
        points = plot_words(os.fspath(output), chosen, vectors, self._endpoint).tolist()
        return [{"word": w, "x": x, "y": y} for w, (x, y) in zip(chosen, points, strict=True)]

    def embed(self, texts: Iterable[str], *, pooling: str = "mean") -> Array:
        """A row for each text: the `mean` or `sum` of its words' vectors, or else zeros."""
        from corpusmill.vectors.documents import pooled

        listed = [texts] if isinstance(texts, str) else list(texts)
        return pooled(self._space, pa.array(listed, pa.string()), pooling)[0]


def import_vectors(
    file: Location, out: Location, *, settings: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Make a folder of vectors from a word2vec, GloVe or fastText `.vec` file.

    `text.*` settings say how documents are cut into its words. Of repeats, the first counts.
    """
    from corpusmill.sources.listing import one_file
    from corpusmill.sources.texts import opened
    from corpusmill.sources.vector_files import read_vectors

    chosen = Settings().changed({"text.keep_case": True}).changed(settings or {})
    source, folder = one_file(absolute(file), chosen.storage.endpoint), empty_folder(out, chosen)
    seen: set[str] = set()
    listed = dimensions = 0
    try:
        with (
            failures_of_writing(folder.location),
            opened(source) as stream,
            TableWriter(folder, IMPORTED) as writer,
        ):
            rows = read_vectors(stream, source.location)
            while some := list(islice(rows, IMPORTED.group_rows)):
                new = {w: v for w, v in reversed(some) if w not in seen}
                words = [word for word in dict.fromkeys(w for w, _ in some) if word in new]
                listed, dimensions = listed + len(some), len(some[0][1])
                matrix = np.array([new[word] for word in words]).reshape(-1, dimensions)
                ranks = len(seen) + np.arange(len(words))
                writer.append(word=words, rank=ranks, vector=to_lists(matrix))
                seen.update(words)
        if not seen:
            raise InputError(f"{source.location} holds no vector")
    except BaseException:
        with suppress(OSError):
            folder.delete_folder("tables")
        raise
    complete_model(
        folder, VECTORS_RECORD, asdict(Output(writer.files)) | {"text": asdict(chosen.text)}
    )
    if listed > len(seen):
        log.warning("%d words are listed again, and keep their first vector", listed - len(seen))
    return {"output": folder.location, "words": len(seen), "dimensions": dimensions}
