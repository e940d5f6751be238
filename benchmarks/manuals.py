"""A crawl of Debian's manuals, and the queries that each seek one of its pages."""

import csv
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import corpusmill
from tests.support import crawls


class Site(NamedTuple):
    package: str
    folder: str
    """Below /usr/share/doc."""
    is_for_tuning: bool


SITES = {
    "python": Site("python3.11-doc", "python3.11/html", True),
    "apache": Site("apache2-doc", "apache2-doc/manual", True),
    "git": Site("git-doc", "git-doc", True),
    "postgresql": Site("postgresql-doc-15", "postgresql-doc-15/html", False),
    "java": Site("openjdk-17-doc", "openjdk-17-jre-headless/api", True),
    "sphinx": Site("sphinx-doc", "sphinx-doc/html", False),
    "handbook": Site("debian-handbook", "debian-handbook/html", False),
}
QUERIES = Path(__file__).with_name("known_items.tsv")
"""They are model-labelled: a language model read the pages and wrote them, and ran no search."""

_MANUALS = Path("/usr/share/doc")
_LANGUAGE_FOLDER = re.compile(r"(?<=\.example/)[a-z]{2}(-[A-Za-z]{2})?/")


class KnownItem(NamedTuple):
    site: str
    kind: str
    language: str
    page: str
    query: str


def known_items(path=QUERIES):
    with open(path, encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [KnownItem(**row) for row in rows]


def address(site, page):
    return f"https://{site}.example/{quote(str(page))}"


def shuffled(queries):
    return random.Random(1).sample(queries, len(queries))


def pages_of(site, work):
    """The file for every address at which a server would answer, so symbolic links too.

    A package that is not installed is only unpacked.
    """
    top = _MANUALS / SITES[site].folder
    if not any(top.glob("**/*.html")):
        top = _unpacked(SITES[site].package, work / site) / top.relative_to("/")
    files = sorted(filter(Path.is_file, top.rglob("*.html")))
    return {address(site, file.relative_to(top)): file for file in files}


def build(work, sites, spark=None):
    """A root of the pages of these sites."""
    crawl, root = work / "crawl", work / "root"
    crawl.mkdir()
    for site in sites:
        with open(crawl / f"{site}.warc", "wb") as archive:
            for url, file in pages_of(site, work).items():
                archive.write(crawls.response(url, file.read_bytes()))
    corpusmill.build(crawl, root, stages="idf,pagerank,anchors", spark=spark)
    return root


def _unpacked(package, folder):
    folder.mkdir()
    subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
    subprocess.run(["dpkg", "-x", *folder.glob("*.deb"), folder], check=True)
    return folder


def right_answers(corpus, items):
    """For each item, the ids that count as its page.

    Those are its own, that of the document which stands for it, and its untranslated copies in the
    folders of other languages.
    """
    language = {row["id"]: row["language"] for row in _rows(corpus, "id, language FROM documents")}
    duplicates = _rows(corpus, "id, representative FROM duplicates")
    stands_for = {row["id"]: row["representative"] for row in duplicates}
    copies = defaultdict(set)
    for id, code in language.items():
        copies[_LANGUAGE_FOLDER.sub("", id), code].add(id)
    answers = []
    for item in items:
        id = address(item.site, item.page)
        id = stands_for.get(id, id)
        is_original = item.language == language.get(id) == "en"
        answers.append(copies[_LANGUAGE_FOLDER.sub("", id), "en"] if is_original else {id})
    return answers


def _rows(corpus, selection):
    return corpus.sql(f"SELECT {selection}").to_pylist()
