"""JSON, CSV, TSV, Parquet and text: the formats whose records have named fields, or none."""

import gzip
import json
import time

import pytest

from corpusmill.errors import InputError
from tests.ingest.outcomes import outcomes

ROWS = [{"id": "007", "text": "café, hot"}, {"id": 9223372036854775808, "text": "tea"}]
CLEAN = {
    "a.csv": 'id,text\n007,"café, hot"\n9223372036854775808,tea\n',
    "a.tsv": "id\ttext\n007\tcafé, hot\n9223372036854775808\ttea\n",
    "a.jsonl": "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS),
    "a.json": json.dumps(ROWS, indent=1, ensure_ascii=False),
    "wrapped.json": json.dumps({"count": 2, "data": ROWS}, indent=1, ensure_ascii=False),
    "a.trec": "".join(
        f"<DOC>\n<DOCNO> {row['id']} </DOCNO>\n<TEXT>{row['text']}</TEXT>\n</DOC>\n" for row in ROWS
    ),
    "a.all": "".join(f".I {row['id']}\n.W\n{row['text']}\n" for row in ROWS),
}
EXPECTED = [(str(row["id"]), row["text"]) for row in ROWS]


def pairs(records):
    return [(record.id, record.text) for record in records]


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_marks_and_line_ends(read, name, mark, line_end):
    assert pairs(read(name, mark + CLEAN[name].replace("\n", line_end))) == EXPECTED


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_gives_the_encoding(read, name, encoding):
    content = ("\ufeff" + CLEAN[name]).encode(encoding)
    assert pairs(read(name, content)) == EXPECTED
    assert pairs(read(name, content, encoding="cp1252")) == EXPECTED
    assert pairs(read(f"{name}.gz", gzip.compress(content))) == EXPECTED
    assert encoding in read(name, content[:-1])[-1].reason


def test_utf32_is_not_taken_for_utf16(read):
    content = ("\ufeff" + CLEAN["a.csv"]).encode("utf-32-le")
    with pytest.raises(InputError, match="UTF-32"):
        read("a.csv", content)
    assert pairs(read("a.csv", content, encoding="utf-32")) == EXPECTED


@pytest.mark.parametrize("format", ["text", "lines"])
def test_plain_text_with_a_mark(read, format):
    assert outcomes(read("a.txt", "green tea".encode("utf-16"), format)) == ["green tea"]


@pytest.mark.parametrize("name", CLEAN)
def test_other_encodings_need_the_setting(read, name):
    with pytest.raises(InputError, match=r"input\.encoding=utf-16-le\."):
        read(name, CLEAN[name].encode("utf-16-le"), None if name != "a.all" else "smart")
    assert "input.encoding" in read(name, CLEAN[name].encode("cp1252"))[0].reason
    for encoding in ("utf-16", "cp1252"):
        assert pairs(read(name, CLEAN[name].encode(encoding), encoding=encoding)) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_ascii_in_utf16_is_not_taken_for_utf8(read, encoding):
    content = "green tea".encode(encoding)
    assert "input.encoding" in read("a.txt", content)[0].reason
    with pytest.raises(InputError, match=f"input.encoding={encoding}"):
        read("a.txt", content, "lines")
    assert outcomes(read("a.txt", content, encoding=encoding)) == ["green tea"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.json", "a.trec", "a.all"])
def test_oversized_record_costs_only_itself(read, name):
    first, second = read(name, CLEAN[name].replace("hot", "hot " * 999), max_record_size="1KB")
    assert "input.max_record_size" in first.reason
    assert second.text == "tea"


@pytest.mark.parametrize(
    "content",
    [
        "ID; Text \n007;café, hot\n9223372036854775808;tea",
        "Text\n\n" + CLEAN["a.csv"] + ",\n\n",
        "Export,\n" + CLEAN["a.csv"].replace("\n9", "\nid,text\n9"),
    ],
)
def test_spreadsheet_habits(read, content):
    assert pairs(read("a.csv", content)) == EXPECTED


def test_data_is_not_taken_for_the_header(read):
    assert outcomes(read("a.csv", "key,text\n1,a\ntitle,body\n")) == ["a", "body"]
    bare = "1,hello\n2,content\n3,more\n"
    assert ["input.header" in record.reason for record in read("a.csv", bare)] == [True] * 3
    assert outcomes(read("a.csv", bare, header=("id", "text"))) == ["hello", "content", "more"]


def test_stray_quote_costs_its_own_line(read):
    records = read("a.csv", 'id,text\n1,"open\n2,5" disk\n3,"two\nlines"\n4,a,b\n')
    assert outcomes(records) == ["rejected at 2", '5" disk', "two\nlines", "rejected at 6"]
    assert outcomes(read("a.tsv", 'id\ttext\n1\t"open\n2\tshut"\n')) == ['"open', 'shut"']


def test_many_stray_quotes_take_linear_time(read):
    started = time.process_time()
    assert len(read("a.csv", "id,text\n" + '1,a","b\n' * 5000)) == 5000
    assert time.process_time() - started < 5


@pytest.mark.parametrize("cell", ["a|b", "a b", '"a, b"', "\"['a', 'b']\"", '"[""a"", ""b""]"'])
def test_links_in_a_cell(read, cell):
    (document,) = read("a.csv", f"text,links\nx,{cell}\n")
    assert [link.target for link in document.links] == ["a", "b"]


def test_dotted_paths(read):
    row = {"meta": {"key": 1, "by": [{"name": "A"}, {"name": "B"}]}, "body": {"parts": ["x", "y"]}}
    named = {"id_field": "meta.key", "text_field": "body.parts", "columns": ("meta.by.name",)}
    (document,) = read("a.jsonl", json.dumps(row), **named)
    assert (document.id, document.text) == ("1", "x\n\ny")
    assert document.fields == {"meta.by.name": ["A", "B"]}
    assert "body.parts" in read("a.jsonl", json.dumps(row), text_field="parts")[0].reason


@pytest.mark.parametrize("depth", [900, 20_000])
def test_json_nesting_is_limited(read, depth):
    deep, plain = read(
        "a.jsonl", f'{{"text": "a", "x": {"[" * depth}{"]" * depth}}}\n{{"text": null}}'
    )
    assert "input.max_nesting" in deep.reason
    assert (plain.id, plain.text) == ("a.jsonl:2", "")


def test_wrong_format_is_pointed_out(read):
    assert "--format json" in read("a.jsonl", CLEAN["a.json"])[0].reason
    assert "--format trec" in read("a.txt", CLEAN["a.trec"])[0].remarks[0]


def test_long_word_is_rejected(read):
    records = read("a.txt", f"{'a' * 50} b\n{'a' * 51}\n{'北' * 99}", "lines", max_token_length=50)
    assert outcomes(records)[1:] == ["rejected at 2", "北" * 99]
    assert "input.max_token_length" in records[1].reason


def test_languages(read):
    content = (
        "The weather was fine, and so we went for a long walk by the river with the children.\n"
        "Das Wetter war schön, und so gingen wir mit den Kindern lange am Fluss spazieren.\ntea\n"
    )
    languages = [record.language for record in read("a.txt", content, "lines")]
    assert languages == ["en", "de", "unknown"]
    kept = outcomes(read("a.txt", content, "lines", languages=("de", "unknown")))
    assert kept == ["skipped", *content.splitlines()[1:]]
