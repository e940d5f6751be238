import math
import random
from collections import Counter
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

import corpusmill
from tests.lm.samples import sentences
from tests.support.roots import Decoded

SMALL = {"dimensions": 12, "sample": 0}


def matrix(root, table):
    return np.array(corpusmill.open(root).table(table)["vector"].to_pylist())


@pytest.mark.parametrize(
    ("stage", "settings"),
    [
        ("svd", {"dimensions": 3}),
        ("glove", {"dimensions": 12, "epochs": 60}),
        ("word2vec", SMALL),
        ("word2vec", SMALL | {"model": "cbow"}),
        ("word2vec", SMALL | {"loss": "softmax"}),
        ("word2vec", SMALL | {"subwords": True}),
        ("word2vec", SMALL | {"threads": 3}),
        ("word2vec", SMALL | {"partitions": 8, "epochs": 20, "merges": 2}),
    ],
)
def test_words_of_one_topic_end_up_together(build, topics, stage, settings):
    root = build(stage, **{stage: settings})
    for topic in topics:
        near = corpusmill.open(root).similar(topic[0], 5, vectors=stage)
        assert {row["word"] for row in near} == set(topic[1:])
    assert np.isfinite(matrix(root, f"{stage}_vectors")).all()
    if stage != "svd":
        losses = build.result["stages"][stage]["losses"]
        assert len(losses) == settings.get("epochs", 5) and min(losses[1:]) < losses[0]


def test_singular_values_equal_scipys_and_vectors_agree_across_blocks(build):
    draw = random.Random(1)
    words = [f"w{n}" for n in range(1500)]
    weights = [1 / (n + 20) for n in range(1500)]
    bodies = [
        " ".join(
            draw.choices(
                words[n % 9 :: 9] if n % 2 else words,
                weights[n % 9 :: 9] if n % 2 else weights,
                k=40,
            )
        )
        for n in range(1500)
    ]
    found = []
    for partitions in (1, 4):
        root = build("svd", bodies, svd={"dimensions": 30}, spark={"partitions": partitions})
        word, context, ppmi = (c.to_numpy() for c in corpusmill.open(root).table("ppmi").columns)
        left, values, _ = svds(csr_array((ppmi, (word, context))), 30, random_state=1)
        assert build.result["stages"]["svd"]["singular_values"] == pytest.approx(values[::-1], 0.01)
        found.append(matrix(root, "svd_vectors"))
        first = np.abs(left[np.unique(word), -1]) * values[-1] ** 0.5
        np.testing.assert_allclose(found[-1][:, 0], first, atol=1e-3)
    np.testing.assert_allclose(*found, atol=2e-3)


def test_a_small_matrix_gives_as_many_dimensions_as_its_rank(build, caplog):
    assert matrix(build("svd", ["a b", "a c"] * 5), "svd_vectors").shape == (3, 2)
    assert "has rank 2" in caplog.text


@pytest.mark.parametrize("stage", ["word2vec", "glove"])
def test_one_thread_repeats_itself_and_the_seed_matters(build, stage):
    first, again, other = (
        matrix(build(stage, **{stage: {"seed": seed, "epochs": 2}}), f"{stage}_vectors")
        for seed in (1, 1, 2)
    )
    assert (first == again).all() and not np.allclose(first, other)


def test_a_misspelt_word_gets_a_vector_from_its_subwords(build):
    vectors = corpusmill.open_vectors(build("word2vec", word2vec=SMALL | {"subwords": True}))
    assert vectors.similarity("clarinett", "clarinet") > 0.95
    with pytest.raises(corpusmill.InputError, match="has no vector"):
        vectors.similar("zzzz")


@pytest.mark.parametrize(("stage", "rate"), [("word2vec", 50), ("glove", 1e4)])
def test_divergence_stops_the_run_and_publishes_nothing(build, tmp_path, stage, rate):
    with pytest.raises(corpusmill.CorpusmillError, match=f"diverged.*{stage}.learning_rate"):
        build(stage, **{stage: {"learning_rate": rate}}, **{"word2vec.sample": 0})
    assert corpusmill.open(tmp_path / "0/root").status()["snapshot"] is None


@pytest.mark.parametrize("stage", ["word2vec", "glove"])
def test_a_model_beyond_memory_is_refused_with_its_size(build, stage):
    with pytest.raises(corpusmill.InputError, match=rf"needs 0\.[56] MB.*{stage}\.dimensions"):
        build(stage, **{stage: {"dimensions": 2000}}, spark={"task_memory": "256KB"})


def test_the_softmax_refuses_a_large_vocabulary(build):
    with pytest.raises(corpusmill.InputError, match="at most 10,000 words"):
        build(
            "word2vec",
            [" ".join(map(str, range(10_001)))],
            word2vec={"loss": "softmax", "min_count": 1},
        )


@pytest.mark.parametrize("stage", ["svd", "word2vec", "glove"])
def test_without_common_words_there_are_no_vectors_and_it_says_why(build, stage):
    with pytest.raises(corpusmill.InputError, match="min_count"):
        corpusmill.open_vectors(build(stage, ["once only"]))


def test_a_shift_that_leaves_no_pair_is_named(build):
    with pytest.raises(corpusmill.InputError, match=r"Lower ppmi\.shift"):
        corpusmill.open_vectors(build("svd", ppmi={"shift": 1000}))


def test_shift_tfidf_and_collocations_follow_from_the_counts(build):
    bodies = map(" ".join, sentences(1, 600))
    build = partial(build, bodies=list(bodies))
    plain, shifted, tfidf = (
        corpusmill.open(
            build("ppmi", ppmi=options, cooccurrence={"window": 1}, spark={"partitions": 3})
        )
        for options in ({"smoothing": 1}, {"smoothing": 1, "shift": 2}, {"weighting": "tfidf"})
    )
    counts, totals = Decoded(plain).cooccurrence, Decoded(plain).marginals
    total = sum(totals.values())
    bits = {(w, c): math.log2(n * total / (totals[w] * totals[c])) for (w, c), n in counts.items()}
    assert Decoded(plain).ppmi == pytest.approx({p: b for p, b in bits.items() if b > 0})
    assert Decoded(shifted).ppmi == pytest.approx({p: b - 1 for p, b in bits.items() if b > 1})
    df = Counter(context for _, context in counts)
    weights = {
        (w, c): n * math.log(len(df) / df[c]) for (w, c), n in counts.items() if df[c] < len(df)
    }
    assert weights and Decoded(tfidf).ppmi == pytest.approx(weights)
    common = sorted((-b, *p) for p, b in bits.items() if p[0] < p[1] and counts[p] >= 5)[:4]
    assert plain.collocations(4, min_count=5) == [
        {"words": pair, "count": counts[*pair], "pmi": pytest.approx(-b)} for b, *pair in common
    ]


def test_untrained_vectors_are_not_passed_off_as_trained(build):
    with pytest.raises(corpusmill.InputError, match="no sentence kept two words"):
        corpusmill.open_vectors(build("word2vec", ["yes", "no"] * 5))
