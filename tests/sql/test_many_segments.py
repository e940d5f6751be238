"""What a question opens on a root of many segments."""

from collections import Counter

import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import corpusmill
from corpusmill.sql.dataset import CheckedDataset
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import LocalStorage
from corpusmill.store.table import Table, column
from corpusmill.store.writer import write_table
from tests.support.small_roots import Root

SEGMENTS = 40
WORDS = Table(
    "words",
    "Sorted within each part.",
    (column("word", pa.string(), ""), column("count", pa.int32(), "")),
    key=("word",),
    part="segment",
)
WORD, SEGMENT = ds.field("word"), ds.field("segment")


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("many"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corpusmill.ingest.change.segment_bytes", lambda _: 1000)
        records = [{"id": f"d{n}", "text": f"tea {n} " * 200} for n in range(SEGMENTS)]
        root.build({"1.jsonl": records}, spark=False)
        root.write({"2.jsonl": [{"id": "d7", "text": "milk"}]})
        root.refresh(spark=False)
    assert len(root.open().tables()["documents"]["files"]) >= SEGMENTS
    return root.path


@pytest.fixture
def opened(monkeypatch):
    names, reading = set(), LocalStorage.reading
    monkeypatch.setattr(
        LocalStorage, "reading", lambda s, name: names.add(name) or reading(s, name)
    )
    return lambda: Counter(name.split("/")[1] for name in names if name.startswith("tables/"))


def test_a_query_opens_only_the_tables_of_the_views_that_it_names(many, opened):
    assert corpusmill.open(many).sql("SELECT id FROM duplicates").to_pylist() == [{"id": "d7"}]
    assert opened() == {"duplicates": 1}


def test_a_diff_opens_only_the_segments_that_differ(many, opened):
    assert corpusmill.diff(many) == {"added": [], "changed": ["d7"], "removed": []}
    assert opened()["documents"] == 2
    assert len(corpusmill.diff(many, to_snapshot=1)["added"]) == SEGMENTS


def test_a_report_opens_a_sample(many, opened, tmp_path):
    corpusmill.open(many).report(tmp_path / "report.html")
    assert 16 <= opened()["documents"] <= 32


@pytest.mark.parametrize(
    ("condition", "words", "files"),
    [
        (WORD == "d", "d", 1),
        (WORD == "cc", "", 1),
        (WORD > "f", "", 0),
        ((WORD >= "b") & (WORD <= "c"), "bc", 2),
        (WORD.isin(["a", "f"]), "af", 3),
        (SEGMENT == "s2", "ef", 1),
        ((SEGMENT == "s0") | (WORD == "f"), "abf", 2),
        ((SEGMENT != "s0") & (ds.field("count") == 2), "df", 2),
    ],
    ids=str,
)
def test_a_scan_leaves_files_shut_that_cannot_match(storage, opened, condition, words, files):
    stored = [
        file
        for number, own in enumerate(["ab", "cd", "ef"])
        for file in write_table(storage, WORDS, f"s{number}", word=list(own), count=[1, 2])
    ]
    dataset = CheckedDataset(StoredTable(storage, WORDS, tuple(stored)))
    rows = dataset.scanner(["word"], condition).to_reader().read_all()
    assert "".join(rows["word"].to_pylist()) == words
    assert opened()["words"] <= files + 1  # the first gives the schema
