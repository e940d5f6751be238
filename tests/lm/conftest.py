import itertools

import pytest

import corpusmill

AS_KENLM = {"text.tokenizer": "whitespace", "text.sentences": "lines"}


@pytest.fixture
def train(in_process, tmp_path):
    """From sentences of words, or from a text, to a root. Keywords are `lm` settings."""
    numbers = itertools.count()

    def train(text, order=3, settings=AS_KENLM, stages="lm", partitions=None, **lm):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        text = text if isinstance(text, str) else "\n".join(map(" ".join, text))
        (folder / "text.txt").write_text(text, encoding="utf-8")
        chosen = settings | {"ngrams.order": order, "lm": lm, "spark.partitions": partitions}
        corpusmill.build(folder / "text.txt", folder / "root", stages=stages, settings=chosen)
        return folder / "root"

    return train
