"""The job that trains a model: from a user's inputs and settings to a model folder."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from corpusmill.classify.examples import conll_batches, label_fields, segment_batches
from corpusmill.classify.features import Featurizer, StoredEncoder
from corpusmill.classify.jobs.label_stats import TrainingData
from corpusmill.classify.jobs.train import train
from corpusmill.classify.labels import Task
from corpusmill.classify.settings import MODEL_FOLDER, FeatureSettings, TrainSettings
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.source import find_source
from corpusmill.embedding.tables import ENCODER_FILES
from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.settings import IndexSettings
from corpusmill.index.word_lists import word_lists
from corpusmill.ingest.files.listing import one_file
from corpusmill.ingest.job_input import JobInput
from corpusmill.ingest.settings import InputSettings
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.job import Job
from corpusmill.pipeline.settings import Settings
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.manifest import Output, content_fingerprint
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import Storage
from corpusmill.text.settings import TextSettings
from corpusmill.vectors.keyed_vectors import KeyedVectors


@dataclass(frozen=True)
class TrainingRequest:
    task: Task
    inputs: list[str]
    fields: list[Any]
    """Those with the label or the targets. For a tagger, the tag column or None."""
    format: str | None
    given: Json
    """The settings that the user gave."""
    vectors: KeyedVectors | None


def training_job(request: TrainingRequest, folder: Storage) -> Job[None]:
    """Make the job, and refuse whatever can be refused before Spark starts."""
    settings = Settings().changed(request.given)
    features = settings[FeatureSettings]
    text, index = settings[TextSettings], settings[IndexSettings]
    lists = word_lists(text, index, settings[StorageSettings].endpoint)
    analyzer = Analyzer.with_lists(text, index, lists)
    if features.embeddings and (request.vectors or request.task == "tags"):
        raise InputError("features.embeddings is for documents, and in place of features.vectors")
    encoder = find_source(settings[EmbedSettings]) if features.embeddings else None
    config = {
        "task": request.task,
        "fields": request.fields,
        "settings": {k: v for k, v in settings.flat().items() if not k.startswith("spark.")},
        "word_lists": lists,
        "vectors": request.vectors and content_fingerprint(request.vectors.stored.files),
        "encoder": encoder and encoder.metadata,
    }
    source: TrainingData | JobInput
    if request.task == "tags":
        source = _conll_data(request, settings)
        config["files"] = [file.identity for file in source.items]
    elif request.fields and all(request.fields):
        source = JobInput(request.inputs, folder, request.format, request.given, request.fields)
        config |= source.config
    else:
        raise InputError("name the field to learn")

    def run(context: StageContext) -> None:
        data = source
        if isinstance(data, JobInput):
            context, data = _ingest(context, data, request, settings[TrainSettings])
        featurizer = Featurizer(features, analyzer, request.vectors)
        if encoder:
            files = context.step("encoder", lambda: Output(encoder.write(context.storage))).files
            stored = StoredTable(context.storage, ENCODER_FILES, tuple(files))
            featurizer = replace(featurizer, encoder=StoredEncoder(stored, encoder.metadata))
        output = train(context, data, featurizer, lists)
        reading = {key: value for key, value in request.given.items() if key.startswith("input.")}
        output.stats.update(fields=request.fields, format=request.format, reading=reading)
        MODEL_FOLDER.publish(context.storage, folder, output, context.executor.map)

    return Job(
        name="train",
        work=folder.within(WORK_FOLDER),
        config=config,
        run=run,
        reads=source.roots if isinstance(source, JobInput) else (),
        java_computes=settings[TrainSettings].solver == "mllib",
    )


def _ingest(
    context: StageContext, documents: JobInput, request: TrainingRequest, settings: TrainSettings
) -> tuple[StageContext, TrainingData]:
    """Read the documents. The steps of the new context are reused only for the same ones."""
    snapshot = documents.read(context.executor)
    tables = kept_tables(snapshot)
    documents.keep_rejects()
    fields, segments = tuple(request.fields), segments_with(tables, DOCUMENTS)
    read = partial(segment_batches, label_fields(snapshot, fields))
    data = TrainingData(request.task, fields, read, segments, settings)
    cache_key = context.cache_key | {"inputs": content_fingerprint(tables.files)}
    return replace(context, cache_key=cache_key), data


def _conll_data(request: TrainingRequest, settings: Settings) -> TrainingData:
    files = [one_file(location, settings[StorageSettings].endpoint) for location in request.inputs]
    read = partial(conll_batches, request.fields[0], settings[InputSettings])
    first_batches = [next(read(file), None) for file in files]
    if not any(tag for batch in first_batches if batch for (tag,) in batch.cells):
        raise InputError(f"{files[0].location} starts without a tagged token. Is --column right?")
    return TrainingData("tags", ("the tag column",), read, files, settings[TrainSettings])
