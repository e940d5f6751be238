"""CSV and TSV as Spark, pandas and the csv module write them."""

import csv
import io
import random

import pandas as pd
import pytest

from corpusmill.ingest.formats.fields import FieldReader

NAMES = ["id", "text", "note"]
AWKWARD = [
    'He said "yes", then left',
    r"He said \"yes\", then left",
    "C:\\dir\\",
    "a, b\\",
    r"\\host\share",
    r"a, \\host",
    'two\n\n"lines"',
    '"',
    '","',
    "",
]


def random_rows(seed, count=300):
    chance = random.Random(seed)
    pieces = ["tea", "é", '"', "\\", ",", ";", "\n", " "]

    def cell():
        return "".join(chance.choices(pieces, k=chance.randrange(7))).strip()

    return [(str(number), cell(), cell()) for number in range(count)]


ROWS = [*((f"a{at}", text, text) for at, text in enumerate(AWKWARD)), *random_rows(0)]


@pytest.fixture
def records(read, monkeypatch):
    """The records that the reader hands on, before they become documents."""

    def records(name, content, **settings):
        found = []

        def document(self, position, record, fields):
            assert tuple(record) == fields.names
            found.append(record)
            return make(self, position, record, fields)

        with monkeypatch.context() as patch:
            patch.setattr(FieldReader, "document", document)
            assert len(read(name, content, **settings)) == len(found)
        return found

    make = FieldReader.document
    return records


def as_records(rows):
    return [{name: cell or None for name, cell in zip(NAMES, row, strict=True)} for row in rows]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_written_by_pandas(records, separator, encoding):
    content = pd.DataFrame(ROWS, columns=NAMES).to_csv(sep=separator)
    assert records("a.csv", content.encode(encoding)) == as_records(ROWS)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_random_rows_come_back(records, quoting):
    """Small files leave the least evidence of how they are escaped."""
    for seed in range(150):
        rows, content = random_rows(seed, 1 + seed % 5), io.StringIO()
        csv.writer(content, quoting=quoting).writerows([NAMES, *rows])
        assert records("a.csv", content.getvalue()) == as_records(rows), seed


@pytest.mark.spark
@pytest.mark.parametrize(
    "options", [{}, {"sep": "\t"}, {"quoteAll": True}, {"escape": '"'}, {"header": False}], ids=str
)
def test_written_by_spark(records, spark, tmp_path, options):
    frame = spark.createDataFrame(ROWS, NAMES).coalesce(1)
    frame.write.csv(str(tmp_path / "out"), **{"header": True} | options)
    (part,) = (tmp_path / "out").glob("part-*.csv")
    settings = {"header": tuple(NAMES)} if "header" in options else {}
    for name in (part.name, "renamed.csv"):
        assert records(name, part.read_bytes(), **settings) == as_records(ROWS)


def test_where_the_content_fits_both_rules_the_name_decides(read):
    content = 'id,text\n1,"a, C:\\\\b"\n'
    assert read("part-00000-3f2a-c000.csv", content)[0].text == r"a, C:\b"
    assert read("a.csv", content)[0].text == r"a, C:\\b"


def test_no_cell_under_a_heading_is_lost(records):
    assert records("a.csv", ",text,tag, ,tag,tag_2,tag\n0,tea,a,x,,007,c\n1,milk\n") == [
        {"text": "tea", "tag": "a", "tag_3": None, "tag_2": "007", "tag_4": "c"},
        {"text": "milk", "tag": None, "tag_3": None, "tag_2": None, "tag_4": None},
    ]


@pytest.mark.parametrize(
    "content",
    [
        '```csv\nid,text\n1,"a, b"\n2,c\n```\n',
        '\ufeffid,text\n1,"a, b"\n\ufeffid,text\n2,c\n',
        '"id" , "text"\n"1"  , "a, b" \n"2"  , "c"\n',
    ],
)
def test_pasted_joined_and_aligned_files(records, content):
    assert records("a.csv", content) == [{"id": "1", "text": "a, b"}, {"id": "2", "text": "c"}]
