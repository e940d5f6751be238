"""Asking a language model."""

from collections.abc import Mapping
from typing import Any

from corpusmill.api.arguments import Location, positive
from corpusmill.api.asking import Corpus
from corpusmill.api.jobs import job_settings
from corpusmill.config import Settings
from corpusmill.errors import InputError
from corpusmill.lm import predict
from corpusmill.lm.model import Model
from corpusmill.store.locations import absolute
from corpusmill.store.storage import Storage


def open_lm(
    model: Location, *, snapshot: int | None = None, settings: Mapping[str, Any] | None = None
) -> "LanguageModel":
    """The model of a root's `lm` stage, or one that `import_arpa` wrote."""
    return LanguageModel(model, snapshot=snapshot, settings=settings)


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
        self._model = load_model(model, snapshot, self._settings.storage.endpoint)

    def describe(self) -> dict[str, Any]:
        """Order, smoothing, tokenizer, the number of n-grams, and the discounts or weights."""
        model, facts = self._model, self._model.facts
        estimated = ("discounts", "weights", "heldout_perplexities")
        return {
            "order": facts["order"],
            "smoothing": facts["smoothing"],
            "text": vars(model.vocabulary.text).copy(),
            "words": model.shape.words,
            "ngrams": model.ngrams,
            **{name: facts.get(name) for name in estimated},
        }

    def sentence(self, text: str) -> dict[str, Any]:
        """As `perplexity`, for one sentence; and `words`, with each one's probability and order."""
        return predict.score_sentence(self._model, text)

    def perplexity(self, file: Location, *, format: str | None = None) -> dict[str, Any]:
        """`perplexity`, `tokens` (words and sentence ends), `oov` and `log10_prob` of a file.

        Where a token cannot occur there is no perplexity, and `zero_probability` names an n-gram.
        """
        from corpusmill.lm.perplexity import measure_perplexity  # it loads compiled kernels
        from corpusmill.sources.texts import read_texts, text_file

        model, settings = self._model, self._settings
        found = text_file(absolute(file), format, model.by_lines, settings.storage.endpoint)
        return measure_perplexity(model, read_texts(found, settings.input))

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


def load_model(location: Location, snapshot: int | None, endpoint: str | None) -> Model:
    storage = Storage(absolute(location), endpoint)
    if storage.is_file():
        raise InputError(
            f"{storage.location} is a file, and a model is a root or a folder. "
            f"For an ARPA file, first run: corpusmill lm import {location} --out MODEL"
        )
    if model := Model.in_folder(storage):
        if snapshot is not None:
            raise InputError(f"{storage.location} is an imported model, and has no snapshots")
        return model
    corpus = Corpus(location, snapshot=snapshot, settings={"storage.endpoint": endpoint})
    return Model.of(corpus._snapshot("lm"))
