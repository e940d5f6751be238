"""A question for every asking command. Each release's answers are stored beside its root."""

import json
import math
import tarfile
from functools import partial
from pathlib import Path

import pytest

import corpusmill
from corpusmill.pipeline.catalog import known_views
from corpusmill.sql.values import plain

FORMATS = Path(__file__).parent

_VIEWS = ("documents", "postings", "edges", "host_pagerank", "lm_2", "ppmi", "embeddings")
_DEFAULT_HITS = 10


def unpack(name, folder):
    with tarfile.open(FORMATS / f"{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        archive.extractall(folder)
    return folder


def unpack_crawl(folder, name="1-crawl"):
    """A format 1 root with every stage and a crawl, refreshed once with an update and a deletion.

    Beside it lie the small encoder that it names, and the release's answers for each snapshot.
    """
    return unpack(name, folder) / "root"


def questions(root, snapshot, folder):
    """By name. Each opens the root anew, and answers as JSON would. Exports go into `folder`."""
    ask = partial(_ask, root, snapshot)

    def ask_lm(method, *arguments):
        return getattr(corpusmill.open_lm(root, snapshot=snapshot), method)(*arguments)

    def status():
        found = ask("status")
        return [found[key] for key in ("created", "documents", "records", "links", "stages")]

    def with_anchors_and_ranks():
        """The stored answers have ln(1 + n x PageRank) added, as `--prior` did in 0.1.0."""
        ranks = {row["id"]: row["score"] for row in ask("ranks", k=None)}
        hits = ask("search", "sun", None, fields="body=1,anchor=2")
        for hit in hits:
            hit["score"] += math.log1p(len(ranks) * ranks[hit["id"]])
        return sorted(hits, key=lambda hit: (-hit["score"], hit["id"]))[:10]

    def export(kind, name):
        figures = ask("export", kind, folder / name)
        return {key: value for key, value in figures.items() if key not in ("output", "bytes")}

    asked = {
        "status": status,
        "rejects": partial(ask, "rejects"),
        "tables": partial(_rows_by_table, root, snapshot),
        "term": partial(ask, "term", "whales"),
        "match": partial(ask, "match", 'tea OR "the moon"'),
        "anchors": with_anchors_and_ranks,
        "impact": partial(ask, "impact"),
        "degrees": partial(ask, "degrees"),
        "top": partial(ask, "top_terms", "information"),
        "keywords": partial(ask, "keywords", "moon"),
        "ngram": partial(ask, "ngram", "around the sun"),
        "top n-grams": partial(ask, "top_ngrams", 2),
        "ppmi": partial(ask, "ppmi", "solar", "system"),
        "collocations": partial(ask, "collocations", min_count=3),
        "sentence": partial(ask_lm, "sentence", "The moon goes around the sun."),
        "next": partial(ask_lm, "next", "the"),
        "generate": partial(ask_lm, "generate", "the", 2),
    }
    for name in ("bm25", "tfidf", "cosine"):
        asked[f"search {name}"] = partial(
            ask, "search", "ocean tides tea", model=name, snippets=True
        )
    for by in ("cosine", "dense", "hits", "cocitation", "coupling"):
        asked[f"related {by}"] = partial(ask, "related", "moon", by=by)
    for by in ("pagerank", "authority", "hub", "in-degree"):
        for level in ("page", "host", "domain"):
            asked[f"ranks {by} {level}"] = partial(ask, "ranks", by, level=level)
    for kind in ("ppmi", "svd", "word2vec", "glove"):
        asked[f"similar {kind}"] = partial(ask, "similar", "sun", vectors=kind)
    for view in _VIEWS:
        asked[f"sql {view}"] = partial(_first_rows, root, snapshot, view)
    for kind, name in (("matrix", "m.npz"), ("arpa", "m.arpa"), ("svd", "v.txt"), ("graph", "g")):
        asked[f"export {kind}"] = partial(export, kind, name)
    return _answering_as_json(asked)


def crawl_questions(root, snapshot, folder):
    """For the crawls from format 2 on: `questions`, and those about what that format added."""
    ask = partial(_ask, root, snapshot)

    def sentence(kind):
        model = corpusmill.open_lm(root, kind=kind, snapshot=snapshot)
        return model.sentence("The moon goes around the sun.")

    def exported_documents(name, **options):
        ask("export", "documents", folder / name, format="jsonl", spark=False, **options)
        files = (folder / name).iterdir()
        records = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
        return {record["id"]: record for record in records}

    def subword_vector():
        return corpusmill.open_vectors(root, "word2vec", snapshot=snapshot).vector("suns").tolist()

    asked = {
        "where": partial(ask, "search", "tea", where="stars > 3", columns="stars,tags,shop"),
        "per host": partial(ask, "search", "ferry", per_host=1),
        "prior": partial(ask, "search", "sun", prior="pagerank"),
        "rm3": partial(ask, "search", "ocean tides", rm3=True),
        "phrase": partial(ask, "count_phrase", "around the sun", places=3),
        "german": partial(ask, "match", "Haus", language="de"),
        "chinese": partial(ask, "match", "北京"),
        "accents": partial(ask, "match", "café"),
        "deleted": partial(ask, "match", "quokka"),
        "blocked": partial(ask, "match", "wombat"),
        "ranks for a query": partial(ask, "ranks", "authority", query="moon"),
        "similar nnlm": partial(ask, "similar", "sun", vectors="nnlm"),
        "subwords": subword_vector,
        "sentence neural": partial(sentence, "neural"),
        "sentence mixed": partial(sentence, "mixed"),
        "export kept": partial(exported_documents, "kept", where="url IS NOT NULL"),
        "export dropped": partial(exported_documents, "dropped", dropped=True),
    }
    for name in ("web", "ql", "dense"):
        asked[f"search {name}"] = partial(ask, "search", "a cup of tea", model=name)
    earlier = questions(root, snapshot, folder)
    del earlier["generate"]  # another version of NumPy may draw other numbers
    return earlier | _questions_for_any_root(root, snapshot) | _answering_as_json(asked)


def paged_questions(root, snapshot, folder):
    ask = partial(_ask, root, snapshot)

    def wide_fields():
        query = "SELECT md5(f0), md5(f63) FROM documents WHERE id = 'wide'"
        return [column[0].as_py() for column in ask("sql", query).columns]

    asked = {
        "search": partial(ask, "search", "w1 w2", snippets=True),
        "count": partial(ask, "count", '"w0 w3" AND NOT w1'),
        "top n-grams": partial(ask, "top_ngrams", 6),
        "similar": partial(ask, "similar", "w0"),
        "wide fields": wide_fields,
        "tables": partial(_rows_by_table, root, snapshot),
    }
    return _questions_for_any_root(root, snapshot) | _answering_as_json(asked)


def model_questions(folder):
    def predict(name, text):
        return corpusmill.open_model(folder / name).predict(text)

    def strongest(name):
        return corpusmill.open_model(folder / name).describe(3)["strongest"]

    def ask_lm(method, *arguments):
        return getattr(corpusmill.open_lm(folder / "lm"), method)(*arguments)

    def ask_vectors(method, *arguments):
        return getattr(corpusmill.open_vectors(folder / "vectors"), method)(*arguments)

    asked = {
        "tagger": partial(predict, "tagger", "Ann lives in Oslo"),
        "sentence": partial(ask_lm, "sentence", "the tea moon"),
        "next": partial(ask_lm, "next", "the"),
        "similar": partial(ask_vectors, "similar", "tea"),
    }
    for name in ("classifier", "multi-label", "regressor", "on-vectors", "on-embeddings"):
        asked[name] = partial(predict, name, "a tea under the moon")
    for name in ("classifier", "multi-label", "regressor", "tagger"):
        asked[f"strongest of {name}"] = partial(strongest, name)
    return _answering_as_json(asked)


def _questions_for_any_root(root, snapshot):
    def status():
        found = _ask(root, snapshot, "status")
        return {key: found[key] for key in ("documents", "records", "settings", "blocks")}

    asked = {
        "counts and settings": status,
        "diff": partial(corpusmill.diff, root, snapshot - 1, snapshot),
    }
    for view in known_views():
        asked[f"sql {view}"] = partial(_first_rows, root, snapshot, view)
    return _answering_as_json(asked)


def _ask(root, snapshot, method, *arguments, **options):
    return getattr(corpusmill.open(root, snapshot=snapshot), method)(*arguments, **options)


def _rows_by_table(root, snapshot):
    return {name: table["rows"] for name, table in _ask(root, snapshot, "tables").items()}


def _first_rows(root, snapshot, view):
    query = f"SELECT *, count(*) OVER () FROM {view} ORDER BY ALL LIMIT 5"
    return _ask(root, snapshot, "sql", query).to_pylist()


def _answering_as_json(asked):
    return {name: partial(_as_json, question) for name, question in asked.items()}


def _as_json(question):
    return json.loads(json.dumps(plain(question())))


def answers(root, snapshot, folder):
    return {name: question() for name, question in questions(root, snapshot, folder).items()}


def rounded(value):
    """Another processor may sum floats in another order."""
    return json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.4g}"))


def agrees(found, stored):
    """Whether an answer keeps a stored one. It may have more keys, and floats may round otherwise.

    So hits of nearly one score may change places, also with those past the end of their list.
    """
    if isinstance(stored, float):
        return found == pytest.approx(stored, rel=1e-5, abs=5e-6)
    if isinstance(stored, dict):
        return isinstance(found, dict) and all(
            key in found and agrees(found[key], value) for key, value in stored.items()
        )
    if not isinstance(stored, list):
        return found == stored
    if not isinstance(found, list) or len(found) != len(stored):
        return False
    if score := _ranked_by(stored):
        cut_at = stored[-1][score] if len(stored) == _DEFAULT_HITS else None
        certain = [hit for hit in stored if not agrees(hit[score], cut_at)]
        return all(map(agrees, found, ({score: hit[score]} for hit in stored))) and all(
            any(agrees(each, hit) for each in found) for hit in certain
        )
    return all(map(agrees, found, stored))


def _ranked_by(rows):
    if rows and isinstance(rows[0], dict):
        return next((key for key in ("score", "prob", "pmi") if key in rows[0]), None)
    return None


def find_inputs_by(monkeypatch, locate):
    """The stored roots remember their inputs at paths that a test must not write to."""
    for module in ("ingest.files.listing", "ingest.files.streams", "io.locations"):
        monkeypatch.setattr(f"corpusmill.{module}.locate", locate)
