"""Scoring a file of predictions from elsewhere against a file of gold labels."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, zip_longest

import numpy as np

from corpusmill.classify.conll import Token, numbered_lines, read_conll
from corpusmill.classify.examples import batch_of
from corpusmill.classify.labels import Outputs, Task, is_list, read_gold, spellings
from corpusmill.classify.measures import figures, tally
from corpusmill.corpus.document import Document
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.texts import read_documents
from corpusmill.store.records import Json

log = logging.getLogger("corpusmill")


def compare_tags(files: Sequence[SourceFile], column: str | None, settings: InputSettings) -> Json:
    """The gold file says where sentences end. Words may differ, as systems respell them."""
    gold, guessed = (list(read_conll(file, column, settings)) for file in files)
    tokens: list[list[Token]] = [[t for each in side for t in each] for side in (gold, guessed)]
    if len(tokens[0]) != len(tokens[1]):
        at = next(
            n for n, (a, b) in enumerate(zip_longest(*tokens)) if not (a and b and a.word == b.word)
        )
        places = [f"line {side[at].line}" if at < len(side) else "its end" for side in tokens]
        raise _unequal(files, tokens, "tokens", places)
    apart = [a.line for a, b in zip(*tokens, strict=True) if a.word.lower() != b.word.lower()]
    if 4 * len(apart) > len(tokens[0]):
        log.warning(
            "%d words differ, the first at %s line %d. Are the files in the same order?",
            len(apart),
            files[0].location,
            apart[0],
        )
    for guess in (b for a, b in zip(*tokens, strict=True) if a.tag and not b.tag):
        raise InputError(f"{files[1].location} line {guess.line}: {guess.word[:40]!r} has no tag")
    tagged = np.array([bool(token.tag) for token in tokens[0]], bool)
    if not tagged.any():
        raise InputError(f"no token of {files[0].location} has a tag in that column")
    golds, guesses = ([token.tag for token in compress(side, tagged)] for side in tokens)
    counts = tally("tags", golds, guesses, batch_of(files[0], gold).only(tagged).lengths)
    return figures("tags", counts) | {"unlabelled": len(tagged) - len(golds)}


def compare_labels(
    task: Task, files: Sequence[SourceFile], fields: Sequence[str], settings: InputSettings
) -> Json:
    """Records are paired by id if the files have ids in common, and otherwise in order."""
    settings = replace(settings, text_field=fields[0], columns=tuple(fields))
    sides = [_records(file, fields, settings) for file in files]
    for file, side, other in zip(files, sides, reversed(sides), strict=True):
        while file.format == "lines" and len(side) > len(other) and not side[-1].text:
            side.pop()
    if len(sides[0]) != len(sides[1]):
        at, ids = min(map(len, sides)), {d.id for d in sides[0]} ^ {d.id for d in sides[1]}
        if len(ids) < at:  # they do have ids in common
            at = next(
                n
                for n, pair in enumerate(zip_longest(*sides))
                if None in pair or pair[0].id != pair[1].id
            )
        places = [
            f"position {side[at].position}" if at < len(side) else "its end" for side in sides
        ]
        raise _unequal(files, sides, "records", places)
    sides = _paired(files, sides)

    def cells(document: Document) -> list[str | None]:
        return [document.fields.get(field) for field in fields]

    if task == "classes" and any(is_list(cells(d)[0]) for side in sides for d in side):
        task = "labels"
    golds, guesses = (
        [read_gold(task, cells(d), f"{file.location} at {d.position}") for d in side]
        for file, side in zip(files, sides, strict=True)
    )
    given = [at for at, gold in enumerate(golds) if gold is not None]
    for at in (at for at in given if guesses[at] is None and task != "labels"):
        raise InputError(f"{files[1].location} at {sides[1][at].position}: no {fields[0]!r}")
    if not given:
        raise InputError(f"no record of {files[0].location} has a value in {fields[0]!r}")
    golds, guesses = [golds[at] for at in given], [guesses[at] or frozenset() for at in given]
    if task != "values":
        seen = Counter(golds if task == "classes" else (one for gold in golds for one in gold))
        respelt = Outputs(task, tuple(spellings(seen).values())).respelt
        golds, guesses = list(map(respelt, golds)), list(map(respelt, guesses))
        if task == "classes" and set(golds).isdisjoint(guesses):
            log.warning("the files share no label: %r stands against %r", golds[0], guesses[0])
    unlabelled = len(sides[0]) - len(given)
    return figures(task, tally(task, golds, guesses), fields) | {"unlabelled": unlabelled}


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
    """An id that a reader made of the position says nothing."""
    ids, others = (
        Counter(d.id for d in side if not d.id.endswith(f"{file.name}:{d.position}"))
        for file, side in zip(files, sides, strict=True)
    )
    if not ids & others:
        return sides
    for document in (d for d in sides[0] if ids[d.id] != others[d.id] or not ids[d.id]):
        raise InputError(
            f"{files[0].location} at {document.position}: "
            f"the id {document.id!r} has no partner in {files[1].location}"
        )
    return [sorted(side, key=lambda document: document.id) for side in sides]


def _unequal(
    files: Sequence[SourceFile], sides: Sequence[Sequence[object]], what: str, places: list[str]
) -> InputError:
    return InputError(
        f"{files[0].location} has {len(sides[0]):,} {what}, and {files[1].location} has "
        f"{len(sides[1]):,}. They part at {places[0]} of the first and {places[1]} of the second."
    )
