"""The model `web` as its manual states it, for English pages whose words need no stemming."""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

WEIGHTS = {"body": 0.07, "title": 0.85, "headings": 0.25, "url": 2.8, "anchor": 0.85}
B = {"body": 0.75, "title": 0.5, "headings": 0.6, "url": 0.7, "anchor": 0}


class Page(NamedTuple):
    host: str
    path: str
    title: str
    headings: str
    body: str
    links: list[tuple[str, str]]
    """Each an address and a text."""

    @property
    def address(self):
        return f"https://{self.host}/{self.path}"


def best_passage(words, weights):
    """`weights` has the query's terms in their order."""
    following = dict(pairwise(weights))
    found = [(at, word) for at, word in enumerate(words) if word in weights]
    pairs = {
        at for (at, a), (then, b) in pairwise(found) if following.get(a) == b and then - at <= 3
    }
    best = 0
    for start, _ in found:
        inside = [(at, word) for at, word in found if start <= at < start + 24]
        terms = sorted(weights[word] for word in {word for _, word in inside})
        leaders = {word for at, word in inside if at in pairs}
        worth = 0.3 * sum(terms[:-1])
        worth += 0.17 * sum((weights[word] + weights[following[word]]) / 2 for word in leaders)
        best = max(best, worth * (1 + 100 / (100 + start)))
    return best


class PlainWeb:
    def __init__(self, pages, ranks):
        self.ranks, self.words, self.tf = ranks, {}, {}
        for page in pages:
            url = f"{page.host} {page.path}".replace(".", " ").replace("/", " ")
            body = " ".join([page.headings, page.body, *(text for _, text in page.links)])
            texts = {"body": body, "title": page.title}
            texts |= {"headings": page.headings, "url": url, "anchor": ""}
            self.words[page.address] = {name: text.split() for name, text in texts.items()}
            self.tf[page.address] = {name: Counter(text.split()) for name, text in texts.items()}
        links = Counter((p.host, *link) for p in pages for link in p.links if link[0] != p.address)
        for (_, target, text), n in links.items():
            for word in text.split() if target in self.tf else ():
                self.tf[target]["anchor"][word] += 2 * n / (n + 1)

    def scores(self, query):
        n = len(self.words)
        means = {f: sum(len(own[f]) for own in self.words.values()) / n for f in WEIGHTS}
        scores, weights = Counter(), {}
        for term, repeats in Counter(query.split()).items():
            holders = [id for id, own in self.tf.items() if any(own[f][term] for f in WEIGHTS)]
            idf = 1 + math.log(1 + (n - len(holders) + 0.5) / (len(holders) + 0.5))
            for id in holders:
                weights[term] = repeats * idf
                scores[id] += repeats * self._term_score(id, term, idf, means)
        strength = min(max(weights.values(), default=0) / 4, 1)
        for id in scores:
            rank = len(self.ranks) * self.ranks[id]
            scores[id] += strength * (3 * rank / (rank + 2) + 1.5 * id.endswith("/"))
            scores[id] += max(best_passage(self.words[id][f], weights) for f in ("body", "title"))
        return scores

    def _term_score(self, id, term, idf, means):
        tf = {field: counts[term] for field, counts in self.tf[id].items()}
        tf["anchor"] /= 1 + tf["anchor"] / 3
        lengths = {field: len(words) for field, words in self.words[id].items()}
        norms = {f: 1 - B[f] + B[f] * lengths[f] / (means[f] or 1) for f in WEIGHTS}
        x = sum(WEIGHTS[f] * tf[f] / norms[f] for f in WEIGHTS)
        return idf * (0.16 + x / (x + 1.2)) + 2 * tf["title"] / max(lengths["title"], 1)
