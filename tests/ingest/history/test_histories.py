"""Random histories of files, settings and deletions, against a model."""

from pathlib import Path

import pytest

import corpusmill
from tests.support.histories import History
from tests.support.roots import Decoded


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(s, marks=pytest.mark.long) for s in range(6, 100))]
)
@pytest.mark.slow
def test_a_root_holds_what_the_model_does(in_process, tmp_path, seed):
    history = History(seed, tmp_path)
    history.start(None, "ingest", {"spark.task_memory": "64KB" if seed % 2 else "256MB"})
    for _ in range(15):
        result = history.step()(None, "ingest")
        corpus = corpusmill.open(history.root)
        expected = {id: (read["title"], read["text"]) for id, read in history.survivors().items()}
        assert Decoded(corpus).documents == expected
        rejected = [(Path(row["file"]).name, row["position"]) for row in corpus.rejects()]
        assert sorted(rejected) == sorted(history.collisions())
        assert result["records"]["rejected"] == len(rejected)
