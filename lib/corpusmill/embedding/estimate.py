"""What a dry run says of embedding: its time, from a few documents, and its space."""

import time

from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.embedding.encoder import Encoder
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.source import find_source
from corpusmill.engine.shuffle import spread
from corpusmill.ingest.build_input import IngestInput
from corpusmill.ingest.files.source_file import EDGE_FORMAT
from corpusmill.ingest.sampling import sample_documents
from corpusmill.ingest.settings import InputSettings
from corpusmill.pipeline.resolve import ResolvedBuild
from corpusmill.store.records import Json

_TIMED_DOCUMENTS = 48


def embedding_cost(build: ResolvedBuild) -> Json:
    """Time a sample on one core, and scale it to the documents that lack these embeddings."""
    assert isinstance(build.input, IngestInput)
    change = build.input.change
    previous = build.previous
    source = find_source(build.settings[EmbedSettings])
    files = [file for file in change.to_read if file.format != EDGE_FORMAT]
    sample = sample_documents(files, build.settings[InputSettings])
    texts = [f"{d.title}\n\n{d.text}" for d in sample.items]
    count = len(texts) * sample.scale(files)
    if previous and change.base:
        stored = previous.tables("ingest")[DOCUMENTS]
        done = (
            "embed" in previous.stages
            and previous.manifest("embed").cache_key["encoder"] == source.metadata
        )
        count += stored.rows - (previous.tables("embed", "ingest")[DOCUMENTS].rows if done else 0)
        texts = texts or stored.slice(0, DOCUMENTS.group_rows, ["text"])[0].to_pylist()
    encoder = Encoder(source.contents(), source.metadata, 1)
    timed = spread(texts, _TIMED_DOCUMENTS)
    encoder.query("The first call is slower.")
    started = time.process_time()
    vectors = encoder.documents([text.encode(errors="replace").decode() for text in timed]).vectors
    seconds = time.process_time() - started
    scale = count / max(len(timed), 1)
    return {
        "bytes": round(vectors.nbytes * scale),
        "scratch_bytes": 0,
        "documents": round(count),
        "core_seconds": round(seconds * scale, 1),
    }
