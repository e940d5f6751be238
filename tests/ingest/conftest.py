import pytest

from corpusmill.corpus.document import Document
from corpusmill.ingest.files.listing import list_sources
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.formats.records import read_records
from corpusmill.ingest.screening import screen
from corpusmill.ingest.settings import InputSettings


@pytest.fixture
def read(write):
    """The records of one file, as a task sees them."""

    def read(name, content, format=None, **given):
        settings = InputSettings(**given)
        (file,) = list_sources([write(name, content)], [], format).files
        records = read_records(Split(file), settings)
        return [screen(r, settings) if isinstance(r, Document) else r for r in records]

    return read
