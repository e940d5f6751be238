"""The languages of a root's documents: detected, declared, filtered and exported."""

import os

import pandas as pd
import pytest

import corpusmill
from tests.support import crawls
from tests.support.prose import PROSE
from tests.support.random_records import read_export
from tests.support.roots import stage_stats

FROM_FIELD = {"input.language_field": "lang"}


def column(root, name):
    rows = root.open().view("documents")
    return dict(zip(rows["id"].to_pylist(), rows[name].to_pylist(), strict=True))


def warnings(root):
    return " ".join(root.open().status()["stages"]["ingest"]["warnings"])


def test_a_record_keeps_its_own_fields_through_an_export(root, tmp_path):
    record = {"id": "a", "text": PROSE["de"], "language": "en", "language_score": 0.25}
    root.build({"a.jsonl": [record, {"id": "b", "text": "ok"}]})
    names = ["language", "language_score", "field_language", "field_language_score"]
    before = [column(root, name) for name in names]
    assert before[0] == {"a": "de", "b": "unknown"}
    assert before[1]["a"] > 0.65 and before[1]["b"] == 0
    assert before[2:] == [{"a": "en", "b": None}, {"a": 0.25, "b": None}]

    root.open().export("documents", tmp_path / "out")
    assert read_export(tmp_path / "out")["a"]["corpusmill_language_score"] == before[1]["a"]
    corpusmill.build(tmp_path / "out", root.path, stages="ingest", replace=True)
    assert [column(root, name) for name in names] == before


def test_the_named_field_counts_where_it_names_a_language(root):
    values = {"tag": "pt_BR", "list": ["fra", "eng"], "empty": "", "null": None, "odd": "other"}
    records = [{"id": id, "text": PROSE["de"], "lang": value} for id, value in values.items()]
    root.build({"a.jsonl": [*records, {"id": "none", "text": PROSE["de"]}]}, settings=FROM_FIELD)
    detected = dict.fromkeys(["empty", "null", "odd", "none"], "de")
    assert column(root, "language") == {"tag": "pt", "list": "fr", **detected}
    assert {id for id, n in column(root, "language_score").items() if n == 1} == {"tag", "list"}
    assert "name no language, so that it was detected: 1" in warnings(root)


@pytest.mark.parametrize("columns", [["*"], []])
def test_the_field_in_tables_and_folders(root, columns):
    files = {
        "a.csv": "id,text,Lang\ncsv,tea,EN\n",
        "b.trec": "<DOC><DOCNO>trec</DOCNO><LANG>Dutch</LANG><TEXT>tea</TEXT></DOC>",
        "lang=fi/c.jsonl": [{"id": "folder", "text": "tea"}],
    }
    root.write(files)
    frame = pd.DataFrame({"id": ["frame"], "text": ["tea"], "lang": ["swe_Latn"]})
    settings = FROM_FIELD | {"input.columns": columns}
    corpusmill.build([root.input, frame], root.path, stages="ingest", settings=settings)
    assert column(root, "language") == {"csv": "en", "trec": "nl", "folder": "fi", "frame": "sv"}


def test_what_pages_and_archives_declare(root):
    head = '<meta property="og:locale" content="it_IT">'
    body = crawls.html("Tea", head=head).replace("<html>", '<html lang="da-DK">')
    header = {"WARC-Identified-Content-Language": "pol,eng"}
    root.write({"a.warc": crawls.response("http://a.org/", body, warc=header)})
    for field, code in (("lang", "da"), ("og:locale", "it"), (*header, "pl")):
        root.build(settings={"input.language_field": field})
        assert column(root, "language") == {"http://a.org/": code}


def test_a_copy_for_a_revisit_has_the_declared_language(root):
    body = crawls.html("Tea").replace("<html>", '<html lang="da">')
    revisit = crawls.revisit("http://b.org/", crawls.DAY_2, body)
    root.build({"a.warc": crawls.response("http://a.org/", body) + revisit}, settings=FROM_FIELD)
    assert column(root, "language") == {"http://a.org/": "da", "http://b.org/": "da"}


def test_a_field_that_no_record_has_is_reported(root):
    root.build({"a.jsonl": [{"id": "a", "text": PROSE["en"]}]}, settings=FROM_FIELD)
    assert "no record has a usable value in the field that input.language_field" in warnings(root)


def test_a_refresh_follows_the_field_and_the_setting(root):
    record = {"id": "a", "text": PROSE["de"], "lang": "nl"}
    root.build({"a.jsonl": [record]}, settings={"input.columns": []})
    os.utime(root.input / "a.jsonl", (1, 1))
    assert root.refresh()["changes"]["unchanged"] == 1
    root.refresh(settings=FROM_FIELD)
    assert column(root, "language") == {"a": "nl"}
    root.refresh({"a.jsonl": [record | {"lang": "af"}]})
    assert column(root, "language") == {"a": "af"}


def test_the_filter_takes_any_spelling(root):
    records = [{"id": code, "text": text} for code, text in PROSE.items()]
    settings = {"input.languages": ["German", "nb-NO", "zho", "Unknown"]}
    root.build({"a.jsonl": [*records, {"id": "short", "text": "ok"}]}, settings=settings)
    assert set(root.texts()) == {"de", "no", "zh", "short"}
    assert stage_stats(root.path, "ingest")["skipped"]["language fr"] == 1
    with pytest.raises(corpusmill.InputError, match="'Elvish' is no language"):
        root.refresh(settings={"input.languages": ["Elvish"]})
