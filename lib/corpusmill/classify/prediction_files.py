"""Scoring a file of predictions that were made elsewhere against a file of gold labels."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress, zip_longest
from operator import attrgetter

import numpy as np

from corpusmill.classify.conll import numbered_lines, read_conll
from corpusmill.classify.examples import batch_of
from corpusmill.classify.labels import Outputs, Task, is_list, read_gold, spellings
from corpusmill.classify.metrics import compute_metrics, count_outcomes
from corpusmill.corpus.document import Document
from corpusmill.corpus.fields.json_values import as_text
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.texts import read_documents
from corpusmill.store.records import Json

log = logging.getLogger("corpusmill")


def compare_tags(
    gold_file: SourceFile, predicted_file: SourceFile, column: str | None, settings: InputSettings
) -> Json:
    """Pair the tokens in order, in the gold file's sentences. Systems may respell the words."""
    sentences = list(read_conll(gold_file, column, settings))
    gold = list(chain.from_iterable(sentences))
    predicted = list(chain.from_iterable(read_conll(predicted_file, column, settings)))
    if len(gold) != len(predicted):
        at = _first_difference([t.word for t in gold], [t.word for t in predicted])
        places = ([f"line {token.line}" for token in side] for side in (gold, predicted))
        raise _unequal(gold_file, predicted_file, "tokens", at, *places)
    pairs = list(zip(gold, predicted, strict=True))
    differing = [real.line for real, guess in pairs if real.word.lower() != guess.word.lower()]
    if 4 * len(differing) > len(gold):
        message = "%d words differ, the first at %s line %d. Are the files in the same order?"
        log.warning(message, len(differing), gold_file.location, differing[0])
    for real, guess in pairs:
        if real.tag and not guess.tag:
            raise InputError(
                f"{predicted_file.location} line {guess.line}: {guess.word[:40]!r} has no tag"
            )
    tagged = np.array([bool(token.tag) for token in gold], bool)
    if not tagged.any():
        raise InputError(f"no token of {gold_file.location} has a tag in that column")
    golds, guesses = ([token.tag for token in compress(side, tagged)] for side in (gold, predicted))
    lengths = batch_of(gold_file, sentences).only(tagged).lengths
    metrics = compute_metrics("tags", count_outcomes("tags", golds, guesses, lengths))
    return metrics | {"unlabelled": len(gold) - len(golds)}


def compare_labels(
    task: Task,
    gold_file: SourceFile,
    predicted_file: SourceFile,
    fields: Sequence[str],
    settings: InputSettings,
) -> Json:
    """Pair the records by id if the files have ids in common, and otherwise in order."""
    settings = replace(settings, text_field=fields[0]).with_text_fields(fields)
    gold, predicted = _paired_records(gold_file, predicted_file, fields, settings)

    def cells(record: Document) -> list[str | None]:
        return [as_text(record.fields.get(field)) for field in fields]

    if task == "classes" and any(is_list(cells(record)[0]) for record in gold + predicted):
        task = "labels"
    golds, guesses = (
        [read_gold(task, cells(record), f"{file.location} at {record.position}") for record in side]
        for file, side in ((gold_file, gold), (predicted_file, predicted))
    )
    given = [at for at, label in enumerate(golds) if label is not None]
    missing = [predicted[at] for at in given if guesses[at] is None]
    if missing and task != "labels":
        raise InputError(f"{predicted_file.location} at {missing[0].position}: no {fields[0]!r}")
    if not given:
        raise InputError(f"no record of {gold_file.location} has a value in {fields[0]!r}")
    golds, guesses = [golds[at] for at in given], [guesses[at] or frozenset() for at in given]
    if task != "values":
        seen = Counter(golds if task == "classes" else chain.from_iterable(golds))
        canonical = Outputs(task, tuple(spellings(seen).values())).canonical
        golds, guesses = list(map(canonical, golds)), list(map(canonical, guesses))
        if task == "classes" and set(golds).isdisjoint(guesses):
            log.warning("the files share no label: %r stands against %r", golds[0], guesses[0])
    metrics = compute_metrics(task, count_outcomes(task, golds, guesses), fields)
    return metrics | {"unlabelled": len(gold) - len(given)}


def _paired_records(
    gold_file: SourceFile,
    predicted_file: SourceFile,
    fields: Sequence[str],
    settings: InputSettings,
) -> tuple[list[Document], list[Document]]:
    """Read both files into lists of equal length, in which partners have the same index."""
    gold = _records(gold_file, fields, settings)
    predicted = _records(predicted_file, fields, settings)
    for file, side, other in ((gold_file, gold, predicted), (predicted_file, predicted, gold)):
        while file.format == "lines" and len(side) > len(other) and not side[-1].text:
            side.pop()
    if len(gold) != len(predicted):
        at = min(len(gold), len(predicted))
        gold_ids, predicted_ids = [r.id for r in gold], [r.id for r in predicted]
        if len(set(gold_ids) ^ set(predicted_ids)) < at:  # they do have ids in common
            at = _first_difference(gold_ids, predicted_ids)
        places = ([f"position {record.position}" for record in side] for side in (gold, predicted))
        raise _unequal(gold_file, predicted_file, "records", at, *places)

    ids, others = _own_ids(gold_file, gold), _own_ids(predicted_file, predicted)
    if not ids & others:
        return gold, predicted
    for record in gold:
        if ids[record.id] != others[record.id] or not ids[record.id]:
            raise InputError(
                f"{gold_file.location} at {record.position}: "
                f"the id {record.id!r} has no partner in {predicted_file.location}"
            )
    return sorted(gold, key=attrgetter("id")), sorted(predicted, key=attrgetter("id"))


def _records(file: SourceFile, fields: Sequence[str], settings: InputSettings) -> list[Document]:
    """Read a file. In plain text a blank line is a record too, or all after it would move up."""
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


def _own_ids(file: SourceFile, records: list[Document]) -> Counter[str]:
    """Count the ids, but for those that a reader made of the position."""
    return Counter(r.id for r in records if not r.id.endswith(f"{file.name}:{r.position}"))


def _first_difference(first: list[str], second: list[str]) -> int:
    return next(at for at, (a, b) in enumerate(zip_longest(first, second)) if a != b)


def _unequal(
    first: SourceFile, second: SourceFile, what: str, at: int, *places: list[str]
) -> InputError:
    """The error for files that part at the index `at`. `places` name the items of each."""
    sizes = [len(own) for own in places]
    where = [own[at] if at < len(own) else "its end" for own in places]
    return InputError(
        f"{first.location} has {sizes[0]:,} {what}, and {second.location} has "
        f"{sizes[1]:,}. They part at {where[0]} of the first and {where[1]} of the second."
    )
