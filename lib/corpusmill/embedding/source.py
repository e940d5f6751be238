"""Finding an encoder's files on Hugging Face or in a folder. Only data is read from there."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.tables import ENCODER_FILES
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter

_USUAL_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_LIMITS = {
    "sentence_bert_config.json": "max_seq_length",
    "tokenizer_config.json": "model_max_length",
    "config.json": "max_position_embeddings",
}
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_USUAL_LIMIT, _PIECE_BYTES = 512, 32 << 20


@dataclass(frozen=True)
class Source:
    paths: dict[str, Path]
    facts: Json
    """All that decides a text's vectors."""

    def contents(self) -> dict[str, bytes]:
        return {name: path.read_bytes() for name, path in self.paths.items()}

    def write(self, storage: Storage) -> list[DataFile]:
        with TableWriter(storage, ENCODER_FILES) as writer:
            for name, path in self.paths.items():
                with path.open("rb") as file:
                    while piece := file.read(_PIECE_BYTES):
                        writer.append(name=[name], content=[piece])
        return writer.files


def require_extra() -> None:
    for name in ("onnxruntime", "tokenizers", "huggingface_hub"):
        if find_spec(name) is None:
            raise InputError(f"embeddings need {name}. Install the extra: pip install '.[embed]'")


def find_source(settings: EmbedSettings) -> Source:
    require_extra()
    wanted = (settings.file,) if settings.file else _USUAL_FILES
    folder = (
        Path(settings.model) if os.path.isabs(settings.model) else _fetch(settings.model, wanted)
    )
    if not folder.is_dir():
        raise InputError(f"embed.model: {folder} is no folder")
    paths = {"model": _model_in(folder, wanted), "tokenizer": folder / _TOKENIZER}
    if not paths["model"].is_file():
        raise InputError(
            f"{settings.model} has no ONNX model at {' or '.join(wanted)}. Name another file in "
            "embed.file, choose a model that has one, or convert it with `optimum-cli export onnx`."
        )
    if not paths["tokenizer"].is_file():
        raise InputError(f"{settings.model} has no {_TOKENIZER}. Choose a model that has one.")
    stated = [_config(folder / name).get(key) for name, key in _LIMITS.items()]
    limits = [limit for limit in stated if isinstance(limit, int) and limit < 1 << 20]
    if (settings.max_tokens or 0) > max(limits, default=1 << 20):
        raise InputError(f"embed.max_tokens may be at most {max(limits)} for {settings.model}")
    prompts = _config(folder / _PROMPTS).get("prompts") or {}
    if not isinstance(prompts, dict) or not all(isinstance(p, str) for p in prompts.values()):
        raise InputError(f"{folder / _PROMPTS} is damaged: its prompts must be texts by name")
    prefixes = {
        "query_prefix": prompts.get("query", ""),
        "document_prefix": prompts.get("document") or prompts.get("passage", ""),
    }
    facts = {
        "checksums": {n: _checksum(path, path.stat().st_mtime_ns) for n, path in paths.items()},
        "max_tokens": settings.max_tokens or min(limits, default=_USUAL_LIMIT),
        "passages": settings.passages,
        "pooling": settings.pooling or _pooling(_config(folder / _POOLING)),
        **{
            k: v if getattr(settings, k) is None else getattr(settings, k)
            for k, v in prefixes.items()
        },
    }
    return Source(paths, facts)


def _pooling(config: Json) -> str:
    """sentence-transformers writes either a flag for each mode, or the name of one."""
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    flagged = "+".join(flag.removeprefix("pooling_mode_") for flag in flags)
    mode = config.get("pooling_mode") or flagged or "mean"
    if mode not in ("mean", "mean_tokens", "cls", "cls_token"):
        raise InputError(
            f"embed.model pools by {mode}, and only mean and cls are offered. Choose another "
            "model, or set embed.pooling."
        )
    return mode.partition("_")[0]


def _model_in(folder: Path, wanted: tuple[str, ...]) -> Path:
    return next((folder / name for name in wanted if (folder / name).is_file()), folder / wanted[0])


def _fetch(name: str, wanted: tuple[str, ...]) -> Path:
    """What has been fetched once is used again, so a nightly refresh keeps its model."""
    from huggingface_hub import errors, snapshot_download, try_to_load_from_cache

    try:
        for file in wanted:
            if isinstance(path := try_to_load_from_cache(name, file), str):
                folder = Path(path).parents[file.count("/")]
                if (folder / _TOKENIZER).is_file() and (folder / "config.json").is_file():
                    return folder
        files = [*wanted, _TOKENIZER, *_LIMITS, _POOLING, _PROMPTS]
        return Path(snapshot_download(name, allow_patterns=files))
    except Exception as error:  # the hub's client raises those of its HTTP library too
        causes = (error, error.__cause__)
        if any(
            isinstance(e, errors.HFValidationError) or _status(e) in (401, 403, 404) for e in causes
        ):
            raise InputError(
                f"embed.model: {name!r} is neither a folder nor a model that Hugging Face gives "
                "out. Check its spelling; for a private or gated one, set HF_TOKEN."
            ) from None
        raise CorpusmillError(
            f"cannot fetch {name} from Hugging Face ({type(error).__name__}). Check the network, "
            "or download it elsewhere and name its folder in embed.model."
        ) from None


def _status(error: Any) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _config(path: Path) -> Json:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


@lru_cache(maxsize=8)
def _checksum(path: Path, _modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
