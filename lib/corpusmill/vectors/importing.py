"""Making a model folder from a file of word vectors."""

import logging
from contextlib import suppress
from dataclasses import asdict
from itertools import islice

import numpy as np

from corpusmill.arrays import Array, to_lists
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.texts import opened
from corpusmill.io.outputs import failures_of_writing
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter
from corpusmill.text.settings import TextSettings
from corpusmill.vectors.keyed_vectors import MODEL_FOLDER
from corpusmill.vectors.tables import IMPORTED
from corpusmill.vectors.word2vec_format import read_vectors

log = logging.getLogger("corpusmill")


def import_file(source: SourceFile, folder: Storage, text: TextSettings) -> Json:
    """A word that is listed again keeps its first vector. A failure leaves no files behind."""
    work = folder.within(WORK_FOLDER)
    seen: set[str] = set()
    listed = dimensions = 0
    try:
        with (
            failures_of_writing(folder.location),
            opened(source) as stream,
            TableWriter(work, IMPORTED) as writer,
        ):
            rows = read_vectors(stream, source.location)
            while batch := list(islice(rows, IMPORTED.group_rows)):
                listed += len(batch)
                dimensions = len(batch[0][1])
                new: dict[str, Array] = {}
                for word, vector in batch:
                    if word not in seen:
                        new.setdefault(word, vector)
                matrix = np.array(list(new.values())).reshape(-1, dimensions)
                ranks = len(seen) + np.arange(len(new))
                writer.append(word=list(new), rank=ranks, vector=to_lists(matrix))
                seen.update(new)
        if not seen:
            raise InputError(f"{source.location} holds no vector")
    except BaseException:
        with suppress(OSError):
            work.delete_folder("")
        raise
    MODEL_FOLDER.publish(work, folder, Output(writer.files), asdict(text))
    work.delete_folder("")
    if listed > len(seen):
        log.warning("%d words are listed again, and keep their first vector", listed - len(seen))
    return {"output": folder.location, "words": len(seen), "dimensions": dimensions}
