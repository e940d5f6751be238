import json
import re

import pytest

from corpusmill.errors import InputError
from corpusmill.pipeline.settings import Settings, every_section, parse_assignments, read_config
from corpusmill.setting import size_bytes


def assigned(*assignments):
    return Settings().changed(parse_assignments(assignments))


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("ngrams.order", "5", 5),
        ("cooccurrence.window", "7", 7),
        ("cooccurrence.window", "sentence", "sentence"),
        ("pagerank.tolerance", "1e-6", 1e-6),
        ("graph.self_links", "true", True),
        ("input.text_field", "'a=b'", "a=b"),
        ("input.id_field", "007", "007"),
    ],
)
def test_an_assignment_changes_one_setting(key, text, value):
    assert assigned(f"{key} = {text}").flat() == Settings().flat() | {key: value}


@pytest.mark.parametrize("reset", [None, "default"])
def test_resetting(reset):
    changed = assigned("ngrams.order=5", "ngrams.min_count=2")
    assert (
        changed.changed({"ngrams": {"order": reset}}).flat()
        == assigned("ngrams.min_count=2").flat()
    )


def test_stored_settings_come_back_equal():
    settings = assigned("hits.iterations=3", "cooccurrence.window=sentence")
    stored = Settings(json.loads(json.dumps(settings.flat())))
    assert all(stored[section] == settings[section] for section in every_section())


@pytest.mark.parametrize(
    ("key", "nearest"),
    [
        ("cooccurence.windw", "cooccurrence.window"),
        ("ppmi.window", "cooccurrence.window"),
        ("Damping", "pagerank.damping"),
        ("ngram.min_count", "ngrams.min_count"),
    ],
)
def test_an_unknown_key_names_the_nearest(key, nearest):
    with pytest.raises(InputError, match=f"{key}.*nearest is {nearest}$"):
        assigned(f"{key}=1")


@pytest.mark.parametrize(
    "assignment",
    [
        "ngrams.order",
        "ngrams.order=7",
        "ngrams.order=2.5",
        "pagerank.damping=nan",
        "pagerank.damping=1.1",
        "search.k1=inf",
        "ppmi.smoothing=0",
        "cooccurrence.window=0",
        "cooccurrence.window=wide",
        "text.tokenizer=wordpiece",
        "index.stemmer=klingon",
        "graph.self_links=maybe",
        "input.encoding=utf-9",
        "input.max_record_size=big",
        "spark.task_memory=1KB",
        "spark.task_memory=lots",
    ],
)
def test_a_bad_value_gets_one_line_that_names_the_setting(assignment):
    with pytest.raises(InputError, match=re.escape(assignment.partition("=")[0])) as raised:
        assigned(assignment)
    assert "\n" not in str(raised.value)


def test_linear_weights_need_a_numeric_window():
    with pytest.raises(InputError, match="linear"):
        assigned("cooccurrence.window=sentence", "cooccurrence.weighting=linear")


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_file_finds_other_files_from_where_it_lies(tmp_path, mark, newline):
    lines = ["[ngrams]", "order = 4  # déjà", "[index]", 'stopwords = "stop.txt"', ""]
    path = tmp_path / "settings.toml"
    path.write_bytes((mark + newline.join(lines)).encode())
    assert read_config(path) == {"ngrams.order": 4, "index.stopwords": str(tmp_path / "stop.txt")}


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"[ngrams]\norder 4", "not TOML.*line 2"), (b"\n# caf\xe9", "line 2: not UTF-8")],
)
def test_a_bad_file_is_named_with_the_line(tmp_path, content, message):
    path = tmp_path / "settings.toml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"settings.toml.*{message}"):
        read_config(path)


@pytest.mark.parametrize(
    ("size", "expected"), [("12", 12), ("64KB", 1 << 16), ("1.5 g", 3 << 29), ("2MiB", 2 << 20)]
)
def test_sizes(size, expected):
    assert size_bytes(size) == expected
