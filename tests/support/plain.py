"""Slow, obvious versions of what the pipeline computes, for results to be compared with.

The tables of `Plain` have the names and shapes of those of `tests.support.roots.Decoded`.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache, cached_property

import Stemmer
from icu4py.breakers import WordBreaker
from unicode_segmentation_rs import split_word_bounds, unicode_words

from corpusmill.text.chunks import TERMINATORS

START, END = -2, -1  # not strings, so that no text spells them
BODY, TITLE = 0, 1
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be but by for if in into is it no not of on or such that the their "
        "then there these they this to was will with",
    )
)
DOTTED = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")
INVISIBLE = re.compile("[\u00ad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
UNSPACED = re.compile("([\u4e00-\u9fffぁ-ゖァ-ヺー]+|[가-힣]+)")
"""Of the scripts without spaces, the corpora compared here have only Han, kana and Hangul."""


def chunks(text):
    text = re.sub("[’‘ʼʻ´]", "'", INVISIBLE.sub("", text))
    text = re.sub(r"\bI(?=[^\Wi]*[ığş])", "ı", text).replace("İ", "i")
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).split()


def segments(chunk):
    cut = [
        WordBreaker(p, "") if UNSPACED.match(p) else split_word_bounds(p)
        for p in UNSPACED.split(chunk)
    ]
    return [segment for part in cut for segment in part]


def words(text):
    return [part for chunk in chunks(text) for part in segments(chunk) if unicode_words(part)]


def sentences(text):
    found = []
    for paragraph in re.split(r"\n\s*\n", re.sub(r"\r\n?", "\n", text)):
        sentence, ended = [], False
        for chunk in chunks(paragraph):
            parts = ["", *segments(chunk), ""]
            for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
                if unicode_words(part):
                    if ended:
                        found.append(sentence)
                        sentence, ended = [], False
                    sentence.append(part)
                elif part[0] in ",;:՝،、":
                    ended = False
                elif part[0] in "." + TERMINATORS:
                    runs_on = part in ".!?" and re.match("[a-z0-9]", after)
                    abbreviates = part[0] == "." and DOTTED.fullmatch(before)
                    ended = ended or not (runs_on or abbreviates)
        found.append(sentence)
    return [sentence for sentence in found if sentence]


@cache
def term(word, stemmer="auto", stop_words=STOP_WORDS):
    """The spelling of a word's index term, and whether it is a stop word."""
    word = word.removesuffix("'s") or word
    if DOTTED.fullmatch(word):
        word = word.replace(".", "")
    if word in stop_words or stemmer == "none":
        return word, word in stop_words
    if stemmer == "auto":  # these corpora are English, with a Russian word here and there
        stemmer = "russian" if re.match("[а-я]", word) else "english"
    return Stemmer.Stemmer(stemmer).stemWord(word) or word, False


def ngram_counts(bodies, order):
    counts = Counter()
    for sentence in bodies:
        marked = (START, *sentence, END)
        for n in range(1, order + 1):
            counts.update(marked[at : at + n] for at in range(len(marked) - n + 1))
    return counts


def scored_ngrams(counts):
    total = sum(count for gram, count in counts.items() if len(gram) == 1 and gram != (START,))
    scored = {
        gram: (count, count / (counts[gram[:-1]] if len(gram) > 1 else total))
        for gram, count in counts.items()
    }
    return scored | {(START,): (counts[START,], 0.0)}  # a context that is never predicted


def cosine(a, b):
    product = sum(value * b.get(key, 0) for key, value in a.items())
    return product / math.hypot(*a.values()) / math.hypot(*b.values())


def unit(vector):
    length = math.hypot(*vector.values()) or 1
    return {key: value / length for key, value in vector.items()}


class Plain:
    """Records in the order in which they are read, with settings by dotted key."""

    def __init__(self, records, settings=()):
        self.records = {record["id"]: record for record in records}  # the later one wins
        self.setting = dict(settings).get

    @cached_property
    def documents(self):
        return {id: (r.get("title") or "", r["text"] or "") for id, r in self.records.items()}

    @cached_property
    def sentences(self):
        return {
            (id, field): found
            for id, (title, body) in self.documents.items()
            for field, text in ((BODY, body), (TITLE, title))
            if (found := sentences(text))
        }

    @cached_property
    def bodies(self):
        return [s for (_, field), found in self.sentences.items() if field == BODY for s in found]

    def term(self, word):
        stop_words = frozenset() if self.setting("index.stopwords") == "none" else STOP_WORDS
        return term(word, self.setting("index.stemmer", "auto"), stop_words)

    @cached_property
    def postings(self):
        positions = defaultdict(list)
        for (id, field), found in self.sentences.items():
            position = 0
            for word in (word for sentence in found for word in sentence):
                positions[self.term(word), id, field].append(position)
                position += len(word) if UNSPACED.match(word) else 1
        return dict(positions)

    @cached_property
    def search_keys(self):
        """The tf of each unspaced character and accented word, by document and field."""
        tf = Counter()
        for (id, field), found in self.sentences.items():
            for word in (word for sentence in found for word in sentence):
                if UNSPACED.match(word):
                    tf.update((character, id, field) for character in word)
                elif any(map(unicodedata.combining, unicodedata.normalize("NFD", word))):
                    tf[word, id, field] += 1
        return tf

    @cached_property
    def frequencies(self):
        """For each term, its tf in each document that holds it."""
        found = defaultdict(Counter)
        for (key, id, _), positions in self.postings.items():
            found[key][id] += len(positions)
        return dict(found)

    @cached_property
    def lengths(self):
        counted = {id: [0] for id in self.documents}
        for (_, stop), holders in self.frequencies.items():
            for id, tf in holders.items():
                counted[id].append(0 if stop else tf)
        return {id: (sum(tfs), max(tfs)) for id, tfs in counted.items()}

    @cached_property
    def idf(self):
        return {
            key: (len(holders), holders.total(), math.log(len(self.documents) / len(holders)))
            for key, holders in self.frequencies.items()
        }

    def bm25(self, query, k1=1.2, b=0.75):
        terms = [self.term(word) for word in words(query)]
        count = len(self.documents)
        mean = sum(length for length, _ in self.lengths.values()) / count
        scores = Counter()
        for key in [key for key in terms if not key[1]] or terms:
            holders = self.frequencies.get(key, {})
            idf = math.log(1 + (count - len(holders) + 0.5) / (len(holders) + 0.5))
            for id, tf in holders.items():
                scores[id] += idf * tf / (tf + k1 * (1 - b + b * self.lengths[id][0] / mean))
        return dict(scores)

    @cached_property
    def vocabulary(self):
        counts = Counter(word for sentence in self.bodies for word in sentence)
        return {word: (id, counts[word]) for id, word in enumerate(sorted(counts, key=str.encode))}

    @cached_property
    def ngrams(self):
        scored = scored_ngrams(ngram_counts(self.bodies, self.setting("ngrams.order", 3)))
        least = self.setting("ngrams.min_count", 1)
        return {gram: row for gram, row in scored.items() if row[0] >= least}

    def backoff(self, gram):
        if gram in self.ngrams:
            return self.ngrams[gram][1]
        return 0.4 * self.backoff(gram[1:]) if len(gram) > 1 else 0.0

    @cached_property
    def cooccurrence(self):
        window = self.setting("cooccurrence.window", 5)
        least = self.setting("cooccurrence.min_count", 5)
        weight = {
            "uniform": lambda k: 1,
            "linear": lambda k: window - k + 1,
            "harmonic": lambda k: round(2**20 / k),
        }[self.setting("cooccurrence.weighting", "uniform")]
        common = {word for word, (_, count) in self.vocabulary.items() if count >= least}
        counts = defaultdict(int)
        for sentence in self.bodies:
            for k in range(1, len(sentence) if window == "sentence" else window + 1):
                for word, other in zip(sentence, sentence[k:], strict=False):
                    if word in common and other in common:
                        counts[word, other] += weight(k)
                        counts[other, word] += weight(k)
        return dict(counts)

    @cached_property
    def marginals(self):
        totals = defaultdict(int)
        for (word, _), count in self.cooccurrence.items():
            totals[word] += count
        return dict(totals)

    @cached_property
    def exact_ppmi(self):
        power, totals = self.setting("ppmi.smoothing", 0.75), self.marginals
        total, smoothed = sum(totals.values()), math.fsum(t**power for t in totals.values())
        pmi = {
            (w, c): math.log2(count / total / (totals[w] / total * totals[c] ** power / smoothed))
            for (w, c), count in self.cooccurrence.items()
        }
        return {pair: bits for pair, bits in pmi.items() if bits > 1e-12}

    @cached_property
    def ppmi(self):
        """As the table has it, with 21 significant bits."""
        parts = {pair: math.frexp(bits) for pair, bits in self.exact_ppmi.items()}
        return {pair: math.ldexp(round(m * 2**21), e - 21) for pair, (m, e) in parts.items()}

    @cached_property
    def vectors(self):
        rows = defaultdict(dict)
        for (word, context), bits in self.exact_ppmi.items():
            rows[word][context] = bits
        return dict(rows)

    def similar(self, word):
        others = {o: cosine(self.vectors[word], row) for o, row in self.vectors.items()}
        return {other: score for other, score in others.items() if score and other != word}

    @cached_property
    def edges(self):
        links = ((id, target) for id, r in self.records.items() for target in r.get("links", ()))
        return {(source, target): 1 for source, target in links if source != target}

    @cached_property
    def degrees(self):
        out_of, into = (Counter(edge[end] for edge in self.edges) for end in (0, 1))
        return {node: (into[node], out_of[node]) for node in (*self.records, *into)}

    def spread(self, values, backward=False):
        sums = dict.fromkeys(self.degrees, 0.0)
        for edge in self.edges:
            source, target = edge[::-1] if backward else edge
            sums[target] += values[source]
        return sums

    @cached_property
    def pagerank(self):
        damping, count = self.setting("pagerank.damping", 0.85), len(self.degrees)
        out = {node: out_degree for node, (_, out_degree) in self.degrees.items()}
        ranks = dict.fromkeys(out, 1 / count)
        for _ in range(self.setting("pagerank.iterations", 200)):
            stranded = sum(rank for node, rank in ranks.items() if not out[node])
            sums = self.spread({node: ranks[node] / out[node] for node in out if out[node]})
            ranks = {n: damping * (sums[n] + stranded / count) + (1 - damping) / count for n in out}
        return ranks

    @cached_property
    def hits(self):
        hub = dict.fromkeys(self.degrees, 1.0)
        for _ in range(self.setting("hits.iterations", 500)):
            authority = unit(self.spread(hub))
            hub = unit(self.spread(authority, backward=True))
        return {node: (authority[node], hub[node]) for node in hub}
