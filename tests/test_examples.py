"""Every program in `examples/` runs without Java, and prints what it should."""

import sys

import pytest

from tests.system.processes import REPOSITORY, run

EXAMPLES = REPOSITORY / "examples"
PRINTS = {
    "classify": "space\nkept",
    "evaluate": "bm25 AP 0.667",
    "experiment": "bm25+tuned+rerank",
    "language_model": "after 'around the': sun",
    "plugin_filter": "[{'id': 'loud', 'rule': 'shouting'}]",
    "plugin_format": "['sayings.fortune:2']",
    "plugin_stage": "{'id': 'rice', 'words': 108, 'seconds': 36.0}",
    "plugin_tokenizer": "['tagged']",
    "rank_links": "pagerank [('home', 0.433), ('about', 0.333), ('blog', 0.234)]",
    "refresh": "{'added': ['mate'], 'changed': [], 'removed': ['coffee']}\nverified: True",
    "search": "3.76 Tide",
    "word_vectors": "['coffee',",
}


@pytest.mark.slow
@pytest.mark.parametrize("program", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_it_runs(program, with_plugin, no_java, tmp_path):
    env = no_java | with_plugin if program.stem.startswith("plugin") else no_java
    assert PRINTS[program.stem] in run(sys.executable, program, cwd=tmp_path, env=env).stdout
    assert f"]({program.name})" in (EXAMPLES / "README.md").read_text()
