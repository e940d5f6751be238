import random

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import corpusmill
from tests.support.roots import jsonl, write_files


def scored(folder, kind, gold, predicted, name="a.jsonl", **options):
    write_files(folder, {f"gold/{name}": gold, f"predicted/{name}": predicted})
    return corpusmill.score_predictions(
        kind, folder / "gold" / name, folder / "predicted" / name, **options
    )


def assert_scores(found, gold, guess):
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(gold, guess))
    for average in ("micro", "macro", None):
        *expected, support = metrics.precision_recall_fscore_support(
            gold, guess, average=average, zero_division=0
        )
        for key, values in zip(("precision", "recall", "f1"), expected, strict=True):
            each = [scores[key] for scores in found["classes"].values()]
            own = found[f"{average}_{key}"] if average else each
            assert own == pytest.approx(values)
    assert [c["support"] for c in found["classes"].values()] == support.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_all_equal_scikit_learns(tmp_path, seed):
    draw = random.Random(seed)
    size = draw.randint(4, 40)
    gold, guess = (
        [
            {
                "id": str(n),
                "label": draw.choice(kinds),
                "tags": draw.sample(kinds, draw.randint(0, 2)),
            }
            | {"y": draw.gauss(1e4, 3), "z": draw.random()}
            for n in range(size)
        ]
        for kinds in ("abcd", "bcde")
    )
    files = jsonl(gold), jsonl(draw.sample(guess, size))
    found = scored(tmp_path, "classify", *files)
    labels = [[r["label"] for r in side] for side in (gold, guess)]
    assert_scores(found, *labels)
    assert found["confusion"]["rows"] == metrics.confusion_matrix(*labels).tolist()
    marks = MultiLabelBinarizer().fit_transform([r["tags"] for r in gold + guess])
    assert_scores(scored(tmp_path, "classify", *files, fields="tags"), *np.split(marks, 2))
    found = scored(tmp_path, "regress", *files, fields=["y", "z"])
    values = [[(r["y"], r["z"]) for r in side] for side in (gold, guess)]
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(*values))
    assert found["r2"] == pytest.approx(metrics.r2_score(*values))


def test_plain_files_have_a_label_a_line(tmp_path):
    found = scored(tmp_path, "classify", "not spam\nspam\n", "Not spam\nnot spam\n", "a.txt")
    assert found["confusion"] == {"labels": ["not spam", "spam"], "rows": [[1, 0], [1, 0]]}


def conll(tags):
    return "".join("\n" if tag == "/" else f"w{n} {tag}\n" for n, tag in enumerate(tags.split()))


@pytest.mark.parametrize(
    ("gold", "predicted", "precision", "recall"),
    [
        ("B-a I-a O B-b B-b", "B-a I-a O B-b I-b", 1 / 2, 1 / 3),
        ("B-a / B-a I-a O", "I-a / I-a I-a I-b", 2 / 3, 1),
        ("a a O b", "a a b b", 1 / 2, 1 / 2),
        ("B-a E-a S-a O S-b", "B-a E-a S-a O O", 1, 2 / 3),
        ("B-a L-a U-a O", "B-a I-a L-a O", 0, 0),
        ("B I B O", "B I O O", 1, 1 / 2),
    ],
)
def test_entities_worked_out_on_paper(tmp_path, gold, predicted, precision, recall):
    found = scored(tmp_path, "tag", conll(gold), conll(predicted))["entities"]
    assert (found["micro_precision"], found["micro_recall"]) == (precision, recall)


def test_files_of_unequal_length_are_refused_with_the_place(tmp_path):
    with pytest.raises(corpusmill.InputError, match=r"3 tokens.*line 2 of the first and line 2 of"):
        scored(tmp_path, "tag", "a O\nb O\nc O\n", "a O\nc O\n")
    records = [{"id": id, "label": "x"} for id in "abcd"]
    with pytest.raises(corpusmill.InputError, match=r"4 records.*position 2 of the first"):
        scored(tmp_path, "classify", jsonl(records), jsonl(records[:1] + records[2:]))


def test_a_blank_line_of_a_plain_file_keeps_its_place(tmp_path):
    found = scored(tmp_path, "classify", "a\n\nb\nc\n", "a\nb\n\nc\n\n", "a.txt", multi_label=True)
    assert (found["accuracy"], found["unlabelled"]) == (2 / 3, 1)


def test_a_heading_is_no_label_and_composed_accents_are_the_same(tmp_path):
    found = scored(tmp_path, "classify", "Label\ncaf\u00e9\nb\n", "cafe\u0301\nb\n", "a.txt")
    assert (found["examples"], found["accuracy"]) == (2, 1)


def test_a_line_short_of_targets_is_refused(tmp_path):
    with pytest.raises(corpusmill.InputError, match="line 2: expected 2 values"):
        scored(tmp_path, "regress", "1 2\n3\n", "1 2\n3 4\n", "a.txt", fields=["y", "z"])


def test_ids_that_agree_in_part_are_refused(tmp_path):
    files = "id,label\n1,a\n2,b\n3,a\n", "id,label\n2,b\n1,a\n4,a\n"
    with pytest.raises(corpusmill.InputError, match="at 4: the id '3' has no partner"):
        scored(tmp_path, "classify", *files, "a.csv")


def test_records_without_ids_are_paired_in_order(tmp_path):
    found = scored(tmp_path, "classify", "label\na\nb\n", "label\n\na\nb\n", "a.csv")
    assert found["accuracy"] == 1


def test_files_that_seem_unrelated_get_a_note(in_process, tmp_path, caplog):
    scored(tmp_path, "classify", "1\n0\n", "1.0\n0.0\n", "a.txt")
    scored(tmp_path, "tag", "a O\nb O\n", "b O\na O\n")
    assert "share no label" in caplog.text and "2 words differ" in caplog.text
