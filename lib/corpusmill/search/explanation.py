"""What each term of a query adds to the score of a document."""

from collections.abc import Mapping

from corpusmill.arrays import Array, places_in
from corpusmill.index.reader import IndexReader
from corpusmill.search.clauses import Clause
from corpusmill.search.ranking_models import Similarity
from corpusmill.search.scorers import clause_matches, score_matches
from corpusmill.search.top_k import Boosted
from corpusmill.store.records import Json


def term_parts(
    similarity: Similarity,
    weights: Mapping[Clause, float],
    scorers: dict[Clause, Boosted],
    documents: Array,
) -> dict[int, list[Json]]:
    """Give each of the sorted documents a part for each clause that it matches."""
    parts: dict[int, list[Json]] = {document: [] for document in documents.tolist()}
    languages = {document: similarity.index.analyzed_as(document) for document in parts}
    for clause, (scorer, boost) in scorers.items():
        matches = clause_matches(similarity, clause)
        held = matches.postings.take(places_in(documents, matches.postings.documents)[0])
        tf: dict[int, dict[str, float]] = {}
        for document, field, count in zip(*(column.tolist() for column in held), strict=True):
            shown = int(count) if count == int(count) else round(count, 3)  # votes are not whole
            tf.setdefault(document, {})[similarity.fields[field]] = shown
        common = {"query_tf": weights[clause], "df": scorer.df, "idf": scorer.idf}
        listed, scores = score_matches(similarity, matches._replace(postings=held), scorer.idf)
        for document, score in zip(listed.tolist(), scores.tolist(), strict=True):
            (label,) = (r.label for r in clause.readings if r.applies_to(languages[document]))
            found = {"tf": tf[document], "score": boost * score}
            inexact = {"inexact": True} if document in matches.inexact else {}
            parts[document].append({"part": label} | common | found | inexact)
    return parts


def expanded_query(index: IndexReader, weights: Mapping[Clause, float]) -> list[Json]:
    """List the terms, heaviest first.

    A word that languages read differently shows as in most documents.
    """

    def label(clause: Clause) -> str:
        searched = [
            sum(index.languages.get(code, 0) for code in r.languages) for r in clause.readings
        ]
        return clause.readings[searched.index(max(searched))].label

    terms = [{"term": label(c), "weight": weight} for c, weight in weights.items() if c.readings]
    return sorted(terms, key=lambda term: (-term["weight"], term["term"]))
