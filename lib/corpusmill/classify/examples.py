"""Labelled examples in batches, from segments, from corpus files and from CoNLL files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
import pyarrow as pa
import xxhash

from corpusmill.arrays import Array, to_arrow
from corpusmill.classify.conll import Sentence, read_conll
from corpusmill.classify.features import Inputs
from corpusmill.classify.labels import Gold, Task, read_gold
from corpusmill.classify.token_features import Sentences
from corpusmill.corpus.fields.catalog import Field, fields_of, find_text_field
from corpusmill.corpus.fields.json_values import as_text
from corpusmill.corpus.fields.reader import live_documents
from corpusmill.corpus.segments import Segment, full_texts
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.texts import read_documents
from corpusmill.store.snapshot import Snapshot

_BATCH_SIZE = 2000


@dataclass(frozen=True)
class Batch:
    inputs: Inputs
    cells: list[tuple[str | None, ...]]
    """For each example, its label fields."""
    places: list[str]
    """For each example, where it stands in its file, for messages."""
    keys: list[str]
    """What decides whether it is held out: its id, or its sentence's place."""

    @property
    def lengths(self) -> Array | None:
        """For tokens, the lengths of the runs that an entity cannot cross."""
        return self.inputs.runs() if isinstance(self.inputs, Sentences) else None

    def golds(self, task: Task) -> list[Gold]:
        return [read_gold(task, *each) for each in zip(self.cells, self.places, strict=True)]

    def held_out(self, fraction: float, seed: int) -> Array:
        hashes = [xxhash.xxh3_64_intdigest(key.encode(), seed) for key in self.keys]
        return np.array(hashes, np.uint64) < fraction * 2.0**64

    def only(self, kept: Array) -> "Batch":
        if isinstance(self.inputs, Sentences):
            inputs: Inputs = self.inputs.only(kept)
        else:
            inputs = self.inputs.filter(to_arrow(kept))
        mask = kept.tolist()
        places, keys = list(compress(self.places, mask)), list(compress(self.keys, mask))
        return Batch(inputs, list(compress(self.cells, mask)), places, keys)


def label_fields(snapshot: Snapshot, names: Sequence[str]) -> list[Field]:
    catalog, found = fields_of(snapshot), []
    for name in names:
        if (field := find_text_field(catalog, name)) is None:
            raise InputError(f"the root has no {name!r}. Build it with input.columns='*,{name}'.")
        found.append(field)
    return found


def segment_batches(fields: Sequence[Field], segment: Segment) -> Iterator[Batch]:
    columns = [field.column for field in fields]
    names = dict.fromkeys(["id", "title", "text", "file", "position", *columns])
    rows = live_documents(segment, fields, list(names))
    cells = list(zip(*(rows[name].to_pylist() for name in columns), strict=True))
    files, positions = (rows[name].to_pylist() for name in ("file", "position"))
    places = [f"{file} at {position}" for file, position in zip(files, positions, strict=True)]
    yield Batch(full_texts(rows), cells, places, rows["id"].to_pylist())


def file_batches(
    fields: Sequence[str], settings: InputSettings, file: SourceFile
) -> Iterator[Batch]:
    documents = read_documents(file, settings)
    while chunk := list(islice(documents, _BATCH_SIZE)):
        texts = [f"{d.title}\n\n{d.text}".encode(errors="replace") for d in chunk]
        cells = [tuple(as_text(d.fields.get(field)) for field in fields) for d in chunk]
        places = [f"{file.location} at {d.position}" for d in chunk]
        yield Batch(pa.array(texts, pa.string()), cells, places, [d.id for d in chunk])


def conll_batches(column: str | None, settings: InputSettings, file: SourceFile) -> Iterator[Batch]:
    sentences = read_conll(file, column, settings)
    while chunk := list(islice(sentences, _BATCH_SIZE)):
        yield batch_of(file, chunk)


def batch_of(file: SourceFile, sentences: list[Sentence]) -> Batch:
    tokens = [token for sentence in sentences for token in sentence]
    words = pa.array([token.word for token in tokens], pa.string())
    return Batch(
        Sentences(words, np.array(list(map(len, sentences)))),
        [(token.tag,) for token in tokens],
        [f"{file.location} line {token.line}" for token in tokens],
        [f"{file.name}:{sentence[0].line}" for sentence in sentences for _ in sentence],
    )
