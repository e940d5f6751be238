import json
import math

import pyarrow.parquet as pq
import pytest

import corpusmill
from corpusmill.cli.printing import accounting
from tests.lm.samples import sentences
from tests.support.plain_lm import PlainModel
from tests.support.roots import LATER, jsonl, texts, write_files

pytestmark = pytest.mark.usefixtures("in_process")

JOINED = {"spark.partitions": 6, "spark.task_memory": "64KB"}


def documents(seed=5, count=30):
    return [sentences(seed * 100 + number, 1 + number % 4) for number in range(count)]


def score(model, folder, bodies, **options):
    bodies = [b if isinstance(b, str) else "\n".join(map(" ".join, b)) for b in bodies]
    write_files(folder, {"in.jsonl": jsonl(texts(*bodies))})
    return corpusmill.score_corpus(model, folder / "in.jsonl", folder / "out", **options)


def written(folder):
    return sorted(pq.read_table(folder).to_pylist(), key=lambda row: int(row["id"]))


@pytest.mark.parametrize("order", [1, 2, 4, 6])
@pytest.mark.parametrize("lm", [{}, {"max_vocabulary": 9, "min_counts": [1, 1, 2]}])
def test_scores_equal_the_formula_whether_broadcast_or_joined(train, tmp_path, order, lm):
    model, plain = (
        train(sentences(1), order, partitions=7, **lm),
        PlainModel(sentences(1), order, **lm),
    )
    assert not score(model, tmp_path / "a", documents())["joined"]
    assert score(model, tmp_path / "b", documents(), settings=JOINED)["joined"]
    rows = written(tmp_path / "a/out")
    assert rows == [row | {"file": rows[0]["file"]} for row in written(tmp_path / "b/out")]
    for row, document in zip(rows, documents(), strict=True):
        logs = [math.log10(p) for each in document for p in plain.probs(each, only_uniform=True)]
        unknown = [word not in plain.words for each in document for word in each]
        assert (row["tokens"], row["oov_rate"]) == (len(logs), sum(unknown) / len(unknown))
        assert row["perplexity"] == pytest.approx(10 ** (-sum(logs) / len(logs)), 1e-5)


def test_a_model_beyond_the_budget_is_joined(train, tmp_path):
    model = train(sentences(1, 1000), 4)
    assert score(model, tmp_path, ["w1"], settings={"spark.task_memory": "64KB"})["joined"]


@pytest.mark.parametrize("settings", [{}, JOINED])
def test_stupid_backoff_scores_a_corpus_as_it_does_sentences(train, tmp_path, settings):
    root = train(sentences(1), stages="ngrams")
    score(root, tmp_path, documents(), stupid_backoff=True, settings=settings)
    corpus = corpusmill.open(root)
    for row, document in zip(written(tmp_path / "out"), documents(), strict=True):
        expected = sum(corpus.stupid_backoff(" ".join(s))["log10_score"] for s in document)
        assert row["log10_score"] == pytest.approx(expected, abs=1e-4)
        assert "perplexity" not in row


def test_a_split_has_thirds_and_a_tail_for_what_perplexity_cannot_judge(train, tmp_path):
    odd = ["w1 w1\n" * 20, "", "北 京 w1"]
    bodies = [sentences(seed, 12) for seed in range(10, 19)]
    result = score(train(sentences(1), max_vocabulary=9), tmp_path, odd + bodies, split=True)
    head, middle, tail = (written(tmp_path / "out" / part) for part in result["parts"])
    assert [len(head), len(middle), len(tail)] == [3, 3, 6]
    assert [row["id"] for row in tail[:3]] == ["0", "1", "2"]
    assert (tail[0]["repeated"], tail[1]["perplexity"]) == (pytest.approx(39 / 40), None)
    below = [result["parts"][part]["below"] for part in ("head", "middle")]
    assert all(row["perplexity"] < below[0] for row in head)
    assert all(below[0] <= row["perplexity"] < below[1] for row in middle)
    assert all(below[1] <= row["perplexity"] for row in tail[3:])


PROSE = [
    "The ferry leaves the harbour at dawn, and the gulls follow it.",
    "In 1987, 12.5% of the boats (about 340) paid $1,200 - or more! - to the harbour.",
    '"Is it dawn?" she asked; "the ferry is late...", and the gulls were gone.',
    "Паром уходит из гавани на рассвете, и чайки летят за ним.",
    "渡轮在黎明时离开港口，海鸥跟着它飞。",
    "नौका सुबह बंदरगाह से निकलती है, और पक्षी पीछे उड़ते हैं।",
]
JUNK = [
    "the " * 40,
    "the ferry leaves the harbour " * 12,
    " ".join(PROSE[:3]).translate(str.maketrans(".!?", "   ")) * 3,
    "паром уходит из гавани " * 12,
    "渡轮在黎明时离开港口" * 12,
    "The ferry leaves the harbour at dawn " + "<|>#=~" * 20,
    "The ferry leaves the harbour at dawn " + "★▓→" * 20,
    "The ferry leaves the harbour at dawn " + "❤\ufe0f" * 40,
    "The ferry leaves the harbour at dawn " + "_" * 90,
]


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace"])
@pytest.mark.parametrize("settings", [{}, JOINED])
def test_loops_and_symbols_go_to_the_tail_and_prose_by_its_rank(
    train, tmp_path, tokenizer, settings
):
    model = train("\n\n".join(PROSE), settings={"text.tokenizer": tokenizer})
    result = score(model, tmp_path, PROSE + JUNK, split=True, settings=settings)
    head, middle, tail = (written(tmp_path / "out" / part) for part in result["parts"])
    assert len(head + middle) == 4
    assert [row["text"].strip() for row in tail[2:]] == [text.strip() for text in JUNK]
    for row in head + middle + tail[:2]:
        assert row["repeated"] == 0 and row["symbol_rate"] < 0.3


def test_the_summary_accounts_for_every_record(train, tmp_path):
    records = [*texts("a b", "a", "b a", "b b"), {"id": "3", "text": "b b"}]
    write_files(tmp_path, {"in.jsonl": jsonl(records) + b"{broken\n"})
    result = corpusmill.score_corpus(
        *(train("a b"), tmp_path / "in.jsonl", tmp_path / "out"),
        min_tokens=3,
        settings={"input.max_rejected": 0.9},
    )
    assert list(accounting(result)) == [
        "Records: 6 read, 4 kept, 1 duplicate, 0 skipped, 1 rejected.",
        f"Wrote 3 of 4 documents to {tmp_path / 'out'}.",
        "Dropped by --min-tokens: 1.",
    ]


def test_the_summary_of_a_root_adds_up_after_a_deletion(train, tmp_path):
    write_files(tmp_path, {"in.jsonl": jsonl(texts("a", "b", "a b")), "gone.txt": "1\n"})
    corpusmill.build(tmp_path / "in.jsonl", tmp_path / "root", stages="ingest")
    corpusmill.refresh(tmp_path / "root", delete=tmp_path / "gone.txt", allow_shrink=True)
    result = corpusmill.score_corpus(train("a b"), tmp_path / "root", tmp_path / "out")
    read, *outcomes = result["records"].values()
    assert read == sum(outcomes)
    assert result["records"]["kept"] == result["documents"] == result["kept"] == 2


def test_each_limit_drops_and_counts_and_fields_are_kept(train, tmp_path):
    bodies = ["a b c", "a", "a b c a b c a b c", "a y z", "a b. A b.", "c c a"]
    records = [r | {"lang": "x", "date": "2020-01-02"} for r in texts(*bodies)]
    write_files(tmp_path, {"in.jsonl": jsonl(records)})
    limits = {"min_tokens": 3, "max_tokens": 8, "max_oov_rate": 0.5, "max_repeated": 0.4}
    limits["max_perplexity"] = 3
    result = corpusmill.score_corpus(
        *(train("a b c. " * 5, settings={}), tmp_path / "in.jsonl", tmp_path / "out"),
        **limits,
        output_format="jsonl",
        settings={"input.columns": "lang"},
    )
    assert (result["kept"], result["dropped"]) == (1, dict.fromkeys(limits, 1))
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        *("_SUCCESS", "part-00000.jsonl")
    ]
    row = json.loads((tmp_path / "out/part-00000.jsonl").read_text())
    assert (row["text"], row["lang"], row["date"][:10]) == ("a b c", "x", "2020-01-02")


def test_a_root_is_scored_without_its_dead_rows_and_zero_probabilities_are_counted(train, tmp_path):
    records = [*texts("old", "b a"), {"id": "0", "text": "a b"}]
    corpusmill.build(
        write_files(tmp_path / "in", {"a.jsonl": jsonl(records)}),
        tmp_path / "root",
        stages="ingest",
        settings=LATER,
    )
    model = train("a b", smoothing="mle")
    result = corpusmill.score_corpus(model, tmp_path / "root", tmp_path / "out", scores_only=True)
    assert (result["documents"], result["zero_probability"]) == (2, 1)
    assert [(row["perplexity"], "text" in row) for row in written(tmp_path / "out")] == [
        *((1, False), (None, False))
    ]


def test_an_output_is_never_overwritten_and_rejects_are_listed(train, tmp_path):
    model = train("a b")
    write_files(tmp_path, {"in.jsonl": jsonl(texts("a")) + b"{broken\n"})
    job = model, tmp_path / "in.jsonl", tmp_path / "out"
    with pytest.raises(corpusmill.RejectsError, match="corpusmill rejects") as refusal:
        corpusmill.score_corpus(*job)
    assert corpusmill.open(str(refusal.value).split()[-2]).rejects(last_run=True)
    corpusmill.score_corpus(*job, settings={"input.max_rejected": 0.9})
    assert json.loads((tmp_path / "out/.rejects.jsonl").read_text())["position"] == 2
    with pytest.raises(corpusmill.InputError, match="not empty"):
        corpusmill.score_corpus(*job)


def test_the_rejects_of_an_earlier_run_do_not_stay(train, tmp_path):
    write_files(tmp_path, {"out/.rejects.jsonl": b"{}\n"})
    score(train("a b"), tmp_path, ["a"])
    assert not (tmp_path / "out/.rejects.jsonl").exists()


def test_a_field_named_like_a_score_is_kept(train, tmp_path):
    fields = {"perplexity": "7", "tokens": "x", "field_tokens": "y"}
    write_files(tmp_path, {"in.jsonl": jsonl([record | fields for record in texts("a b")])})
    job = train("a b"), tmp_path / "in.jsonl", tmp_path / "out"
    corpusmill.score_corpus(*job, settings={"input.columns": list(fields)})
    (row,) = written(tmp_path / "out")
    assert (row["tokens"], row["field_perplexity"]) == (3, "7")
    assert (row["field_tokens"], row["field_field_tokens"]) == ("y", "x")


def test_how_to_read_a_root_is_ignored_with_a_warning(train, tmp_path, caplog):
    root, settings = train("a b"), {"input.columns": "x"}
    corpusmill.score_corpus(root, root, tmp_path / "out", format="lines", settings=settings)
    assert "format is ignored" in caplog.text and "input.columns is ignored" in caplog.text
