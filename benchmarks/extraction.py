"""Main text beside trafilatura: F1 on sites held out from training, and pages a CPU second."""

import time
from pathlib import Path
from statistics import median

import trafilatura
from threadpoolctl import threadpool_limits

from benchmarks.harness import OURS
from corpusmill.corpus.document import Document
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html import fill_page
from training.main_text.held_out import held_out_texts
from training.main_text.pages import FOLDS, quality, read_pages

SETTINGS = InputSettings(noindex_pages=True)


def product(page):
    """All that ingest does to a decoded page: its limits, head and links too."""
    return fill_page(Document(1, page.url), page.html, page.url, SETTINGS)


def peer(page):
    return trafilatura.extract(page.html, include_comments=False) or ""


@threadpool_limits.wrap(1)
def pages_a_second(extractor, pages):
    """With one thread for BLAS, as in a task. Also returns what it extracted."""
    extractor(pages[0])
    started = time.process_time()
    results = list(map(extractor, pages))
    return len(pages) / (time.process_time() - started), results


def run(bench):
    pages = read_pages(Path(bench.data, "extraction"))[:: 5 if bench.small else 1]
    pages, texts = held_out_texts(pages, range(1 if bench.small else FOLDS))
    own_speeds, peer_speeds = [], []
    for _ in range(bench.runs):
        own_speeds.append(pages_a_second(product, pages)[0])
        speed, peer_texts = pages_a_second(peer, pages)
        peer_speeds.append(speed)
    print(f"{len(pages)} pages.")
    for side, found, speeds in (
        (OURS, texts, own_speeds),
        ("trafilatura", peer_texts, peer_speeds),
    ):
        mixed, articles = quality(pages, found)
        print(f"{side:12} word F1 of mixed pages {mixed:.3f},", end=" ")
        print(f"shingle F1 of articles {articles:.3f}, {median(speeds):.0f} pages a second")
    print(f"Ratio {median(own_speeds) / median(peer_speeds):.1f}.")
