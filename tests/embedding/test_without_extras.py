import pytest

import corpusmill
from corpusmill.embedding.stages.embed import STAGE
from corpusmill.pipeline.settings import Settings
from tests.support.roots import DEMO


def test_only_a_named_embed_stage_asks_for_the_extra(monkeypatch, tmp_path):
    monkeypatch.setattr("corpusmill.embedding.encoder.find_spec", lambda name: None)
    assert "embed" not in corpusmill.build(DEMO, tmp_path, stages="all", dry_run=True)["stages"]
    with pytest.raises(corpusmill.InputError, match=r"pip install '\.\[embed\]'"):
        corpusmill.build(DEMO, tmp_path, stages="all,embed")
    with pytest.raises(corpusmill.InputError, match="extra"):  # which other builds pass over
        STAGE.also_depends_on(Settings())
