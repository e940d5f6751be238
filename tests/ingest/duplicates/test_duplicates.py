"""Copies and near copies, against Jaccard similarities that are worked out exactly."""

import random
from collections import defaultdict
from itertools import combinations

import pytest

from tests.support.roots import Decoded, assert_same, build_records, rows

BOTH = {"duplicates.text": True, "duplicates.near": True}


def prose(rng, length):
    return [f"w{int(5000 * rng.random() ** 3)}" for _ in range(length)]


def edited(rng, words, edits):
    places = set(rng.sample(range(len(words)), edits))
    return [f"x{rng.getrandbits(30)}" if at in places else word for at, word in enumerate(words)]


def jaccard(first, second):
    a, b = (
        {tuple(words[at : at + 5]) for at in range(len(words) - 4)} for words in (first, second)
    )
    return len(a & b) / len(a | b)


def as_records(documents):
    return [{"id": id, "text": " ".join(words)} for id, words in documents.items()]


def representatives(corpus):
    return dict(rows(corpus, "duplicates", "id", "representative"))


@pytest.fixture(scope="module")
def planted(executor, tmp_path_factory):
    """Pairs just over 0.9 and just under 0.5, and texts that drift apart a little at a time."""
    rng, documents = random.Random(1), {}
    for number in range(1000):
        documents[f"{number} a"] = words = prose(rng, 200)
        documents[f"{number} near"] = edited(rng, words, 2)
        documents[f"{number} far"] = words[:130] + prose(rng, 70)
    for drift in range(20):
        words = prose(rng, 400)
        for step in rng.sample(range(40), 40) if drift else range(40):
            documents[f"drift {drift} {step:02}"] = words = words[8:] + prose(rng, 8)
    folder, settings = tmp_path_factory.mktemp("planted"), {"duplicates.near": True}
    corpus = build_records(
        executor, folder, as_records(documents), settings=settings, stages="ingest"
    )
    return documents, representatives(corpus)


def test_planted_near_duplicates_are_found(planted):
    documents, stands_for = planted
    pairs = [(f"{number} a", f"{number} near") for number in range(1000)]
    assert min(jaccard(documents[a], documents[b]) for a, b in pairs) >= 0.9
    assert sum(stands_for.get(b) == a for a, b in pairs) >= 950


def test_no_unlike_documents_are_merged(planted):
    documents, stands_for = planted
    clusters = defaultdict(list)
    for id, words in documents.items():
        clusters[stands_for.get(id, id)].append(words)
    pairs = (pair for cluster in clusters.values() for pair in combinations(cluster, 2))
    assert min(jaccard(*pair) for pair in pairs) >= 0.5
    assert not set(stands_for) & set(stands_for.values())


@pytest.fixture(scope="module")
def layouts(executor, tmp_path_factory):
    rng, documents = random.Random(2), {}
    for number in range(30):
        documents[f"a{number}"] = words = prose(rng, 200)
        documents[f"b{number}"] = documents[f"c{number}"] = edited(rng, words, 1)
    records = as_records(documents | {"empty 1": [], "empty 2": []})
    records += [{"id": "fan", "text": "Links.", "links": ["c0", "b1", "a2", "b2"]}]
    rng.shuffle(records)
    return [
        build_records(
            executor,
            tmp_path_factory.mktemp("copies"),
            records,
            settings=BOTH | more,
            stages="graph",
        )
        for more in ({"spark.partitions": 1}, {"spark.partitions": 7, "spark.task_memory": "128KB"})
    ]


def test_the_table_names_the_live_document(layouts):
    expected = {
        (f"{copy}{number}", f"a{number}", reason)
        for number in range(30)
        for copy, reason in (("b", "near"), ("c", "text"))
    }
    for corpus in layouts:
        assert set(rows(corpus, "duplicates", "id", "representative", "reason")) == expected
        assert corpus.status()["records"]["duplicate"] == 60


def test_links_count_for_the_representative(layouts):
    assert set(Decoded(layouts[0]).edges) == {("fan", "a0"), ("fan", "a1"), ("fan", "a2")}


def test_the_layout_changes_nothing(layouts):
    assert len(layouts[1].tables()["documents"]["files"]) > 3
    assert_same(*map(Decoded, layouts), ("documents", "edges", "degrees"))


@pytest.mark.parametrize("size", [2000, pytest.param(100_000, marks=pytest.mark.long)])
def test_a_cluster_of_copies_takes_linear_work(executor, tmp_path, monkeypatch, size):
    from corpusmill.ingest.duplicates import near

    saved_rows = []

    def counting(*arguments, group=near.group):
        saved = group(*arguments)
        saved_rows.append(sum(part.rows for part in saved))
        return saved

    monkeypatch.setattr(near, "group", counting)
    words = prose(random.Random(3), 150)
    documents = {f"{number:06}": [*words, f"copy{number}"] for number in range(size)}
    corpus = build_records(
        executor, tmp_path, as_records(documents), settings=BOTH, stages="ingest"
    )
    assert representatives(corpus) == dict.fromkeys(list(documents)[1:], "000000")
    assert size <= max(saved_rows) <= 16 * size
