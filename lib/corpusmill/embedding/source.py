"""Which files make an encoder, and how it says that it is used. Only data is read from them."""

import hashlib
import logging
import os
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from corpusmill.embedding.encoder import require_extra
from corpusmill.embedding.layers import Layer, read_layers, require_all_applied, require_file
from corpusmill.embedding.model_files import (
    CONFIG,
    MODULES,
    POOLING,
    PROMPTS,
    TOKENIZER,
    TOKENIZER_CONFIG,
    TRANSFORMER,
    FolderFiles,
    HubFiles,
    ModelFiles,
    read_json,
)
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.embedding.tables import ENCODER_FILES
from corpusmill.errors import InputError
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter

_USUAL_FILES = ("onnx/model.onnx", "model.onnx")
_PROMPT_NAMES = {"query_prefix": ("query",), "document_prefix": ("document", "passage", "corpus")}
_DEFAULT_MAX_TOKENS = 512
_CHUNK_BYTES = 32 << 20

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class EncoderSource:
    paths: dict[str, Path]
    """The files `model` and `tokenizer`, on this machine."""
    metadata: Json
    """All that decides a text's vectors."""

    def contents(self) -> dict[str, bytes]:
        return {name: path.read_bytes() for name, path in self.paths.items()}

    def write(self, storage: Storage) -> list[DataFile]:
        with TableWriter(storage, ENCODER_FILES) as writer:
            for name, path in self.paths.items():
                with path.open("rb") as file:
                    while chunk := file.read(_CHUNK_BYTES):
                        writer.append(name=[name], content=[chunk])
        return writer.files


def find_source(settings: EmbedSettings) -> EncoderSource:
    """Find a model's files and read its configuration. Missing files are fetched, or an error."""
    require_extra()
    candidates = (settings.file,) if settings.file else _USUAL_FILES
    files: ModelFiles = (
        FolderFiles(Path(settings.model))
        if os.path.isabs(settings.model)
        else HubFiles(settings.model, candidates)
    )
    model = _onnx_file(files, candidates)
    tokenizer = files.find(TOKENIZER)
    if tokenizer is None:
        raise InputError(f"{files.name} has no {TOKENIZER}. Choose a model that has one.")
    paths = {"model": model, "tokenizer": tokenizer}
    layers = read_layers(files)
    require_all_applied(files, layers, model)
    pooling = _pooling_config(files, layers, settings)
    transformer = _transformer_config(files, layers, settings)
    prefixes = _prefixes(files, settings)
    if not pooling.get("include_prompt", True) and any(prefixes.values()):
        raise InputError(
            f"{files.name} pools without the tokens of its prefix (include_prompt is false), "
            "which corpusmill does not do. Choose another model."
        )
    metadata = {
        "checksums": {n: _checksum(path, path.stat().st_mtime_ns) for n, path in paths.items()},
        "max_tokens": _max_tokens(files, transformer, settings),
        "passages": settings.passages,
        "pooling": settings.pooling or _pooling(pooling),
        **prefixes,
    }
    # Metadata is part of stored cache keys, so this key is there only where it changes the vectors.
    if transformer.get("do_lower_case") and not _lowers_case(tokenizer):
        metadata["lower_case"] = True
    return EncoderSource(paths, metadata)


def _onnx_file(files: ModelFiles, candidates: tuple[str, ...]) -> Path:
    """A local file comes first, so that a model that is in use is never exchanged."""
    for look in (files.present, files.find):
        for name in candidates:
            if path := look(name):
                return path
    raise InputError(
        f"{files.name} has no ONNX model at {' or '.join(candidates)}. Name another file in "
        "embed.file, choose a model that has one, or convert it with `optimum-cli export onnx`."
    )


def _pooling_config(files: ModelFiles, layers: list[Layer], settings: EmbedSettings) -> Json:
    for layer in layers:
        if layer.kind == "Pooling":
            return read_json(require_file(files, layer, CONFIG), dict)
    if not layers and files.find(POOLING):
        return _config(files, POOLING)
    if settings.pooling:
        return {}
    if layers:
        raise InputError(f"the {MODULES} of {files.name} lists no pooling. Set embed.pooling.")
    if not files.absence_is_known:
        has_folder = POOLING.partition("/")[0] in (files.config_folders() or ())
        if has_folder or files.present(TRANSFORMER) or files.present(PROMPTS):
            raise InputError(
                f"{files.name} is a sentence-transformers model without its {POOLING}. "
                "Download the model again, whole, or set embed.pooling."
            )
        _warn_once(
            f"{files.name} has no {POOLING}, so mean pooling is used. If the folder holds the "
            "whole model, check its card and set embed.pooling."
        )
    return {}


def _transformer_config(files: ModelFiles, layers: list[Layer], settings: EmbedSettings) -> Json:
    name = layers[0].file(TRANSFORMER) if layers else TRANSFORMER
    if layers and not (files.find(name) or files.absence_is_known or settings.max_tokens):
        raise InputError(
            f"{files.name} lacks {name}, which gives the length limit of its Transformer layer. "
            "Download the model again, whole, or set embed.max_tokens."
        )
    return _config(files, name)


def _max_tokens(files: ModelFiles, transformer: Json, settings: EmbedSettings) -> int:
    stated = (
        transformer.get("max_seq_length"),
        _config(files, TOKENIZER_CONFIG).get("model_max_length"),
        _config(files, CONFIG).get("max_position_embeddings"),
    )
    limits = [limit for limit in stated if isinstance(limit, int) and limit < 1 << 20]
    if (settings.max_tokens or 0) > max(limits, default=1 << 20):
        raise InputError(f"embed.max_tokens may be at most {max(limits)} for {files.name}")
    return settings.max_tokens or min(limits, default=_DEFAULT_MAX_TOKENS)


def _prefixes(files: ModelFiles, settings: EmbedSettings) -> dict[str, str]:
    """A setting comes first, then the role's own prompt, and then the model's default prompt."""
    config = _config(files, PROMPTS)
    prompts, default = config.get("prompts") or {}, config.get("default_prompt_name")
    if not isinstance(prompts, dict) or not all(isinstance(p, str) for p in prompts.values()):
        raise InputError(f"{files.find(PROMPTS)} is damaged: its prompts must be texts by name")
    if default is not None and default not in list(prompts):
        raise InputError(f"{files.find(PROMPTS)} is damaged: it has no prompt {default!r}")
    chosen = {role: getattr(settings, role) for role in _PROMPT_NAMES}
    if None in chosen.values() and not files.absence_is_known and not files.find(PROMPTS):
        _warn_once(
            f"{files.name} has no {PROMPTS}, so it gives no prefixes. If the folder holds the "
            "whole model, check its card and set embed.query_prefix and embed.document_prefix."
        )
    for role, names in _PROMPT_NAMES.items():
        if chosen[role] is None:
            own = [prompts[name] for name in names if name in prompts]
            chosen[role] = next(filter(None, own), "") if own else prompts.get(default, "")
    return chosen


def _lowers_case(tokenizer: Path) -> bool:
    normalizer = read_json(tokenizer, dict).get("normalizer") or {}
    steps = normalizer.get("normalizers", [normalizer])
    return any(step.get("type") == "Lowercase" or step.get("lowercase") for step in steps)


def _pooling(config: Json) -> str:
    """Return `mean` or `cls`. The config has either a flag for each mode, or the name of one."""
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    flagged = "+".join(flag.removeprefix("pooling_mode_") for flag in flags)
    mode = config.get("pooling_mode") or flagged or "mean"
    if mode not in ("mean", "mean_tokens", "cls", "cls_token"):
        raise InputError(
            f"embed.model pools by {mode}, and only mean and cls are offered. Choose another "
            "model, or set embed.pooling."
        )
    return mode.partition("_")[0]


def _config(files: ModelFiles, name: str) -> Json:
    path = files.find(name)
    return read_json(path, dict) if path else {}


@cache
def _warn_once(message: str) -> None:
    """A build looks for its model both when it plans and when it runs."""
    log.warning("%s", message)


@lru_cache(maxsize=8)
def _checksum(path: Path, _modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
