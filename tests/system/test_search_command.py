"""Searching the demo from the command line."""

import corpusmill
from tests.system.processes import cli, cli_json


def test_hits_have_snippets_and_explanations(demo_root, no_java):
    options = ("--model", "BM25F", "--fields", "title=3,body", "--prior", "pagerank", "--explain")
    hits = cli_json("search", demo_root, "tides", *options, env=no_java)
    assert hits == corpusmill.open(demo_root).search(
        "tides", model="bm25f", fields="title=3,body", prior="pagerank", explain=True, snippets=True
    )
    start, end = hits[0]["highlights"][0]
    assert hits[0]["snippet"][start:end].lower().startswith("tide")
    shown = cli("search", demo_root, "tides", *options, env=no_java).stdout
    assert hits[0]["snippet"] in shown and "prior:pagerank" in shown and " in body" in shown


def test_a_boolean_query_gives_its_set_its_count_or_its_mistake(demo_root):
    search = ("search", demo_root, "--boolean")
    ids = cli(*search, "tea NOT coffee", "--ids").stdout.split()
    assert ids and cli_json(*search, "tea NOT coffee", "--count") == {"count": len(ids)}
    assert sorted(hit["id"] for hit in cli_json(*search, "tea NOT coffee", "--all")) == ids
    assert cli(*search, 'tea "open', code=2).stderr.endswith('  tea "open\n      ^\n')


def test_without_a_query_it_answers_each_line_and_outlives_a_mistake(demo_root):
    done = cli("search", demo_root, "--boolean", "--count", typed="tea\n\nAND\nmoon\n")
    corpus = corpusmill.open(demo_root)
    assert done.stdout.split() == [str(corpus.count(query)) for query in ("tea", "moon")]
    assert "not AND" in done.stderr


def test_web_with_feedback_a_condition_and_fields(demo_root, no_java):
    options = ("--model", "web", "--rm3", "--where", "id <> 'tide'", "--columns", "language")
    done = cli(
        "search", demo_root, "ocean tides", *options, "--explain", "--per-host", 1, env=no_java
    )
    assert done.stdout.startswith("Expanded query: ") and "    language: en\n" in done.stdout
    assert "nearness" in done.stdout and "  tide  Tide" not in done.stdout
    assert "--stages anchors" in done.stderr
    assert "where: " in cli("search", demo_root, "--where", "colour = 1", typed="", code=2).stderr
