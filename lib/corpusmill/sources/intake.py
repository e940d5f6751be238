"""What one ingest task does: its splits in; segments, rejects and counts out."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.corpus.document import Document, Kind, Rejected, Skipped
from corpusmill.corpus.segment_writer import DocumentSegments, EdgeSegments
from corpusmill.corpus.tables import REJECTS, SOURCES
from corpusmill.sources.edges import edge_layout, read_edges
from corpusmill.sources.files import EDGE_FORMAT, Split
from corpusmill.sources.formats import read_records
from corpusmill.sources.screening import screen
from corpusmill.sources.settings import InputSettings, LinkSettings
from corpusmill.sources.urls import NO_PAGE, NOT_AN_ID, record_link
from corpusmill.store.manifest import Output
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter, write_table

_REJECTS_HELD = 10_000
_NOTICES = {
    Kind.METADATA: "WAT metadata",
    Kind.GONE: "HTTP status 404 or 410",
    Kind.MOVED: "redirect",
    Kind.DETOUR: "redirect",
}


class Intake:
    """Reads splits that are all of documents, or all of links. `name` is unique to them."""

    def __init__(
        self,
        storage: Storage,
        name: str,
        limit_bytes: int,
        settings: InputSettings,
        links: LinkSettings,
    ) -> None:
        self._storage, self._settings, self._links = storage, settings, links
        self._documents = DocumentSegments(storage, name, limit_bytes, settings.kept_fields)
        self._named = settings.named_parts
        self._edges = EdgeSegments(storage, name, limit_bytes, _fallbacks)
        self._counts: dict[str, Counter[str]] = {
            name: Counter()
            for name in ("rejected", "damaged", "skipped", "remarks", "rows", "fields")
        }

    def run(self, splits: list[Split]) -> Output:
        held: list[tuple[str, int, str]] = []
        with TableWriter(self._storage, REJECTS) as rejects:
            for split in splits:
                of_edges = split.file.format == EDGE_FORMAT
                for reject in self._read_edges(split) if of_edges else self._read_documents(split):
                    what = "links" if of_edges else "records"
                    self._counts["rejected"][what] += 1
                    self._counts["damaged"][what] += reject.damaged_file
                    reason = reject.reason.encode(errors="replace").decode()
                    held.append((split.file.location, reject.position, reason))
                    if len(held) == _REJECTS_HELD:
                        _write_rejects(rejects, held)
            _write_rejects(rejects, held)
        self._documents.flush()
        self._edges.flush()
        self._counts["remarks"][NO_PAGE] += self._edges.dropped
        fallbacks = self._documents.link_fallbacks + self._edges.link_fallbacks
        self._counts["rows"]["link_fallbacks"] = fallbacks
        files = [split.file for split in splits if split.start == 0]
        sources = write_table(
            self._storage,
            SOURCES,
            file=[file.location for file in files],
            format=[file.format for file in files],
            size_bytes=[file.size_bytes for file in files],
            modified_ns=[file.modified_ns for file in files],
        )
        written = [*self._documents.files, *self._edges.files, *rejects.files, *sources]
        return Output(written, {name: dict(+counts) for name, counts in self._counts.items()})

    def _read_edges(self, split: Split) -> Iterator[Rejected]:
        layout = edge_layout(split.file, self._settings, self._links)
        for item in read_edges(split, layout, self._settings):
            if isinstance(item, Rejected):
                yield item
            else:
                self._edges.add(item.data, item.starts, item.ends, item.weights)

    def _read_documents(self, split: Split) -> Iterator[Rejected]:
        for read in read_records(split, self._settings):
            record = screen(read, self._settings) if isinstance(read, Document) else read
            if isinstance(record, Rejected):
                yield record
            elif isinstance(record, Skipped):
                self._counts["skipped"][record.reason] += 1
            else:
                self._count(record)
                self._documents.add(record, split.file.location)

    def _count(self, document: Document) -> None:
        rows = self._counts["rows"]
        if document.kind in _NOTICES:
            self._counts["skipped"][_NOTICES[document.kind]] += 1
        else:
            rows["documents"] += 1
            rows["empty"] += not document.text or document.text.isspace()
            rows["canonical"] += document.canonical is not None
        rows.update(part for part in self._named if getattr(document, part))
        rows["aliased"] += bool(document.alias or document.canonical)
        if document.remarks:
            self._counts["remarks"].update(document.remarks)
        if document.fields:
            self._counts["fields"].update(name for name, value in document.fields.items() if value)


def _write_rejects(writer: TableWriter, held: list[tuple[str, int, str]]) -> None:
    writer.append(
        **{name: [row[at] for row in held] for at, name in enumerate(REJECTS.schema.names)}
    )
    held.clear()


def _fallbacks(names: pa.Array) -> pa.Array:
    """Only distinct names that are URLs go through Python."""
    fallbacks = pa.repeat("", len(names))
    addresses = pc.match_substring_regex(names, NOT_AN_ID)
    links = [record_link(name, "", "", None) for name in names.filter(addresses).to_pylist()]
    found = pa.array([link and link.fallback for link in links], pa.string())
    return pc.replace_with_mask(fallbacks, addresses, found) if links else fallbacks
