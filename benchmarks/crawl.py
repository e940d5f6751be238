"""A default build of a crawl of Debian's manuals, beside the released version's."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.harness import OURS, command
from benchmarks.manuals import pages_of
from benchmarks.released import RELEASED, released_command
from tests.support import crawls

SITES = ("python", "apache", "git", "sphinx")
FILES = 16


def write_crawl(folder, records):
    """Deals the records out to archives in turn, so that each is a sample of them all."""
    folder.mkdir()
    for number, record in enumerate(records):
        with open(folder / f"{number % FILES}.warc.gz", "ab") as archive:
            archive.write(crawls.gzipped(record))


def stored_ids(root):
    """Both versions have this table, but neither opens the other's root as it is."""
    files = (root / "tables" / "documents").rglob("*.parquet")
    return sorted(id for file in files for id in pq.read_table(file)["id"].to_pylist())


def run(bench):
    work = Path(bench.work)
    crawl, root = work / "crawl", work / "root"
    pages = [page for site in SITES for page in pages_of(site, work).items()]
    pages = pages[:: 40 if bench.small else 1]
    write_crawl(crawl, (crawls.response(url, file.read_bytes()) for url, file in pages))
    for turn in range(bench.runs + 1):
        for side, run_command in ((OURS, command), (RELEASED, released_command)):
            figure = run_command("build", crawl, "--out", root, output=root)
            if stored_ids(root) != sorted(url for url, _ in pages):
                raise SystemExit(f"{side} did not store each of the {len(pages):,} pages once")
            shutil.rmtree(root)
            if turn:  # the first compiles kernels
                bench.add(f"build of {len(pages):,} pages", side, figure)
