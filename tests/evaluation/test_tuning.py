"""A grid of settings, and cross-validation over it."""

import itertools
import json
import weakref
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

from corpusmill import InputError, evaluate, experiment
from corpusmill.cli import evaluation as commands
from corpusmill.evaluation import tuning
from corpusmill.evaluation.grid import Grid
from corpusmill.evaluation.run_files import read_run
from corpusmill.search.searcher import Searcher
from tests.support.roots import build_records, write_files

TOPICS = {str(n): f"w{n}" for n in range(6)}
FIELDS = {"search.fields": ["title=9,body=1", "title=1,body=9"]}
TITLE, BODY = ["title=9", "body=1"], ["title=1", "body=9"]


@pytest.fixture(scope="module")
def two_fields(executor, tmp_path_factory):
    """Each topic's word is in the title of one document, and in the body of another."""
    folder = tmp_path_factory.mktemp("two_fields")
    records = [{"id": f"title{n}", "title": word, "text": "x"} for n, word in TOPICS.items()]
    records += [{"id": f"body{n}", "title": "x", "text": word} for n, word in TOPICS.items()]
    build_records(executor, folder, records, stages="idf")
    return folder / "root"


def judged(*fields):
    return {n: {f"{field}{n}": 1} for n, field in zip(TOPICS, fields, strict=True)}


def test_no_topic_helps_to_choose_its_own_settings(two_fields, tmp_path):
    """Either point is right for half the topics, so the other five always favour the wrong one."""
    qrels = judged(*["title", "body"] * 3)
    options = {"qrels": qrels, "measures": "RR", "per_topic": True, "curves": True}
    found = evaluate(two_fields, topics=TOPICS, grid=FIELDS, folds=6, run_dir=tmp_path, **options)
    tuned = found["bm25+tuned"]
    assert (tuned["RR"], tuned["tuning"]["best_on_all_topics"]) == (0.5, 0.75)
    for fold in tuned["tuning"]["folds"]:
        assert fold["settings"] == {"search.fields": TITLE if int(*fold["topics"]) % 2 else BODY}
        assert (fold["train"], fold["test"]) == (0.8, 0.5)
    saved = evaluate(two_fields, runs=tmp_path / "bm25+tuned.run", **options)["bm25+tuned.run"]
    assert (saved["per_topic"], saved["curves"]) == (tuned["per_topic"], tuned["curves"])
    assert tuned["p_values"]["RR"] == pytest.approx(0.0756, abs=1e-4)  # t = 5 ** 0.5, 5 degrees


def test_it_equals_choosing_by_hand(executor, tmp_path):
    """Judgments are random, so the folds disagree."""
    random, words = Random(1), [f"w{n}" for n in range(12)]
    texts = {f"d{n}": " ".join(random.choices(words, k=random.randint(2, 30))) for n in range(30)}
    records = [{"id": id, "text": text} for id, text in texts.items()]
    build_records(executor, tmp_path, records, stages="idf")
    root = tmp_path / "root"
    topics = {str(n): " ".join(random.sample(words, 3)) for n in range(13)}
    qrels = {topic: dict.fromkeys(random.sample(list(texts), 4), 1) for topic in topics}
    options = {"topics": topics, "qrels": qrels, "measures": "nDCG"}
    grid = {"search.k1": [0.1, 4], "search.b": [0, 0.5, 1]}
    found = experiment(root, **options, grid=grid, folds=4)
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    plain = [experiment(root, **options, settings=point) for point in points]
    values = [each.per_topic.set_index("qid")["value"] for each in plain]
    run = read_run(found.runs["bm25+tuned"])
    assert sorted(found.folds["topics"].sum()) == sorted(topics)
    assert len(found.folds.drop_duplicates(list(grid))) > 1
    for fold in found.folds.to_dict("records"):
        best = np.argmax([round(each.drop(fold["topics"]).mean(), 9) for each in values])
        assert {key: fold[key] for key in grid} == points[best]
        expected = read_run(plain[best].runs["bm25"])
        assert all(run.get(topic) == expected.get(topic) for topic in fold["topics"])
    assert found.settings == {"bm25+tuned": points[np.argmax([each.mean() for each in values])]}


def test_folds_are_even_and_depend_only_on_the_ids():
    # The SHA-256 of 4, 3, 1, 2 and 5 start with 4b, 4e, 6b, d4 and ef.
    assert tuning.assign_folds(list("12345"), 3).tolist() == [2, 0, 1, 0, 1]
    assert tuning.assign_folds(list("54321"), 3).tolist() == [1, 0, 1, 0, 2]


def test_a_reranker_follows_the_held_out_run(two_fields):
    def reverse(query, hits):
        return range(len(hits))

    qrels = judged(*["body"] * 6) | {"lost": {"body0": 1}}
    options = {"grid": FIELDS, "rerank": reverse, "allow_missing_topics": True}
    found = evaluate(two_fields, topics=TOPICS, qrels=qrels, **options)
    expected = {"bm25": 3 / 7, "bm25+tuned": 6 / 7, "bm25+tuned+rerank": 3 / 7}
    assert {name: system["RR"] for name, system in found.items()} == pytest.approx(expected)


def test_the_command(two_fields, tmp_path):
    topics = "".join(f"{n}\t{word}\n" for n, word in TOPICS.items())
    write_files(
        tmp_path, {"topics": topics, "qrels": "".join(f"{n} 0 body{n} 1\n" for n in TOPICS)}
    )
    arguments = [str(two_fields), f"--topics={tmp_path}/topics", f"--qrels={tmp_path}/qrels"]
    arguments += [f"--grid=search.fields={value}" for value in FIELDS["search.fields"]]
    arguments += ["--grid=search.tf_floor=0.1,0.2", "--folds=3", "--optimize=p@1"]
    done = CliRunner().invoke(commands.evaluate, arguments)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert [row[6] for row in rows[:3]] == ["P@1", "0.0000", "1.0000*"]
    assert ["3", "2", "title=1,body=9", "0.1", "1.0000", "1.0000"] in rows
    assert "--set search.fields=title=1,body=9 --set search.tf_floor=0.1\n" in done.stdout
    assert "search.tf_floor changes no topic's P@1" in done.stderr
    assert "search.fields changes" not in done.stderr
    found = json.loads(CliRunner().invoke(commands.evaluate, [*arguments, "--json"]).stdout)
    assert [point["all_topics"] for point in found["bm25+tuned"]["tuning"]["grid"]] == [0, 0, 1, 1]


def test_values_in_any_form():
    fields = ["title=9,body=1", TITLE, {"title": 1, "body": 9}]
    grid = Grid({"search": {"fields": fields, "links_per_host": np.arange(1, 3), "k1": ["1", 1]}})
    assert list(grid.axes.values()) == [[TITLE, BODY], [1, 2], [1.0]]


def test_a_sweep_lets_go_of_each_searcher(two_fields, monkeypatch):
    alive, counts = weakref.WeakSet(), []

    def counted(*arguments):
        searcher = Searcher(*arguments)
        alive.add(searcher)
        counts.append(len(alive))
        return searcher

    monkeypatch.setattr(tuning, "Searcher", counted)
    evaluate(two_fields, topics=TOPICS, qrels=judged(*["body"] * 6), grid={"search.k1": range(4)})
    assert counts[-4:] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"index.stemmer": ["porter", "none"]}}, "without a new build"),
        ({"grid": {"k1": [1, 2]}}, "The nearest is search.k1"),
        ({"grid": {"search.b": [0.5, 2]}}, "search.b is 2, but must be"),
        ({"grid": {"search.b": "0.1,0.2"}}, "needs a list of values"),
        ({"grid": {"search.b": []}}, "no value for search.b"),
        ({"grid": {"search.b": [0.5]}}, "only one point"),
        ({"grid": {"search.k1": itertools.count()}}, "over 1,000 points"),
        ({"grid": {"search.k1": range(40), "search.prior_weight": range(40)}}, "over 1,000"),
        ({"grid": {"search.fields": ["body", "abstract"]}}, "no field 'abstract'"),
        ({"grid": FIELDS, "fields": "body"}, "would override"),
        ({"grid": FIELDS, "folds": 7}, "7 judged topics with a query, and there are 6"),
        ({"grid": FIELDS, "folds": 1}, "at least 2"),
        ({"grid": FIELDS, "optimize": "fp@10"}, "counts mistakes"),
        ({"grid": FIELDS, "optimize": "all"}, "one measure"),
        ({"folds": 3}, "only to a --grid"),
    ],
)
def test_mistakes_are_refused_before_any_search(two_fields, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(
            two_fields, topics=TOPICS, qrels=judged(*["body"] * 6), run_dir=tmp_path, **options
        )
    assert not list(tmp_path.iterdir())
