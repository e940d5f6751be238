"""Classifiers and taggers with default settings, on public labels."""

import gzip
import json
import re

import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

import corpusmill
from tests.support.roots import jsonl, write_files
from tests.system.processes import cli


def fifths(rows):
    return [row for at, row in enumerate(rows) if at % 5], rows[::5]


def test_sms_spam(spark, data, tmp_path):
    train, test = fifths((data / "sms-spam/SMSSpamCollection").read_bytes().splitlines(True))
    write_files(tmp_path, {"train.tsv": b"".join(train), "test.tsv": b"".join(test)})
    settings = {"input.header": "label,text"}
    corpusmill.train_classifier(
        tmp_path / "train.tsv", "label", tmp_path / "m", settings=settings, spark=spark
    )
    found = corpusmill.open_model(tmp_path / "m").evaluate(tmp_path / "test.tsv")
    print(f"macro-F1 {found['macro_f1']:.4f}")
    assert found["examples"] == 1115 and found["macro_f1"] >= 0.945


@pytest.mark.long
def test_wikispeedia_subjects_equal_scikit_learn(data, tmp_path):
    files = sorted(data.glob("wikispeedia/articles-*"))
    records = [
        json.loads(line)
        for file in files
        for line in gzip.decompress(file.read_bytes()).splitlines()
    ]
    header = re.compile(r".*?Wikipedia Selection\..*?\n\n", re.DOTALL)
    train, test = fifths(
        [{"text": header.sub("", r["text"], 1), "subjects": r["subjects"]} for r in records]
    )
    assert not any("Related subjects" in record["text"][:300] for record in test)
    write_files(tmp_path, {"train.jsonl": jsonl(train), "test.jsonl": jsonl(test)})
    cli("classify", "train", "train.jsonl", "--label", "subjects", "--out", "m", cwd=tmp_path)
    model, marks = corpusmill.open_model(tmp_path / "m"), MultiLabelBinarizer()
    rows = [model._model.features.matrix(pa.array([r["text"] for r in s])) for s in (train, test)]
    theirs = OneVsRestClassifier(LogisticRegression(C=10, max_iter=500))
    theirs.fit(rows[0], marks.fit_transform([r["subjects"] for r in train]))
    expected = f1_score(
        marks.transform([r["subjects"] for r in test]), theirs.predict(rows[1]), average="micro"
    )
    found = model.evaluate(tmp_path / "test.jsonl")["micro_f1"]
    print(f"micro-F1 {found:.4f}, scikit-learn {expected:.4f}")
    assert found == pytest.approx(expected, abs=0.02)


@pytest.mark.long
def test_parts_of_speech(data, tmp_path):
    cli("tag", "train", data / "ud-ewt/en_ewt-ud-dev.conllu.gz", "--out", tmp_path / "m")
    found = corpusmill.open_model(tmp_path / "m").evaluate(data / "ud-ewt/en_ewt-ud-test.conllu.gz")
    print(f"UPOS accuracy {found['accuracy']:.4f}")
    assert found["accuracy"] >= 0.90 and found["entities"] is None


def test_the_published_score_of_a_wnut_submission(data):
    files = data / "wnut17/emerging.test.annotated", data / "wnut17/uh_ritual"
    assert (
        round(100 * corpusmill.score_predictions("tag", *files)["entities"]["micro_f1"], 2) == 41.86
    )
