import pytest

from corpusmill.corpus.document import Document
from corpusmill.sources.files import Split
from corpusmill.sources.formats import read_records
from corpusmill.sources.listing import list_sources
from corpusmill.sources.screening import screen
from corpusmill.sources.settings import InputSettings


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def read(write):
    """The records of one file, as a task sees them."""

    def read(name, content, format=None, **given):
        settings = InputSettings(**given)
        (file,) = list_sources([write(name, content)], [], format).files
        records = read_records(Split(file), settings)
        return [screen(r, settings) if isinstance(r, Document) else r for r in records]

    return read
