"""The embed stage with a small public encoder. `make extras` installs what it needs."""

import json
import re
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import corpusmill
from corpusmill.embedding.encoder import Encoder
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.source import find_source
from tests.support.roots import build_records, demo_records, jsonl, rows, texts, write_files
from tests.system.processes import cli

pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.usefixtures("data")  # they download, so they run with the public data

MODEL = {"embed.model": "Xenova/all-MiniLM-L6-v2", "embed.max_tokens": 32}
FILLER = "The committee met on Tuesday and approved the minutes of the meeting before. " * 6


@pytest.fixture(scope="module")
def root(spark, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embed")
    records = [*demo_records(), {"id": "empty", "text": ""}]
    build_records(spark, folder, records, stages="embed", settings=MODEL)
    return folder / "root"


def vectors(root, folder):
    corpusmill.open(root).export("embeddings", folder / "e.parquet")
    return {r["id"]: np.array(r["vector"]) for r in pq.read_table(folder / "e.parquet").to_pylist()}


@pytest.mark.parametrize("model", ["dense", "hybrid"])
def test_a_language_narrows_the_search(root, model):
    corpus = corpusmill.open(root)
    assert corpus.search("the sea", model=model, language="de") == []
    assert corpus.search("the sea", model=model, language="en") == corpus.search(
        "the sea", model=model
    )


@pytest.mark.parametrize("model", ["dense", "hybrid"])
def test_a_condition_comes_before_the_cut(root, model):
    corpus = corpusmill.open(root)
    first, second, third = (hit["id"] for hit in corpus.search("ocean tides", 3, model=model))
    where = f"id IN ('{second}', '{third}')"
    hits = corpus.search("ocean tides", 2, model=model, where=where, per_host=1, columns="id")
    assert {hit["fields"]["id"] for hit in hits} == {second, third} != {first, second}


def test_rm3_expands_only_what_has_terms(root):
    (hit,) = corpusmill.open(root).search("tea", 1, model="hybrid", rm3=True, explain=True)
    assert len(hit["expanded_query"]) > 1
    with pytest.raises(corpusmill.InputError, match="do not apply to dense"):
        corpusmill.open(root).search("tea", model="dense", rm3=True)


def test_dense_search_finds_other_words_and_hybrid_fuses_ranks(root, tmp_path):
    corpus, query = corpusmill.open(root), "caffeinated beverage"
    dense = corpus.search(query, None, model="dense")
    assert {hit["id"] for hit in dense[:3]} == {"tea", "coffee", "cafe"} and len(dense) == 48
    assert corpus.search(query, 3, model="dense") == dense[:3]
    fused = {}
    for model in ("bm25", "dense"):
        for rank, hit in enumerate(corpus.search("ocean tides", None, model=model), 1):
            fused[hit["id"]] = fused.get(hit["id"], 0) + 1 / (60 + rank)
    hits = corpus.search("ocean tides", None, model="hybrid", explain=True, snippets=True)
    assert {hit["id"]: hit["score"] for hit in hits} == pytest.approx(fused)
    stored, (nearest,) = vectors(root, tmp_path), corpus.related("tea", 1, by="dense")
    cosines = sorted(stored["tea"] @ other for other in stored.values())
    assert nearest["score"] == pytest.approx(cosines[-2], abs=1e-5)
    assert corpus.search(" ", model="dense") == []


def test_vectors_do_not_depend_on_batches_or_segments(spark, root, tmp_path):
    settings = MODEL | {"spark.task_memory": "64KB"}
    other = build_records(spark, tmp_path, demo_records(), stages="embed", settings=settings)
    assert other.status()["segments"] > 3
    one, many = vectors(root, tmp_path), vectors(tmp_path / "root", tmp_path)
    dense = other._root.searcher.dense.embeddings.encoder
    for record in demo_records():
        (alone,) = dense.documents([f"{record['title']} {record['text']}"]).vectors
        assert min(one[record["id"]] @ many[record["id"]], one[record["id"]] @ alone) > 1 - 1e-4


def test_a_refresh_embeds_only_new_texts_even_through_compaction(spark, root, tmp_path):
    root = shutil.copytree(root, tmp_path / "root")
    new = [{"id": f"n{n}", "text": f"A note on {n} llamas."} for n in range(12)]
    write_files(tmp_path, {"a.jsonl": jsonl(new[:10]), "gone.txt": "tea\n"})
    plan = corpusmill.refresh(root, tmp_path / "a.jsonl", dry_run=True)["stages"]["embed"]
    assert plan["estimate"]["documents"] == 10

    def embedded(**options):
        result = corpusmill.refresh(root, tmp_path / "a.jsonl", spark=spark, **options)
        found = [hit["id"] for hit in corpusmill.open(root).search("tea", None, model="dense")]
        assert "tea" not in found and len(found) == result["documents"] - 1
        figures = result["stages"]["embed"]["embedding"]
        assert (figures["documents"], figures["cut_documents"]) == (len(found), 47)
        return figures["embedded"]

    assert embedded(delete=tmp_path / "gone.txt") == 10
    write_files(tmp_path, {"a.jsonl": jsonl(new)})
    assert (embedded(), embedded(compact=True)) == (2, 0)


def test_embeddings_that_are_behind_give_no_deleted_document(spark, root, tmp_path):
    root, gone = shutil.copytree(root, tmp_path / "root"), tmp_path / "gone.txt"
    before = [hit["id"] for hit in corpusmill.open(root).search("tea", None, model="dense")]
    gone.write_text("\n".join(before[:9]))
    corpusmill.refresh(root, delete=gone, stages="idf", spark=spark)
    corpus = corpusmill.open(root)
    for k in (2, 45, None):
        assert [hit["id"] for hit in corpus.search("tea", k, model="dense")] == before[9:][:k]
    assert {hit["id"] for hit in corpus.related(before[9], 99, by="dense")} == set(before[10:])
    with pytest.raises(corpusmill.InputError, match="--stages embed"):
        corpus.search("tea", model="hybrid")


def test_a_query_prefix_must_fit_and_embeds_nothing_again(spark, root, tmp_path):
    root = shutil.copytree(root, tmp_path / "root")

    def build(prefix):
        settings = MODEL | {"embed.query_prefix": prefix}
        return corpusmill.build([], root, stages="embed", settings=settings, spark=spark)

    assert build("query: ")["stages"]["embed"]["embedding"]["embedded"] == 0
    with pytest.raises(corpusmill.InputError, match="query_prefix leaves no room"):
        build("a " * 30)


def test_a_tokenizer_that_keeps_spaces_sees_prefix_and_text_as_one():
    source = find_source(EmbedSettings(MODEL["embed.model"]))
    contents = source.contents()
    tokenizer = json.loads(contents["tokenizer"])
    tokenizer["pre_tokenizer"] = {
        "type": "Split",
        "pattern": {"Regex": r" ?\S+|\s+"},
        "behavior": "Isolated",
        "invert": False,
    }
    contents["tokenizer"] = json.dumps(tokenizer).encode()
    encoder = Encoder(contents, source.metadata | {"query_prefix": "query "}, 1)
    found = encoder.documents(["\n\n", "query tea", "\n\nquery tea"])
    assert found.text_numbers.tolist() == [1, 2]
    assert min(found.vectors @ encoder.query("tea")) > 1 - 1e-5
    assert encoder.query(" ") is None


def test_a_model_that_does_not_fit_is_explained():
    source = find_source(EmbedSettings(MODEL["embed.model"]))
    contents = source.contents()
    with pytest.raises(corpusmill.InputError, match=r"Lower embed\.max_tokens"):
        Encoder(contents, source.metadata | {"max_tokens": 514}, 1).query("tea " * 600)
    # Protobuf states lengths, so an unknown field fills what the shorter name leaves.
    named = b"\x11last_hidden_state"
    contents["model"] = contents["model"].replace(named, b"\x06logits\xfa\x07\x08" + bytes(8))
    with pytest.raises(corpusmill.InputError, match="not vectors"):
        Encoder(contents, source.metadata, 1)


def test_pooling_and_prompts_follow_the_models_files(tmp_path):
    def metadata(modes, prompts=None, **settings):
        files = {
            "1_Pooling/config.json": json.dumps(modes),
            "config_sentence_transformers.json": json.dumps({"prompts": prompts}),
        }
        write_files(tmp_path, files | {"model.onnx": "", "tokenizer.json": ""})
        return find_source(EmbedSettings(str(tmp_path), **settings)).metadata

    flags = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    assert metadata(flags)["pooling"] == metadata({"pooling_mode": "cls"})["pooling"] == "cls"
    assert metadata({}, {"passage": "p: "})["document_prefix"] == "p: "
    assert metadata({"pooling_mode_lasttoken": True}, pooling="mean")["pooling"] == "mean"
    with pytest.raises(corpusmill.InputError, match="pools by lasttoken"):
        metadata({"pooling_mode_lasttoken": True})
    with pytest.raises(corpusmill.InputError, match="damaged"):
        metadata({}, ["query"])


def test_passages_reach_what_the_first_window_cuts(spark, tmp_path):
    records, found = texts(FILLER + "Whales are the largest mammals of the sea.", "A cow."), {}
    for passages in ("first", "all"):
        settings = MODEL | {"embed.passages": passages}
        corpus = build_records(
            spark, tmp_path / passages, records, stages="embed", settings=settings
        )
        warnings = corpus.status()["stages"]["embed"]["warnings"]
        found[passages] = corpus.search("big ocean animal", model="dense")[0]["id"], len(warnings)
    assert found == {"first": ("1", 1), "all": ("0", 0)}
    assert len(list(rows(corpus, "embeddings", "row"))) == 5


def test_a_classifier_can_use_embeddings(spark, tmp_path):
    records = [{"text": "cat", "label": "pet"}, {"text": "bank loan", "label": "money"}]
    write_files(tmp_path, {"a.jsonl": jsonl(records)})
    settings = MODEL | {"features.embeddings": True, "train.solver": "gradient-descent"}
    corpusmill.train_classifier(
        tmp_path / "a.jsonl", "label", tmp_path / "m", settings=settings, spark=spark
    )
    model = corpusmill.open_model(tmp_path / "m")
    assert [model.predict(text)["label"] for text in ("a puppy", "mortgage")] == ["pet", "money"]


def test_queries_need_no_network_and_bm25_none_of_the_libraries(root, tmp_path):
    env = {
        "PYTHONPROFILEIMPORTTIME": 1,
        "HF_HUB_OFFLINE": 1,
        "HF_HOME": tmp_path,
        "JAVA_HOME": tmp_path,
    }
    for model in ("bm25", "hybrid"):
        done = cli("search", root, "tea", "--model", model, "--explain", env=env)
        loaded = re.search(r"\| +(onnxruntime|tokenizers|huggingface_hub)$", done.stderr, re.M)
        assert "Tea" in done.stdout and bool(loaded) == (model == "hybrid")


@pytest.mark.parametrize(
    ("model", "offline", "code", "message"),
    [
        ("Xenova/no-such-model", 0, 2, "Check its spelling"),
        ("sentence-transformers/all-MiniLM-L6-v2", 0, 2, "has no ONNX model at none.onnx"),
        ("Xenova/all-MiniLM-L6-v2", 1, 1, "Check the network"),
        ("./missing", 0, 2, "is no folder"),
    ],
)
def test_a_model_that_cannot_be_had_is_refused_before_spark(
    tmp_path, model, offline, code, message
):
    write_files(tmp_path, {"a.txt": "Text."})
    env = {"HF_HUB_OFFLINE": offline, "HF_HOME": tmp_path / "cache", "JAVA_HOME": tmp_path}
    settings = "--set", f"embed.model={model}", "--set", "embed.file=none.onnx"
    done = cli(
        "build",
        "a.txt",
        "--out",
        "root",
        "--stages",
        "embed",
        *settings,
        code=code,
        cwd=tmp_path,
        env=env,
    )
    assert message in done.stderr


@pytest.mark.long
def test_nfcorpus(spark, data, tmp_path):
    settings = MODEL | {"embed.max_tokens": 256}
    corpusmill.build(data / "nfcorpus", tmp_path, stages="embed", settings=settings, spark=spark)
    files = {"topics": data / "nfcorpus/queries.jsonl", "qrels": data / "nfcorpus/qrels/test.tsv"}
    found = corpusmill.evaluate(tmp_path, **files, models=["dense", "hybrid"])
    print(
        {
            name: {k: v for k, v in scores.items() if k != "p_values"}
            for name, scores in found.items()
        }
    )
    assert found["dense"]["nDCG@10"] == pytest.approx(0.3159, abs=0.003)
    assert found["hybrid"]["nDCG@10"] >= 0.345
