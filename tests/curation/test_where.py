"""`filters.where`, the signals that only it uses, and the filters of plug-ins."""

import pyarrow.compute as pc
import pytest

import corpusmill
from corpusmill.plugins import DocumentFilter
from tests.curation.pages import GOOD, dropped, page
from tests.support.prose import PROSE
from tests.support.roots import DEMO, jsonl, read_jsonl

PAGES = [
    page("a", PROSE["de"], stars=3, Tags=["x"], date="2020-05-01", links=["b"]),
    page("b", PROSE["de"], stars=0, Tags=["y"], date="2024-05-01"),
    page("c", PROSE["en"], stars=5, Tags=["x", "y"], date="2024-05-01", links=["b"]),
    page("d", PROSE["de"] * 2),
]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("stars > 0 AND language = 'de'", "a"),
        ("STARS + 1 > 1 -- a comment", "ac"),
        ("words > 20 OR list_contains(tags, 'y')", "bcd"),
        ("year(date) = 2024 AND language_score > 0.5", "bc"),
        ("text LIKE '%ferry%'", "c"),
        ("signals.lines = 1 AND documents.id < 'c'", "ab"),
        ("signals.language = 'en' OR signals.id = 'a'", "ac"),
        ("'y' IN tags", "bc"),
        ("pagerank > 0.3", "b"),
        ("true", "abcd"),
    ],
)
def test_it_keeps_the_documents_for_which_it_is_true(filtered, where, kept):
    corpus = filtered(PAGES, where=where)
    assert sorted(corpus.view("documents")["id"].to_pylist()) == list(kept)
    assert dropped(corpus) == {id: "where" for id in "abcd" if id not in kept}


def test_a_drop_says_what_the_condition_saw(filtered):
    corpus = filtered(PAGES, where="stars > 0 AND lines = 1")
    details = corpus.sql("SELECT detail FROM dropped ORDER BY id")[0].to_pylist()
    assert details == ["stars=0, lines=1", "stars=NULL, lines=1"]


def test_a_long_detail_ends_between_words(filtered):
    corpus = filtered([page("a", f"{'x' * 180} frederick.longname@a.org")], where="text = ''")
    assert corpus.view("dropped")["detail"].to_pylist() == [f"text={'x' * 180} …"]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("id IN (SELECT * FROM read_text('{secret}'))", "a subquery"),
        ("id IN (FROM '{secret}')", "a subquery"),
        ("true) FROM '{secret}' WHERE (true", "filters.where"),
        ("true; COPY documents TO '{secret}'", "filters.where"),
        ("true FROM '{secret}'", "filters.where"),
        ("row_number() OVER () < 3", "a window"),
        ("max(stars) > 0", "max does not follow from one document alone"),
        ("unnest(tags) = 'x'", "unnest does not"),
        ("random() < 0.5", "random does not"),
        ("date < now()", "now does not"),
        ("date < current_date", "current_date does not"),
        ("current_setting('home_directory') = ''", "current_setting does not"),
        ("stars >", "filters.where: .*syntax error"),
    ],
)
def test_it_can_read_nothing_else(filtered, root, write, where, message):
    with pytest.raises(corpusmill.InputError, match=message):
        filtered(PAGES, where=where.format(secret=write("secret.csv", "id\na\n")))
    assert not (root.path / "tables").exists()


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("star > 0", '"star" not found'),
        ("stars", "and not true or false"),
        ("perplexity < 100", "filters.language_model"),
        ("scores.spam < 0.5", "filters.classifier"),
    ],
)
def test_a_slip_publishes_nothing(filtered, root, where, message):
    with pytest.raises(corpusmill.InputError, match=message):
        filtered(PAGES, where=where)
    assert root.open().status()["snapshot"] is None


def test_a_field_with_the_name_of_a_signal_must_be_told_from_it(filtered):
    records = [page("a", "one two", words=9), page("b", "one two three", words=1)]
    with pytest.raises(corpusmill.InputError, match=r"documents\.words.*signals\.words"):
        filtered(records, where="words > 2")
    assert list(dropped(filtered(records, where="documents.words > 2"))) == ["b"]
    assert list(dropped(filtered(records, where="signals.words > 2"))) == ["a"]


def test_ranks_are_of_the_whole_graph_and_follow_a_refresh(filtered, root):
    def site(host, *targets):
        return page(host, "tea", url=f"https://{host}.example/", links=list(targets))

    corpus = filtered([site("a", "b"), site("b"), site("c", "b")], where="host_pagerank > 0.3")
    assert dropped(corpus).keys() == {"a", "c"}
    assert corpus.view("host_pagerank").num_rows == 3
    root.refresh({"b.jsonl": [site("b", "c"), site("d", "c")]})
    assert dropped(root.open()).keys() == {"a", "d"}


def test_ranks_that_cannot_be_had_are_refused(filtered, root):
    with pytest.raises(corpusmill.InputError, match="page_ranks, but there are no links"):
        filtered([page("a", GOOD)], where="pagerank > 0")
    circular = {"filters.where": "pagerank > 0", "pagerank.teleport_query": "ferry"}
    with pytest.raises(corpusmill.InputError, match="read from one another"):
        root.build({"a.jsonl": PAGES}, settings=circular)


def test_perplexity_is_that_of_lm_score_and_follows_the_model(filtered, root, tmp_path):
    model = tmp_path / "model"
    corpusmill.build(DEMO, model, stages="lm")
    known = next(read_jsonl(DEMO))["text"]
    records = [page("known", known), page("foreign", PROSE["de"]), page("empty", "")]
    corpus = filtered(records, language_model=model, where="perplexity < 100")
    assert dropped(corpus).keys() == {"foreign", "empty"}
    corpusmill.score_corpus(model, root.input, tmp_path / "scored")
    query = "SELECT id, perplexity, oov_rate FROM {} ORDER BY id"
    scored = corpus.sql(query.format(f"'{tmp_path}/scored/*.parquet'"))
    assert corpus.sql(query.format("signals")).to_pylist() == scored.to_pylist()

    (tmp_path / "de.jsonl").write_bytes(jsonl([page("de", f"{PROSE['de']} " * 50)]))
    corpusmill.refresh(model, tmp_path / "de.jsonl")
    root.refresh()
    assert dropped(root.open()).keys() == {"empty"}


def test_a_root_cannot_be_its_own_model(filtered, root):
    filtered(PAGES, stages="lm", repeated_lines=9)
    with pytest.raises(corpusmill.InputError, match="names this root"):
        root.refresh(settings={"filters.language_model": root.path})


def test_a_classifiers_scores_are_signals(filtered, write, tmp_path):
    labelled = write(
        "l.csv", "label,text\nspam,buy pills now\nspam,cheap pills\nham,green tea\nham,tea time\n"
    )
    corpusmill.train_classifier(labelled, "label", tmp_path / "model")
    records = [page("a", "pills for sale"), page("b", "a pot of tea")]
    corpus = filtered(records, classifier=tmp_path / "model", where="scores.spam < 0.5")
    assert list(dropped(corpus)) == ["a"]
    (scores,) = corpus.sql("SELECT scores FROM signals WHERE id = 'b'")[0].to_pylist()
    model = corpusmill.open_model(tmp_path / "model")
    assert scores == pytest.approx(model.predict("a pot of tea")["probabilities"])


@pytest.mark.parametrize("setting", ["language_model", "classifier"])
def test_a_model_that_is_not_there_is_named(filtered, tmp_path, setting):
    with pytest.raises(corpusmill.InputError, match=f"filters.{setting}: .*nowhere is no .*model"):
        filtered(PAGES, **{setting: tmp_path / "nowhere"})


@pytest.mark.parametrize(
    "form",
    [lambda a: a, lambda a: a.to_pylist(), lambda a: a.to_numpy(), lambda a: iter(a.to_pylist())],
)
def test_a_plugins_filter_sees_what_the_others_keep(filtered, install, form):
    seen = []

    def keep(documents):
        seen.extend(documents["id"].to_pylist())
        return form(pc.greater(documents["stars"], 0))

    install(filters=(DocumentFilter("unloved", keep),))
    corpus = filtered(PAGES, where="language = 'de'", plugins="unloved,unloved")
    assert corpus.status()["dropped"] == {"unloved": 2, "where": 1}
    assert dropped(corpus) == {"b": "unloved", "c": "where", "d": "unloved"}
    assert seen == ["a", "b", "d", "a"]


def test_a_filter_needs_its_plugin_until_it_is_switched_off(filtered, root, install):
    install(filters=(DocumentFilter("first", lambda rows: pc.equal(rows["id"], "a")),))
    filtered(PAGES, plugins="first")
    install()
    with pytest.raises(corpusmill.InputError, match="plugins has 'first'"):
        root.refresh()
    assert list(root.texts()) == ["a"]
    assert root.refresh(settings={"filters.plugins": None})["documents"] == 4


@pytest.mark.parametrize("answer", [[True], [1, 1, 1, 0], True, [object()] * 4])
def test_a_filter_that_gives_something_else_is_named(filtered, install, answer):
    install(filters=(DocumentFilter("odd", lambda _: answer),))
    with pytest.raises(corpusmill.CorpusmillError, match="the filter odd must give a Boolean"):
        filtered(PAGES, plugins="odd")
