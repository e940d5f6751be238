"""Texts to unit vectors, with ONNX Runtime."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from corpusmill.arrays import Array
from corpusmill.embedding.runtime import open_session, require_extra
from corpusmill.errors import InputError
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json

_BATCH_TOKENS = 2048
"""Larger batches leave the CPU's cache, and are no faster."""
_MOST_PADDING = 0.05


@dataclass(frozen=True)
class Passages:
    owners: Array
    vectors: Array
    tokens: Array
    """For each text, however many were used."""


class Encoder:
    def __init__(self, contents: dict[str, bytes], metadata: Json, threads: int) -> None:
        """0 threads are all cores."""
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
        self._tokenizer, self._facts = tokenizer.compile(), metadata
        self._inputs = [each.name for each in self._session.get_inputs()]
        for name in set(self._inputs) - {"input_ids", "attention_mask", "token_type_ids"}:
            raise InputError(f"embed.model is no BERT-style text encoder: it takes {name!r}")
        if self._session.get_outputs()[0].name == "logits":
            raise InputError(
                "embed.model gives class or word scores, not vectors. Choose an embedding model, "
                "or convert it with `optimum-cli export onnx --task feature-extraction`."
            )
        marked, (bare, *_) = self._tokenizer.encode("a").ids, self._ids(["a"])[0]
        self._opening, self._closing = (
            marked[: marked.index(bare)],
            marked[marked.index(bare) + 1 :],
        )

    def _ids(self, texts: Sequence[str]) -> list[list[int]]:
        """A text that spells a special token stays text."""
        if self._facts.get("lower_case"):
            texts = [text.lower() for text in texts]
        options: Json = {"add_special_tokens": False, "encode_special_tokens": True}
        return [each.ids for each in self._tokenizer.encode_batch(list(texts), **options)]

    def room(self, role: str) -> int:
        """The tokens of a query or document that fit one window."""
        room = self._facts["max_tokens"] - len(self._head(role)) - len(self._closing)
        if room < 1:
            raise InputError(f"embed.{role}_prefix leaves no room within embed.max_tokens")
        return room

    def _head(self, role: str) -> list[int]:
        return self._opening + self._ids([self._facts[f"{role}_prefix"].rstrip()])[0]

    def _bodies(self, texts: Sequence[str], role: str) -> list[list[int]]:
        """Many tokenizers make tokens of spaces, and join a space to the word after it."""
        prefix = self._facts[f"{role}_prefix"]
        gap = prefix[len(prefix.rstrip()) :]
        return self._ids([text and gap + text for text in map(str.strip, texts)])

    def query(self, text: str) -> Array | None:
        """None if it has no token."""
        return next(
            iter(self._encode([text[: 100 * self.room("query")]], "query", False).vectors), None
        )

    def documents(self, texts: Sequence[str]) -> Passages:
        return self._encode(texts, "document", self._facts["passages"] == "all")

    def _encode(self, texts: Sequence[str], role: str, whole: bool) -> Passages:
        head, room, every = self._head(role), self.room(role), self._bodies(texts, role)
        owners, windows, overlap = [], [], room // 4
        for number, ids in enumerate(every):
            stop = max(len(ids) - overlap, 1) if whole else 1
            for start in range(0, stop if ids else 0, room - overlap):
                owners.append(number)
                windows.append(head + ids[start : start + room] + self._closing)
        found = {
            at: vector
            for some in _batches(windows)
            for at, vector in zip(some, self._run([windows[n] for n in some]), strict=True)
        }
        vectors = np.array([found[at] for at in range(len(windows))], np.float32)
        return Passages(
            np.array(owners, np.int64), vectors, np.array(list(map(len, every)), np.int64)
        )

    def _run(self, windows: list[list[int]]) -> Array:
        mask = np.arange(len(windows[0])) < np.array(list(map(len, windows)))[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(windows)
        given = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": 0 * ids,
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
            mask[:, 1:] &= self._facts["pooling"] == "mean"
            states = np.einsum("bt,btd->bd", mask.astype(states.dtype), states)
        return states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-30)


def _batches(windows: list[list[int]]) -> Iterator[list[int]]:
    """Of about equal length, each with its longest first."""
    batch: list[int] = []
    for at in sorted(range(len(windows)), key=lambda at: -len(windows[at])):
        longest = len(windows[batch[0] if batch else at])
        if batch and (
            len(batch) * longest >= _BATCH_TOKENS
            or len(windows[at]) < (1 - _MOST_PADDING) * longest
        ):
            yield batch
            batch = []
        batch.append(at)
    yield from filter(None, [batch])


def stored_encoder(files: StoredTable, metadata: Json, threads: int) -> Encoder:
    """A worker keeps the last one for its next task."""
    return _stored(files, json.dumps(metadata), threads)


@lru_cache(maxsize=1)
def _stored(files: StoredTable, metadata: str, threads: int) -> Encoder:
    pieces = defaultdict(list)
    for rows in files.batches():
        pieces[rows["name"][0].as_py()].append(rows["content"][0].as_py())
    return Encoder(
        {name: b"".join(some) for name, some in pieces.items()}, json.loads(metadata), threads
    )
