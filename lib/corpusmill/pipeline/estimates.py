"""What a dry run can say of the cost of a stage."""

import time

from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.embedding.encoder import Encoder
from corpusmill.embedding.source import find_source
from corpusmill.pipeline.request import Request
from corpusmill.sources.sampling import sample_documents
from corpusmill.spark.shuffle import spread
from corpusmill.store.records import Json

_TIMED_DOCUMENTS = 48


def embedding_cost(request: Request) -> Json:
    """The documents of new files, and of the root unless it has these embeddings, on one core."""
    source, previous = find_source(request.settings.embed), request.previous
    documents, scale = sample_documents(request.change.to_read, request.settings.input)
    texts, count = [f"{d.title}\n\n{d.text}" for d in documents], len(documents) * scale
    if previous and request.change.base:
        stored = previous.tables("ingest")[DOCUMENTS]
        done = (
            "embed" in previous.stages
            and previous.manifest("embed").recipe["encoder"] == source.facts
        )
        count += stored.rows - (previous.tables("embed", "ingest")[DOCUMENTS].rows if done else 0)
        texts = texts or stored.slice(0, DOCUMENTS.group_rows, ["text"])[0].to_pylist()
    encoder, some = Encoder(source.contents(), source.facts, 1), spread(texts, _TIMED_DOCUMENTS)
    encoder.query("The first call is slower.")
    started = time.process_time()
    encoder.documents([text.encode(errors="replace").decode() for text in some])
    seconds = (time.process_time() - started) / max(len(some), 1) * count
    return {"documents": round(count), "core_seconds": round(seconds, 1)}
