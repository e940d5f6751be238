"""The pages with known main text, their folds, and the measures of the two collections."""

import json
import re
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from urllib.parse import urlsplit

import pyarrow as pa
import xxhash
from publicsuffixlist import PublicSuffixList

FOLDS = 5
_SHINGLE_WORDS = 4


class Page(NamedTuple):
    url: str
    html: str
    main_text: str
    is_article: bool
    site: int
    """A hash of its registered domain."""

    @property
    def fold(self) -> int:
        return self.site % FOLDS


def read_pages(folder: Path) -> list[Page]:
    suffixes, pages = PublicSuffixList(), []
    for path in sorted(folder.glob("*.jsonl.zst")):
        with pa.input_stream(path) as stream:
            records = map(json.loads, stream.read().splitlines())
        for record in records:
            host = urlsplit(record["url"]).hostname or ""
            site = xxhash.xxh3_64_intdigest((suffixes.privatesuffix(host) or host).encode())
            is_article = path.name.startswith("articles")
            pages.append(Page(record["url"], record["html"], record["main_text"], is_article, site))
    return pages


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def word_f1(found: str, expected: str) -> float:
    own, true = Counter(words(found)), Counter(words(expected))
    total = own.total() + true.total()
    return 2 * (own & true).total() / total if total else 1.0


def _shingles(text: str) -> Counter[tuple[str, ...]]:
    tokens = re.findall(r"\w+", text)
    starts = range(max(len(tokens) - _SHINGLE_WORDS + 1, 1) if tokens else 0)
    return Counter(tuple(tokens[start : start + _SHINGLE_WORDS]) for start in starts)


def shingle_f1(pairs: list[tuple[str, str]]) -> float:
    """The F1 of the mean precision and the mean recall, from pairs of found and expected text."""
    precisions, recalls = [], []
    for found, expected in pairs:
        own, true = _shingles(found), _shingles(expected)
        shared = (own & true).total()
        if own:
            precisions.append(shared / own.total())
        if true:
            recalls.append(shared / true.total())
    precision, recall = mean(precisions), mean(recalls)
    return 2 * precision * recall / (precision + recall)


def quality(pages: list[Page], texts: list[str]) -> tuple[float, float]:
    """The mean word F1 of the mixed pages, and the shingle F1 of the articles."""
    mixed, articles = [], []
    for page, text in zip(pages, texts, strict=True):
        if page.is_article:
            articles.append((text, page.main_text))
        else:
            mixed.append(word_f1(text, page.main_text))
    return mean(mixed), shingle_f1(articles)
