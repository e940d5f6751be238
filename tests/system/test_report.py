"""Reports in headless Chromium. Screenshots are left in the test's folder."""

import shutil

import pytest

import corpusmill
from tests.support.roots import build_records, demo_records, texts

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def shown(browser, tmp_path):
    """The text of a root's report, which has opened cleanly on a desktop and on a dark phone."""

    def shown(root):
        file, faults = tmp_path / "report.html", []
        assert corpusmill.open(root).report(file)["bytes"] < 500_000
        for width, scheme in ((1200, "light"), (360, "dark")):
            page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda fault: faults.append(fault))
            page.on("request", lambda r: r.url == file.as_uri() or faults.append(r.url))
            page.goto(file.as_uri())
            page.screenshot(path=tmp_path / f"{scheme}.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not faults and not page.locator("img, script, a").count()
        assert (
            page.locator("svg").count() == page.locator("[role=img][aria-label*=' '] > svg").count()
        )
        return page.locator("body").text_content()

    return shown


def test_the_demo(shown, demo_root):
    text = shown(demo_root)
    assert (demo_root / "report.html").exists()
    for part in ("Zipf's law", "Collocations", "Top pages: Hub", "Convergence", "Document lengths"):
        assert part in text
    assert "Warnings" not in text


@pytest.mark.long
def test_wikispeedia_and_its_boilerplate(shown, spark, data, tmp_path):
    corpusmill.build(
        data / "wikispeedia", tmp_path / "root", stages="idf,ngrams,pagerank", spark=spark
    )
    text = shown(tmp_path / "root")
    assert "United_States" in text and "probably boilerplate" in text and "Hub" not in text


def test_a_crawl(shown, spark, data, tmp_path):
    corpusmill.build(data / "warc/iana.warc.gz", tmp_path / "root", spark=spark)
    text = shown(tmp_path / "root")
    assert "www.iana.org" in text and "Skipped: " in text and "Languages" in text


def test_links_alone_and_ranks_that_did_not_converge(shown, spark, tmp_path):
    (tmp_path / "links.tsv").write_text("a\tb\na\tc\nc\ta\n")
    settings = {"pagerank.max_iterations": 2}
    corpusmill.build(
        out=tmp_path / "root", links=tmp_path / "links.tsv", settings=settings, spark=spark
    )
    text = shown(tmp_path / "root")
    assert "max_iterations" in text and "The links" in text and "The words" not in text


def test_an_empty_corpus_and_what_changed(shown, spark, tmp_path):
    build_records(spark, tmp_path, texts(""))
    assert "documents have no text" in shown(tmp_path / "root")
    (tmp_path / "gone.txt").write_text("0\n")
    corpusmill.refresh(tmp_path / "root", delete=tmp_path / "gone.txt", spark=spark)
    text = shown(tmp_path / "root")
    assert "The corpus is empty" in text and "1 → 0" in text


def test_text_stays_text(shown, spark, tmp_path):
    record = {"id": HOSTILE, "title": HOSTILE, "text": "$a_{$<b> " * 9 + "x y z", "links": ["b"]}
    records = [record, {"id": "javascript:alert(1)", "text": "x", "url": "javascript:alert(1)"}]
    build_records(spark, tmp_path, records, settings={"text.tokenizer": "whitespace"})
    text = shown(tmp_path / "root")
    assert HOSTILE in text and "javascript:alert(1)" in text
    assert "$a_{$&lt;b&gt;</text>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_ten_times_the_corpus_gives_about_the_same_size(spark, tmp_path):
    sizes = []
    for copies in (1, 10):
        records = [
            r
            | {
                "id": f"{r['id']}{n}",
                "text": r["text"].replace("e ", f"e{n} "),
                "links": [f"sun{n}"],
            }
            for n in range(copies)
            for r in demo_records()
        ]
        corpus = build_records(spark, tmp_path / str(copies), records)
        sizes.append(corpus.report(tmp_path / f"{copies}.html")["bytes"])
    assert sizes[1] < 1.2 * sizes[0]
