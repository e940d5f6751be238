"""Evaluating against gold labels: a model on labelled files, or a file of predictions."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, zip_longest

import numpy as np

from corpusmill.classify.conll import numbered_lines, read_conll
from corpusmill.classify.examples import (
    Batch,
    batch_of,
    label_fields,
    of_conll,
    of_file,
    of_segment,
)
from corpusmill.classify.labels import Outputs, Task, is_list, read_gold, spellings
from corpusmill.classify.metrics import MetricCounts, compute_metrics, count_outcomes
from corpusmill.classify.model import LinearModel
from corpusmill.corpus.document import Document
from corpusmill.corpus.fields.json_values import as_text
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import InputError
from corpusmill.ingest.files.listing import list_sources, one_file
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.job_input import root_among
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.texts import read_documents
from corpusmill.pipeline.settings import Settings, endpoint_in
from corpusmill.store.records import Json

log = logging.getLogger("corpusmill")


def evaluate_model(
    model: LinearModel, sources: list[str], fields: list[str], format: str | None, given: Json
) -> Json:
    """Sources are read as in training, but for the `fields`, `format` and settings given."""
    fields = fields or model.metadata["fields"]
    if len(fields) != len(model.metadata["fields"]):
        raise InputError(f"name a field for each of {model.metadata['fields']}")
    counts, read = MetricCounts(), 0
    for batch in _batches(model.metadata, sources, fields, format, given):
        counts.update(model.evaluate(batch))
        read += len(batch.cells)
    if not counts["examples"]:
        where = fields if all(fields) else "the tag column"
        raise InputError(f"none of {read:,} examples has a value in {where}")
    metrics = compute_metrics(model.outputs.task, counts, model.outputs.names)
    return metrics | {"unlabelled": read - counts["examples"]}


def _batches(
    metadata: Json, sources: list[str], fields: list[str], format: str | None, given: Json
) -> Iterator[Batch]:
    endpoint = endpoint_in(given)
    reading = Settings().changed(metadata["reading"] | given)[InputSettings]
    if metadata["task"] == "tags":
        for location in sources:
            yield from of_conll(fields[0], reading, one_file(location, endpoint))
    elif root := root_among(sources, endpoint):
        labels = label_fields(root[0], fields)
        for segment in segments_with(kept_tables(root[0]), DOCUMENTS):
            yield from of_segment(labels, segment)
    else:
        reading = reading.with_text_fields(fields)
        listing = list_sources(sources, [], format or metadata["format"], reading, endpoint)
        for file in listing.files:
            yield from of_file(fields, reading, file)


def compare_tags(files: Sequence[SourceFile], column: str | None, settings: InputSettings) -> Json:
    """The gold file says where sentences end. Words may differ, as systems respell them."""
    gold, guessed = (list(read_conll(file, column, settings)) for file in files)
    tokens = [list(chain.from_iterable(side)) for side in (gold, guessed)]
    if len(tokens[0]) != len(tokens[1]):
        at = _first_difference([token.word for token in side] for side in tokens)
        places = [f"line {side[at].line}" if at < len(side) else "its end" for side in tokens]
        raise _unequal(files, tokens, "tokens", places)
    differing = [a.line for a, b in zip(*tokens, strict=True) if a.word.lower() != b.word.lower()]
    if 4 * len(differing) > len(tokens[0]):
        message = "%d words differ, the first at %s line %d. Are the files in the same order?"
        log.warning(message, len(differing), files[0].location, differing[0])
    guess = next((b for a, b in zip(*tokens, strict=True) if a.tag and not b.tag), None)
    if guess:
        raise InputError(f"{files[1].location} line {guess.line}: {guess.word[:40]!r} has no tag")
    tagged = np.array([bool(token.tag) for token in tokens[0]], bool)
    if not tagged.any():
        raise InputError(f"no token of {files[0].location} has a tag in that column")
    golds, guesses = ([token.tag for token in compress(side, tagged)] for side in tokens)
    counts = count_outcomes("tags", golds, guesses, batch_of(files[0], gold).only(tagged).lengths)
    return compute_metrics("tags", counts) | {"unlabelled": len(tagged) - len(golds)}


def compare_labels(
    task: Task, files: Sequence[SourceFile], fields: Sequence[str], settings: InputSettings
) -> Json:
    """Records are paired by id if the files have ids in common, and otherwise in order."""
    settings = replace(settings, text_field=fields[0]).with_text_fields(fields)
    sides = [_records(file, fields, settings) for file in files]
    for file, side, other in zip(files, sides, reversed(sides), strict=True):
        while file.format == "lines" and len(side) > len(other) and not side[-1].text:
            side.pop()
    if len(sides[0]) != len(sides[1]):
        at = min(map(len, sides))
        ids = {d.id for d in sides[0]} ^ {d.id for d in sides[1]}
        if len(ids) < at:  # they do have ids in common
            at = _first_difference([record.id for record in side] for side in sides)
        places = [f"position {s[at].position}" if at < len(s) else "its end" for s in sides]
        raise _unequal(files, sides, "records", places)
    sides = _paired(files, sides)

    def cells(document: Document) -> list[str | None]:
        return [as_text(document.fields.get(field)) for field in fields]

    if task == "classes" and any(is_list(cells(d)[0]) for side in sides for d in side):
        task = "labels"
    golds, guesses = (
        [read_gold(task, cells(d), f"{file.location} at {d.position}") for d in side]
        for file, side in zip(files, sides, strict=True)
    )
    given = [at for at, gold in enumerate(golds) if gold is not None]
    missing = [sides[1][at] for at in given if guesses[at] is None]
    if missing and task != "labels":
        raise InputError(f"{files[1].location} at {missing[0].position}: no {fields[0]!r}")
    if not given:
        raise InputError(f"no record of {files[0].location} has a value in {fields[0]!r}")
    golds, guesses = [golds[at] for at in given], [guesses[at] or frozenset() for at in given]
    if task != "values":
        seen = Counter(golds if task == "classes" else (one for gold in golds for one in gold))
        canonical = Outputs(task, tuple(spellings(seen).values())).canonical
        golds, guesses = list(map(canonical, golds)), list(map(canonical, guesses))
        if task == "classes" and set(golds).isdisjoint(guesses):
            log.warning("the files share no label: %r stands against %r", golds[0], guesses[0])
    metrics = compute_metrics(task, count_outcomes(task, golds, guesses), fields)
    return metrics | {"unlabelled": len(sides[0]) - len(given)}


def _records(file: SourceFile, fields: Sequence[str], settings: InputSettings) -> list[Document]:
    """In plain text a blank line is a record without a value, or all after it would move up."""
    if file.format != "lines":
        return list(read_documents(file, settings))
    records = []
    for number, line in numbered_lines(file, settings):
        cells = line.split(None, len(fields) - 1)
        if number == 1 and list(map(str.lower, cells)) == list(map(str.lower, fields)):
            continue
        if 0 < len(cells) < len(fields):
            raise InputError(
                f"{file.location} line {number}: expected {len(fields)} values, "
                f"and found {line[:80]!r}"
            )
        named = dict(zip(fields, cells, strict=False))
        records.append(Document(number, f"{file.name}:{number}", line, fields=named))
    return records


def _paired(files: Sequence[SourceFile], sides: list[list[Document]]) -> list[list[Document]]:
    """Sort both sides by id, if they share any that a reader did not make of the position."""
    ids, others = (
        Counter(d.id for d in side if not d.id.endswith(f"{file.name}:{d.position}"))
        for file, side in zip(files, sides, strict=True)
    )
    if not ids & others:
        return sides
    for document in sides[0]:
        if ids[document.id] != others[document.id] or not ids[document.id]:
            raise InputError(
                f"{files[0].location} at {document.position}: "
                f"the id {document.id!r} has no partner in {files[1].location}"
            )
    return [sorted(side, key=lambda document: document.id) for side in sides]


def _first_difference(sides: Iterable[list[str]]) -> int:
    return next(at for at, (gold, guess) in enumerate(zip_longest(*sides)) if gold != guess)


def _unequal(
    files: Sequence[SourceFile], sides: Sequence[Sequence[object]], what: str, places: list[str]
) -> InputError:
    return InputError(
        f"{files[0].location} has {len(sides[0]):,} {what}, and {files[1].location} has "
        f"{len(sides[1]):,}. They part at {places[0]} of the first and {places[1]} of the second."
    )
