"""Language models: asking one, scoring a corpus with it, and ARPA files."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from corpusmill.api.arguments import (
    Location,
    check_output_format,
    job_settings,
    locations,
    positive,
)
from corpusmill.api.ngrams import stored_counts
from corpusmill.api.root import OpenRoot
from corpusmill.errors import InputError
from corpusmill.ingest.job_input import READING, JobInput
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.exports import write_export
from corpusmill.io.locations import absolute
from corpusmill.lm import predict
from corpusmill.lm.document_filter import FilterOptions, Selection
from corpusmill.lm.mixture import Mixture
from corpusmill.lm.model import MODEL_FOLDER, NgramModel
from corpusmill.nnlm.model import stored_mixture
from corpusmill.pipeline.job_output import empty_folder
from corpusmill.pipeline.settings import Settings, endpoint_in
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import storage_at
from corpusmill.text.settings import TextSettings

MODEL_KINDS = ("ngram", "neural", "mixed")
_AS_KENLM = {"tokenizer": "whitespace", "sentences": "lines"}

log = logging.getLogger("corpusmill")


def open_lm(
    model: Location,
    *,
    kind: str = "ngram",
    snapshot: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> "LanguageModel":
    """The model of a root's `lm` stage, or one that `import_arpa` wrote.

    The `kind` may also be `neural`, for that of the stage `nnlm`, or `mixed`, for both together.
    """
    return LanguageModel(model, kind=kind, snapshot=snapshot, settings=settings)


class LanguageModel:
    """Takes raw text, and tokenizes it as the training text was. Nothing here starts Java."""

    def __init__(
        self,
        model: Location,
        *,
        kind: str = "ngram",
        snapshot: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._settings = Settings().changed(job_settings(None, settings, ("input.", "storage.")))
        self._model = _load_model(model, kind, snapshot, self._settings[StorageSettings].endpoint)

    def describe(self) -> dict[str, Any]:
        """Order, smoothing, tokenizer, the number of n-grams, and the discounts or weights.

        A neural or mixed model also has `neural`: its size, its training and its weight.
        """
        model, neural = self._model.ngram, self._model.neural
        metadata = model.metadata
        estimated = ("discounts", "weights", "heldout_perplexities")
        described = {
            "order": metadata["order"],
            "smoothing": metadata["smoothing"],
            "text": vars(model.vocabulary.text).copy(),
            "words": model.shape.words,
            "ngrams": model.ngrams,
            **{name: metadata.get(name) for name in estimated},
        }
        if neural:
            described["neural"] = neural.metadata | {"weight": self._model.neural_weight}
        return described

    def sentence(self, text: str) -> dict[str, Any]:
        """As `perplexity`, for one sentence; and `words`, with each one's probability and order."""
        return predict.score_sentence(self._model, text)

    def perplexity(self, file: Location, *, format: str | None = None) -> dict[str, Any]:
        """`perplexity`, `tokens` (words and sentence ends), `oov` and `log10_prob` of a file.

        Where a token cannot occur there is no perplexity, and `zero_probability` names an n-gram.
        """
        from corpusmill.ingest.texts import read_texts, text_file
        from corpusmill.lm.perplexity import measure_perplexity  # it loads compiled kernels

        endpoint = self._settings[StorageSettings].endpoint
        source = text_file(absolute(file), format, self._model.ngram.by_lines, endpoint)
        return measure_perplexity(self._model, read_texts(source, self._settings[InputSettings]))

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


def score_corpus(
    model: Location,
    inputs: Location | Iterable[Location],
    output: Location,
    *,
    kind: str = "ngram",
    split: bool = False,
    max_perplexity: float | None = None,
    max_oov_rate: float | None = None,
    max_repeated: float | None = None,
    min_tokens: int | None = None,
    max_tokens: int | None = None,
    stupid_backoff: bool = False,
    output_format: str = "parquet",
    scores_only: bool = False,
    format: str | None = None,
    snapshot: int | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Write the documents of inputs, or of one root, with their scores under a model.

    `output` is a new or empty folder. Documents beyond a limit are dropped, and `split` deals the
    others into head, middle and tail. With `stupid_backoff`, the n-gram counts of the root `model`
    give a score in place of a perplexity. `kind` and `snapshot` are as for `open_lm`.
    """
    from corpusmill.lm.jobs.score_corpus import Scorer, scoring_job
    from corpusmill.pipeline.job import run_job

    given = job_settings(config, settings, READING)
    chosen = Settings().changed(given)
    selection = Selection(max_perplexity, max_oov_rate, min_tokens, max_tokens, max_repeated, split)
    check_output_format(output_format)
    if stupid_backoff and (split or max_perplexity is not None):
        raise InputError("stupid backoff gives a score and no perplexity to keep or split by")
    endpoint = chosen[StorageSettings].endpoint
    if stupid_backoff:
        refuse_neural_backoff(kind)
        root = OpenRoot(model, snapshot, {"storage.endpoint": endpoint})
        scorer = Scorer.of_counts(stored_counts(root))
    else:
        scorer = Scorer.of_model(_load_model(model, kind, snapshot, endpoint))
    documents = JobInput(locations(inputs), empty_folder(output, chosen), format, given)
    options = FilterOptions(selection, output_format, scores_only)
    return run_job(scoring_job(scorer, documents, options), chosen, spark)


def import_arpa(
    file: Location,
    out: Location,
    *,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Make a model folder of an ARPA file. `text.*` settings say how its training text was cut.

    By default that is as an export of corpusmill records, or else as KenLM reads text: a sentence
    a line, split at whitespace.
    """
    from corpusmill.ingest.files.listing import one_file
    from corpusmill.ingest.texts import opened
    from corpusmill.lm.arpa_reader import ArpaReader
    from corpusmill.lm.jobs.import_arpa import import_job
    from corpusmill.pipeline.job import run_job

    given = job_settings(None, settings, ("text.", "storage.", "spark."))
    source = one_file(absolute(file), endpoint_in(given))
    with opened(source) as stream:
        recorded = ArpaReader(stream, source.location).text
    chosen = Settings().changed({"text": recorded or _AS_KENLM}).changed(given)
    if not recorded and "text.tokenizer" not in given:
        log.warning(
            "the file does not say how its text was cut, so text will be split at whitespace, "
            "with its case and punctuation. If the model was trained otherwise, set text.tokenizer."
        )
    folder = empty_folder(out, chosen)
    output = run_job(import_job(source, folder, chosen[TextSettings]), chosen, spark)
    for warning in output.warnings:
        log.warning("%s", warning)
    return {"output": folder.location, **{key: output.stats[key] for key in ("order", "ngrams")}}


def refuse_neural_backoff(kind: str) -> None:
    if kind != "ngram":
        raise InputError(f"stupid backoff scores by n-gram counts, and not by a {kind} model")


def _load_model(
    location: Location, kind: str, snapshot: int | None, endpoint: str | None
) -> Mixture:
    if kind not in MODEL_KINDS:
        raise InputError(f"there is no model {kind!r}. Choose from: {', '.join(MODEL_KINDS)}")
    storage = storage_at(absolute(location), endpoint)
    if (snapshot is not None or kind != "ngram") and MODEL_FOLDER.read(storage):
        lacking = "snapshots" if kind == "ngram" else "neural model"
        raise InputError(f"{storage.location} is an imported model, and has no {lacking}")
    root = partial(OpenRoot, location, snapshot, {"storage.endpoint": endpoint})
    if kind == "ngram":
        return Mixture(NgramModel.load(storage, lambda: root().snapshot("lm")))
    mixture = stored_mixture(root().snapshot("nnlm"))
    return mixture if kind == "mixed" else replace(mixture, neural_weight=1.0)


def export_arpa(root: OpenRoot, location: str) -> Json:
    from corpusmill.lm.arpa_writer import arpa_format

    model = NgramModel.of(root.snapshot("lm"))
    size_bytes = write_export(arpa_format(model, location), location, root.endpoint)
    return {"ngrams": sum(model.ngrams), "bytes": size_bytes}
