"""Debian's python3.11-doc as a linked site, with no settings."""

import re
from pathlib import Path

import pytest

import corpusmill
from tests.support.roots import scores

MANUAL = Path("/usr/share/doc/python3.11/html")


@pytest.fixture(scope="module")
def corpus(spark, tmp_path_factory):
    if not (MANUAL / "index.html").exists():
        pytest.skip("Debian's python3.11-doc is not installed")
    root = tmp_path_factory.mktemp("manual")
    corpusmill.build(MANUAL, root, spark=spark)
    return corpusmill.open(root)


def test_every_page_is_a_document(corpus):
    pages = {str(path.relative_to(MANUAL)) for path in MANUAL.rglob("*.html*")}
    ids = corpus.table("documents")["id"].to_pylist()
    assert {id for id in ids if not id.startswith("_sources/")} == pages
    assert corpus.status()["documents"] == len(ids)


def test_search_finds_asyncio_by_body_text(corpus):
    found = list(scores(corpus.search("event loop coroutine await", 5)))
    assert found[0] == "library/asyncio-task.html"
    assert all("library/asyncio" in id for id in found), found


def test_the_pages_that_all_others_link_to_rank_first(corpus):
    best = set(scores(corpus.ranks(k=12)))
    assert {"index.html", "genindex.html", "py-modindex.html", "copyright.html"} <= best


def test_masking_repeated_lines_clears_the_commonest_trigrams(corpus, spark, tmp_path):
    """Here pages keep their menus and footers, as in a crawl that was stored as text."""
    around = "a bug|show source|software foundation|this page|documentation|navigation|next|howtos"

    def from_around_the_text():
        commonest = corpusmill.open(tmp_path).top_ngrams(3, 20)
        return [row for row in commonest if re.search(around, " ".join(row["words"]))]

    settings = {"input.html_text": "all"}
    corpusmill.build(MANUAL / "howto", tmp_path, stages="ngrams", settings=settings, spark=spark)
    assert from_around_the_text()
    corpusmill.refresh(tmp_path, settings={"filters.repeated_lines": 10}, spark=spark)
    assert not from_around_the_text()
