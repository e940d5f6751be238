"""What one ingest task does: its splits in; segments, rejects and counts out."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from corpusmill.corpus.document import Document, Kind, Rejected, Skipped
from corpusmill.corpus.tables import REJECTS
from corpusmill.ingest.document_segments import DocumentSegments
from corpusmill.ingest.edge_segments import EdgeSegments
from corpusmill.ingest.files.source_file import EDGE_FORMAT, Split
from corpusmill.ingest.files.streams import open_each
from corpusmill.ingest.formats.edges import edges_in, layout_for
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.formats.records import records_in
from corpusmill.ingest.link_columns import LinkColumns
from corpusmill.ingest.sampling import first_records
from corpusmill.ingest.screening import screen
from corpusmill.ingest.settings import InputSettings, LinkSettings
from corpusmill.ingest.web.urls import NO_PAGE
from corpusmill.pipeline.settings import Settings
from corpusmill.store.manifest import Output
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter

REVISITS = "revisit record"

_REJECTS_HELD = 10_000
_NOTICES = {
    Kind.METADATA: "WAT metadata",
    Kind.GONE: "HTTP status 404 or 410",
    Kind.MOVED: "redirect",
    Kind.DETOUR: "redirect",
    Kind.WITHHELD: "HTTP status 451",
    Kind.NOINDEX: "noindex",
    Kind.REVISIT: REVISITS,
}


class SplitReader:
    """Reads splits that are all of documents, or all of links. `name` is unique to them."""

    def __init__(self, storage: Storage, name: str, limit_bytes: int, settings: Settings) -> None:
        self._storage = storage
        self._settings, self._links = settings[InputSettings], settings[LinkSettings]
        self._documents = DocumentSegments(storage, name, limit_bytes, self._settings)
        self._named, self._named_fields = self._settings.named_parts, self._settings.named_fields
        self._edges = EdgeSegments(storage, name, limit_bytes)
        self._counts = Counter[str]()
        """The counts of the file that is being read, by `group/name`."""

    def run(self, splits: list[Split]) -> Output:
        """The statistics say what the splits gave, and from which edge file each segment comes.

        `counts` has a length and the counts for each run of splits that gave the same.
        """
        held: list[tuple[str, int, str]] = []
        by_split: list[dict[str, int]] = []
        edge_files: dict[str, str] = {}
        with TableWriter(self._storage, REJECTS) as rejects:
            for reading in open_each(splits, self._settings):
                location = reading.split.file.location
                self._counts.clear()
                written = len(self._edges.files)
                what = "links" if reading.split.file.format == EDGE_FORMAT else "records"
                read = self._read_edges if what == "links" else self._read_documents
                for reject in read(reading):
                    self._counts[f"rejected/{what}"] += 1
                    self._counts[f"damaged/{what}"] += reject.damaged_file
                    reason = reject.reason.encode(errors="replace").decode()
                    held.append((location, reject.position, reason))
                    if len(held) == _REJECTS_HELD:
                        _write_rejects(rejects, held)
                edge_files |= {file.part: location for file in self._edges.files[written:]}
                by_split.append({name: count for name, count in self._counts.items() if count})
            _write_rejects(rejects, held)
        self._documents.flush()
        runs = [(len(list(same)), counts) for counts, same in groupby(by_split)]
        stats = {"counts": runs, "edge_files": edge_files}
        return Output([*self._documents.files, *self._edges.files, *rejects.files], stats)

    def _read_edges(self, reading: Reading) -> Iterator[Rejected]:
        layout = layout_for(reading.split, self._settings, self._links)
        for item in edges_in(reading, layout):
            if isinstance(item, Rejected):
                yield item
            else:
                self._edges.add(item.data, item.starts, item.ends, item.weights)
        # No segment holds links of two files, so that a refresh can replace those of one.
        self._edges.flush()
        self._counts[f"remarks/{NO_PAGE}"] += self._edges.counts.pop("dropped", 0)
        self._counts.update({f"rows/{name}": count for name, count in self._edges.counts.items()})
        self._edges.counts.clear()

    def _read_documents(self, reading: Reading) -> Iterator[Rejected]:
        split, records = reading.split, records_in(reading)
        for read in first_records(records, split.head_bytes) if split.head_bytes else records:
            record = screen(read, self._settings) if isinstance(read, Document) else read
            if isinstance(record, Rejected):
                yield record
            elif isinstance(record, Skipped):
                self._counts[f"skipped/{record.reason}"] += 1
                if record.notice:
                    self._documents.add(record.notice, split.file.location)
            else:
                self._count(record)
                self._documents.add(record, split.file.location)

    def _count(self, document: Document) -> None:
        counts = self._counts
        if document.kind in _NOTICES:
            counts[f"skipped/{_NOTICES[document.kind]}"] += 1
            counts["rows/revisits"] += document.kind == Kind.REVISIT
        else:
            counts["rows/documents"] += 1
            counts["rows/empty"] += not document.text or document.text.isspace()
            counts["rows/canonical"] += document.canonical is not None
        counts["rows/with fields"] += bool(document.fields or document.table_row)
        counts["rows/aliased"] += bool(document.alias or document.canonical)
        if document.links:
            counts["rows/link_fallbacks"] += any(LinkColumns.of(document.links).fallbacks)
        for part in self._named:
            counts[f"rows/{part}"] += _has_part(document, part)
        for name in self._named_fields:
            counts[f"fields/{name}"] += _has(document, name)
        for remark in document.remarks:
            counts[f"remarks/{remark}"] += 1


def _has_part(document: Document, part: str) -> bool:
    return bool(document.declared_language if part == "language" else getattr(document, part))


def _has(document: Document, field: str) -> bool:
    return document.fields.get(field) not in (None, "")


def _write_rejects(writer: TableWriter, held: list[tuple[str, int, str]]) -> None:
    files, positions, reasons = ([row[at] for row in held] for at in range(3))
    writer.append(file=files, position=positions, reason=reasons)
    held.clear()
