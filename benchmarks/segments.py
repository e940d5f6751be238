"""The same corpus in few segments and in hundreds: the build, the root's size, a cold search."""

import os
import random
import shutil
from pathlib import Path
from statistics import median
from unittest.mock import patch

import corpusmill
from benchmarks.harness import alone, size_bytes
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
from corpusmill.pipeline.catalog import known_tables
from corpusmill.pipeline.compare_tables import TablePair, difference
from corpusmill.store.storage import Storage
from tests.system.object_store import ENVIRONMENT, ObjectStore

SIDES = {"few": {}, "many": {"spark.task_memory": "2MB"}}
THROUGH_IDF = ("ingest", "tokenize", "index", "idf")
CORPUS_WIDE = ("idf", "search_keys", "vocabulary", "ngrams_1", "ngrams_2", "ngrams_3")
CORPUS_WIDE += ("cooccurrence", "marginals", "ppmi")


def build_in_turns(bench, corpus, roots):
    """The seconds of each stage in each run. Both sides share one warm session."""
    runs = {side: [] for side in SIDES}
    with open_executor(SparkSettings()):
        corpusmill.build(f"{bench.data}/nfcorpus", Path(bench.work, "warm"), settings=SIDES["many"])
        for _ in range(bench.runs):
            for side, settings in SIDES.items():
                shutil.rmtree(roots[side], ignore_errors=True)
                steps = corpusmill.build(corpus, roots[side], settings=settings)["stages"]
                runs[side].append({n: s["seconds"] for n, s in steps.items() if "seconds" in s})
    return runs


def print_builds(runs, roots):
    for side, own in runs.items():
        stages = ", ".join(f"{name} {median(run[name] for run in own):.1f}" for name in own[0])
        print(f"{corpusmill.open(roots[side]).status()['segments']} segments: {stages}")
    for title, names in (("ingest through idf", THROUGH_IDF), ("all stages", runs["few"][0])):
        few, many = (median(sum(run[n] for n in names) for run in runs[side]) for side in SIDES)
        print(f"{title}: {many:.1f} s against {few:.1f} s, {many / few:.2f} times")


def assert_same_tables(roots):
    few, many = (corpusmill.open(root)._root.published() for root in roots.values())
    for name in CORPUS_WIDE:
        stored = (each.tables_with("ingest")[known_tables()[name]] for each in (few, many))
        pair = TablePair(*stored, {})
        assert pair.published.rows and difference(pair) is None, name


def opened_files(root, query):
    opened, open_file = set(), Storage.open
    with patch.object(Storage, "open", lambda s, name: opened.add(name) or open_file(s, name)):
        hits = corpusmill.open(root).search(query, snippets=True)
    return len(opened), hits


def search(root, query):
    return corpusmill.open(root).search(query, snippets=True)


def print_cold_searches(root, queries):
    """Each is the first of its process."""
    counts = {"files": [], "requests": [], "rounds": []}
    with patch.dict(os.environ, ENVIRONMENT), ObjectStore().running() as server:
        os.environ["AWS_ENDPOINT_URL_S3"] = server.endpoint
        server.put_folder("root", root)
        for query in queries:
            files, hits = alone(opened_files, root, query)
            with server.counting_rounds() as rounds:
                assert alone(search, "s3://root", query) == hits
            for name, count in zip(
                counts, (files, sum(map(len, rounds)), len(rounds)), strict=True
            ):
                counts[name].append(count)
    for name, own in counts.items():
        print(f"{len(own)} cold searches, {name}: median {median(own):g}, at most {max(own)}")


def run(bench):
    roots = {side: Path(bench.work, side) for side in SIDES}
    print_builds(build_in_turns(bench, bench.corpus, roots), roots)
    assert_same_tables(roots)
    texts = corpusmill.open(roots["few"]).view("documents")["text"].to_pylist()
    text_bytes = sum(len(text.encode()) for text in texts)
    root_bytes = size_bytes(roots["few"])
    print(f"root {root_bytes / 1e6:.0f} MB, {root_bytes / text_bytes:.2f} times its text")
    draw = random.Random(1)
    drawn = draw.sample([text for text in texts if len(text) > 500], 1 if bench.small else 20)
    print_cold_searches(roots["many"], [" ".join(draw.sample(text.split(), 5)) for text in drawn])
