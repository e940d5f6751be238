"""Passages planted in Wikipedia, and a million test items within the budget."""

import json
from random import Random

import numpy as np
import pytest

from benchmarks.usage import Memory
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words
from tests.support.plain_overlap import (
    build_against,
    disguised,
    runs_found,
    runs_of,
    stored_overlaps,
)
from tests.support.roots import jsonl, read_jsonl
from tests.system.processes import cli_json
from tests.system.test_scale import LIBRARIES_BYTES


@pytest.fixture
def articles(data):
    return [record for part in sorted((data / "enwiki").iterdir()) for record in read_jsonl(part)]


def passage_from(articles, random, count):
    """A passage of exactly so many words."""
    while True:
        chunks = random.choice(articles)["text"].split()
        start = random.randrange(len(chunks) + 1)
        for stop in range(start, min(start + 2 * count, len(chunks))):
            if len(words(passage := " ".join(chunks[start:stop]), TextSettings())) == count:
                return passage


def shared_runs(article, passage):
    runs = runs_of(passage, 13)
    return len(runs_found(article["text"], runs, 13) | runs_found(article["title"], runs, 13))


def test_passages_planted_in_wikipedia(articles, executor, write, tmp_path):
    random = Random(0)
    sizes = [13] * 500 + random.choices(range(14, 60), k=500)
    passages = {f"passage {n}": passage_from(articles, random, w) for n, w in enumerate(sizes)}
    planted = {}
    for name, article in zip(passages, random.sample(articles, len(passages)), strict=True):
        chunks = article["text"].split(" ")
        chunks.insert(random.randint(0, len(chunks)), disguised(passages[name], random))
        article["text"], planted[str(article["id"])] = " ".join(chunks), name
    test_set = write("tests.jsonl", jsonl({"id": n, "question": p} for n, p in passages.items()))
    documents, root = write("input.jsonl", jsonl(articles)), tmp_path / "root"
    built = build_against(test_set, documents, root, spark=executor)

    found, by_id = stored_overlaps(root), {str(article["id"]): article for article in articles}
    named = sum(found[id][0] == name for id, name in planted.items() if id in found)
    print(f"{len(found)} of {len(articles)} match, {named} by the planted item;", built["stages"])
    assert planted.keys() <= found.keys()
    for id, (name, count) in found.items():
        assert count == shared_runs(by_id[id], passages[name])
    for id, name in planted.items():  # an article may also be the source of a longer passage
        assert found[id][1] >= shared_runs(by_id[id], passages[name]) > 0


@pytest.mark.long
@pytest.mark.spark
def test_a_million_items_fit_the_budget(articles, data, rng, tmp_path):
    """Items of 50 to 100 words in Wikipedia's frequencies. A tenth start with one template."""
    pool = np.array([w for a in articles[::20] for w in words(a["text"], TextSettings())], object)
    template = "Read the question below with care, and then choose the one answer that is right."
    quoted, random = {}, Random(0)
    with open(tmp_path / "tests.jsonl", "w") as file:
        for number in range(1_000_000):
            question = " ".join(pool[rng.integers(len(pool), size=rng.integers(50, 101))])
            if number % 10 == 0:
                question = f"{template} {question}"
            if number % 1000 == 0:
                quoted[f"quotes {number}"] = number, disguised(question, random)
            file.write(json.dumps({"id": number, "question": question, "answer": "B"}) + "\n")
    documents = [{"id": id, "text": text} for id, (_, text) in quoted.items()]
    documents += [{"id": f"template {n}", "text": f"{template} {n}!"} for n in range(100_000)]
    (tmp_path / "more.jsonl").write_bytes(jsonl(documents))

    settings = ["spark.task_memory=256MB", f"filters.exclude_overlap={tmp_path}/tests.jsonl"]
    options = ["--out", tmp_path / "root", "--stages=ingest", *(f"--set={s}" for s in settings)]
    with Memory() as memory:
        built = cli_json("build", data / "enwiki", tmp_path / "more.jsonl", *options)
    peaks = {role: round(memory.peak(role) / 1e6) for role in ("task", "driver", "java")}
    print(built["stages"], "MB:", peaks)
    assert 0 < memory.peak("task") < (256 << 20) + LIBRARIES_BYTES
    assert 0 < memory.peak("driver") < LIBRARIES_BYTES
    found = stored_overlaps(tmp_path / "root")
    assert all(found[id][0] == str(number) for id, (number, _) in quoted.items())
    assert found.keys() == {document["id"] for document in documents}
