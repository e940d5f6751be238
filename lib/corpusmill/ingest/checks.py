"""What `verify` holds the documents to."""

from collections.abc import Iterator

from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS, LIVE
from corpusmill.pipeline.stage import Invariant
from corpusmill.store.snapshot import Snapshot


def check_ingest(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("ingest")
    live = sum(int(segment.live().sum()) for segment in segments_with(tables, DOCUMENTS))
    kept = snapshot.manifest("ingest").output.stats["records"]["kept"]
    yield Invariant("live rows and documents kept", live, kept)
    yield Invariant("rows of live and documents", tables[LIVE].rows, tables[DOCUMENTS].rows)
