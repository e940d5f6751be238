"""NIST's test run, against the output that NIST expects of trec_eval."""

import re

import pytest

from corpusmill.api.evaluation import evaluate

NAMES = {
    "num_q": "NumQ",
    "num_ret": "NumRet",
    "num_rel": "NumRel",
    "num_rel_ret": "NumRelRet",
    "map": "AP",
    "map_cut_": "AP@",
    "Rprec": "Rprec",
    "bpref": "Bpref",
    "recip_rank": "RR",
    "iprec_at_recall_": "IPrec@",
    "11pt_avg": "IAP",
    "P_": "P@",
    "recall_": "R@",
    "infAP": "infAP",
    "ndcg": "nDCG",
    "ndcg_cut_": "nDCG@",
    "success_": "Success@",
    "set_P": "SetP",
    "set_relative_P": "SetRelP",
    "set_recall": "SetR",
    "set_map": "SetAP",
    "set_F": "SetF",
}


@pytest.mark.parametrize(
    ("run", "output"), [("results.test", "out.test.aq"), ("results.trunc", "out.test.aqc")]
)
def test_every_shared_measure_of_every_topic(data, run, output):
    folder, expected = data / "trec_eval", {}
    for line in (folder / output).read_text().splitlines():
        name, topic, value = line.split()
        family, parameter = re.fullmatch(r"(.*?)([\d.]*)", name).groups()
        if family in NAMES:
            expected[NAMES[family] + parameter, topic] = float(value)
    measures = {name for name, _ in expected}
    assert len(measures) == 66
    options = {"qrels": folder / "qrels.test", "measures": measures, "per_topic": True}
    found = evaluate(runs=folder / run, **options)[run]
    by_topic = found["per_topic"] | {"all": found}
    assert {(name, topic): round(by_topic[topic][name], 4) for name, topic in expected} == expected
