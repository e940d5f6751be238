"""The section on words: Zipf's law, idf, n-grams and collocations."""

from collections import Counter

import numpy as np

from corpusmill.arrays import Array, to_numpy, value_counts
from corpusmill.index.live_index import LiveIndex
from corpusmill.index.tables import IDF
from corpusmill.index.term_stats import top_terms
from corpusmill.lm.stupid_backoff import StoredCounts
from corpusmill.report import charts
from corpusmill.report.sections import TOP_ROWS, Card, Section
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.vectors.collocations import collocations

_MAX_ROWS = 300_000_000
"""A table with more would take minutes to scan for one list."""
_CANDIDATES, _BOILERPLATE_WORDS = 40, 6


def words_section(snapshot: Snapshot) -> Section:
    section = Section("The words")

    def is_readable(stage: str, title: str, command: str) -> bool:
        if stage not in snapshot.stages:
            return False
        rows = snapshot.manifest(stage).output.listing.total().rows
        if rows > _MAX_ROWS:
            section.cards.append(Card(title, f"Too large to scan here. Run: corpusmill {command}"))
        return 0 < rows <= _MAX_ROWS

    if "idf" in snapshot.stages and (stored := snapshot.tables("idf")[IDF]).rows:
        index = LiveIndex(snapshot)
        section.cards += [_zipf_card(stored), _idf_card(stored, index.documents)]
        if is_readable("index", "Informative terms", "top ROOT --by information"):
            terms = top_terms(index, "information", TOP_ROWS)["terms"]
            percents = [(row["term"], 100 * row["share"]) for row in terms if row["share"]]
            note = "Terms as indexed, with their share of the information about documents."
            section.add_ranking("Informative terms", ("Term", "%"), percents, note)
    if is_readable("ngrams", "N-grams", "lm top ROOT"):
        counts = StoredCounts(snapshot)
        for order in range(min(2, counts.order), min(3, counts.order) + 1):
            ngrams = counts.top(order, _CANDIDATES)
            top = [row for row in ngrams if not {"<s>", "</s>"} & {*row["words"]}]
            listed = [(" ".join(row["words"]), row["count"]) for row in top[:TOP_ROWS]]
            section.add_ranking(f"Commonest {order}-grams", ("Words", "Count"), listed)
            if order == 3:
                section.warnings += _boilerplate_warnings(top)
    if is_readable("cooccurrence", "Collocations", "top ROOT --by pmi"):
        min_count = max(5, round(snapshot.manifest("tokenize").output.stats["tokens"] ** 0.5 / 50))
        found = collocations(snapshot, TOP_ROWS, min_count)
        pairs = [(" · ".join(row["words"]), row["pmi"]) for row in found if row["pmi"] > 0]
        note = f"Of pairs seen at least {min_count:,} times."
        section.add_ranking("Collocations", ("Pair", "PMI, bits"), pairs, note)
    return section


def _terms_by_value(stored: StoredTable, name: str) -> tuple[Array, Array]:
    """The distinct values from the largest down, and how many terms have each."""
    terms = Counter[int]()
    for rows in stored.batches([name], groups_at_once=64):
        terms.update(value_counts(rows[0]))
    values = np.array(sorted(terms, reverse=True))
    return values, np.array([terms[value] for value in values])


def _zipf_card(stored: StoredTable) -> Card:
    """Plot count against rank. Ranks are even on a log scale, or rare terms would rule the fit."""
    counts, terms = _terms_by_value(stored, "cf")
    ranks = np.unique(np.geomspace(1, stored.rows, 80).round().astype(int))
    found = counts[np.searchsorted(np.cumsum(terms), ranks)]
    series, note = {"Terms": (ranks, found)}, f"{stored.rows:,} terms, stop words included."
    if len(ranks) > 2:
        slope, height = np.polyfit(np.log(ranks), np.log(found), 1)
        series[f"Fit, slope {slope:.2f}"] = ranks, np.exp(height) * ranks.astype(float) ** slope
        note += f" The fitted slope is {slope:.2f}; natural text comes near -1."
    commonest = next(
        rows["term"][at].as_py()
        for rows in stored.batches(["term", "cf"], groups_at_once=64)
        for at in np.flatnonzero(to_numpy(rows["cf"]) == counts[0])
    )
    alt_text = f"Occurrences against rank, on logarithmic axes. {note}"
    labels = [(commonest, 1, counts[0])]
    picture = charts.curves(series, "Rank", "Occurrences", alt_text, labels=labels)
    return Card("Zipf's law", note, picture)


def _idf_card(stored: StoredTable, documents: int) -> Card:
    df, terms = _terms_by_value(stored, "df")
    idf = np.log(documents / df)
    counts, edges = np.histogram(idf, 20, (0, np.log(documents) or 1), weights=terms)
    note = f"{terms[df == 1].sum() / terms.sum():.0%} of the terms are in one document only."
    alt_text = f"A histogram of idf. {note}"
    picture = charts.histogram(edges, counts, "idf = ln(N / df)", "Terms", alt_text)
    return Card("Inverse document frequency", note, picture)


def _boilerplate_warnings(trigrams: list[Json]) -> list[str]:
    """Warn if the commonest trigrams chain into a phrase of nearly one count, as no prose does."""
    following = {tuple(row["words"][:2]): row for row in reversed(trigrams) if row["count"] >= 10}
    phrases = []
    for row in following.values():
        phrase, left = list(row["words"]), dict(following)
        while after := left.pop((phrase[-2], phrase[-1]), None):
            if not 0.8 < after["count"] / row["count"] < 1.25:
                break
            phrase.append(after["words"][2])
        phrases.append((len(phrase), row["count"], " ".join(phrase)))
    length, count, text = max(phrases, default=(0, 0, ""))
    warning = (
        f"The phrase “{text[:300]}” occurs about {count:,} times and dominates the n-grams. "
        "It is probably boilerplate, which skews language models and word vectors. "
        "filters.repeated_lines masks such lines."
    )
    return [warning] if length >= _BOILERPLATE_WORDS else []
