import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score

import corpusmill
from corpusmill.classify.solvers.mllib import check_heap
from tests.support.labelled import PLAIN, coefficients, labelled
from tests.support.roots import jsonl, write_files

EXACT = {"train.iterations": 5000, "train.tolerance": 1e-13, "train.regularisation": 2}


def matrix(model, records):
    return model._model.features.matrix(pa.array([r["text"] for r in records])).toarray()


@pytest.mark.parametrize(
    ("tf", "of_tf"),
    [("raw", 2), ("binary", 1), ("sublinear", 1 + math.log(2)), ("relative", 2 / 6), ("max", 0.8)],
)
def test_features_worked_out_on_paper(learn, tf, of_tf):
    """The word that training has not seen counts for the length and the largest tf."""
    records = [{"text": "The cats", "label": "a"}, {"text": "dog", "label": "b"}]
    model = learn(records, **{"features.tf": tf, "features.normalise": False})
    assert coefficients(learn.out)[0] == ["cat", "dog"]
    row = matrix(model, [{"text": "A cat and cats, new new new one"}])
    assert row.tolist() == [[pytest.approx(of_tf * math.log(2)), 0]]


def test_ngram_counts_equal_scikit_learns_on_the_training_part(learn):
    records = labelled()
    raw = {"tf": "raw", "idf": "none", "normalise": False, "ngrams": 3, "min_df": 2}
    theirs = CountVectorizer(ngram_range=(1, 3), min_df=2).fit([r["text"] for r in records])
    model = learn(
        records,
        features=raw,
        **{"train.learning_rate": 0.1, "spark.task_memory": "64KB", "spark.partitions": 3},
    )
    assert coefficients(learn.out)[0] == theirs.get_feature_names_out().tolist()
    others = [{"text": ""}, *labelled(2), {"text": ""}]
    assert (matrix(model, others) == theirs.transform([r["text"] for r in others]).toarray()).all()


@pytest.mark.parametrize("field", ["label", "tags"])
def test_selection_keeps_the_features_of_most_information(learn, field):
    records = labelled()
    learn(records, field, features={"select": "information", "max": 4})
    labels = [[r["label"] for r in records]]
    if field == "tags":
        labels = [[tag in r["tags"] for r in records] for tag in ("w1", "w2")]

    def information(word):
        return sum(mutual_info_score([word in r["text"] for r in records], some) for some in labels)

    best = sorted((f"w{n}" for n in range(10)), key=information)[-4:]
    assert coefficients(learn.out)[0] == sorted(best)


@pytest.mark.parametrize("weights", [None, "balanced", {"b": 4}])
@pytest.mark.parametrize("memory", ["64KB", "64MB"])
@pytest.mark.slow
def test_gradient_descent_reaches_scikit_learns_coefficients(learn, weights, memory):
    given = "b:4" if isinstance(weights, dict) else weights
    records = labelled(count=600 if memory == "64KB" else 100)
    model = learn(
        records,
        **EXACT,
        **{"train.class_weights": given, "spark.task_memory": memory, "train.learning_rate": 2},
    )
    theirs = LogisticRegression(C=0.5, tol=1e-10, class_weight=weights, max_iter=999)
    theirs.fit(matrix(model, records), [r["label"] for r in records])
    np.testing.assert_allclose(coefficients(learn.out)[1][:-1], theirs.coef_.T, atol=2e-3)
    assert model.predict("w0 w3 w6")["label"] == "a"
    assert {row["feature"] for row in model.describe(3)["strongest"]["b"]} == {"w1", "w4", "w7"}


def test_a_rate_that_diverges_is_reported_and_leaves_no_model(learn):
    with pytest.raises(corpusmill.CorpusmillError, match=r"diverged.*train\.learning_rate"):
        learn(labelled(), **{"train.learning_rate": 500})
    assert [path.name for path in learn.out.iterdir()] == [".corpusmill-work"]
    corpusmill.train_classifier(learn.file, "label", learn.out)
    assert not (learn.out / ".corpusmill-work").exists()


def test_held_out_examples_give_no_features_and_follow_the_seed(learn):
    records = [r | {"text": f"{r['text']} only{r['id']}"} for r in labelled()]
    found = []
    for seed in (1, 1, 2):
        described = learn(records, **PLAIN | {"train.heldout": 0.25, "train.seed": seed}).describe()
        found.append(coefficients(learn.out)[0])
        assert described["examples"] == len(found[-1]) - 10
        assert described["examples"] + described["heldout"]["examples"] == 120
        assert 15 < described["heldout"]["examples"] < 45
    assert found[0] == found[1] != found[2]


def test_missing_labels_are_counted_and_listed_and_case_is_folded(learn, caplog):
    records = labelled()
    records[2]["label"], records[4]["label"], records[5]["label"] = None, " ", "A"
    model = learn(records)
    places = [f"{learn.file} at 3", f"{learn.file} at 5"]
    assert model.describe()["unlabelled"] == {"count": 2, "places": places}
    assert places[0] in caplog.text and model.describe()["outputs"] == ["a", "b", "c"]
    evaluated = model.evaluate(learn.file)
    assert (evaluated["examples"], evaluated["unlabelled"]) == (118, 2)
    assert list(evaluated["classes"]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("field", "train", "message"),
    [
        ("same", corpusmill.train_classifier, "have only '1'"),
        ("lable", corpusmill.train_classifier, "no example to train on has a value in 'lable'"),
        ("same", corpusmill.train_regressor, "every example has the same"),
        ("label", corpusmill.train_regressor, r"0\.jsonl at 1: the target '.' is no number"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused(learn, field, train, message):
    with pytest.raises(corpusmill.InputError, match=message):
        learn([r | {"same": 1} for r in labelled()], field, train)


def test_a_file_without_a_header_is_evaluated_as_it_was_trained_on(in_process, tmp_path):
    write_files(tmp_path, {"rows": "x | y\tone two\nx\tone\n;\tthree\ny\ttwo\n"})
    settings = {"input.header": "tags,text", "train.solver": "gradient-descent"}
    corpusmill.train_classifier(
        tmp_path / "rows", "tags", tmp_path / "m", multi_label=True, format="tsv", settings=settings
    )
    model = corpusmill.open_model(tmp_path / "m")
    assert model.evaluate(tmp_path / "rows")["accuracy"] == 1
    assert model.predict("two one")["labels"] == ["x", "y"]


def test_a_model_keeps_its_own_copy_of_word_vectors(learn, tmp_path):
    write_files(tmp_path, {"v.txt": "cat 1 0\nkitten 2 0.1\ndog 0 1\n"})
    corpusmill.import_vectors(tmp_path / "v.txt", tmp_path / "vectors")
    records = [{"text": "cat", "label": "a"}, {"text": "dog", "label": "b"}]
    learn(records, **{"features.vectors": str(tmp_path / "vectors")})
    (tmp_path / "vectors").rename(tmp_path / "gone")
    assert corpusmill.open_model(learn.out).predict("Kitten")["probabilities"]["a"] > 0.8


def test_a_corpus_gets_the_answers_of_single_texts_and_is_filtered_by_them(learn, tmp_path):
    model, records = learn(labelled(), **{"features.ngrams": 2}), labelled(2)
    write_files(tmp_path, {"in.jsonl": jsonl(records)})
    result = model.predict_corpus(
        tmp_path / "in.jsonl", tmp_path / "out", keep=["A", "b"], drop="b", min_probability=0.7
    )
    answers = {r["id"]: model.predict(r["text"]) for r in records}
    kept = {
        id: a
        for id, a in answers.items()
        if a["probabilities"]["c"] <= 0.3 and a["probabilities"]["b"] < 0.7
    }
    rows = pq.read_table(tmp_path / "out").to_pylist()
    assert {row["id"]: {key: row[key] for key in answers["0"]} for row in rows} == kept
    assert 20 < result["kept"] == len(kept) < 100


def test_a_feature_that_speaks_against_a_class_is_not_among_its_strongest(learn):
    model = learn([{"text": "win", "label": "spam"}, {"text": "lunch", "label": "ham"}])
    assert [row["feature"] for row in model.describe()["strongest"]["spam"]] == ["win"]


def test_a_model_too_large_for_the_heap_is_refused_with_a_size_that_fits():
    check_heap(1120 * 10**6, 40_000, 50)
    with pytest.raises(corpusmill.InputError, match=r"features\.max to 40000 or less"):
        check_heap(1120 * 10**6, 70_000, 50)


def test_a_prediction_counts_what_each_option_drops(learn, tmp_path):
    records = labelled()
    model = learn(records)
    chances = [model.predict(record["text"])["probabilities"] for record in records]
    passing = [chance for chance in chances if chance["a"] >= 0.3]
    dropped = {"keep": len(records) - len(passing), "drop": sum(c["b"] >= 0.3 for c in passing)}
    result = model.predict_corpus(
        learn.file, tmp_path / "out", keep=["a"], drop=["b"], min_probability=0.3
    )
    assert result["dropped"] == dropped and all(dropped.values())
    assert result["records"]["read"] == result["kept"] + sum(dropped.values())
