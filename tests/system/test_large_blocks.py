"""Blocks in a large root, and a long list of them."""

import time

import pytest

import corpusmill
from benchmarks.usage import Memory
from tests.support.crawls import gzipped, page
from tests.system.processes import cli_json

PAGES, HOSTS, LINES = 100_000, 100, 1_000_000


def address(number):
    return f"https://host{number % HOSTS}.example/page/{number % PAGES}"


def timed(title, *arguments):
    started = time.monotonic()
    with Memory() as memory:
        result = cli_json(*arguments)
    peaks = {role: round(memory.peak(role) / 1e6) for role in ("task", "driver")}
    print(f"{title}: {time.monotonic() - started:.1f} s, MB: {peaks}")
    return result


@pytest.mark.long
def test_a_host_and_then_a_million_lines(tmp_path):
    crawl, root, listed = tmp_path / "crawl", tmp_path / "root", tmp_path / "list.txt"
    crawl.mkdir()
    for part in range(10):
        pages = (
            page(
                address(n),
                f"Page {n} of site{n % HOSTS} on tea.",
                *map(address, range(n + 1, n + 11)),
            )
            for n in range(part, PAGES, 10)
        )
        (crawl / f"{part}.warc.gz").write_bytes(gzipped(*pages))
    timed("build", "build", crawl, "--out", root, "--stages", "idf,pagerank")
    crawl.rename(tmp_path / "out of reach")

    listed.write_text("host:host7.example\n")
    result = timed("one host", "refresh", root, "--block", listed)
    assert result["documents"] == len(corpusmill.open(root).ranks(k=None)) == PAGES - PAGES // HOSTS
    assert timed("older snapshot", "search", root, "site7", "--snapshot", 1) == []

    kinds = ("http://www.other.example/{}?b=1&a=2", "id{}", "host:h{}.test", "prefix:x.test/{}/")
    lines = [address(n) for n in range(0, PAGES, HOSTS)]
    lines += [kinds[n % len(kinds)].format(n) for n in range(LINES - len(lines))]
    listed.write_text("\n".join(lines))
    result = timed("a million lines", "refresh", root, "--block", listed)
    assert result["documents"] == PAGES - 2 * PAGES // HOSTS
    assert len(corpusmill.open(root).status()["blocks"]) == LINES + 1
    assert timed("older snapshot", "search", root, "site0", "--snapshot", 1) == []
    assert len(timed("latest snapshot", "search", root, "site1")) == 10
    assert not timed("the same list again", "refresh", root, "--block", listed)["published"]
