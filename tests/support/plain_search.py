"""The ranking models and Boolean matching, written out slowly over lists of terms."""

import math
from collections import Counter

from tests.support.plain import term, words


def analyzed(text):
    return [term(word) for word in words(text)]


class PlainSearch:
    """Of live records with a title, an author, and links that have anchor text."""

    def __init__(self, records):
        names = {"body": "text", "title": "title", "author": "author"}
        self.terms = {
            r["id"]: {field: analyzed(r[key]) for field, key in names.items()} | {"anchor": []}
            for r in records
        }
        for record in records:
            for link in record["links"]:
                if link["target"] in self.terms and link["target"] != record["id"]:
                    self.terms[link["target"]]["anchor"] += analyzed(link["anchor"])
        self.own = list(names)
        self.counts = {
            id: Counter(t for field in self.own for t in fields[field] if not t[1])
            for id, fields in self.terms.items()
        }
        self.df = Counter(t for counts in self.counts.values() for t in counts)
        self.lengths = {
            id: {field: sum(not stop for _, stop in terms) for field, terms in fields.items()}
            for id, fields in self.terms.items()
        }

    def vector(self, counts):
        return {t: tf * math.log(len(self.terms) / self.df[t]) for t, tf in counts.items()}

    def query_terms(self, query):
        return Counter([t for t in analyzed(query) if not t[1]] or analyzed(query))

    def rm3(self, query, first_scores, documents=10, terms=10, query_weight=0.5):
        """The expanded query, given the scores of the first search."""

        def best(weights, count):
            return dict(sorted(weights.items(), key=lambda item: (-item[1], item[0]))[:count])

        def scaled(weights, total):
            return Counter({t: total * w / sum(weights.values()) for t, w in weights.items()})

        relevance = Counter()
        for id, score in best(first_scores, documents).items():
            counts = self.counts[id].items()
            rare = {t: tf for t, tf in counts if self.df[t] <= len(self.terms) / 10}
            relevance += scaled(
                best({t: rare[t] for t in rare if 2 <= len(t[0]) <= 20}, terms), score
            )
        own = scaled(self.query_terms(query), query_weight if relevance else 1)
        return dict(own + scaled(best(relevance, terms), 1 - query_weight))

    def scores(self, query, model, weights=None, k1=1.2, b=0.75, a=0.4, mu=1000):
        weights, n = weights or dict.fromkeys(self.own, 1), len(self.terms)
        counted = {*self.own, *weights}
        means = {f: sum(each[f] for each in self.lengths.values()) / n for f in weights}
        wanted = query if isinstance(query, dict) else self.query_terms(query)
        scores, query_vector = Counter(), {}
        tokens = sum(each[f] for each in self.lengths.values() for f in counted)
        for t, repeats in wanted.items():
            df = sum(any(t in fields[f] for f in counted) for fields in self.terms.values())
            cf = sum(fields[f].count(t) for fields in self.terms.values() for f in counted)
            idf, okapi = math.log(n / (df or n)), math.log(1 + (n - df + 0.5) / (df + 0.5))
            query_vector[t] = 0 if t[1] else repeats * idf
            for id, fields in self.terms.items():
                tfs = {f: w * fields[f].count(t) for f, w in weights.items() if t in fields[f]}
                if not (tf := sum(tfs.values())):
                    continue
                lengths = self.lengths[id]
                if model == "bm25":
                    length, mean = (
                        sum(w * of[f] for f, w in weights.items()) for of in (lengths, means)
                    )
                    score = okapi * tf / (tf + k1 * (1 - b + b * length / mean))
                elif model == "bm25f":
                    x = sum(tfs[f] / (1 - b + b * lengths[f] / means[f]) for f in tfs)
                    score = okapi * x / (x + k1)
                elif model == "ql":
                    length = sum(w * lengths[f] for f, w in weights.items())
                    chance = (cf + 1) / (tokens + 1)
                    score = max(0, math.log(1 + tf / (mu * chance)) + math.log(mu / (length + mu)))
                elif model == "cosine":
                    norm = math.hypot(*self.vector(self.counts[id]).values())
                    score = 0 if t[1] or not norm else idf * tf * idf / norm
                else:
                    score = {
                        "tf": tf,
                        "tfidf": tf * idf,
                        "wfidf": (1 + math.log(tf) if tf >= 1 else tf) * idf,
                        "ntfidf": (a + (1 - a) * tf / max(self.counts[id].values(), default=1))
                        * idf,
                        "zones": sum(map(weights.get, tfs)) / sum(weights.values()),
                    }[model]
                scores[id] += repeats * score
        norm = (math.hypot(*query_vector.values()) or 1) if model == "cosine" else 1
        return {id: score / norm for id, score in scores.items()}

    def having(self, test, field=None):
        """The ids of the documents with a field whose terms pass the test."""
        names = [field] if field else self.own
        return {id for id, fields in self.terms.items() if any(test(fields[f]) for f in names)}


def has_phrase(phrase, slop, terms):
    def goes_on(at, rest, spare):
        steps = range(min(spare + 1, len(terms) - at - 1))
        return not rest or any(
            terms[at + 1 + gap] == rest[0] and goes_on(at + 1 + gap, rest[1:], spare - gap)
            for gap in steps
        )

    return any(t == phrase[0] and goes_on(at, phrase[1:], slop) for at, t in enumerate(terms))


def has_near(left, right, distance, terms):
    def starts(phrase):
        return [at for at in range(len(terms)) if terms[at : at + len(phrase)] == phrase]

    return any(
        0 < r - (at + len(left) - 1) <= distance or 0 < at - (r + len(right) - 1) <= distance
        for at in starts(left)
        for r in starts(right)
    )
