"""Pages that the release extracted keep their text until the user asks for today's.

`1-pages` holds three HTML files and a web archive with three pages, each with a ruby reading that
the release spliced into the text. One of each kind was then deleted.
"""

from pathlib import Path
from urllib.parse import unquote

import pytest
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

import corpusmill
from tests.formats.answers import find_inputs_by, unpack_crawl

pytestmark = pytest.mark.usefixtures("libraries_of_format_1")

ARCHIVED = ["https://a.example/archived", "https://a.example/~ann"]
PAGES = ["gone.html", *ARCHIVED, "kept.html"]


@pytest.fixture
def root(in_process, tmp_path, monkeypatch):
    """Its inputs are found in `tmp_path/input`, and one of them is gone."""
    root = unpack_crawl(tmp_path, "1-pages")
    corpusmill.migrate(root)
    remembered = Path(corpusmill.open(root).table("sources")["file"][0].as_py()).parent
    here = SubTreeFileSystem(str(tmp_path), LocalFileSystem())
    find_inputs_by(
        monkeypatch, lambda location, _: (here, str(Path(location).relative_to(remembered.parent)))
    )
    (tmp_path / "input/gone.html").unlink()
    return root


def with_new_text(root):
    rows = corpusmill.open(root).sql("SELECT id, text FROM documents ORDER BY 1").to_pylist()
    assert sorted(unquote(row["id"]) for row in rows) == PAGES
    for row in rows:
        assert row["id"].removesuffix(".html")[-3:] in row["text"]
        assert ("東京大学" in row["text"]) != ("東京とうきょう大学" in row["text"])
    return [row["id"] for row in rows if "東京大学" in row["text"]]


def test_a_refresh_keeps_the_stored_text(root):
    corpusmill.refresh(root, compact=True)
    assert with_new_text(root) == []


@pytest.mark.parametrize("refreshed_before", [False, True])
def test_touched_files_get_the_new_text_and_stay_deleted(root, tmp_path, refreshed_before):
    if refreshed_before:
        corpusmill.refresh(root)
    for file in (tmp_path / "input").iterdir():
        file.touch()
    corpusmill.refresh(root)
    assert with_new_text(root) == [*ARCHIVED, "kept.html"]


@pytest.mark.parametrize("asking", [{"reread": True}, {"settings": {"input.nofollow_links": True}}])
def test_files_that_are_read_again_get_the_new_text_and_stay_deleted(root, asking):
    corpusmill.refresh(root, **asking)
    assert with_new_text(root) == [*ARCHIVED, "kept.html"]
