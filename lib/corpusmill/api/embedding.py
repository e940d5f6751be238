"""The embeddings of a root as a file. Dense search is a model of `search`."""

from corpusmill.api.root import OpenRoot
from corpusmill.corpus.kept import kept_tables
from corpusmill.io.exports import write_export
from corpusmill.store.records import Json


def export_embeddings(root: OpenRoot, location: str) -> Json:
    from corpusmill.embedding.export import embeddings_format

    snapshot = root.snapshot()
    snapshot.require_current("embed", "an export")
    format, counts = embeddings_format(kept_tables(snapshot, "embed", "ingest"))
    return {"bytes": write_export(format, location, root.endpoint), **counts}
