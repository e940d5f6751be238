import hashlib
import logging
import shutil
import threading

import pytest

from corpusmill import CorpusmillError, InputError
from corpusmill.embedding.encoder import Encoder
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.source import find_source
from tests.embedding.models import (
    POOLING,
    PROMPTS,
    TRANSFORMER,
    Hub,
    graph,
    model_files,
    modules,
    tokenizer,
)
from tests.support.roots import write_files

pytest.importorskip("onnxruntime")
huggingface_hub = pytest.importorskip("huggingface_hub")
constants = pytest.importorskip("huggingface_hub.constants")

NAME = "tests/tiny"
METADATA = {
    "checksums": {
        "model": hashlib.sha256(model_files()["onnx/model.onnx"]).hexdigest(),
        "tokenizer": hashlib.sha256(model_files()["tokenizer.json"]).hexdigest(),
    },
    "max_tokens": 64,
    "passages": "first",
    "pooling": "cls",
    "query_prefix": "q: ",
    "document_prefix": "p: ",
}
BARE = dict.fromkeys(["modules.json", TRANSFORMER, POOLING, PROMPTS])
DENSE = {
    "modules.json": modules("1_Pooling", "2_Dense", "3_Normalize"),
    "2_Dense/config.json": {"out_features": 4},
}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The hub's own client talks to it, and has an empty cache."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HOME": str(tmp_path / "home"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        yield server
        server.shutdown()


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.getLogger("corpusmill"), "propagate", True)

    def in_folder(changes=(), **settings):
        shutil.rmtree(tmp_path / "model", ignore_errors=True)
        folder = write_files(tmp_path / "model", model_files(changes))
        return find_source(EmbedSettings(str(folder), **settings))

    return in_folder


def fetched(name=NAME):
    return find_source(EmbedSettings(str(name))).metadata


def go_offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def download_but(hub, left_out, listed):
    """Downloading file by file leaves no list of the revision's files in the cache."""
    if listed:
        return huggingface_hub.snapshot_download(NAME, ignore_patterns=[left_out])
    for name in hub.revisions[hub.main].keys() - {left_out}:
        huggingface_hub.hf_hub_download(NAME, name)


@pytest.mark.parametrize(("changes", "pooling"), [({}, "cls"), (BARE, "mean")])
def test_a_fetched_model_needs_no_request_and_keeps_its_revision(hub, changes, pooling):
    hub.publish(model_files(changes))
    first = fetched()
    hub.publish(model_files({TRANSFORMER: {"max_seq_length": 9}}))
    hub.requests.clear()
    assert fetched() == first and first["pooling"] == pooling
    assert hub.requests == []


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("left_out", sorted(model_files().keys() - {"modules.json"}))
def test_a_broken_download_is_refused_offline_and_completed_from_its_revision(
    hub, monkeypatch, left_out, listed
):
    hub.publish(model_files())
    download_but(hub, left_out, listed)
    hub.publish(model_files(BARE | {"onnx/model.onnx": graph("other")}))
    with monkeypatch.context() as patch:
        go_offline(patch)
        with pytest.raises(CorpusmillError, match="unfinished download"):
            fetched()
    assert fetched() == METADATA
    go_offline(monkeypatch)
    assert fetched() == METADATA


def test_a_cache_needs_its_list_of_modules_only_if_there_are_further_layers(hub, monkeypatch):
    hub.publish(model_files())
    download_but(hub, "modules.json", listed=True)
    hub.requests.clear()
    assert fetched() == METADATA and hub.requests == []
    hub.publish(model_files(DENSE))
    download_but(hub, "modules.json", listed=True)
    with pytest.raises(InputError, match="Dense layer"):
        fetched()


@pytest.mark.parametrize("left_out", [POOLING, PROMPTS, TRANSFORMER])
@pytest.mark.parametrize("in_cache", [True, False])
def test_a_folder_that_the_client_filled_by_half_is_refused(hub, tmp_path, left_out, in_cache):
    hub.publish(model_files())
    where = {} if in_cache else {"local_dir": tmp_path / "model"}
    folder = huggingface_hub.snapshot_download(NAME, ignore_patterns=[left_out], **where)
    with pytest.raises(InputError, match=f"unfinished download: it lacks {left_out}"):
        fetched(folder)
    assert fetched(huggingface_hub.snapshot_download(NAME, **where)) == METADATA


def test_pooling_is_read_where_the_modules_say(hub, in_folder):
    moved = {
        "modules.json": modules("last_Pooling", "2_Dropout"),
        "last_Pooling/config.json": {"pooling_mode": "cls"},
        POOLING: {"pooling_mode": "mean"},
    }
    hub.publish(model_files(moved))
    assert in_folder(moved).metadata == fetched() == METADATA


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({POOLING: None}, f"lacks {POOLING}"),
        ({TRANSFORMER: None}, f"lacks {TRANSFORMER}"),
        ({POOLING: None, "modules.json": None}, f"without its {POOLING}"),
        (BARE | {"1_Pooling/config.json.part": b""}, f"without its {POOLING}"),
        (DENSE | {"modules.json": None}, "has the layer 2_Dense"),
        ({"modules.json": modules()}, "lists no pooling"),
        ({"modules.json": b'[{"type": "sent'}, "damaged"),
        ({"modules.json": [{"path": ""}]}, "damaged"),
        ({"modules.json": modules("../1_Pooling")}, "outside the model"),
        (DENSE, r"Dense layer \(2_Dense\)"),
        (DENSE | {"onnx/model.onnx": graph("pooler_output", pooled=True)}, "Dense layer"),
        (DENSE | {"onnx/model.onnx": graph("sentence_embedding")}, "Dense layer"),
        ({"modules.json": modules("1_Pooling", "2_LayerNorm")}, "LayerNorm layer"),
        ({"modules.json": [{"type": "own.Transformer", "path": ""}]}, "own.Transformer layer"),
        ({POOLING: {"pooling_mode": "mean", "include_prompt": False}}, "include_prompt"),
        ({PROMPTS: {"prompts": {}, "default_prompt_name": "query"}}, "no prompt 'query'"),
    ],
)
def test_a_model_that_would_be_used_in_part_is_refused(in_folder, changes, message):
    with pytest.raises(InputError, match=message):
        in_folder(changes)


def test_a_dense_layer_is_accepted_in_a_graph_that_ends_after_it(in_folder):
    whole = DENSE | {"onnx/model.onnx": graph("sentence_embedding", pooled=True)}
    assert in_folder(whole).metadata.keys() == METADATA.keys()
    with pytest.raises(InputError, match="Dense layer"):
        in_folder(whole | {"2_Dense/config.json": {"out_features": 2}})


def test_defaults_for_a_folder_that_states_nothing_are_noted(in_folder, caplog):
    in_folder()
    in_folder(BARE, pooling="mean", query_prefix="", document_prefix="")
    assert caplog.text == ""
    assert in_folder(BARE).metadata["pooling"] == "mean"
    assert "mean pooling is used" in caplog.text and "no prefixes" in caplog.text


def test_options_that_change_nothing_leave_the_metadata_alone(in_folder):
    no_prompt = {POOLING: {"pooling_mode": "cls", "include_prompt": False}, PROMPTS: {}}
    assert in_folder(no_prompt).metadata == METADATA | {"query_prefix": "", "document_prefix": ""}
    lowering = tokenizer({"type": "Sequence", "normalizers": [{"type": "Lowercase"}]})
    source = in_folder({"tokenizer.json": lowering, TRANSFORMER: {"do_lower_case": True}})
    assert source.metadata.keys() == METADATA.keys()


def test_the_default_prompt_serves_a_role_without_its_own(in_folder):
    config = {"prompts": {"query": "q: ", "any": "a: "}, "default_prompt_name": "any"}
    metadata = in_folder({PROMPTS: config}).metadata
    assert (metadata["query_prefix"], metadata["document_prefix"]) == ("q: ", "a: ")
    assert in_folder({PROMPTS: config}, document_prefix="").metadata["document_prefix"] == ""


@pytest.mark.parametrize(("lower", "vector"), [(True, [0, 0, 1, 0]), (False, [0, 0, 0, 1])])
def test_text_is_put_in_lower_case_if_the_model_says_so(in_folder, lower, vector):
    source = in_folder({TRANSFORMER: {"do_lower_case": lower}, PROMPTS: {}})
    assert Encoder(source.contents(), source.metadata, 1).query("Tea").tolist() == vector
