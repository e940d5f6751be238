"""Which documents the `overlap` stage finds, and when it runs."""

import os
from random import Random

import pytest

import corpusmill
from corpusmill.curation.overlap import candidates, prepare
from corpusmill.curation.overlap.tables import MOST_HOLDERS
from corpusmill.errors import InputError
from tests.support.plain_overlap import build_against, disguised, plain_overlaps, stored_overlaps
from tests.support.roots import jsonl, stage_stats, stages_that, texts
from tests.system.object_store import KEY, SECRET, ObjectStore

THIRTEEN = "the quick brown fox jumps over the lazy dog near the river bank"
OTHER = "pack my box with five dozen liquor jugs before the night train leaves"
VOCABULARY = (
    "a b I of the it's don't well-known U.S. 3.14 1,000 x_y naïve Straße ılık λόγος книга हिन्दी "
    f"北京 大学 internationalization a.b.c.d.e.f 7 42 {'pneumonoultramicroscopic' * 6}"
).split()


@pytest.fixture
def overlaps(in_process, write, tmp_path):
    def overlaps(documents, items, **settings):
        test_set = write("tests.jsonl", jsonl(items))
        records = write("input/records.jsonl", jsonl(documents))
        build_against(test_set, records, tmp_path / "root", settings)
        return stored_overlaps(tmp_path / "root")

    return overlaps


def test_a_case_on_paper(overlaps):
    documents = texts(
        f"Before. {THIRTEEN.upper()}! After.",
        THIRTEEN.removesuffix(" bank"),
        f"{THIRTEEN} at dawn. {THIRTEEN} at dawn.",
        f"{THIRTEEN}er",
        THIRTEEN.replace(" over ", ".\n\nOver, "),
    )
    documents.append({"id": "title", "title": THIRTEEN, "text": ""})
    documents.append({"id": "split", "title": THIRTEEN[:19], "text": THIRTEEN[19:]})
    documents.append({"id": "split back", "text": THIRTEEN[:19], "title": THIRTEEN[19:]})
    documents.append({"id": "zone", "text": "nothing", "notes": THIRTEEN})
    items = [{"id": "short", "q": THIRTEEN}, {"id": "long", "q": f"{THIRTEEN} at dawn"}]
    assert overlaps(documents, items, **{"input.fields": ["notes"]}) == {
        "0": ("short", 1),
        "2": ("long", 3),
        "4": ("short", 1),
        "title": ("short", 1),
    }


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace"])
def test_a_run_closes_over_masked_lines(root, write, tokenizer):
    def dropped():
        return root.open().view("dropped")["id"].to_pylist()

    broken = THIRTEEN.replace(" over ", "\nAdvertisement\nover ")
    filters = {"exclude_overlap": write("tests.txt", THIRTEEN), "repeated_lines": 3}
    settings = {"filters": filters, "text.tokenizer": tokenizer}
    root.build({"a.jsonl": texts(f"{OTHER}\nAdvertisement", broken)}, settings=settings)
    assert dropped() == []
    root.refresh({"b.jsonl": [{"id": "third", "text": "Advertisement\nTea"}]})
    assert dropped() == ["1"]
    root.refresh(settings={"filters.repeated_lines": 0})
    assert dropped() == []
    root.refresh(settings={"filters.rules": "c4", "filters.c4_min_sentences": "off"})
    assert dropped() == [], "C4 masks every line of it"
    root.refresh(settings={"filters.c4_closing_punctuation": False})
    assert dropped() == ["1"]


@pytest.mark.parametrize(
    "item, document",
    [
        ("don't", "dont"),
        ("don't", "don t"),
        ("dont", "DON’T"),
        ("well-known", "wellknown"),
        ("wellknown", "well known"),
        ("3.14", "3,14"),
        ("U.S.", "US"),
        ("a_b_c_d_e_f_g_h_i", "a b c d e f g h i"),
        ("do-re-mi-fa-so-la-ti-do-re", "doremifasolatidore"),
        ("ılık", "ILIK"),
        ("Straße", "STRASSE"),
    ],
)
def test_a_passage_of_just_enough_words_is_found_however_they_are_cut(overlaps, item, document):
    rest = " ".join(THIRTEEN.split()[item.count("-") + 1 :])
    documents = texts(f"said.{document} {rest}'s", f"{document} {rest}".replace(" ", "_"))
    found = overlaps(documents, [{"id": "it", "q": f"{item} {rest}"}])
    assert found == {"0": ("it", 1), "1": ("it", 1)}


def test_single_digits_are_not_found_in_one_number(overlaps):
    documents = texts("It cost 1,000,000,000,000 marks.", "[1,0,0,0,0,0,0,0,0,0,0,0,0]")
    assert list(overlaps(documents, [{"q": "1" + " 0" * 12}])) == ["1"]


def test_a_run_does_not_cross_from_one_string_to_another(overlaps):
    first, second = THIRTEEN[:19], THIRTEEN[19:]
    items = [{"a": first, "b": second, "c": first}, {"a": second, "d": OTHER}]
    assert overlaps(texts(THIRTEEN, OTHER), items) == {"1": ("tests.jsonl:2", 1)}


def test_a_template_does_not_outweigh_an_items_own_words(overlaps):
    template = f"{THIRTEEN} {OTHER}"
    items = [{"id": n, "q": f"{template} item {n}"} for n in range(20 * MOST_HOLDERS)]
    found = overlaps(texts(template, f"{template} item 77"), items)
    assert found == {"0": ("0", 14), "1": ("77", 1)}


def random_case(seed, run_words):
    random = Random(seed)

    def text(most):
        vocabulary = random.choice([VOCABULARY, VOCABULARY, VOCABULARY[:5]])
        return " ".join(random.choices(vocabulary, k=random.randint(0, most)))

    shared = [text(3 * run_words) for _ in range(8)]
    items = {
        f"item {n}": [text(3 * run_words), f"{random.choice(shared[: 1 + n % 8])} {text(3)}"]
        for n in range(120)
    }
    items["long"] = [" ".join(random.choices(VOCABULARY, k=700))]

    def quotation():
        quoted = random.choice(random.choice(list(items.values()))).split()
        return disguised(" ".join(quoted[random.randint(0, run_words) :]), random)

    documents = [
        {"id": str(n), "title": quotation() * (n % 5 == 0), "text": f"{text(9)} {quotation()}"}
        for n in range(250)
    ]
    return [*documents, {"id": "whole", "text": items["long"][0]}], items


@pytest.mark.parametrize(
    "run_words, settings",
    [
        (13, {}),
        (13, {"spark.task_memory": "64KB", "spark.partitions": 5}),
        (13, {"text.tokenizer": "whitespace", "spark.task_memory": "256KB"}),
        (5, {"text.keep_case": True}),
        (2, {"text.sentences": "lines", "spark.task_memory": "64KB"}),
        (40, {"spark.partitions": 3}),
    ],
)
def test_random_texts_against_the_plain_version(overlaps, run_words, settings):
    documents, items = random_case(run_words, run_words)
    records = [{"id": name, "choices": each} for name, each in items.items()]
    found = overlaps(documents, records, **settings, **{"filters.overlap_words": run_words})
    assert found == plain_overlaps(documents, items, run_words)
    assert 50 < len(found) < len(documents)


def test_small_batches_and_several_crowded_filters_change_nothing(overlaps, monkeypatch):
    monkeypatch.setattr(prepare, "BATCH_BYTES", 500)
    monkeypatch.setattr(candidates, "_WORDS_AT_ONCE", 50)
    monkeypatch.setattr(candidates, "_SMALLEST_LIMIT_BYTES", 1)
    documents, items = random_case(1, 13)
    items |= {f"more {n}": [f"{THIRTEEN} {n} {OTHER}"] for n in range(4500)}
    documents = documents[-40:]
    documents += [{"id": f"more {n}", "text": f"bank {n} {OTHER}"} for n in range(0, 4500, 500)]
    records = [{"id": name, "choices": each} for name, each in items.items()]
    filters, build = [], candidates._build_filter
    monkeypatch.setattr(candidates, "_build_filter", lambda *a: filters.append(a) or build(*a))
    found = overlaps(documents, records, **{"spark.task_memory": "64KB"})
    assert found == plain_overlaps(documents, items) and len(filters) > 1


def test_under_spark(spark, write, tmp_path):
    documents, items = random_case(2, 13)
    test_set = write("tests.jsonl", jsonl({"id": name, "q": each} for name, each in items.items()))
    settings = {"spark.task_memory": "256KB", "spark.partitions": 3}
    root = tmp_path / "root"
    build_against(test_set, write("input.jsonl", jsonl(documents)), root, settings, spark=spark)
    assert stored_overlaps(root) == plain_overlaps(documents, items)


@pytest.fixture
def checked(root, write):
    """A root with two segments, one of which has no overlap."""
    test_set = write("tests.jsonl", jsonl([{"id": "fox", "q": THIRTEEN}, {"q": "too short"}]))
    root.build({"a.jsonl": texts(THIRTEEN)}, settings={"filters.exclude_overlap": test_set})
    root.refresh({"b.jsonl": [{"id": "clean", "text": OTHER}]})
    return root


def test_short_items_are_counted_and_warned_of(log, caplog, checked):
    assert stage_stats(checked.path, "overlap") == {"items": 2, "short_items": 1, "overlaps": 1}
    logged = "\n".join(record.message for record in caplog.get_records("setup"))
    assert "1 of 2 test items have no text of 13 words" in logged


def test_a_refresh_reads_only_new_segments_even_after_gc(checked, monkeypatch):
    corpusmill.gc(checked.path, keep=1)
    searched, stored_texts = [], candidates._stored_texts
    monkeypatch.setattr(
        candidates, "_stored_texts", lambda s: searched.append(s) or stored_texts(s)
    )
    monkeypatch.delattr(prepare, "read_items")
    checked.refresh({"c.jsonl": [{"id": "new", "text": THIRTEEN}]})
    assert len(searched) == 1
    assert stored_overlaps(checked.path) == {"0": ("fox", 1), "new": ("fox", 1)}


def test_a_rebuild_with_another_budget_gives_the_same_tables(checked):
    checked.refresh({"c.jsonl": [{"id": "new", "text": THIRTEEN}]}, delete=["0"])
    settings = {"spark.task_memory": "64KB", "spark.partitions": 3}
    assert corpusmill.verify(checked.path, rebuild=True, settings=settings)["problems"] == []


def test_it_runs_again_only_for_its_own_settings_and_test_set(checked, write):
    threshold = checked.refresh(settings={"filters.gopher_min_words": 3})
    assert "overlap" in stages_that("current", threshold)
    shorter = checked.refresh(settings={"filters.overlap_words": 12})
    assert shorter["stages"]["overlap"]["reason"] == "filters.overlap_words changed from 13 to 12"
    assert stored_overlaps(checked.path) == {"0": ("fox", 2)}
    write("tests.jsonl", jsonl([{"id": "box", "q": OTHER}]))
    planned = checked.refresh(dry_run=True)["stages"]["overlap"]
    assert planned["reason"] == "its test set changed" and planned["estimate"]["bytes"] > 0
    checked.refresh()
    assert stored_overlaps(checked.path) == {"clean": ("box", 2)}


def test_a_missing_test_set_is_refused_before_any_work(checked, monkeypatch):
    os.remove(checked.folder / "tests.jsonl")
    monkeypatch.delattr("corpusmill.pipeline.runner.open_executor")
    with pytest.raises(InputError, match=r"exclude_overlap: .*tests.jsonl: no such file"):
        checked.refresh({"c.jsonl": texts("new")})


@pytest.mark.parametrize(
    "items, message", [([], "holds no test item"), ([{"q": "a b"}, {}], "nothing could match")]
)
def test_a_test_set_in_which_nothing_could_match_is_refused(overlaps, items, message):
    with pytest.raises(InputError, match=message):
        overlaps(texts(THIRTEEN), items)


def test_a_root_is_not_its_own_test_set(checked):
    with pytest.raises(InputError, match="names this root"):
        checked.refresh(settings={"filters.exclude_overlap": str(checked.path)})


def test_root_and_test_set_in_the_store_that_a_setting_names(in_process, write, monkeypatch):
    with ObjectStore().running() as store, ObjectStore().running() as default_store:
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        monkeypatch.setenv("AWS_REGION", "us-east-1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_ENDPOINT_URL", default_store.endpoint)
        default_store.refuses = lambda request: True
        store.put("overlap", {"tests/a.txt": THIRTEEN.encode()})
        documents = write("input.jsonl", jsonl(texts(OTHER, THIRTEEN)))
        arguments = "s3://overlap/tests", documents, "s3://overlap/root"
        settings = {"storage.endpoint": store.endpoint}
        assert build_against(*arguments, settings, dry_run=True)["stages"]["overlap"]["estimate"]
        assert build_against(*arguments, settings)["stages"]["overlap"]["overlaps"] == 1
