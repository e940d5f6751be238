"""Evaluating a model on labelled files, or on a root."""

from collections.abc import Iterator

from corpusmill.classify.examples import (
    Batch,
    conll_batches,
    file_batches,
    label_fields,
    segment_batches,
)
from corpusmill.classify.metrics import MetricCounts, compute_metrics
from corpusmill.classify.model import LinearModel
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import InputError
from corpusmill.ingest.files.listing import list_sources, one_file
from corpusmill.ingest.job_input import root_among
from corpusmill.ingest.settings import InputSettings
from corpusmill.pipeline.settings import Settings, endpoint_in
from corpusmill.store.records import Json


def evaluate_model(
    model: LinearModel, sources: list[str], fields: list[str], format: str | None, given: Json
) -> Json:
    """Sources are read as in training, but for the `fields`, `format` and settings given."""
    fields = fields or model.metadata["fields"]
    if len(fields) != len(model.metadata["fields"]):
        raise InputError(f"name a field for each of {model.metadata['fields']}")
    counts, read = MetricCounts(), 0
    for batch in _batches(model.metadata, sources, fields, format, given):
        counts.add(model.evaluate(batch))
        read += len(batch.cells)
    if not counts.examples:
        where = fields if all(fields) else "the tag column"
        raise InputError(f"none of {read:,} examples has a value in {where}")
    metrics = compute_metrics(model.outputs.task, counts, model.outputs.names)
    return metrics | {"unlabelled": read - counts.examples}


def _batches(
    metadata: Json, sources: list[str], fields: list[str], format: str | None, given: Json
) -> Iterator[Batch]:
    endpoint = endpoint_in(given)
    reading = Settings().changed(metadata["reading"] | given)[InputSettings]
    if metadata["task"] == "tags":
        for location in sources:
            yield from conll_batches(fields[0], reading, one_file(location, endpoint))
    elif root := root_among(sources, endpoint):
        labels = label_fields(root[0], fields)
        for segment in segments_with(kept_tables(root[0]), DOCUMENTS):
            yield from segment_batches(labels, segment)
    else:
        reading = reading.with_text_fields(fields)
        listing = list_sources(sources, [], format or metadata["format"], reading, endpoint)
        for file in listing.files:
            yield from file_batches(fields, reading, file)
