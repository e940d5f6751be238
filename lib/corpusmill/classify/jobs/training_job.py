"""The job that trains a model: from a user's inputs and settings to a model folder."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from corpusmill.classify.examples import of_conll, of_segment
from corpusmill.classify.features import Describer
from corpusmill.classify.jobs.label_stats import Labelled
from corpusmill.classify.jobs.train import train
from corpusmill.classify.labels import Task
from corpusmill.classify.settings import MODEL_FOLDER, FeatureSettings, TrainSettings
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.source import find_source
from corpusmill.embedding.tables import ENCODER_FILES
from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer, word_lists
from corpusmill.index.settings import IndexSettings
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
    """What can be refused before Spark starts is refused here."""
    settings, fields, vectors = Settings().changed(request.given), request.fields, request.vectors
    features, text, index = (
        settings[FeatureSettings],
        settings[TextSettings],
        settings[IndexSettings],
    )
    lists = word_lists(text, index, settings[StorageSettings].endpoint)
    describer = Describer(features, Analyzer.with_lists(text, index, lists), vectors)
    if features.embeddings and (vectors or request.task == "tags"):
        raise InputError("features.embeddings is for documents, and in place of features.vectors")
    source = find_source(settings[EmbedSettings]) if features.embeddings else None
    config = {
        "task": request.task,
        "fields": fields,
        "settings": {k: v for k, v in settings.flat().items() if not k.startswith("spark.")},
        "word_lists": lists,
        "vectors": vectors and content_fingerprint(vectors.stored.files),
        "encoder": source and source.metadata,
    }
    if request.task == "tags":
        labelled, documents = _tagged_files(request, settings), None
        config["files"] = [file.identity for file in labelled.items]
    elif not fields or not all(fields):
        raise InputError("name the field to learn")
    else:
        read = partial(of_segment, fields)
        labelled = Labelled(request.task, tuple(fields), read, [], settings[TrainSettings])
        documents = JobInput(request.inputs, folder, request.format, request.given, fields)
        config |= documents.config

    def run(context: StageContext) -> None:
        work, examples, featurizer = context.storage, labelled, describer
        if documents:
            tables = documents.read(context.executor).tables("ingest")
            documents.keep_rejects()
            examples = replace(labelled, items=segments_with(tables, DOCUMENTS))
            inputs = {"inputs": content_fingerprint(tables.files)}
            context = replace(context, cache_key=context.cache_key | inputs)
        if source:
            files = context.step("encoder", lambda: Output(source.write(work))).files
            encoder = StoredTable(work, ENCODER_FILES, tuple(files))
            featurizer = replace(describer, encoder=(encoder, source.metadata))
        output = train(context, examples, featurizer, lists)
        reading = {key: value for key, value in request.given.items() if key.startswith("input.")}
        output.stats.update(fields=fields, format=request.format, reading=reading)
        MODEL_FOLDER.publish(work, folder, output)

    return Job(
        name="train",
        work=folder.within(WORK_FOLDER),
        config=config,
        run=run,
        reads=documents.roots if documents else (),
        java_computes=settings[TrainSettings].solver == "mllib",
    )


def _tagged_files(request: TrainingRequest, settings: Settings) -> Labelled:
    files = [one_file(location, settings[StorageSettings].endpoint) for location in request.inputs]
    read = partial(of_conll, request.fields[0], settings[InputSettings])
    first_batches = [next(read(file), None) for file in files]
    if not any(tag for batch in first_batches if batch for (tag,) in batch.cells):
        raise InputError(f"{files[0].location} starts without a tagged token. Is --column right?")
    return Labelled("tags", ("the tag column",), read, files, settings[TrainSettings])
