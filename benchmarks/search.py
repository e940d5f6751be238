"""Time top-10 BM25 on passages beside bm25s and tantivy: one thread, the same terms and queries."""

import gc
import os
import random
import subprocess
import sys
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import mean, median

import bm25s
import numpy as np
import tantivy

import corpusmill
from benchmarks.harness import taking_turns, timed
from benchmarks.ranking import print_latency
from corpusmill.text.words import words
from tests.support.roots import jsonl, read_jsonl

ONE_LANGUAGE = {"index": {"stemmer": "english", "stopwords": "english", "fold_accents": False}}
"""Under these, a word has one term, which the other engines can be given."""


def passages_of(files):
    """Each line of an article that has at least five words."""
    records = (record for file in files for record in read_jsonl(file))
    return [line for r in records for line in r["text"].split("\n") if len(line.split()) >= 5]


def with_bm25s(terms, backend):
    index = bm25s.BM25(k1=1.2, b=0.75, method="lucene", backend=backend)
    index.index([[t for t in each if t[0] != "_"] for each in terms], show_progress=False)
    retrieve = partial(index.retrieve, k=10, show_progress=False, n_threads=1)
    retrieve([terms[0]])  # compiles
    return retrieve


def with_tantivy(terms, folder):
    """One segment. Its size leaves out the stored ids, as ours does."""
    builder = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="whitespace")
    schema = builder.add_integer_field("id", stored=True).build()
    folder.mkdir()
    index = tantivy.Index(schema, str(folder))
    writer = index.writer(2_000_000_000, 1)
    for number, each in enumerate(terms):
        writer.add_document(tantivy.Document(id=number, text=" ".join(each)))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(wanted, count):
        clauses = [
            (tantivy.Occur.Should, tantivy.Query.term_query(schema, "text", t, "freq"))
            for t in wanted
        ]
        hits = searcher.search(tantivy.Query.boolean_query(clauses), 10, count=count).hits
        return [searcher.doc(address)["id"][0] for _, address in hits]

    return search, sum(f.stat().st_size for f in folder.iterdir() if f.suffix != ".store")


def cold(root, queries):
    """Compiled modules are cached, as they are after an installation."""
    env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    env["PYTHONPYCACHEPREFIX"] = str(root.parent / "compiled")
    run = partial(subprocess.run, check=True, capture_output=True, env=env)
    commands = {
        "search": lambda query: run([sys.executable, "-m", "corpusmill", "search", root, query]),
        "imports": lambda _: run([sys.executable, "-c", "import numpy, pyarrow.parquet"]),
    }
    runs = [taking_turns(commands, [query]) for query in queries][1:]
    own, bare = (median(each[name][0] for each in runs) for name in commands)
    print(f"cold search {own:.3f} s, imports alone {bare:.3f} s: {own / bare:.2f} times")


def draw_queries(passages, wanted, count):
    """Four words of a passage, no two queries from the same one."""
    draw = random.Random(1)
    drawn = (
        " ".join(draw.sample(text.split(), 4)) for text in draw.sample(passages, len(passages))
    )
    return list(islice((query for query in drawn if query.isascii() and wanted(query)), count))


def batches(work, retrieve, wanted, queries, sizes):
    """One call for each batch of new queries, from their text to the ids and scores of the hits.

    Ours opens the root and reads its lists within that call. bm25s has its scores in memory.
    """
    roots = {"one stemmer": work / "root", "by language": work / "default"}
    left = iter(queries)
    compiling = dict(enumerate(islice(left, sizes[0])))
    for root in roots.values():
        corpusmill.retrieve(root, compiling, depth=10)
    for size in sizes:
        topics = {str(number): query for number, query in enumerate(islice(left, size))}
        their_seconds, theirs = timed(lambda own: retrieve(list(map(wanted, own))), topics.values())
        print(f"batch of {len(topics):,}, bm25s: {len(topics) / their_seconds:,.0f} a second")
        for name, root in roots.items():
            seconds, run = timed(corpusmill.retrieve, root, topics, depth=10)
            check_with_single_searches(run, root, topics)
            if name == "one stemmer":
                check_with_bm25s(run, theirs)
            rate, times = len(topics) / seconds, their_seconds / seconds
            print(f"batch of {len(topics):,}, {name}: {rate:,.0f} a second, {times:.2f} times")


def check_with_single_searches(run, root, topics):
    """A run has its scores in single precision, and lowers those that tie."""
    search, some = corpusmill.open(root).search, dict(islice(topics.items(), 200))
    for topic, rows in run[run["qid"].isin(some)].groupby("qid"):
        hits = {hit["id"]: hit["score"] for hit in search(some[topic])}
        assert hits.keys() == set(rows["docno"])
        np.testing.assert_allclose(rows["score"], [hits[id] for id in rows["docno"]], rtol=1e-5)


def check_with_bm25s(run, theirs):
    """Every score, and every hit that does not tie with the last of its query."""
    topics, ranks = run["qid"].astype(int).to_numpy(), run["rank"].to_numpy()
    assert len(run) == np.count_nonzero(theirs.scores)
    np.testing.assert_allclose(run["score"], theirs.scores[topics, ranks], rtol=1e-4)
    is_theirs = (theirs.documents[topics] == run[["docno"]].astype(int).to_numpy()).any(axis=1)
    assert is_theirs[run["score"] > theirs.scores[topics, -1] * (1 + 1e-4)].all()


def run(bench):
    passages = passages_of(sorted(Path(bench.data, "enwiki").iterdir()))
    if bench.small:
        compare(Path(bench.work), passages[:5000], 100, [1000])
    else:
        compare(Path(bench.work), passages, 1000, [1000, 10_000, 100_000])


def compare(work, passages, count, batch_sizes):
    records = ({"id": str(number), "text": text} for number, text in enumerate(passages))
    (work / "passages.jsonl").write_bytes(jsonl(records))
    corpusmill.build(work / "passages.jsonl", work / "root", stages="idf", settings=ONE_LANGUAGE)
    corpusmill.build(work / "passages.jsonl", work / "default", stages="idf")
    corpus = corpusmill.open(work / "root")
    index = corpus._root.searcher.index

    @cache
    def term(word):
        (spelling,), (stop,) = index.analyzer.terms([word])
        return "_" * stop + "t" + spelling

    def wanted(query):
        return ["t" + spelling for spelling, stop in index.analyzer.analyze(query) if not stop]

    terms = [list(map(term, words(text, index.analyzer.text))) for text in passages]
    plain, compiled = with_bm25s(terms, "numpy"), with_bm25s(terms, "numba")
    skipping, their_bytes = with_tantivy(terms, work / "tantivy")
    del terms
    drawn = draw_queries(passages, wanted, 2 * count + batch_sizes[0] + sum(batch_sizes))
    queries = drawn[: 2 * count]
    searches = {
        "corpusmill": corpus.search,
        "corpusmill, by language": corpusmill.open(work / "default").search,
        "bm25s": lambda query: plain([wanted(query)]),
        "bm25s, numba backend": lambda query: compiled([wanted(query)]),
        "tantivy": lambda query: skipping(wanted(query), False),
        "tantivy, counting hits": lambda query: skipping(wanted(query), True),
    }
    gc.freeze()  # or whichever engine sets off a collection pays for all that was built here
    print(f"{len(passages):,} passages, {len(index.units.first_documents)} segments")
    for title, some in (("first", queries[:count]), ("next", queries[count:])):
        for name, seconds in taking_turns(searches, some).items():
            figures = f"median {median(seconds) * 1e3:.2f} ms, {1 / mean(seconds):,.0f} a second"
            print(f"{title} {len(some):,} queries, {name}: {figures}")
    batches(work, compiled, wanted, drawn[2 * count :], batch_sizes)
    print(f"index {index.size_bytes / 1e6:.1f} MB, tantivy's {their_bytes / 1e6:.1f} MB")
    for title, root in (("One stemmer", work / "root"), ("By language", work / "default")):
        print(f"{title}:")
        print_latency(root, queries)
    cold(work / "default", queries[: count // 50])

    shared = []
    for query in queries[:100]:
        hits = corpus.search(query)
        theirs = searches["bm25s"](query).scores[0]
        np.testing.assert_allclose([hit["score"] for hit in hits], theirs[theirs > 0], rtol=1e-4)
        ids = {int(hit["id"]) for hit in hits}
        shared.append(len(ids.intersection(searches["tantivy"](query))) / len(ids))
    assert mean(shared) > 0.8  # tantivy rounds the lengths of documents
    print(f"Scores equal those of bm25s, and tantivy finds {mean(shared):.0%} of the same hits.")
