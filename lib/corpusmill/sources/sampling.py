"""A few documents of some input files, and a rough count of them all, for estimates."""

from corpusmill.corpus.document import Document
from corpusmill.sources.files import EDGE_FORMAT, SourceFile, Split
from corpusmill.sources.formats import read_records
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.splits import work_bytes

_FILES, _BYTES_OF_EACH = 16, 8 << 20


def sample_documents(
    files: list[SourceFile], settings: InputSettings
) -> tuple[list[Document], float]:
    """The start of some files, and how many times as much there is in all."""
    files = [file for file in files if file.format != EDGE_FORMAT]
    sampled = files[:: max(-(-len(files) // _FILES), 1)]
    documents, covered = [], 0.0
    for file in sampled:
        size, share = 0, 1.0
        for record in read_records(Split(file), settings):
            if isinstance(record, Document):
                documents.append(record)
                size += len(record.text) + len(record.title) + len(record.id)
            if size * len(sampled) > _BYTES_OF_EACH:
                share = min(size / work_bytes(file, file.size_bytes), 1)
                break
        covered += share * file.size_bytes
    return documents, sum(file.size_bytes for file in files) / max(covered, 1)
