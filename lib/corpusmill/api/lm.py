"""N-gram counts and language models."""

from collections.abc import Mapping
from typing import Any

from corpusmill.api.arguments import Location, positive
from corpusmill.api.jobs import job_settings
from corpusmill.api.root import OpenRoot, Queries
from corpusmill.errors import InputError
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.exports import write_export
from corpusmill.io.locations import absolute
from corpusmill.lm import predict
from corpusmill.lm.backoff import StoredCounts
from corpusmill.lm.model import NgramModel
from corpusmill.pipeline.settings import Settings
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import Storage


def open_lm(
    model: Location, *, snapshot: int | None = None, settings: Mapping[str, Any] | None = None
) -> "LanguageModel":
    """The model of a root's `lm` stage, or one that `import_arpa` wrote."""
    return LanguageModel(model, snapshot=snapshot, settings=settings)


class NgramQueries(Queries):
    def ngram(self, words: str, *, start: bool = False, end: bool = False) -> dict[str, Any]:
        """The count of the words, and the stupid-backoff score of the last.

        `start` and `end` put the sentence markers before and after them.
        """
        return StoredCounts(self._root.snapshot("ngrams")).ngram(words, start, end)

    def stupid_backoff(self, sentence: str) -> dict[str, Any]:
        """The stupid-backoff score of a sentence, word by word. It is no probability."""
        return StoredCounts(self._root.snapshot("ngrams")).sentence(sentence)

    def top_ngrams(self, order: int, k: int = 10) -> list[dict[str, Any]]:
        """Words and count of the k commonest n-grams of an order."""
        return StoredCounts(self._root.snapshot("ngrams")).top(order, positive(k))


class LanguageModel:
    """Takes raw text, and cuts it as the training text was cut. Nothing here starts Java."""

    def __init__(
        self,
        model: Location,
        *,
        snapshot: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._settings = Settings().changed(job_settings(None, settings, ("input.", "storage.")))
        self._model = load_model(model, snapshot, self._settings[StorageSettings].endpoint)

    def describe(self) -> dict[str, Any]:
        """Order, smoothing, tokenizer, the number of n-grams, and the discounts or weights."""
        model, metadata = self._model, self._model.metadata
        estimated = ("discounts", "weights", "heldout_perplexities")
        return {
            "order": metadata["order"],
            "smoothing": metadata["smoothing"],
            "text": vars(model.vocabulary.text).copy(),
            "words": model.shape.words,
            "ngrams": model.ngrams,
            **{name: metadata.get(name) for name in estimated},
        }

    def sentence(self, text: str) -> dict[str, Any]:
        """As `perplexity`, for one sentence; and `words`, with each one's probability and order."""
        return predict.score_sentence(self._model, text)

    def perplexity(self, file: Location, *, format: str | None = None) -> dict[str, Any]:
        """`perplexity`, `tokens` (words and sentence ends), `oov` and `log10_prob` of a file.

        Where a token cannot occur there is no perplexity, and `zero_probability` names an n-gram.
        """
        from corpusmill.ingest.texts import read_texts, text_file
        from corpusmill.lm.perplexity import measure_perplexity  # it loads compiled kernels

        model, settings = self._model, self._settings
        found = text_file(
            absolute(file), format, model.by_lines, settings[StorageSettings].endpoint
        )
        return measure_perplexity(model, read_texts(found, settings[InputSettings]))

    def next(
        self, text: str = "", k: int | None = 10, *, start: bool = True
    ) -> list[dict[str, Any]]:
        """Word and probability of the k likeliest next words, or of all that can follow.

        Unless `start` is False, the text starts a sentence.
        """
        return predict.next_words(self._model, text, None if k is None else positive(k), start)

    def generate(
        self,
        prefix: str = "",
        k: int = 1,
        *,
        max_words: int = 50,
        temperature: float = 1.0,
        seed: int = 0,
    ) -> list[dict[str, Any]]:
        """The `text` of k sampled sentences, and whether each `ended` within `max_words`."""
        return predict.generate(self._model, prefix, positive(k), max_words, temperature, seed)


def load_model(location: Location, snapshot: int | None, endpoint: str | None) -> NgramModel:
    storage = Storage(absolute(location), endpoint)
    if storage.is_file():
        raise InputError(
            f"{storage.location} is a file, and a model is a root or a folder. "
            f"For an ARPA file, first run: corpusmill lm import {location} --out MODEL"
        )
    if model := NgramModel.in_folder(storage):
        if snapshot is not None:
            raise InputError(f"{storage.location} is an imported model, and has no snapshots")
        return model
    return NgramModel.of(
        OpenRoot(location, snapshot, {"storage.endpoint": endpoint}).snapshot("lm")
    )


def export_arpa(root: OpenRoot, location: str) -> Json:
    from corpusmill.lm.arpa_writer import arpa_format

    model = NgramModel.of(root.snapshot("lm"))
    size_bytes = write_export(arpa_format(model, location), location, root.endpoint)
    return {"ngrams": sum(model.ngrams), "bytes": size_bytes}
