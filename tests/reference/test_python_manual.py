"""Debian's python3.11-doc as a linked site, with no settings."""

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
