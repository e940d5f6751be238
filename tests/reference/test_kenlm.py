"""Language models on the Penn Treebank, beside KenLM. `make peers` installs it."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import corpusmill
from corpusmill.lm.markers import escaped

AS_KENLM = {"text.tokenizer": "whitespace", "text.sentences": "lines"}
DOCS = Path(__file__).parents[2] / "docs/language-models.md"


@pytest.fixture(scope="module")
def trained(spark, data, tmp_path_factory):
    tokens = tmp_path_factory.mktemp("ptb") / "root"
    options = {"spark": spark, "settings": AS_KENLM, "stages": "vocabulary"}
    corpusmill.build(data / "ptb/ptb.train.txt", tokens, **options)

    @cache
    def trained(order, **lm):
        root = shutil.copytree(tokens, tmp_path_factory.mktemp("lm") / "root")
        settings = {"ngrams.order": order, "lm": lm}
        corpusmill.build(out=root, stages="lm", settings=settings, spark=spark)
        return root

    return trained


@pytest.fixture(scope="module")
def kenlm():
    if not shutil.which("lmplz"):
        pytest.skip("KenLM is not installed: run `make peers`")
    import kenlm

    return kenlm


def for_kenlm(line):
    return " ".join(map(escaped, line.split()))


def assert_agree(spark, model, theirs, data, folder):
    """On every test sentence, and on each again with an unknown word for every fourth."""
    lines = (data / "ptb/ptb.test.txt").read_text().splitlines()
    lines += [" ".join(w if n % 4 else "qq" for n, w in enumerate(s.split())) for s in lines]
    (folder / "test.txt").write_text("\n".join(lines))
    corpusmill.score_corpus(model, folder / "test.txt", folder / "out", format="lines", spark=spark)
    rows, own = pq.read_table(folder / "out").to_pylist(), corpusmill.open_lm(model)
    expected = [theirs.score(for_kenlm(line)) for line in lines]
    for row, log10_prob in zip(rows, expected, strict=True):
        assert row["log10_prob"] == pytest.approx(log10_prob, abs=1e-4 * row["tokens"])
    assert own.perplexity(folder / "test.txt")["log10_prob"] == pytest.approx(sum(expected), 1e-6)
    for line in lines[::1500]:
        words = own.sentence(line)["words"]
        for word, (log, order, oov) in zip(words, theirs.full_scores(for_kenlm(line)), strict=True):
            assert word["log10_prob"] == pytest.approx(log, abs=1e-4)
            assert (word["order"], word["oov"]) == (order, oov)


@pytest.mark.parametrize(("order", "perplexity"), [(3, 148.281), (5, 141.186)])
def test_perplexity_counts_and_discounts_equal_kenlms(trained, data, order, perplexity):
    model = corpusmill.open_lm(trained(order))
    measured, described = model.perplexity(data / "ptb/ptb.test.txt"), model.describe()
    assert measured["perplexity"] == pytest.approx(perplexity, 1e-4)
    assert (measured["tokens"], measured["oov"]) == (82_430, 0)
    assert described["ngrams"][1:3] == [264_990, 586_558]
    assert described["discounts"][1] == pytest.approx([0.727802, 1.09876, 1.4713], 1e-4)


@pytest.mark.parametrize(
    ("order", "lm"),
    [
        (5, {}),
        (3, {"smoothing": "kneser-ney", "min_counts": (1, 2)}),
        (2, {"smoothing": "absolute"}),
        (4, {"smoothing": "interpolated"}),
    ],
)
def test_kenlm_loads_our_export_and_agrees(spark, trained, kenlm, data, tmp_path, order, lm):
    corpusmill.open(trained(order, **lm)).export("arpa", tmp_path / "own.arpa")
    theirs = kenlm.Model(str(tmp_path / "own.arpa"))
    assert_agree(spark, trained(order, **lm), theirs, data, tmp_path)


@pytest.mark.parametrize("pruning", [(), ("--prune", "0", "1")])
def test_a_model_of_lmplz_agrees_imported_and_with_ours(
    spark, trained, kenlm, data, tmp_path, pruning
):
    text = "\n".join(map(for_kenlm, (data / "ptb/ptb.train.txt").read_text().splitlines())) + "\n"
    command = ["lmplz", "-o", "3", "-S", "200M", "--arpa", tmp_path / "lmplz.arpa", *pruning]
    subprocess.run(command, input=text.encode(), check=True, capture_output=True)
    theirs = kenlm.Model(str(tmp_path / "lmplz.arpa"))
    imported = corpusmill.import_arpa(tmp_path / "lmplz.arpa", tmp_path / "imported", spark=spark)
    assert_agree(spark, tmp_path / "imported", theirs, data, tmp_path)
    own = trained(3, min_counts=(1, 2)) if pruning else trained(3)
    # For its discounts lmplz takes one n-gram of each lower order at its raw count. With as few
    # rare unigrams as here, that moves the unknown word's probability by 0.4%.
    ours, lmplz = (
        corpusmill.open_lm(model).perplexity(tmp_path / "test.txt")
        for model in (own, tmp_path / "imported")
    )
    assert ours["oov"] == lmplz["oov"] > 20_000
    assert ours["perplexity"] == pytest.approx(lmplz["perplexity"], 1e-3)
    assert corpusmill.open_lm(own).describe()["ngrams"] == imported["ngrams"]


def test_kenlm_loads_a_model_of_words_spelt_like_markers(spark, kenlm, tmp_path):
    text = "x <s> y </s> <unk> <UNK>"
    (tmp_path / "a.txt").write_text(text)
    options = {"spark": spark, "settings": AS_KENLM, "stages": "lm"}
    corpusmill.build(tmp_path / "a.txt", tmp_path / "root", **options)
    corpusmill.open(tmp_path / "root").export("arpa", tmp_path / "own.arpa")
    own = corpusmill.open_lm(tmp_path / "root").sentence(text)["log10_prob"]
    assert kenlm.Model(str(tmp_path / "own.arpa")).score(for_kenlm(text)) == pytest.approx(
        own, 1e-5
    )


@pytest.mark.long
def test_the_manual_has_the_perplexity_of_each_method(trained, data):
    rows = re.findall(r"^\| .+ \| `(.+)` \| ([\d.]+) \| ([\d.]+) \|$", DOCS.read_text(), re.M)
    assert len(rows) >= 6
    for assignments, *figures in rows:
        pairs = (each.removeprefix("lm.").split("=") for each in assignments.split())
        lm = {key: str(data / "ptb" / v) if key == "heldout" else v for key, v in pairs}
        for order, figure in zip((3, 5), figures, strict=True):
            measured = corpusmill.open_lm(trained(order, **lm)).perplexity(
                data / "ptb/ptb.test.txt"
            )
            assert f"{measured['perplexity']:.1f}" == figure, (assignments, order)
