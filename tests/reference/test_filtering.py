"""A model of some Wikipedia articles tells other articles from noise."""

import random

import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

import corpusmill
from tests.support.roots import jsonl, read_jsonl, write_files


@pytest.mark.parametrize("cap", [pytest.param(None, marks=pytest.mark.long), 20_000])
@pytest.mark.parametrize(
    ("parts", "order"), [("0", 3), pytest.param("[0-5]", 5, marks=pytest.mark.long)]
)
def test_shuffled_foreign_and_repeated_text_is_told_apart(spark, data, tmp_path, parts, order, cap):
    settings = {"ngrams.order": order, "lm.max_vocabulary": cap}
    training, root = data / f"enwiki/part-{parts}.jsonl.zst", tmp_path / "root"
    corpusmill.build(training, root, stages="lm", settings=settings, spark=spark)
    draw, records = random.Random(1), [{"id": "repeated", "text": "He was born in London. " * 200}]
    others = list(read_jsonl(data / "enwiki/part-7.jsonl.zst"))
    if parts == "0":  # among so few, a handful of stubs that shuffling hardly changes would decide
        others = [article for article in others if len(article["text"].split()) >= 20][:300]
    for number, article in enumerate(others):
        words = article["text"].split()
        records.append({"id": f"real {number}", "text": article["text"]})
        records.append(
            {"id": f"shuffled {number}", "text": " ".join(draw.sample(words, len(words)))}
        )
    inputs = (
        write_files(tmp_path / "in", {"a.jsonl": jsonl(records)}),
        data / "warc/warcfile.warc.gz",
    )
    corpusmill.score_corpus(root, inputs, tmp_path / "out", split=True, spark=spark)

    rows = pq.read_table(tmp_path / "out").to_pylist()
    pairs = [row for row in rows if row["id"].startswith(("real", "shuffled")) and row["tokens"]]
    area = roc_auc_score([r["id"][0] == "s" for r in pairs], [r["perplexity"] for r in pairs])
    print(f"ROC area {area:.5f}")
    assert area > 0.99
    chinese = {row["id"] for row in rows if row["language"] == "zh"}
    head = set(pq.read_table(tmp_path / "out/head")["id"].to_pylist())
    assert len(chinese) > 3 and not head & {*chinese, "repeated"}
