import numpy as np
import pyarrow as pa
import pytest

from corpusmill.ingest.files import numbered_files
from corpusmill.ingest.files.numbered_files import NumberedFiles

LOCATIONS = ["b", "d", "f", "h", "j", "é", "\U0001f600"]


@pytest.fixture
def files(storage, monkeypatch):
    monkeypatch.setattr(numbered_files, "_PAGE_ROWS", 3)
    return NumberedFiles.of(storage, pa.table({"location": LOCATIONS[::-1], "size": range(7)}))


def test_files_are_numbered_by_location_and_any_other_comes_last(files):
    asked = pa.chunked_array([["\U0001f600", "a", None], ["d", "g", "h", "d"]])
    assert files.numbers(asked).tolist() == [6, 7, 7, 1, 7, 3, 1]
    assert files.take(np.array([6, -1, 0, 7, 6]))["size"].to_pylist() == [0, None, 6, None, 0]


def test_only_the_pages_that_are_needed_are_read(files, storage):
    for page in (files.pages[0], files.pages[2]):
        storage.delete(page.name)
    assert files.numbers(pa.array(["é", "h"])).tolist() == [5, 3]
    assert files.take(np.array([4]))["location"].to_pylist() == ["j"]


def test_a_list_of_no_files(storage):
    files = NumberedFiles.of(storage, pa.table({"location": pa.array([], pa.string())}))
    assert files.numbers(pa.array(["a"])).tolist() == [0]
    assert files.take(np.array([0]))["location"].to_pylist() == [None]
