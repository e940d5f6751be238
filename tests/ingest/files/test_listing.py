import os
import sys

import pytest

from corpusmill.errors import InputError
from corpusmill.ingest.files.listing import list_sources
from corpusmill.ingest.probe import probe
from corpusmill.ingest.settings import InputSettings, LinkSettings


@pytest.fixture
def listed(write, tmp_path):
    def listed(files, pattern="", format=None, **settings):
        for name, content in files.items():
            write(name, content)
        return list_sources([str(tmp_path / pattern)], [], format, InputSettings(**settings))

    return listed


def names(listing):
    return [file.name for file in listing.files]


def test_odd_names_are_read_and_litter_is_not(listed):
    listing = listed(dict.fromkeys(["_index.html", "a[1]: b,c %20.txt", ".a.txt", "_SUCCESS"], "x"))
    assert (names(listing), listing.notes) == (["_index.html", "a[1]: b,c %20.txt"], [])


def test_queries_beside_a_corpus_are_left_out(listed):
    listing = listed(dict.fromkeys(["corpus.jsonl", "queries.jsonl", "qrels/test.tsv"], "{}"))
    assert names(listing) == ["corpus.jsonl"]
    assert listing.notes[0].endswith("qrels/test.tsv, queries.jsonl")


def test_data_of_a_site_is_left_out_unless_it_has_text(listed):
    site = {
        "index.html": "<p>page",
        "manifest.json": '{\n"name": "x", "icons": [{"src": "i.png"}]}',
        "data.csv": "x,y\n1,2\n",
        "robots.txt": "User-agent: *",
        "posts.jsonl": '{"id": 1}\n{"text": "post"}',
    }
    listing = listed(site)
    assert names(listing) == ["index.html", "posts.jsonl"]
    assert listing.notes[0].endswith("data.csv, manifest.json, robots.txt")
    assert names(listed(site, text_field="y")) == ["data.csv", "index.html"]


def test_pattern_that_matches_nothing_names_what_is_there(listed):
    assert names(listed({"d/e/a.txt": "x", "d/b.csv": "x"}, "**/*.txt")) == ["d/e/a.txt"]
    with pytest.raises(InputError, match=r"matches no file.*b\.csv"):
        listed({}, "d/*.jsonl")


def test_unknown_format_is_found_out_quickly(listed):
    with pytest.raises(InputError, match="--format"):
        listed({"a.dat": "<!-- a -->" * 400})


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_name_that_is_not_utf8(listed):
    with pytest.raises(InputError, match=r"caf\\xe9.*Rename"):
        listed({os.fsdecode(b"caf\xe9.txt"): "x"})


@pytest.mark.parametrize("format", [None, "csv", "parquet", "warc", "trec", "smart", "mediawiki"])
def test_probe_refuses_a_wrong_field_or_format(listed, format):
    files = listed({"a.jsonl": '{"abstract": "x"}'}, format=format).files
    with pytest.raises(InputError, match=r'a\.jsonl \w+ 1: .*(abstract|\{"ab|MediaWiki)'):
        probe(files, InputSettings(), LinkSettings())
