"""MLlib and gradient descent minimise the same loss."""

import numpy as np
import pyarrow.parquet as pq
import pytest

import corpusmill
from tests.labelled import coefficients, labelled
from tests.roots import jsonl, write_files

COUNTS = {"features.tf": "raw", "features.idf": "none", "features.normalise": False}


@pytest.fixture
def file(tmp_path):
    return write_files(tmp_path, {"a.jsonl": jsonl(labelled())}) / "a.jsonl"


@pytest.mark.parametrize(
    ("train", "fields", "settings"),
    [
        (corpusmill.train_classifier, "label", {"train.class_weights": "balanced"}),
        (corpusmill.train_classifier, "tags", {"train.class_weights": "w1:3"}),
        (corpusmill.train_regressor, "y", {}),
    ],
)
def test_both_solvers_reach_the_same_coefficients(spark, file, tmp_path, train, fields, settings):
    settings = settings | {
        "train.regularisation": 3,
        "train.tolerance": 1e-12,
        "train.iterations": 9000,
    }
    losses = [
        train(
            file,
            fields,
            tmp_path / solver,
            settings=settings | {"train.solver": solver},
            spark=spark,
        )["losses"]
        for solver in ("mllib", "gradient-descent")
    ]
    found = (coefficients(tmp_path / solver)[1] for solver in ("mllib", "gradient-descent"))
    np.testing.assert_allclose(*found, atol=0.02)
    assert losses[0][-1] == pytest.approx(losses[1][-1], 0.02)

    model = corpusmill.open_model(tmp_path / "mllib")
    model.predict_corpus(file, tmp_path / "out", ids_only=True, spark=spark)
    expected = [{"id": r["id"], **model.predict(r["text"])} for r in labelled()]
    assert pq.read_table(tmp_path / "out").to_pylist() == expected


def test_regression_recovers_planted_coefficients(spark, file, tmp_path):
    settings = COUNTS | {"train.regularisation": 0, "train.tolerance": 1e-12}
    corpusmill.train_regressor(file, ["y", "z"], tmp_path / "m", settings=settings, spark=spark)
    planted = np.zeros((11, 2))
    planted[[0, 4, 10], 0], planted[9, 1] = (2, -3, 5), 100
    np.testing.assert_allclose(coefficients(tmp_path / "m")[1], planted, atol=1e-3)
    assert corpusmill.open_model(tmp_path / "m").evaluate(file)["r2"] == pytest.approx(1)
