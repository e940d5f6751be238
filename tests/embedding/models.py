"""The files of a tiny sentence-transformers model, and a hub on loopback that serves them."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np

POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
TRANSFORMER = "sentence_bert_config.json"
WORDS = ["[UNK]", "a", "tea", "Tea"]


def _field(number, value):
    """One field of a protobuf message, which is an integer or has a length."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def graph(output="last_hidden_state", pooled=False):
    """An ONNX model in which each word is a unit vector of its own, optionally pooled by mean."""

    def value(name, kind, *shape):
        sizes = b"".join(_field(1, _field(1 if isinstance(n, int) else 2, n)) for n in shape)
        return _field(1, name) + _field(2, _field(1, _field(1, kind) + _field(2, sizes)))

    def node(operator, inputs, result, *attributes):
        named = b"".join(_field(1, name) for name in inputs) + _field(2, result)
        return _field(1, named + _field(4, operator) + b"".join(_field(5, a) for a in attributes))

    width = len(WORDS)
    identity = np.eye(width, dtype="<f4").tobytes()
    table = _field(1, width) * 2 + _field(2, 1) + _field(8, "table") + _field(9, identity)
    nodes = node("Gather", ["table", "input_ids"], "states" if pooled else output)
    if pooled:
        axes = _field(1, "axes") + _field(8, 1) + _field(20, 7)
        flat = _field(1, "keepdims") + _field(3, 0) + _field(20, 2)
        nodes += node("ReduceMean", ["states"], output, axes, flat)
    shape = ("texts", width) if pooled else ("texts", "tokens", width)
    ends = _field(11, value("input_ids", 7, "texts", "tokens")) + _field(
        12, value(output, 1, *shape)
    )
    body = nodes + _field(2, "tiny") + _field(5, table) + ends
    return _field(1, 8) + _field(7, body) + _field(8, _field(2, 13))


def tokenizer(normalizer=None):
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": normalizer,
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {
            "type": "WordPiece",
            "vocab": vocabulary,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }


def modules(*folders):
    """Each layer is of the kind that ends its folder's name. A Transformer comes first."""
    layers = [("Transformer", ""), *((folder.rpartition("_")[2], folder) for folder in folders)]
    return [{"type": f"sentence_transformers.models.{k}", "path": path} for k, path in layers]


def model_files(changes=()):
    """A model whose pooling, limit and prefixes are no defaults. None takes a file away."""
    files = {
        "onnx/model.onnx": graph(),
        "tokenizer.json": tokenizer(),
        "config.json": {"max_position_embeddings": 512},
        "modules.json": modules("1_Pooling", "2_Normalize"),
        TRANSFORMER: {"max_seq_length": 64, "do_lower_case": False},
        POOLING: {"pooling_mode_cls_token": True},
        PROMPTS: {"prompts": {"query": "q: ", "passage": "p: "}, "default_prompt_name": None},
    } | dict(changes)
    return {
        name: content if isinstance(content, bytes) else json.dumps(content).encode()
        for name, content in files.items()
        if content is not None
    }


class Hub(ThreadingHTTPServer):
    """It has one model, whose last published revision is `main`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.revisions, self.requests = {}, []

    def publish(self, files):
        self.main = f"{len(self.revisions) + 1:040x}"
        self.revisions[self.main] = files


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, parts = self.server, unquote(urlsplit(self.path).path).split("/")[1:]
        hub.requests.append(self.path)
        match parts:
            case ["api", "models", _, _, "tree", revision, *_]:
                files = hub.revisions[revision].items()
                tree = [
                    {"type": "file", "path": n, "size": len(c), "oid": _id(c)} for n, c in files
                ]
                self._answer(200, json.dumps(tree).encode())
            case ["api", "models", owner, name, *_]:
                self._answer(200, json.dumps({"id": f"{owner}/{name}", "sha": hub.main}).encode())
            case [_, _, "resolve", revision, *name]:
                revision = hub.main if revision == "main" else revision
                content = hub.revisions[revision].get("/".join(name))
                headers = {"X-Repo-Commit": revision}
                if content is None:
                    self._answer(404, b"", headers | {"X-Error-Code": "EntryNotFound"})
                else:
                    self._answer(200, content, headers | {"ETag": _id(content)})
            case _:
                self._answer(404, b"")

    do_HEAD = do_GET

    def _answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _id(content):
    return hashlib.sha1(content).hexdigest()
