import math
from collections import Counter

import pytest

import corpusmill
from tests.lm.samples import sentences
from tests.support.roots import jsonl, texts

pytestmark = pytest.mark.usefixtures("in_process")

RAW = "The cat sat. The cat ran! A dog sat, and the dog ran."


def test_raw_text_is_cut_as_the_training_text_was(train, tmp_path):
    model = corpusmill.open_lm(train(RAW, settings={}))
    parts = [model.sentence(text) for text in ("the dog sat", "a ＣＡＴ flew")]
    (tmp_path / "a.txt").write_text("THE dog\nsat. A cat flew?")
    (tmp_path / "b.jsonl").write_bytes(jsonl(texts("The dog sat", "", "A cat flew")))
    for name in ("a.txt", "b.jsonl"):
        measured = model.perplexity(tmp_path / name)
        assert (measured["tokens"], measured["oov"]) == (8, 1)
        assert measured["log10_prob"] == pytest.approx(sum(p["log10_prob"] for p in parts))


def test_a_model_of_lines_reads_plain_text_as_lines(tmp_path):
    (tmp_path / "a.txt").write_text("a b\nb c\n")
    corpusmill.build(tmp_path / "a.txt", tmp_path / "root", format="lines", stages="lm")
    assert corpusmill.open_lm(tmp_path / "root").perplexity(tmp_path / "a.txt")["tokens"] == 6


def test_empty_text_has_no_perplexity(train, tmp_path):
    model = corpusmill.open_lm(train(RAW, settings={}))
    (tmp_path / "empty.txt").touch()
    for result in (model.sentence("?"), model.perplexity(tmp_path / "empty.txt")):
        assert (result["perplexity"], result["tokens"]) == (None, 0)


def test_a_zero_probability_is_reported_with_its_ngram(train, tmp_path, caplog):
    model = corpusmill.open_lm(train("a b c\nb a", smoothing="mle"))
    (tmp_path / "a.txt").write_text("a b c\na b a")
    for result in (model.sentence("a b a"), model.perplexity(tmp_path / "a.txt")):
        assert result["perplexity"] is None
        assert result["zero_probability"] == {"tokens": 1, "ngram": ["a", "b", "a"]}
    assert "'a b a' has probability 0" in caplog.text


@pytest.mark.parametrize("temperature", [1, 0.5])
def test_sampled_frequencies_follow_the_model(train, temperature):
    model, draws = corpusmill.open_lm(train(sentences(1), order=2)), 1500
    weights = {r["word"]: r["prob"] ** (1 / temperature) for r in model.next("w1", None)}
    del weights["<unk>"]
    samples = model.generate("w1", draws, max_words=1, temperature=temperature)
    drawn = Counter("</s>" if s["ended"] else s["text"].split()[1] for s in samples)
    for word, weight in weights.items():
        expected = draws * weight / sum(weights.values())
        assert abs(drawn[word] - expected) < 4 * math.sqrt(expected) + 2


def test_samples_follow_the_seed_and_no_temperature_takes_the_likeliest(train):
    model = corpusmill.open_lm(train(sentences(1)))
    assert model.generate(k=5, seed=1) == model.generate(k=5, seed=1) != model.generate(k=5)
    (greedy,) = model.generate(max_words=1, temperature=0)
    assert greedy == {"text": model.next(k=1)[0]["word"], "ended": False}


def test_stupid_backoff_and_top_ngrams_come_from_the_counts(train):
    corpus = corpusmill.open(train("a b\na b\nb <s>", order=2, stages="ngrams"))
    scored = corpus.stupid_backoff("a a z")
    expected = [2 / 3, 0.4 * 2 / 9, None, 0.4 * 3 / 9]
    assert [r["log10_score"] and 10 ** r["log10_score"] for r in scored["words"]] == pytest.approx(
        expected
    )
    assert "perplexity" not in scored and scored["oov"] == 1
    assert [(" ".join(row["words"]), row["count"]) for row in corpus.top_ngrams(2, 5)] == [
        *(("<s> a", 2), ("a b", 2), ("b </s>", 2), ("<s> b", 1), ("\\<s> </s>", 1))
    ]


def test_plain_text_streams_where_a_sentence_is_a_line(train, tmp_path):
    model = corpusmill.open_lm(train("a b"), settings={"input.max_record_size": "1KB"})
    (tmp_path / "a.txt").write_bytes(b"a b\n" * 500)
    assert model.perplexity(tmp_path / "a.txt")["tokens"] == 1500
    (tmp_path / "a.txt").write_bytes(b"a\nb\ncaf\xe9\n")
    with pytest.raises(corpusmill.InputError, match="line 3: not UTF-8"):
        model.perplexity(tmp_path / "a.txt")


def test_a_sample_needs_room_for_a_word(train):
    with pytest.raises(corpusmill.InputError, match="max_words must be at least 1"):
        corpusmill.open_lm(train("a b")).generate(max_words=0)


def test_any_least_count_prunes(train):
    assert corpusmill.open_lm(train("a b", min_counts=[1, 10**30])).describe()["ngrams"][1] == 0
