"""The documents that differ between two snapshots. Only segments that differ are read."""

from collections.abc import Iterator

import pyarrow as pa

from corpusmill.arrays import to_arrow
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS, LIVE
from corpusmill.pipeline.views import Decoded
from corpusmill.sql.diff_files import KINDS
from corpusmill.sql.duck import batches_of, connected
from corpusmill.store.manifest import content_fingerprint
from corpusmill.store.snapshot import Snapshot

_SCHEMA = pa.schema(
    {"id": pa.string(), "digest": pa.int64(), "title": pa.string(), "is_shown": pa.bool_()}
)
_QUERY = """
    SELECT CASE WHEN a.id IS NULL THEN 0 WHEN b.id IS NULL THEN 2 ELSE 1 END AS kind,
        coalesce(a.id, b.id) AS id
    FROM earlier a FULL JOIN later b ON a.id = b.id
    WHERE b.id IS NULL
        OR b.is_shown AND (a.id IS NULL OR a.digest <> b.digest OR a.title <> b.title)
    ORDER BY 1, 2
"""


def changes(earlier: Snapshot | None, later: Snapshot) -> Iterator[tuple[str, str]]:
    """Each kind of change with an id, in the order of both.

    A blocked document is never added or changed. It is removed, so that a follower drops it too.
    """
    sides = {"earlier": _segments(earlier), "later": _segments(later)}
    shared = sides["earlier"].keys() & sides["later"].keys()
    with connected() as connection:
        for name, segments in sides.items():
            own = [segment for content, segment in segments.items() if content not in shared]
            connection.register(name, Decoded(_SCHEMA, own, _live_rows))
        for rows in batches_of(connection, connection.sql(_QUERY)):
            for kind, id in zip(*rows.to_pydict().values(), strict=True):
                yield KINDS[kind], id


def _segments(snapshot: Snapshot | None) -> dict[str, Segment]:
    segments = segments_with(snapshot.tables("ingest"), DOCUMENTS) if snapshot else []
    return {content_fingerprint(s[DOCUMENTS].files + s[LIVE].files): s for s in segments}


def _live_rows(segment: Segment) -> pa.Table:
    """A title counts apart from the digest, since a WAT record may have given it."""
    rows = segment[DOCUMENTS].read(["id", "digest", "title"])
    rows = rows.append_column("is_shown", to_arrow(segment.live()))
    return rows.filter(to_arrow(segment.unmasked().live()))
