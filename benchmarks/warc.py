"""Time WARC ingest beside a bare fastwarc and resiliparse loop, in turn, on one core."""

import shutil
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from ada_url import join_url
from fastwarc.warc import ArchiveIterator, WarcRecordType
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding
from resiliparse.parse.html import HTMLTree
from resiliparse.parse.lang import detect_fast

import corpusmill
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
from corpusmill.ingest.web.http_body import decode_body
from tests.support import crawls

FILES = 4
# The copies of a page keep its canonical link and its robots tag, and must all count.
SETTINGS = {"spark.cores": 1, "duplicates.canonical": False, "input.noindex_pages": True}


def responses(paths):
    for path in paths:
        with path.open("rb") as file:
            for record in ArchiveIterator(file, WarcRecordType.response, auto_decode="none"):
                ok = record.http_headers is not None and record.http_headers.status_code == 200
                if ok and record.http_content_type == "text/html":
                    yield record


def decoded(record):
    encodings = (record.http_headers.get(f"{k}-Encoding") or "" for k in ("Transfer", "Content"))
    return decode_body(record.reader.read(), *encodings, 1 << 26)[0]


def write_archives(samples, folder, pages):
    """The pages of the samples over and over, each time under another address."""
    real = [
        (r.headers["WARC-Target-URI"], decoded(r), r.http_headers["Content-Type"])
        for r in responses(sorted([*samples.glob("*.warc"), *samples.glob("*.warc.gz")]))
    ]
    records = (
        crawls.response(url.replace("://", f"://copy{number}."), body, content_type)
        for number, (url, body, content_type) in enumerate(cycle(real))
    )
    folder.mkdir()
    for number in range(FILES):
        (folder / f"{number}.warc.gz").write_bytes(crawls.gzipped(*islice(records, pages // FILES)))


def bare_page(record):
    url, body = record.headers["WARC-Target-URI"], record.reader.read()
    tree = HTMLTree.parse(bytes_to_str(body, record.http_charset or detect_encoding(body)))
    text = extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
    headings = [h.text for h in tree.document.query_selector_all("h1,h2,h3,h4,h5,h6")[:]]
    links = []
    for anchor in tree.document.query_selector_all("a[href],area[href]")[:]:
        try:
            links.append((join_url(url, anchor["href"]), anchor.text))
        except ValueError:
            continue
    return url, tree.title, text, headings, detect_fast(text[:4000]), links


def bare(folder):
    """Seconds and pages. Nothing is stored."""
    started = time.perf_counter()
    pages = sum(1 for _ in map(bare_page, responses(sorted(folder.iterdir()))))
    return time.perf_counter() - started, pages


def product(folder, root):
    result = corpusmill.build(folder, root, settings=SETTINGS, stages="ingest")
    pages = corpusmill.open(root).status()["documents"]
    shutil.rmtree(root)
    return result["stages"]["ingest"]["seconds"], pages


def run(bench):
    work, pages = Path(bench.work), 200 if bench.small else 2000
    with open_executor(SparkSettings(cores=1)):
        for folder, count in (("warm-up", 200), ("full", pages)):
            write_archives(Path(bench.data, "warc"), work / folder, count)
        runs = [
            (bare(work / folder), product(work / folder, work / "root"))
            for folder in ("warm-up", *["full"] * bench.runs)
        ][1:]
    if (counts := {count for run in runs for _, count in run}) != {pages}:
        raise SystemExit(f"{pages} pages were written, but the runs read {sorted(counts)}")
    other, own = (pages / median(run[side][0] for run in runs) for side in (0, 1))
    print(f"{pages} pages. Per second: bare loop {other:.0f}, corpusmill {own:.0f}.", end=" ")
    print(f"Ratio {own / other:.2f}.")
