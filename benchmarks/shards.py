"""From WARC files to shards filtered by FineWeb's recipe, beside datatrove with Trafilatura.

The pages are every distinct file of Debian's manuals, and then the pages of `extraction`, repeated
under other hosts to make up the number. No archive has a page twice and neither side looks for
duplicates, so both do all the work for every page.
"""

import json
import shutil
import sys
from dataclasses import replace
from itertools import chain, cycle, islice, starmap
from pathlib import Path
from typing import NamedTuple

import corpusmill
from benchmarks.crawl import write_crawl
from benchmarks.harness import OURS, Figure, command, program, size_bytes
from benchmarks.manuals import SITES, pages_of
from tests.support import crawls
from tests.support.roots import read_jsonl
from training.main_text.pages import read_pages

PAGES, SMALL_PAGES = 20_000, 160
SAMPLE_STEP, START_PAGES = 11, 8
"""datatrove reads one page in so many, and then so few that only its start-up counts."""
SETTINGS = (
    "filters.rules=gopher,c4,fineweb",
    "duplicates.canonical=false",
    "duplicates.variants=false",
    "input.noindex_pages=true",
)
LEAST_READ = 0.995
"""A few pages are redirects, or in an encoding that datatrove mistakes."""
LEAST_AGREEMENT = 0.7
"""The sides extract different text, and only ours spares other languages the rules for English."""


class Outcome(NamedTuple):
    figure: Figure
    pages: int
    kept: set
    """The addresses in the shards."""


def all_pages(bench):
    """Each address with its HTML, or with the file that has that."""
    work = Path(bench.work)
    files = {file.resolve(): url for site in SITES for url, file in pages_of(site, work).items()}
    web = read_pages(Path(bench.data, "extraction"))
    manuals = ((url, file) for file, url in files.items())
    copies = ((f"https://site{n}.example/", page.html) for n, page in enumerate(cycle(web)))
    return list(islice(chain(manuals, copies), PAGES))


def response(url, html):
    """With the type that Common Crawl adds, without which datatrove asks libmagic."""
    warc = {"WARC-Identified-Payload-Type": "text/html"}
    if isinstance(html, Path):
        return crawls.response(url, html.read_bytes(), warc=warc)
    return crawls.response(url, html, "text/html; charset=utf-8", warc=warc)


def ours(crawl):
    root, shards = crawl.with_name("root"), crawl.with_name("shards")
    settings = [argument for each in SETTINGS for argument in ("--set", each)]
    built = command("build", crawl, "--out", root, "--stages", "filter", *settings)
    exported = command("export", root, "documents", "--format", "jsonl", "--output", shards)
    stages = {"build": built.seconds, "export": exported.seconds}
    peak_bytes = max(built.peak_bytes, exported.peak_bytes)
    figure = Figure(sum(stages.values()), peak_bytes, 0, size_bytes(shards), stages)
    kept = {row["url"] for file in shards.glob("*.jsonl*") for row in read_jsonl(file)}
    records = corpusmill.open(root).status()["records"]
    shutil.rmtree(root)
    shutil.rmtree(shards)
    return Outcome(figure, records["kept"] + records["dropped"], kept)


def theirs(crawl):
    folder = crawl.with_name("datatrove")
    figure, _ = program(sys.executable, "-m", "benchmarks.datatrove_shards", crawl, folder)
    rows = (row for file in folder.glob("shards/*.jsonl") for row in read_jsonl(file))
    kept = {row["metadata"]["url"] for row in rows}
    _, extractor, *_ = json.loads((folder / "logs" / "stats.json").read_text())
    shutil.rmtree(folder)
    return Outcome(figure, extractor["stats"]["extracted"], kept)


def check(own, other, pages, sample):
    """Returns the share of the sample on which the sides decide alike."""
    if min(own.pages / len(pages), other.pages / len(sample)) < LEAST_READ:
        raise SystemExit(
            f"{OURS} judged {own.pages:,} of {len(pages):,} pages, "
            f"and datatrove {other.pages:,} of {len(sample):,}"
        )
    agreement = sum((url in own.kept) == (url in other.kept) for url, _ in sample) / len(sample)
    if agreement < LEAST_AGREEMENT:
        raise SystemExit(f"the sides decide alike on only {agreement:.0%} of the sample")
    return agreement


def run(bench):
    work, pages = Path(bench.work), all_pages(bench)
    pages = pages[:: PAGES // SMALL_PAGES if bench.small else 1]
    sample = pages[:: 3 if bench.small else SAMPLE_STEP]
    parts = {"crawl": pages, "sample": sample, "start": pages[:START_PAGES]}
    for name, part in parts.items():
        write_crawl(work / name, starmap(response, part))
    ours(work / "sample")  # compiles kernels
    for _ in range(bench.runs):
        own, other, start = ours(work / "crawl"), theirs(work / "sample"), theirs(work / "start")
        agreement = check(own, other, pages, sample)
        for_sample = other.figure.seconds - start.figure.seconds
        seconds = start.figure.seconds + for_sample * len(pages) / len(sample)
        title = f"shards of {len(pages):,} pages"
        bench.add(title, OURS, own.figure)
        bench.add(
            title, f"datatrove, scaled from {len(sample):,}", replace(other.figure, seconds=seconds)
        )
    print(
        f"We keep {len(own.kept):,} pages. The sides decide alike on {agreement:.0%} of the sample."
    )
