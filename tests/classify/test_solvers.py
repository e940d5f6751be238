"""MLlib, L-BFGS and gradient descent minimise the same loss."""

import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

import corpusmill
from tests.support.labelled import PLAIN, coefficients, labelled
from tests.support.roots import jsonl, write_files

COUNTS = {"features.tf": "raw", "features.idf": "none", "features.normalise": False}


@pytest.fixture
def file(tmp_path):
    return write_files(tmp_path, {"a.jsonl": jsonl(labelled())}) / "a.jsonl"


@pytest.fixture(
    params=[
        "lbfgs",
        pytest.param("lbfgs in rounds", marks=pytest.mark.slow),
        pytest.param("mllib", marks=pytest.mark.spark),
    ]
)
def solver(request):
    """Its settings, and the executor that it needs."""
    if request.param == "mllib":
        return {"train.solver": "mllib"}, request.getfixturevalue("spark")
    memory = "64KB" if "rounds" in request.param else None
    return {"spark.task_memory": memory}, request.getfixturevalue("executor")


@pytest.mark.parametrize(
    ("train", "fields", "settings"),
    [
        (corpusmill.train_classifier, "label", {"train.class_weights": "balanced"}),
        (corpusmill.train_classifier, "tags", {"train.class_weights": "w1:3"}),
        (corpusmill.train_regressor, "y", {}),
    ],
)
def test_solvers_reach_the_same_coefficients(solver, file, tmp_path, train, fields, settings):
    chosen, spark = solver
    settings = settings | {
        "train.regularisation": 3,
        "train.tolerance": 1e-12,
        "train.iterations": 9000,
    }
    solvers = {"tested": chosen, "plain": {"train.solver": "gradient-descent"}}
    losses = [
        train(file, fields, tmp_path / name, settings=settings | own, spark=spark)["losses"]
        for name, own in solvers.items()
    ]
    found = (coefficients(tmp_path / name)[1] for name in solvers)
    np.testing.assert_allclose(*found, atol=0.02)
    assert losses[0][-1] == pytest.approx(losses[1][-1], 0.02)

    model = corpusmill.open_model(tmp_path / "tested")
    model.predict_corpus(file, tmp_path / "out", ids_only=True, spark=spark)
    expected = [{"id": r["id"], **model.predict(r["text"])} for r in labelled()]
    assert pq.read_table(tmp_path / "out").to_pylist() == expected


def test_regression_recovers_planted_coefficients(solver, file, tmp_path):
    chosen, spark = solver
    settings = COUNTS | chosen | {"train.regularisation": 0, "train.tolerance": 1e-12}
    corpusmill.train_regressor(file, ["y", "z"], tmp_path / "m", settings=settings, spark=spark)
    planted = np.zeros((11, 2))
    planted[[0, 4, 10], 0], planted[9, 1] = (2, -3, 5), 100
    np.testing.assert_allclose(coefficients(tmp_path / "m")[1], planted, atol=1e-3)
    assert corpusmill.open_model(tmp_path / "m").evaluate(file)["r2"] == pytest.approx(1)


@pytest.mark.parametrize("field", ["label", "tags", "y"])
def test_thousands_of_rare_terms_do_not_stall_a_solver(solver, tmp_path, field):
    """A term of nearly every text has a tiny idf, and the rare ones tiny deviations."""
    draw, records = random.Random(1), labelled(count=200)
    for number, record in enumerate(records):
        rare = (f"r{int(20_000 ** draw.random())}" for _ in range(400))
        record["text"] = " ".join([*[record["text"]] * 20, *rare, "nearly" * bool(number)])
    file, out = write_files(tmp_path, {"a.jsonl": jsonl(records)}) / "a.jsonl", tmp_path / "m"
    train = corpusmill.train_regressor if field == "y" else corpusmill.train_classifier
    chosen, spark = solver
    train(file, field, out, settings=PLAIN | chosen | {"train.iterations": 60}, spark=spark)

    model = corpusmill.open_model(out)._model
    texts = pa.array([record["text"] for record in records])
    rows, wanted = model.features.matrix(texts), [record[field] for record in records]
    if field == "y":
        expected = Ridge(0.1, tol=1e-8).fit(rows, wanted).predict(rows)[:, None]
    elif field == "label":
        expected = LogisticRegression(C=10, tol=1e-8).fit(rows, wanted).predict_proba(rows)
    else:
        each = OneVsRestClassifier(LogisticRegression(C=10, tol=1e-8))
        expected = each.fit(rows, MultiLabelBinarizer().fit_transform(wanted)).predict_proba(rows)
    assert np.abs(model.predictions(texts) - expected).max() < 0.03 * np.ptp(expected)
