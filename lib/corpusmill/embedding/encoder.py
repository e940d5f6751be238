"""Texts to unit vectors, with ONNX Runtime."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json

_BATCH_TOKENS = 2048
"""Larger batches leave the CPU's cache, and are no faster."""
_MAX_PADDING = 0.05
_MOST_TOKEN_CHARACTERS = 100


def require_extra() -> None:
    for name in ("onnxruntime", "tokenizers", "huggingface_hub"):
        if find_spec(name) is None:
            raise InputError(f"embeddings need {name}. Install the extra: pip install '.[embed]'")


def open_session(model: bytes, threads: int) -> Any:
    """Load an ONNX graph. With 0 threads it uses all cores."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its maker
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:  # the library has no class of its own for these
        raise InputError(
            f"embed.model cannot be loaded: {str(error)[:200]}. It must be one whole ONNX "
            "file, without external data."
        ) from None


@dataclass(frozen=True)
class Passages:
    text_numbers: Array
    """For each vector, the number of its text."""
    vectors: Array
    tokens: Array
    """For each text, its length in tokens, even if it was cut."""


class Encoder:
    def __init__(self, contents: dict[str, bytes], metadata: Json, threads: int) -> None:
        require_extra()
        import tokenizers

        self._session = open_session(contents["model"], threads)
        try:
            tokenizer = tokenizers.Tokenizer.from_str(contents["tokenizer"].decode())
        except Exception as error:  # the library has no class of its own for these
            raise InputError(
                f"the tokenizer.json of embed.model cannot be loaded: {str(error)[:200]}"
            ) from None
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._metadata = metadata
        self._inputs = [each.name for each in self._session.get_inputs()]
        if unknown := set(self._inputs) - {"input_ids", "attention_mask", "token_type_ids"}:
            raise InputError(
                f"embed.model is no BERT-style text encoder: it takes {min(unknown)!r}"
            )
        if self._session.get_outputs()[0].name == "logits":
            raise InputError(
                "embed.model gives class or word scores, not vectors. Choose an embedding model, "
                "or convert it with `optimum-cli export onnx --task feature-extraction`."
            )
        # The special tokens around any text, such as [CLS] and [SEP].
        marked = self._tokenizer.encode("a").ids
        at = marked.index(self._ids(["a"])[0][0])
        self._opening, self._closing = marked[:at], marked[at + 1 :]

    def _ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Tokenize the texts without special tokens. A text that spells one stays text."""
        if self._metadata.get("lower_case"):
            texts = [text.lower() for text in texts]
        options: Json = {"add_special_tokens": False, "encode_special_tokens": True}
        return [each.ids for each in self._tokenizer.encode_batch(list(texts), **options)]

    def max_length(self, role: str) -> int:
        """How many tokens of a query or document fit one window."""
        max_length = self._metadata["max_tokens"] - len(self._head(role)) - len(self._closing)
        if max_length < 1:
            raise InputError(f"embed.{role}_prefix leaves no room within embed.max_tokens")
        return max_length

    def _head(self, role: str) -> list[int]:
        """The tokens that start each window: the special ones, and the role's prefix."""
        return self._opening + self._ids([self._metadata[f"{role}_prefix"].rstrip()])[0]

    def _bodies(self, texts: Sequence[str], role: str) -> list[list[int]]:
        """Tokenize each text with the space that ends the prefix, which may join its first word."""
        prefix = self._metadata[f"{role}_prefix"]
        gap = prefix[len(prefix.rstrip()) :]
        return self._ids([gap + text if text else "" for text in map(str.strip, texts)])

    def query(self, text: str) -> Array | None:
        """The vector of a query, or None if it has no token."""
        start = text[: _MOST_TOKEN_CHARACTERS * self.max_length("query")]
        vectors = self._encode([start], "query", all_windows=False).vectors
        return vectors[0] if len(vectors) else None

    def documents(self, texts: Sequence[str]) -> Passages:
        return self._encode(texts, "document", all_windows=self._metadata["passages"] == "all")

    def _encode(self, texts: Sequence[str], role: str, all_windows: bool) -> Passages:
        head, max_length = self._head(role), self.max_length(role)
        bodies = self._bodies(texts, role)
        overlap = max_length // 4
        owners, windows = [], []
        for number, ids in enumerate(bodies):
            if not ids:
                continue
            stop = max(len(ids) - overlap, 1) if all_windows else 1
            for start in range(0, stop, max_length - overlap):
                owners.append(number)
                windows.append(head + ids[start : start + max_length] + self._closing)
        found: dict[int, Array] = {}
        for batch in _batches(windows):
            found |= zip(batch, self._run([windows[at] for at in batch]), strict=True)
        vectors = np.array([found[at] for at in range(len(windows))], np.float32)
        tokens = np.array(list(map(len, bodies)), np.int64)
        return Passages(np.array(owners, np.int64), vectors, tokens)

    def _run(self, windows: list[list[int]]) -> Array:
        mask = np.arange(len(windows[0])) < np.array(list(map(len, windows)))[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(windows)
        given = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
        }
        try:
            outputs = self._session.run(None, {name: given[name] for name in self._inputs})
        except Exception as error:
            raise InputError(
                f"embed.model fails on {mask.shape[1]} tokens. Lower embed.max_tokens, or check "
                f"that tokenizer.json is this model's. It says: {str(error)[:200]}"
            ) from None
        states = outputs[0].astype(np.float32, copy=False)  # squares overflow half precision
        if states.ndim == 3:  # otherwise the model has pooled them itself
            if self._metadata["pooling"] == "cls":
                mask[:, 1:] = False
            states = np.einsum("bt,btd->bd", mask.astype(states.dtype), states)
        return states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-30)


def _batches(windows: list[list[int]]) -> list[list[int]]:
    """The numbers of windows, in batches of about equal length, each with its longest first."""
    batches: list[list[int]] = []
    longest = 0
    for at in sorted(range(len(windows)), key=lambda at: -len(windows[at])):
        is_full = not batches or len(batches[-1]) * longest >= _BATCH_TOKENS
        if is_full or len(windows[at]) < (1 - _MAX_PADDING) * longest:
            batches.append([])
            longest = len(windows[at])
        batches[-1].append(at)
    return batches


def stored_encoder(files: StoredTable, metadata: Json, threads: int) -> Encoder:
    """Load the encoder that a root stores. A worker keeps the last one for its next task."""
    return _stored(files, json.dumps(metadata), threads)


@lru_cache(maxsize=1)
def _stored(files: StoredTable, metadata: str, threads: int) -> Encoder:
    chunks = defaultdict(list)
    for rows in files.batches():
        chunks[rows["name"][0].as_py()].append(rows["content"][0].as_py())
    contents = {name: b"".join(own) for name, own in chunks.items()}
    return Encoder(contents, json.loads(metadata), threads)
