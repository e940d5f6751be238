"""What one ingest task does: its splits in; segments, rejects and counts out."""

from collections import Counter

from corpusmill.corpus.document import Document, Rejected
from corpusmill.corpus.segment_writer import SegmentWriter
from corpusmill.corpus.tables import REJECTS, SOURCES
from corpusmill.sources.edges import Edges, edge_layout, read_edges
from corpusmill.sources.files import EDGE_FORMAT, Split
from corpusmill.sources.formats import read_records
from corpusmill.sources.settings import InputSettings, LinkSettings
from corpusmill.store.manifest import Output
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter, write_table

_REJECTS_HELD = 10_000


def take_in(
    storage: Storage,
    splits: list[Split],
    segments: SegmentWriter,
    settings: InputSettings,
    links: LinkSettings,
) -> Output:
    counts: Counter[str] = Counter()
    held: list[tuple[str, int, str]] = []
    with TableWriter(storage, REJECTS) as rejects:

        def write_rejects() -> None:
            rejects.append(
                **{n: [row[at] for row in held] for at, n in enumerate(REJECTS.schema.names)}
            )
            held.clear()

        for split in splits:
            of_edges = split.file.format == EDGE_FORMAT
            for item in (
                read_edges(split, edge_layout(split.file, settings, links), settings)
                if of_edges
                else read_records(split, settings)
            ):
                if isinstance(item, Document):
                    segments.add_document(item, split.file.location)
                    counts["empty"] += not item.text or item.text.isspace()
                elif isinstance(item, Edges):
                    segments.add_edges(item.data, item.starts, item.ends)
                elif isinstance(item, Rejected):
                    what = "links" if of_edges else "records"
                    counts[f"rejected_{what}"] += 1
                    counts[f"damaged_{what}"] += item.damaged_file
                    reason = item.reason.encode(errors="replace").decode()
                    held.append((split.file.location, item.position, reason))
                    if len(held) == _REJECTS_HELD:
                        write_rejects()
        write_rejects()
    segments.flush()
    files = [split.file for split in splits if split.start == 0]
    sources = write_table(
        storage,
        SOURCES,
        file=[file.location for file in files],
        format=[file.format for file in files],
        size_bytes=[file.size_bytes for file in files],
        modified_ns=[file.modified_ns for file in files],
    )
    return Output([*segments.files, *rejects.files, *sources], dict(counts))
