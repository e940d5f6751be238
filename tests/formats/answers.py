"""A question for every asking command. Each release's answers are stored beside its root."""

import json

import corpusmill
from corpusmill.export.results import plain

_VIEWS = ("documents", "postings", "edges", "host_pagerank", "lm_2", "ppmi", "embeddings")


def answers(root, snapshot, folder):
    """As JSON holds them. Exports are written into `folder`, and answer with their figures."""
    corpus = corpusmill.open(root, snapshot=snapshot)
    model = corpusmill.open_lm(root, snapshot=snapshot)
    status = corpus.status()
    found = {
        "status": [status[key] for key in ("created", "documents", "records", "links", "stages")],
        "rejects": corpus.rejects(),
        "tables": {name: table["rows"] for name, table in corpus.tables().items()},
        "term": corpus.term("whales"),
        "match": corpus.match('tea OR "the moon"'),
        "anchors": corpus.search("sun", fields="body=1,anchor=2", prior="pagerank"),
        "impact": corpus.impact(),
        "degrees": corpus.degrees(),
        "top": corpus.top_terms("information"),
        "keywords": corpus.keywords("moon"),
        "ngram": corpus.ngram("around the sun"),
        "top n-grams": corpus.top_ngrams(2),
        "ppmi": corpus.ppmi("solar", "system"),
        "collocations": corpus.collocations(min_count=3),
        "sentence": model.sentence("The moon goes around the sun."),
        "next": model.next("the"),
        "generate": model.generate("the", 2),
    }
    for name in ("bm25", "tfidf", "cosine"):
        found[f"search {name}"] = corpus.search("ocean tides tea", model=name, snippets=True)
    for by in ("cosine", "dense", "hits", "cocitation", "coupling"):
        found[f"related {by}"] = corpus.related("moon", by=by)
    for by in ("pagerank", "authority", "hub", "in-degree"):
        for level in ("page", "host", "domain"):
            found[f"ranks {by} {level}"] = corpus.ranks(by, level=level)
    for kind in ("ppmi", "svd", "word2vec", "glove"):
        found[f"similar {kind}"] = corpus.similar("sun", vectors=kind)
    for view in _VIEWS:
        every = f"SELECT *, count(*) OVER () FROM {view} ORDER BY ALL LIMIT 5"
        found[f"sql {view}"] = corpus.sql(every).to_pylist()
    for kind, name in (("matrix", "m.npz"), ("arpa", "m.arpa"), ("svd", "v.txt"), ("graph", "g")):
        figures = corpus.export(kind, folder / name)
        found[f"export {kind}"] = {k: v for k, v in figures.items() if k not in ("output", "bytes")}
    return json.loads(json.dumps(plain(found)))
