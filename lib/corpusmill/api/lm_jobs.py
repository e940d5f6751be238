"""The Spark jobs around a language model: scoring a corpus, and importing a model."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from corpusmill.api.arguments import Location, locations
from corpusmill.api.jobs import check_output_format, job_settings
from corpusmill.api.lm import load_model
from corpusmill.api.root import OpenRoot
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.engine.settings import SparkSettings
from corpusmill.errors import InputError
from corpusmill.ingest.job_input import READING, JobInput
from corpusmill.io.locations import absolute
from corpusmill.lm.backoff import StoredCounts
from corpusmill.lm.model import MODEL_FOLDER
from corpusmill.lm.selection import Selection
from corpusmill.pipeline.job import job_runner
from corpusmill.pipeline.job_output import empty_folder
from corpusmill.pipeline.settings import Settings, endpoint_in
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.reader import Tables
from corpusmill.store.settings import StorageSettings
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.settings import TextSettings

_AS_KENLM = {"tokenizer": "whitespace", "sentences": "lines"}

log = logging.getLogger("corpusmill")


def score_corpus(
    model: Location,
    inputs: Location | Iterable[Location],
    output: Location,
    *,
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
    """Write the documents of inputs, or of one root, with their figures under a model.

    `output` is a new or empty folder. Documents beyond a limit are dropped, and `split` deals the
    others into head, middle and tail. With `stupid_backoff`, the n-gram counts of the root `model`
    give a score in place of a perplexity. `snapshot` is the model's.
    """
    from corpusmill.lm.jobs import convert as converting
    from corpusmill.lm.jobs import score_corpus as filtering

    given = job_settings(config, settings, READING)
    chosen = Settings().changed(given)
    selection = Selection(max_perplexity, max_oov_rate, min_tokens, max_tokens, max_repeated, split)
    check_output_format(output_format)
    if stupid_backoff and (split or max_perplexity is not None):
        raise InputError("stupid backoff gives a score and no perplexity to keep or split by")
    endpoint = chosen[StorageSettings].endpoint
    reach = {"storage.endpoint": endpoint}
    source = (
        StoredCounts(OpenRoot(model, snapshot, reach).snapshot("ngrams"))
        if stupid_backoff
        else load_model(model, snapshot, endpoint)
    )
    folder = empty_folder(output, chosen)
    documents = JobInput(locations(inputs), folder, format, given)
    with (
        job_runner(folder.within(WORK_FOLDER), chosen, spark, documents.roots) as runner,
        runner.step("job", {}, Tables(folder, ())) as context,
    ):
        executor, scratch = context.executor, context.scratch
        segments = _segments(documents.read(executor), source.vocabulary.text)
        if isinstance(source, StoredCounts):
            source = converting.stupid_backoff(executor, source, scratch)
        log.info("scoring %d segments", len(segments))
        wanted = filtering.Wanted(
            selection, output_format, scores_only, join=(chosen[SparkSettings].partitions or 1) > 1
        )
        names, summary = filtering.filter_corpus(executor, scratch, source, segments, wanted)
        return documents.deliver(scratch, names) | summary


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
    from corpusmill.lm.jobs import convert as converting

    given = job_settings(None, settings, ("text.", "storage.", "spark."))
    endpoint = endpoint_in(given)
    source = one_file(absolute(file), endpoint)
    with opened(source) as stream:
        recorded = ArpaReader(stream, source.location).text
    chosen = Settings().changed({"text": recorded or _AS_KENLM}).changed(given)
    if not recorded and "text.tokenizer" not in given:
        log.warning(
            "the file does not say how its text was cut, so text will be split at whitespace, "
            "with its case and punctuation. If the model was trained otherwise, set text.tokenizer."
        )
    folder = empty_folder(out, chosen)
    with (
        job_runner(folder.within(WORK_FOLDER), chosen, spark) as runner,
        runner.step("job", {}, Tables(folder, ())) as context,
    ):
        executor, scratch = context.executor, context.scratch
        output = converting.import_arpa(executor, source, scratch, scratch)
        MODEL_FOLDER.publish(scratch, folder, output, asdict(chosen[TextSettings]))
    for warning in output.warnings:
        log.warning("%s", warning)
    return {"output": folder.location, **{key: output.stats[key] for key in ("order", "ngrams")}}


def _segments(snapshot: Snapshot, text: TextSettings) -> list[Segment]:
    """With their tokens, if those are current and the model would make the same."""
    tokenized = "tokenize" in snapshot.stages and "tokenize" not in snapshot.behind
    is_same = tokenized and TextSettings(**snapshot.section("text", "tokenize")) == text
    return segments_with(snapshot.tables("ingest", *(["tokenize"] if is_same else [])), DOCUMENTS)
