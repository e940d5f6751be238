import pytest

import corpusmill
from corpusmill.errors import InputError
from corpusmill.index.synonyms import Synonyms, read_synonyms


def read(tmp_path, content):
    (tmp_path / "synonyms.txt").write_bytes(content.encode())
    return read_synonyms(str(tmp_path / "synonyms.txt"))


def plain(text):
    return [(word, False) for word in text.split()]


@pytest.mark.parametrize(
    "content",
    [
        "usa, united states\nc#, csharp",
        '\ufeffsep=;\r\n"usa";"united states";\r\n;;\r\nc#;csharp;\r\n',
        "My synonyms\n\nTerm\tSynonym 1\nusa\tunited states\nc#\tcsharp\n",
        "# a comment, with a comma\nusa => united states  # another\nc# = csharp\n",
    ],
)
def test_spellings_of_a_file(tmp_path, content):
    assert read(tmp_path, content) == [["usa", "united states"], ["c#", "csharp"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a, b\ncar auto\n", "line 2: 'car auto' has no synonym"),
        ("\ncar auto\n", "line 2: 'car auto' has no synonym"),
        ('usa,"united\nstates",america\n', "line 1: a quote is not closed"),
        ("term,synonym\n", "holds no synonyms"),
        ("car,auto,checked\ntv,telly,checked\nsofa,couch,checked\n", "'checked' ends 3 lines"),
    ],
)
def test_a_file_that_would_be_misread(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_groups_that_share_a_word_are_one():
    single = Synonyms.of([["a", "b"], ["c", "d"], ["d", "b"]], plain).single
    assert len(single) == 4
    assert len(set(single.values())) == 1


def test_groups_whose_phrases_are_synonyms_are_one():
    synonyms = Synonyms.of([["car", "auto"], ["car park", "lot"], ["auto park", "garage"]], plain)
    group = tuple(tuple(plain(entry)) for entry in ("car park", "garage", "lot"))
    assert synonyms.phrases == dict.fromkeys(group, group)


def test_analyze_shows_each_step(tmp_path):
    read(tmp_path, "car, automobile")
    settings = {"index.synonyms": str(tmp_path / "synonyms.txt"), "index.stop_postings": False}
    shown = corpusmill.analyze("The U.K.'s. Ａutomobiles", settings=settings)
    assert shown["normalised"] == "the u.k.'s. automobiles"
    assert list(shown["tokens"][0]) == ["sentence", "token", "equivalent", "stop", "stem", "term"]
    assert [tuple(row.values()) for row in shown["tokens"]] == [
        (1, "the", "the", True, "the", None),
        (1, "u.k", "uk", False, "uk", "uk"),
        (1, "s", "s", False, "s", "s"),
        (2, "automobiles", "automobiles", False, "automobil", "car"),
    ]
    assert corpusmill.analyze("", settings=settings)["tokens"] == []
