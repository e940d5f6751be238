import itertools

import pytest

import corpusmill
from tests.support.roots import jsonl


@pytest.fixture
def learn(in_process, tmp_path):
    """From records to a model, by gradient descent unless the settings say otherwise."""
    numbers = itertools.count()

    def learn(records, field="label", train=corpusmill.train_classifier, **settings):
        learn.file = tmp_path / f"{next(numbers)}.jsonl"
        learn.file.write_bytes(jsonl(records))
        learn.out = learn.file.with_suffix("")
        train(
            learn.file, field, learn.out, settings={"train.solver": "gradient-descent"} | settings
        )
        return corpusmill.open_model(learn.out)

    return learn
