import re

import pyarrow.parquet as pq
import pytest

import corpusmill
from corpusmill.classify.conll import read_conll
from corpusmill.classify.token_features import tokenize_texts
from corpusmill.ingest.files.listing import one_file
from corpusmill.ingest.settings import InputSettings
from tests.support.labelled import coefficients
from tests.support.roots import jsonl, texts, write_files

COLUMNS = "Zoë\tB-per\nLi\tI-per\n#\tO\n\nin\tO\nOslo\tB-loc\n"
CONLLU = (
    "# text = a\n1-2\tZoëLi"
    + "\t_" * 8
    + "\n"
    + "".join(
        f"{n}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" * (1 + (word == "#"))
        for n, (word, tag) in enumerate(map(str.split, filter(None, COLUMNS.split("\n"))), 1)
    )
)


def read(folder, content, column=None):
    file = one_file(str(write_files(folder, {"a": content}) / "a"), None)
    return [[token[1:] for token in each] for each in read_conll(file, column, InputSettings())]


@pytest.mark.parametrize(
    "content",
    [
        COLUMNS,
        CONLLU,
        "\ufeff" + COLUMNS.replace("\n\n", "\n\t\n\n").replace("\n", "\r\n"),
        "Names\n\n" + COLUMNS,
        "Names\nWord\tTag\n" + COLUMNS,
        "-DOCSTART- -X- O\n\n" + COLUMNS.replace("\t", "  NN "),
        "Word;Tag\n" + COLUMNS.replace("\t", ";").replace("\n\n", "\n;\n"),
        COLUMNS.replace("\t", "\tx" * 8 + "\t"),
        re.sub(r"(?m)^(?=.)", "1\t", COLUMNS),
        re.sub(r"(\S+)", r'"\1"', COLUMNS),
        re.sub(r"(\S+)", r'"\1"', "word\ttag\n" + COLUMNS).replace("\t", ","),
    ],
)
def test_each_form_reads_as_the_clean_file(tmp_path, content):
    first = [("Zoë", "B-per"), ("Li", "I-per"), ("#", "O")]
    assert read(tmp_path, content) == [first, [("in", "O"), ("Oslo", "B-loc")]]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        (COLUMNS.replace("Li\t", "Li\tx\t"), None, "line 2: expected 2 columns"),
        (CONLLU.replace("I-per\t_", "I-per"), None, "line 4: expected 10 columns"),
        (CONLLU.replace("2\tLi", "x\tLi"), None, "line 4: expected the token's number"),
        (COLUMNS, "upos", "no tag column 'upos'"),
        (COLUMNS.encode("cp1252"), None, "line 1: not UTF-8"),
        ("", None, "it has none"),
    ],
)
def test_a_bad_file_names_the_place(tmp_path, content, column, message):
    with pytest.raises(corpusmill.InputError, match=message):
        read(tmp_path, content, column)


@pytest.mark.parametrize(
    ("content", "line"), [(COLUMNS.replace("\tI-per", ""), 2), (CONLLU.replace("I-per", "_"), 4)]
)
def test_a_token_without_a_tag_is_counted_and_still_seen(in_process, tmp_path, content, line):
    write_files(tmp_path, {"a": content, "whole": COLUMNS})
    settings = {"train.solver": "gradient-descent", "train.learning_rate": 0.2}
    trained = corpusmill.train_tagger(tmp_path / "a", tmp_path / "m", settings=settings)
    assert trained["examples"] == 4
    assert trained["unlabelled"] == {"count": 1, "places": [f"{tmp_path}/a line {line}"]}
    names = coefficients(tmp_path / "m")[0]
    assert "+1 word=li" in names and "+0 word=li" not in names
    for scores in (
        corpusmill.open_model(tmp_path / "m").evaluate(tmp_path / "a"),
        corpusmill.score_predictions("tag", tmp_path / "a", tmp_path / "whole"),
    ):
        assert (scores["examples"], scores["unlabelled"]) == (4, 1)
        assert scores["entities"]["micro_f1"] == 1
    with pytest.raises(corpusmill.InputError, match=f"line {line}: 'Li' has no tag"):
        corpusmill.score_predictions("tag", tmp_path / "whole", tmp_path / "a")


@pytest.mark.parametrize("above", ["", "Names\n\n", "Word\tTag\n"])
def test_the_first_token_may_lack_its_tag(tmp_path, above):
    sentences = read(tmp_path, above + COLUMNS.replace("B-per", ""))
    assert sentences[0] == [("Zoë", ""), ("Li", "I-per"), ("#", "O")]


def test_a_file_without_tags_is_not_evaluated(in_process, tmp_path):
    write_files(tmp_path, {"a": COLUMNS, "b": "1\tOslo" + "\t_" * 8})
    settings = {"train.solver": "gradient-descent"}
    corpusmill.train_tagger(tmp_path / "a", tmp_path / "m", settings=settings)
    with pytest.raises(corpusmill.InputError, match="has a value in the tag column"):
        corpusmill.open_model(tmp_path / "m").evaluate(tmp_path / "b")


def test_an_empty_tag_column_is_refused(tmp_path):
    file = write_files(tmp_path, {"a": CONLLU}) / "a"
    with pytest.raises(corpusmill.InputError, match="without a tagged token"):
        corpusmill.train_tagger(file, tmp_path / "m", column="xpos")


def test_a_quote_is_a_token(tmp_path):
    assert read(tmp_path, '"\tO\n"\t"\n')[0] == [('"', "O"), ('"', '"')]


def test_raw_text_is_cut_as_treebanks_are():
    text = "Zoë didn't pay $3.50, U.S. style!? See https://a.example/b.\n\nIt's @al"
    tokens = tokenize_texts(["", text])
    expected = "Zoë did n't pay $ 3.50 , U.S. style !? See https://a.example/b . It 's @al".split()  # noqa: SIM905
    assert tokens.sentences.words.to_pylist() == expected
    assert [text[a:b] for a, b in zip(tokens.starts, tokens.ends, strict=True)] == expected
    assert tokens.sentences.lengths.tolist() == [10, 3, 3]


@pytest.mark.parametrize("with_vectors", [False, True])
def test_spans_are_found_in_a_text_and_in_a_corpus(in_process, tmp_path, with_vectors):
    text = "Zoë  Li lives in Oslo."
    write_files(tmp_path, {"a": (COLUMNS + "lives\tO\n.\tO\n\n") * 9, "v": "oslo 1 0\nli 0 1"})
    write_files(tmp_path, {"in.jsonl": jsonl(texts(text, ""))})
    settings = {"train": {"solver": "gradient-descent", "learning_rate": 0.2, "heldout": 0.3}}
    if with_vectors:
        corpusmill.import_vectors(tmp_path / "v", tmp_path / "vectors")
        settings["features.vectors"] = str(tmp_path / "vectors")
    trained = corpusmill.train_tagger(tmp_path / "a", tmp_path / "m", settings=settings)
    assert trained["heldout"]["entities"]["micro_f1"] == 1
    model = corpusmill.open_model(tmp_path / "m")
    spans = [
        {"text": "Zoë  Li", "type": "per", "start": 0, "end": 7},
        {"text": "Oslo", "type": "loc", "start": 17, "end": 21},
    ]
    assert (model.predict(text), model.predict("")) == ({"spans": spans}, {"spans": []})
    model.predict_corpus(tmp_path / "in.jsonl", tmp_path / "out")
    assert pq.read_table(tmp_path / "out")["spans"].to_pylist() == [spans, []]
