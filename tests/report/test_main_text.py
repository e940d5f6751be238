import re

import corpusmill
from tests.support.roots import jsonl, write_files

PROSE = "<p>The kiln is fired for two days, and the pots cool slowly before the door is opened." * 3
MENU = "<nav>" + "".join(f"<p><a href=/{n}>Shelf {n}</a>" for n in range(10)) + "</nav>"


def report_of(folder, files):
    corpusmill.build(write_files(folder / "input", files), folder / "root", stages="ingest")
    corpus = corpusmill.open(folder / "root")
    warnings = corpus.report(folder / "report.html")["warnings"]
    return re.sub(r"(<[^>]*>|\s)+", " ", (folder / "report.html").read_text("utf-8")), warnings


def test_pages_with_little_text_are_counted_and_named(in_process, tmp_path):
    files = {"full.html": MENU + PROSE, "thin.html": MENU + "<p>Closed today.", "short.txt": "Hi"}
    text, warnings = report_of(tmp_path, files)
    assert "thin.html 13 103 1 of 2 pages gave fewer than 100 characters" in text
    assert "full.html" not in text and not warnings


def test_many_such_pages_draw_a_warning(in_process, tmp_path):
    _, warnings = report_of(tmp_path, {f"{n}.html": f"<p>Loading {n}" for n in range(10)})
    assert any("10 of 10 pages gave little text" in warning for warning in warnings)


def test_a_field_of_the_same_name_makes_no_page(in_process, tmp_path):
    records = jsonl([{"id": "a", "text": "Tea", "page_characters": 900}])
    assert "little text" not in report_of(tmp_path, {"a.jsonl": records})[0]
    found = corpusmill.open(tmp_path / "root").sql("SELECT field_page_characters FROM documents")
    assert found[0].to_pylist() == [900]
