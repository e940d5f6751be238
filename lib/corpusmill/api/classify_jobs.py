"""The Spark jobs that train a classifier, a regressor or a tagger."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from corpusmill.api.arguments import Location, listed, locations
from corpusmill.api.classify import open_model
from corpusmill.api.jobs import job_settings
from corpusmill.api.vectors import open_vectors
from corpusmill.classify.settings import MODEL_FOLDER, FeatureSettings, TrainSettings
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.tables import ENCODER_FILES
from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer, word_lists
from corpusmill.index.settings import IndexSettings
from corpusmill.ingest.job_input import READING, JobInput
from corpusmill.ingest.settings import InputSettings
from corpusmill.pipeline.job import job_runner
from corpusmill.pipeline.job_output import empty_folder
from corpusmill.pipeline.settings import Settings
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.settings import StorageSettings
from corpusmill.text.settings import TextSettings

_USED = (*READING, "text.", "index.", "embed.", "features.", "train.")

Inputs = Location | Iterable[Location]


def train_classifier(
    inputs: Inputs,
    label: str,
    out: Location,
    *,
    multi_label: bool = False,
    format: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Logistic regression on the field `label` of inputs, or of one root. `out` is a new folder.

    With `multi_label`, or where labels are JSON lists, each label has a model of its own.
    Returns what `Model.describe` does.
    """
    task = "labels" if multi_label else "classes"
    return _train(task, inputs, [label], out, format, job_settings(config, settings, _USED), spark)


def train_regressor(
    inputs: Inputs,
    targets: str | Iterable[str],
    out: Location,
    *,
    format: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Linear regression on one or several numeric fields. Otherwise as `train_classifier`."""
    fields = list(dict.fromkeys(listed(targets)))
    return _train(
        "values", inputs, fields, out, format, job_settings(config, settings, _USED), spark
    )


def train_tagger(
    inputs: Inputs,
    out: Location,
    *,
    column: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """From CoNLL files. `column` is a name of CoNLL-U or a number; by default UPOS, or the last."""
    return _train("tags", inputs, [column], out, None, job_settings(config, settings, _USED), spark)


def _train(
    task: Any,
    inputs: Inputs,
    fields: list[Any],
    out: Location,
    format: str | None,
    given: dict[str, Any],
    spark: Any,
) -> dict[str, Any]:
    from corpusmill.classify.examples import of_conll, of_segment
    from corpusmill.classify.features import Describer
    from corpusmill.classify.jobs.label_stats import Labelled
    from corpusmill.classify.jobs.train import train
    from corpusmill.embedding.source import find_source
    from corpusmill.ingest.files.listing import one_file

    chosen = Settings().changed(given)
    own, endpoint = chosen[FeatureSettings], chosen[StorageSettings].endpoint
    lists = word_lists(chosen[TextSettings], chosen[IndexSettings], endpoint)
    reach = {"storage.endpoint": endpoint}
    space = (
        open_vectors(own.vectors, own.vectors_kind, settings=reach)._space if own.vectors else None
    )
    describer = Describer(
        own, Analyzer.with_lists(chosen[TextSettings], chosen[IndexSettings], lists), space
    )
    if own.embeddings and (space or task == "tags"):
        raise InputError("features.embeddings is for documents, and in place of features.vectors")
    source = find_source(chosen[EmbedSettings]) if own.embeddings else None
    folder = empty_folder(out, chosen)
    if task == "tags":
        files = [one_file(location, endpoint) for location in locations(inputs)]
        read = partial(of_conll, fields[0], chosen[InputSettings])
        firsts = [next(read(file), None) for file in files]  # a bad file fails before Spark starts
        if not any(tag for batch in filter(None, firsts) for (tag,) in batch.cells):
            raise InputError(
                f"{files[0].location} starts without a tagged token. Is --column right?"
            )
        labelled = Labelled(task, ("the tag column",), read, files, chosen[TrainSettings])
    else:
        if not fields or not all(fields):
            raise InputError("name the field to learn")
        documents = JobInput(locations(inputs), folder, format, given, fields)
        labelled = Labelled(
            task, tuple(fields), partial(of_segment, fields), [], chosen[TrainSettings]
        )

    with (
        job_runner(
            folder.within(WORK_FOLDER),
            chosen,
            spark,
            java_computes=chosen[TrainSettings].solver == "mllib",
        ) as runner,
        runner.step("job", {}, Tables(folder, ())) as context,
    ):
        executor, scratch = context.executor, context.scratch
        if task != "tags":
            segments = segments_with(documents.read(executor).tables("ingest"), DOCUMENTS)
            labelled = replace(labelled, items=segments)
            documents.keep_rejects()
        if source:
            encoder = StoredTable(scratch, ENCODER_FILES, tuple(source.write(scratch)))
            describer = replace(describer, encoder=(encoder, source.metadata))
        output = train(executor, scratch, labelled, describer, lists)
        reading = {key: value for key, value in given.items() if key.startswith("input.")}
        output.stats.update(fields=fields, format=format, reading=reading)
        MODEL_FOLDER.publish(scratch, folder, output)
    return open_model(out, settings=reach).describe()
