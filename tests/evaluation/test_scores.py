"""Scoring run files, which needs no root."""

import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from sklearn.metrics import accuracy_score, fbeta_score, roc_auc_score

from corpusmill import InputError
from corpusmill.api.evaluation import evaluate
from corpusmill.cli import evaluation as commands
from corpusmill.evaluation.judged_ranking import JudgedRanking, curves
from corpusmill.evaluation.matching import judged_queries
from corpusmill.evaluation.scoring import paired_t_test
from corpusmill.evaluation.topics import Topics


def run_of(*rankings):
    return "".join(
        f"{topic} Q0 {name} {rank} {-rank} t\n"
        for topic, ranking in enumerate(rankings, 1)
        for rank, name in enumerate(ranking, 1)
    )


@pytest.fixture
def score(saved):
    def scored(qrels, *rankings, **options):
        run = saved(run_of(*rankings), "run")
        return evaluate(qrels=saved(qrels, "qrels"), runs=run, **options)["run"]

    return scored


def test_on_paper(score):
    found = score("1 0 a 2\n1 0 b 1\n1 0 c 1\n1 0 x 0\n", "axby", documents=10, curves=True)
    expected = {
        "AP": (1 + 2 / 3) / 3,
        "nDCG@10": (2 + 1 / 2) / (2 + 1 / math.log2(3) + 1 / 2),
        "RR": 1,
        "P@10": 0.2,
        "R@100": 2 / 3,
        "SetP": 0.5,
        "SetR": 2 / 3,
        "SetF": 4 / 7,
        "tp": 2,
        "fp": 2,
        "fn": 1,
        "tn": 5,
        "accuracy": 0.7,
        "AUC": (7 + 6 + 2.5) / 21,
        # Of three relevant documents, recall 0.4 needs one, 0.5 to 0.8 two, and 0.9 three.
        "IPrec@0.4": 1,
        "IPrec@0.5": 2 / 3,
        "IPrec@0.8": 2 / 3,
        "IPrec@0.9": 0,
        "IAP": (5 + 4 * 2 / 3) / 11,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["curves"]["precision"] == pytest.approx([1, 1 / 2, 2 / 3, 1 / 2])
    assert found["curves"]["recall"] == pytest.approx([1 / 3, 1 / 3, 2 / 3, 2 / 3])
    assert found["curves"]["false_positive_rate"] == pytest.approx([0, 1 / 7, 1 / 7, 2 / 7])


@settings(max_examples=40, deadline=None)
@given(st.lists(st.booleans(), max_size=20), st.integers(0, 22), st.floats(0.1, 0.9))
def test_against_scikit_learn(some, depth, alpha):
    truth = np.array([*some, True, False])
    depth = min(depth, len(truth))
    scores = np.maximum(depth - np.arange(len(truth)), 0)
    whole = JudgedRanking(np.flatnonzero(truth) + 1, len(truth), int(truth.sum()), len(truth))
    outcome = whole.at(depth)
    assert outcome.roc_area == pytest.approx(roc_auc_score(truth, scores))
    assert outcome.accuracy == pytest.approx(accuracy_score(truth, scores > 0))
    beta = math.sqrt(1 / alpha - 1)
    assert outcome.f(alpha) == pytest.approx(fbeta_score(truth, scores > 0, beta=beta))
    roc = curves([outcome])
    area = np.trapezoid([0, *roc["recall"], 1], [0, *roc["false_positive_rate"], 1])
    assert area == pytest.approx(outcome.roc_area)


def test_means_run_over_all_judged_topics(score, notes):
    qrels = "1 0 a 1\n2 0 a 1\n3 0 a 0\n4 0 a -2\n"
    found = score(qrels, "a", "", "a", "a", "a", per_topic=True)
    assert (found["AP"], found["topics"], found["unjudged_topics"]) == (0.25, 4, 1)
    assert [values["RR"] for values in found["per_topic"].values()] == [1, 0, 0, 0]
    assert "score 0: 1 ('2')" in notes.text
    assert "left out: 1 ('5')" in notes.text


def test_what_needs_the_size_of_the_collection_is_null_without_it(score):
    found = score("1 0 a 1\n", "ab")
    assert [found[name] for name in ("tn", "accuracy", "AUC", "fp")] == [None, None, None, 1]


def test_measures_by_name(score):
    names = ["p@2", "P(rel=2)@2", "NDCG@1", "f(alpha=1)@2", "TP@1", "RR@1", "Judged@2", "MAP"]
    found = score("1 0 a 1\n1 0 b 2\n", "abc", measures=names)
    expected = {"P@2": 1, "P(rel=2)@2": 0.5, "nDCG@1": 0.5, "F(alpha=1)@2": 1, "tp@1": 1}
    assert found.items() >= (expected | {"RR@1": 1, "Judged@2": 1, "MAP": 1}).items()


@pytest.mark.parametrize("name", ["P", "P@0", "P@x", "P@1.5", "F(alpha=2)", "IPrec@2", "", "ERR@5"])
def test_unknown_measure(score, name):
    with pytest.raises(InputError, match="unknown measure"):
        score("1 0 a 1\n", "a", measures=[name])


def test_depth_and_the_query_itself(score):
    assert score("1 0 a 1\n", "1ab", depth=1)["RR"] == 0
    assert score("1 0 a 1\n", "1ab", depth=1, drop_query_id=True)["RR"] == 1


def test_a_run_for_other_topics_is_refused(score):
    with pytest.raises(InputError, match="it has '1' and the qrels '301'"):
        score("301 0 a 1\n", "a")


def test_leading_zeros_are_ignored_only_if_every_topic_then_matches():
    assert judged_queries(Topics({"051": "a", "052": "b"}), {"51": {}}, False) == {"51": "a"}
    with pytest.raises(InputError, match="--topic-ids position"):
        judged_queries(Topics({"001": "a", "004": "b"}), {"1": {}, "2": {}}, False)


def test_t_test_where_t_is_undefined():
    assert paired_t_test([0.5, 1], [0.5, 1]) == 1
    assert paired_t_test([0.5, 1], [0, 0.5]) == 0
    assert paired_t_test([1], [0]) is paired_t_test([None, None], [None, None]) is None


def test_two_runs_side_by_side(saved, tmp_path):
    odd = "_$\\x$ <b>&.run"
    qrels = saved("1 0 a 1\n2 0 a 1\n3 0 a 1\n")
    runs = [saved(run_of("a", "a", "a"), "good"), saved(run_of("ba", "bca", "ba"), odd)]
    arguments = ["--qrels", qrels, "--run", runs[0], "--run", runs[1], "--documents", "9"]

    def shown(*more):
        return CliRunner().invoke(commands.evaluate, [*arguments, *more]).stdout

    found = json.loads(shown("--json", "--plot", str(tmp_path / "plot.svg")))
    assert found == evaluate(qrels=qrels, runs=runs, documents=9)
    expected = ttest_rel([1 / 2, 1 / 3, 1 / 2], [1, 1, 1]).pvalue
    assert found[odd]["p_values"]["AP"] == pytest.approx(expected)
    assert {"good", odd, "ROC"} <= set(
        ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()
    )
    table = [line.split() for line in shown().splitlines()]
    assert table[0] == ["system", "AP", "nDCG@10", "RR", "P@10", "R@100"]
    assert table[2][-5:] == ["0.4444*", "0.5873*", "0.4444*", "0.1000", "1.0000"]
    assert "tn 24 20" in " ".join(shown("--measure", "all").split())
    assert f"{odd} 2 0.3333" in " ".join(shown("--measure", "RR", "--per-topic").split())


def test_runs_of_one_name_go_by_their_paths(saved, tmp_path):
    (tmp_path / "new").mkdir()
    runs = [saved(run_of("a"), "run"), saved(run_of("a"), "new/run")]
    assert list(evaluate(qrels=saved("1 0 a 1\n"), runs=runs)) == runs
