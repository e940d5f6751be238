import gzip

import pytest

import corpusmill
from tests.lm.samples import METHODS, PRUNINGS, named, sentences

pytestmark = pytest.mark.usefixtures("in_process")

SMALL = """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.5\tb\t-0.25
-0.75\ta\t0.125

\\2-grams:
-0.125\t<s> a
-0.0625\ta b

\\end\\
"""


def imported(folder, content, name="model.arpa", **settings):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    corpusmill.import_arpa(folder / name, folder / "model", settings=settings)
    return corpusmill.open_lm(folder / "model")


def logs(model, text):
    return [row["log10_prob"] for row in model.sentence(text)["words"]]


@pytest.mark.parametrize(
    "content",
    [
        SMALL,
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        "Made by another tool\n\n" + SMALL.replace("\t", "  ").replace("=", "= "),
        SMALL.replace("<unk>", "<UNK>").replace("-0.75", "-7.5E-1").replace("\n\n", "\n"),
        gzip.compress(SMALL.encode()),
    ],
    ids=["plain", "crlf", "spaces", "spellings", "gzip"],
)
def test_a_file_worked_out_on_paper(tmp_path, content):
    """b has a backoff and no bigram."""
    model = imported(tmp_path, content)
    assert logs(model, "a b z a") == [-0.125, -0.0625, -2.25, -0.75, -0.875]
    (tmp_path / "a.txt").write_text("a b z a")
    assert model.perplexity(tmp_path / "a.txt")["log10_prob"] == -4.0625
    assert [row["word"] for row in model.next("b", None)] == ["b", "a", "</s>", "<unk>"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", "no ARPA file"),
        ("\\end\\", "", "cut off"),
        ("ngram 2=2", "ngram 2=3", "line 16: 2 2-grams, but the head says 3"),
        ("-0.5\tb", "-0,5\tb", "line 9: '-0,5' is no number"),
        ("-0.5\tb", "0.5\tb", "line 9: a log probability cannot be above 0"),
        ("\ta b", "\ta", "line 14: expected a log probability, a 2-gram"),
        ("\ta b", "\ta c", "line 14: 'c' is not among the 1-grams"),
        ("\ta b", "\t<s> a", "'<s> a' is listed twice"),
        ("</s>", "c", "lack </s>"),
        ("\tb\t", "\t\udce9\t", "line 9: not UTF-8"),
    ],
)
def test_a_damaged_file_names_its_fault_and_leaves_nothing(tmp_path, old, new, message):
    with pytest.raises(corpusmill.InputError, match=message):
        imported(tmp_path, SMALL.replace(old, new).encode(errors="surrogateescape"))
    assert not list(tmp_path.glob("model/*"))


@pytest.mark.parametrize(
    ("order", "settings"),
    [(n, METHODS[n % 5] | PRUNINGS[n % 4]) for n in range(1, 7)],
    ids=lambda value: named(value) if isinstance(value, dict) else value,
)
def test_an_export_comes_back_as_it_was(train, tmp_path, order, settings):
    root = train(sentences(order), order, partitions=3, **settings)
    corpusmill.open(root).export("arpa", tmp_path / "model.arpa.gz")
    content = (tmp_path / "model.arpa.gz").read_bytes()
    own, back = corpusmill.open_lm(root), imported(tmp_path, content, spark={"partitions": 5})
    assert back.describe()["ngrams"] == own.describe()["ngrams"]
    for text in map(" ".join, sentences(order)[:5] + sentences(0, 5)):
        assert logs(back, text) == pytest.approx(logs(own, text), abs=1e-5)


def test_words_spelt_like_markers_stay_words_and_the_tokenizer_travels(train, tmp_path):
    text = "x <s> y </s> <unk> \\<s> <UNK>"
    root = train(text, settings={"text.tokenizer": "regex", "text.pattern": r"\S+"})
    corpusmill.open(root).export("arpa", tmp_path / "own.arpa")
    own, back = corpusmill.open_lm(root), imported(tmp_path, (tmp_path / "own.arpa").read_bytes())
    assert back.describe()["text"] == own.describe()["text"]
    assert back.sentence(text)["oov"] == 0
    assert logs(back, text) == pytest.approx(logs(own, text), abs=1e-5)


def test_a_model_without_unk_gives_an_unknown_word_no_probability(tmp_path, caplog):
    model = imported(tmp_path, SMALL.replace("<unk>", "c"))
    assert "has no <unk>" in caplog.text
    (tmp_path / "a.txt").write_text("a z")
    for result in (model.sentence("a z"), model.perplexity(tmp_path / "a.txt")):
        assert (result["perplexity"], result["zero_probability"]["tokens"]) == (None, 1)


@pytest.mark.parametrize("word", ["\fb", "b\v", "b\f2"])
def test_only_spaces_and_tabs_end_a_word_as_in_kenlm(tmp_path, word):
    model = imported(tmp_path, SMALL.replace("\tb\t", f"\t{word}\t").replace("a b", f"a {word}"))
    assert model.next("a", 1) == [{"word": word, "prob": pytest.approx(10**-0.0625)}]
