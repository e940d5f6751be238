"""The terms that stand out, in the corpus or in one document."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from corpusmill.arrays import to_arrow, to_numpy
from corpusmill.errors import InputError
from corpusmill.index.live_index import LiveIndex, live_lengths
from corpusmill.index.reader import IndexReader
from corpusmill.store.records import Json

_MEASURES = ("df", "cf", "idf", "information")


def top_terms(index: LiveIndex, by: str, k: int) -> Json:
    """Return the k terms with the largest value of `by`. Equal values are in the order of terms."""
    if by not in _MEASURES:
        raise InputError(f"cannot rank terms by {by!r}. Choose from: {', '.join(_MEASURES)}")
    if by != "information":
        terms, _ = _best(index.vocabulary("term", "df", "cf", "idf"), by, k)
        return {"terms": terms, "mutual_information": None}
    terms, total = _best(_with_information(index), by, k)
    terms = [term | {"share": term[by] / total if total else 0.0} for term in terms]
    return {"terms": terms, "mutual_information": total}


def _best(batches: Iterable[pa.Table], by: str, k: int) -> tuple[list[Json], float]:
    """Return the k rows with the largest values, and the sum of all values."""
    best: list[pa.Table] = []
    sums = []
    for rows in batches:
        sums.append(to_numpy(rows[by]).sum())
        rows = pa.concat_tables([*best, rows])
        best = [rows.take(to_arrow(np.argsort(-to_numpy(rows[by]), kind="stable")[:k]))]
    return [row for rows in best for row in rows.to_pylist()], math.fsum(sums)


def _with_information(index: LiveIndex) -> Iterator[pa.Table]:
    lengths = np.concatenate([np.empty(0, np.int32), *map(live_lengths, index.segments)])
    for rows, (terms, documents, tf) in index.by_term():
        relative = np.bincount(terms, tf / lengths[documents])
        information = relative * to_numpy(rows["idf"]) / index.documents
        yield rows.append_column("information", to_arrow(information))


def keywords(index: IndexReader, id: str, k: int) -> list[Json]:
    """Return a document's best k terms by raw tf x idf. Equal scores are in the order of terms."""
    found: list[Json] = []
    for (term, stop), tf in sorted(index.terms_of(index.find(id)).items()):
        df, _, idf = index.term_stats((term, stop))
        if idf is not None and not stop:
            found.append({"term": term, "score": tf * idf, "tf": tf, "df": df})
    return sorted(found, key=lambda row: -row["score"])[:k]
