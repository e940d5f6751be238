"""Formats, file names and ids, through the ingest stage."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corpusmill
from tests.support.roots import LATER, Decoded, build_files, jsonl, rows, texts, write_files


def parquet(columns):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()


def bodies(corpus):
    return {id: text for id, (_, text) in Decoded(corpus).documents.items()}


@pytest.fixture(scope="module")
def mixed(executor, tmp_path_factory):
    ids = ["1", '"007"', "9223372036854775808", '"doc#3"', '"a b"']
    files = {
        "bom.jsonl": "\ufeff" + "".join(f'{{"id": {id}, "text": "exact"}}\r\n' for id in ids),
        "b.jsonl.gz": gzip.compress(jsonl([{"_id": "gz", "contents": "gzip"}])),
        "c.jsonl.zst": pa.compress(jsonl([{"docid": "zst", "body": "zstd"}]), "zstd", True),
        "d.parquet": parquet({"id": [41, 42], "text": ["parquet", None], "title": ["T", None]}),
        "_index.txt": "underscore",
        "deep/a[1]: b,c %20.txt": "punctuation",
        "x.jsonl": jsonl([{"id": "twice", "text": "first"}, {"id": "twice", "text": "second"}]),
        "y.jsonl": jsonl([{"id": "twice", "text": "last"}]),
    }
    return build_files(
        executor, tmp_path_factory.mktemp("mixed"), files, stages="idf", settings=LATER
    )


def test_a_folder_of_all_formats(mixed):
    assert {id: text for id, text in bodies(mixed).items() if text != "exact"} == {
        "gz": "gzip",
        "zst": "zstd",
        "41": "parquet",
        "42": "",
        "_index.txt": "underscore",
        "deep/a[1]: b,c %20.txt": "punctuation",
        "twice": "last",
    }
    counts = {"read": 14, "kept": 12, "duplicate": 2, "skipped": 0, "rejected": 0}
    assert mixed.status()["records"] == counts


def test_ids_are_kept_exactly_and_order_equal_scores(mixed):
    found = [hit["id"] for hit in mixed.search("exact")]
    assert found == ["007", "1", "9223372036854775808", "a b", "doc#3"]


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        (
            {"a.txt": "\ufeffone\r\n\r\nthree"},
            {"format": "lines"},
            {"a.txt:1": "one", "a.txt:3": "three"},
        ),
        (
            {"sub/a.txt": b"caf\xe9"},
            {"settings": {"input.strip_extension": True, "input.encoding": "windows-1252"}},
            {"sub/a": "café"},
        ),
        (
            {"a.jsonl": jsonl([{"id": "no", "key": "yes", "text": "no", "prose": "tea"}])},
            {"settings": {"input.id_field": "key", "input.text_field": "prose"}},
            {"yes": "tea"},
        ),
    ],
    ids=["lines", "text", "named fields"],
)
def test_options(executor, tmp_path, files, options, expected):
    assert bodies(build_files(executor, tmp_path, files, stages="ingest", **options)) == expected


def test_a_pattern_takes_only_what_it_matches(executor, tmp_path):
    folder = write_files(tmp_path / "input", {"a1.txt": "one", "a2.txt": "two", "b.txt": "no"})
    corpusmill.build(folder / "a*.txt", tmp_path / "root", stages="ingest", spark=executor)
    assert bodies(corpusmill.open(tmp_path / "root")) == {"a1.txt": "one", "a2.txt": "two"}


def test_of_a_beir_folder_only_the_corpus_is_read(executor, tmp_path, log, caplog):
    files = {
        "corpus.jsonl": jsonl([{"_id": "d", "text": "document"}]),
        "queries.jsonl": jsonl([{"_id": "q", "text": "query"}]),
        "qrels/test.tsv": "q\td\t1\n",
    }
    assert bodies(build_files(executor, tmp_path, files, stages="ingest")) == {"d": "document"}
    assert "queries.jsonl" in caplog.text


def test_positions_run_on_through_the_splits_of_a_file(executor, tmp_path):
    lines = jsonl(texts(*["some words"] * 1000)).splitlines(keepends=True)
    lines[899] = b"{broken\n"
    files, settings = {"a.jsonl": b"".join(lines)}, {"spark.task_memory": "64KB"}
    corpus = build_files(executor, tmp_path, files, settings=settings, stages="ingest")
    assert len(corpus.tables()["documents"]["files"]) > 3
    assert [reject["position"] for reject in corpus.rejects()] == [900]
    expected = [(str(number), number + 1) for number in range(1000) if number != 899]
    assert list(rows(corpus, "documents", "id", "position")) == expected


def test_a_segment_of_very_short_documents_is_cut_by_their_number(root, monkeypatch):
    monkeypatch.setattr("corpusmill.ingest.document_segments._MOST_DOCUMENTS", 4)
    root.build({"a.jsonl": jsonl(texts(*["tea"] * 9))})
    corpus = root.open()
    assert corpus.status()["segments"] == 3
    assert sorted(corpus.view("documents")["id"].to_pylist()) == list("012345678")
