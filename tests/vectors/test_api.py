import gzip
import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors

import corpusmill

ROWS = {
    "man": [1, 0, 0],
    "woman": [0, 2, 0],
    "King": [3, 0, 3],
    "queen": [0, 1, 1],
    "$café$": [0, 0, -1],
}
GLOVE = "".join(f"{word} {' '.join(map(str, map(float, v)))}\n" for word, v in ROWS.items())
BINARY = b"5 3\n" + b"".join(w.encode() + b" " + struct.pack("<3f", *v) for w, v in ROWS.items())


def imported(folder, content):
    (folder / "vectors").write_bytes(content.encode() if isinstance(content, str) else content)
    corpusmill.import_vectors(folder / "vectors", folder / "imported")
    return corpusmill.open_vectors(folder / "imported")


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "5 3\n" + GLOVE,
        "\ufeff5 3\r\n" + GLOVE.replace("\n", " \r\n\r\n"),
        GLOVE.replace(" ", "\t") + "man 9 9 9\n",
        BINARY,
        gzip.compress(BINARY),
    ],
    ids=["glove", "word2vec", "vec", "tabs and a repeat", "binary", "gzip"],
)
def test_each_form_gives_the_answers_worked_out_on_paper(tmp_path, content):
    vectors = imported(tmp_path, content)
    assert vectors.vector("WOMAN").tolist() == [0, 2, 0]
    assert vectors.similarity("man", "King") == pytest.approx(0.5**0.5)
    assert vectors.similar("King", 2) == [
        *({"word": "man", "score": 0.707107}, {"word": "queen", "score": 0.5})
    ]
    assert [row["word"] for row in vectors.analogy("man", "woman", "King")] == ["queen", "$café$"]
    texts = ["Man, woman and man.", "nothing"]
    assert vectors.embed(texts, pooling="sum").tolist() == [[2, 2, 0], [0, 0, 0]]
    assert vectors.embed(texts)[0] == pytest.approx([2 / 3, 2 / 3, 0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (GLOVE.replace("2.0 0.0", "2.0"), "line 2: it has 2 numbers, and not 3"),
        (GLOVE.replace("2.0 0.0", "2.0 0.0 1.0"), "line 2: it has 4 numbers"),
        (GLOVE.replace("2.0", "2,0"), "line 2: could not convert"),
        (GLOVE.replace("2.0", "nan"), "line 2: the vector of 'woman' is not finite"),
        (GLOVE.encode("cp1252"), "line 5: not UTF-8"),
        ("6 3\n" + GLOVE, "has 5 vectors, and line 1 says 6"),
        (BINARY[:-3], "vector 5: the file is damaged or cut off"),
    ],
)
def test_a_damaged_file_names_its_line_and_leaves_nothing(tmp_path, content, message):
    with pytest.raises(corpusmill.InputError, match=message):
        imported(tmp_path, content)
    assert not list(tmp_path.glob("imported/*"))


def test_an_unknown_word_gets_near_spellings(build, tmp_path):
    with pytest.raises(corpusmill.InputError, match="Near spellings: queen"):
        imported(tmp_path, GLOVE).similar("quen")
    with pytest.raises(corpusmill.InputError, match="Near spellings: violin"):
        corpusmill.open(build("ppmi")).similar("violyn")


@pytest.mark.parametrize(
    "content",
    [
        "# A comment\nman\tKing\t9\nKing\tqueen\t2.5\nman\twoman\t4\nman\tpear\t1\n",
        "My pairs\n\nWord 1;Word 2;Mean\nman;King;9\nKing;queen;2,5\n;;\nman;woman;4\nman;pear;1",
        ",a,b,pos,score,sd\n0,man,King,N,9,1\n1,King,queen,N,2.5,1\n2,man,woman,N,4,1\n3,man,pear,N,1,1",
    ],
)
def test_similarity_is_spearman_over_the_covered_pairs(tmp_path, content):
    (tmp_path / "pairs").write_text(content)
    assert imported(tmp_path, GLOVE).evaluate(tmp_path / "pairs") == {
        "measure": "spearman",
        "score": pytest.approx(0.5),
        "covered": 3,
        "total": 4,
        "coverage": 0.75,
    }


def test_analogies_are_scored_by_section_among_the_commonest_words(tmp_path):
    lines = [": a", "man woman King queen", "man woman King $café$", ": b", "man woman King pear"]
    (tmp_path / "questions").write_text("\n".join(lines))
    vectors = imported(tmp_path, GLOVE)
    assert vectors.evaluate(tmp_path / "questions")["sections"] == {
        "a": {"score": 0.5, "covered": 2},
        "b": {"score": None, "covered": 0},
    }
    assert vectors.evaluate(tmp_path / "questions", limit=4)["score"] == 1
    (tmp_path / "questions").write_text("\n".join([*lines, "one two three"]))
    with pytest.raises(corpusmill.InputError, match="line 6: expected four words"):
        vectors.evaluate(tmp_path / "questions")


def test_a_plot_keeps_distances_and_text(tmp_path):
    points = imported(tmp_path, GLOVE).plot(["man", "woman", "$café$"], tmp_path / "words.svg")
    first, second = (np.array([point["x"], point["y"]]) for point in points[:2])
    assert np.linalg.norm(first - second) == pytest.approx(2**0.5)
    assert ">$café$<" in (tmp_path / "words.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["own.txt", "own.bin", "own.txt.gz"])
def test_gensim_and_our_import_load_an_export(build, tmp_path, name):
    root = build("word2vec")
    corpusmill.open(root).export("word2vec", tmp_path / name)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name.endswith("bin"))
    own, back = corpusmill.open_vectors(root), imported(tmp_path, (tmp_path / name).read_bytes())
    counted = corpusmill.open(root).table("vocabulary").sort_by([("count", "descending")])
    assert theirs.index_to_key == counted["word"].to_pylist()
    for word in theirs.index_to_key:
        assert theirs[word].tolist() == own.vector(word).tolist() == back.vector(word).tolist()


@pytest.mark.parametrize("name", ["own.txt.zst", "own.BIN.bz2"])
def test_an_export_is_compressed_as_its_name_says(build, tmp_path, name):
    root = build("svd", svd={"dimensions": 3})
    corpusmill.open(root).export("svd", tmp_path / name)
    assert pa.input_stream(tmp_path / name).read().startswith(b"18 3\n")
    back = imported(tmp_path, (tmp_path / name).read_bytes())
    assert back.vector("oboe").tolist() == corpusmill.open_vectors(root).vector("oboe").tolist()


def test_documents_get_vectors_of_imported_words(build, tmp_path):
    imported(tmp_path, GLOVE)
    corpus = corpusmill.open(build("ingest", ["man woman", ""]))
    corpus.export("document-vectors", tmp_path / "d.parquet", vectors=str(tmp_path / "imported"))
    assert pq.read_table(tmp_path / "d.parquet").to_pydict() == {
        "id": ["0", "1"],
        "vector": [[0.5, 1, 0], [0, 0, 0]],
        "words": [2, 0],
    }


@pytest.mark.parametrize("name", ["own.txt", "own.bin", "own.txt.gz"])
def test_an_export_replaces_its_own_words_and_nobody_elses(build, tmp_path, name):
    corpus, path = corpusmill.open(build("svd", svd={"dimensions": 3})), tmp_path / name
    corpus.export("svd", path)
    corpus.export("svd", path)
    for size in (5, 18):
        theirs = KeyedVectors(3)
        theirs.add_vectors([f"w{n}" for n in range(size)], np.ones((size, 3)))
        theirs.save_word2vec_format(str(path), binary=name.endswith("bin"))
        before = path.read_bytes()
        with pytest.raises(corpusmill.InputError, match="Remove it"):
            corpus.export("svd", path)
        assert path.read_bytes() == before


def test_a_control_character_in_a_word_does_not_make_text_binary(tmp_path):
    vectors = imported(tmp_path, "6 3\n" + GLOVE + "odd\x02 1 2 3\n")
    assert vectors.vector("odd\x02").tolist() == [1, 2, 3]


@pytest.mark.parametrize("extra", ["7", "1e-05", "1.5E+00"])
def test_a_number_too_many_is_no_part_of_the_word(tmp_path, extra):
    with pytest.raises(corpusmill.InputError, match="line 2: it has 4 numbers"):
        imported(tmp_path, GLOVE.replace("woman", f"woman {extra}"))


def test_every_score_comes_from_one_column(tmp_path, in_process, caplog):
    vectors, file = imported(tmp_path, GLOVE), tmp_path / "pairs"
    judged = "Word 1,Word 2,Human (mean),1,2\nman,King,9,9,9\nKing,queen,2,1,3\nman,woman,4,4,4\n"
    file.write_text(judged)
    assert vectors.evaluate(file)["total"] == 3
    assert "line 1 is taken for a heading" in caplog.text
    file.write_text(judged + "man,queen,,1,3\n")
    with pytest.raises(corpusmill.InputError, match="line 5: expected two words and a score"):
        vectors.evaluate(file)


def test_an_analogy_may_hold_numbers_and_needs_room_for_four_words(tmp_path):
    vectors, file = imported(tmp_path, GLOVE), tmp_path / "questions"
    file.write_text("man woman King queen\n" * 2 + "one 1 two 2\n")
    assert vectors.evaluate(file)["total"] == 3
    with pytest.raises(corpusmill.InputError, match="limit must be at least 4"):
        vectors.evaluate(file, limit=0)


def test_a_long_file_with_repeats_keeps_each_word_with_its_vector(tmp_path):
    lines = [f"w{n} {n} 1\n" for n in range(9000)]
    vectors = imported(tmp_path, "".join(lines[:4096] * 2 + lines[4000:]))
    assert [vectors.vector(f"w{n}")[0] for n in (0, 4096, 8999)] == [0, 4096, 8999]
