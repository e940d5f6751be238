"""An encoder's files, in a folder or on Hugging Face.

A file that has not arrived is told apart from one that the model does not have, since the second
means a default and the first would mean wrong vectors.
"""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from corpusmill.errors import CorpusmillError, InputError

TOKENIZER, MODULES = "tokenizer.json", "modules.json"
TRANSFORMER, PROMPTS = "sentence_bert_config.json", "config_sentence_transformers.json"
TOKENIZER_CONFIG, CONFIG = "tokenizer_config.json", "config.json"
POOLING = "1_Pooling/config.json"
_USUAL = (TOKENIZER, MODULES, TRANSFORMER, PROMPTS, TOKENIZER_CONFIG, CONFIG, POOLING)


class ModelFiles(Protocol):
    name: str

    @property
    def absence_is_known(self) -> bool:
        """Whether None from `find` proves that the published model has no such file."""

    def present(self, file: str) -> Path | None:
        """The file if it is on this machine. Nothing is fetched."""

    def find(self, file: str) -> Path | None:
        """The file, or None if the model has none. One that it has but cannot give is an error."""

    def config_folders(self) -> set[str] | None:
        """The folders that may describe a layer, or None if only a request could tell."""


def read_json(path: Path, kind: type) -> Any:
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not isinstance(value, kind):
        raise InputError(f"{path} is damaged: it holds no JSON {kind.__name__}")
    return value


class FolderFiles:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"embed.model: {folder} is no folder")
        self.name, self._folder = str(folder), folder

    @property
    def absence_is_known(self) -> bool:
        return self._listing is not None

    def present(self, file: str) -> Path | None:
        path = self._folder / file
        return path if path.is_file() else None

    def find(self, file: str) -> Path | None:
        path = self.present(file)
        if path is None and (file in (self._listing or ()) or (self._folder / file).is_symlink()):
            raise InputError(
                f"{self.name} is an unfinished download: it lacks {file}. Download it again."
            )
        return path

    def config_folders(self) -> set[str] | None:
        folders = {path.name for path in self._folder.iterdir() if path.is_dir()}
        return folders | _config_folders(self._listing or set())

    @cached_property
    def _listing(self) -> set[str] | None:
        """The hub's client leaves the list of files in a folder that it fills, and in its cache."""
        folder = self._folder
        if trees := list(folder.glob(".cache/huggingface/trees/*.json")):
            latest = max(trees, key=lambda tree: tree.stat().st_mtime_ns)
            return _cached_listing("model", revision=latest.stem, local_dir=folder)
        repository = folder.parent.parent
        if folder.parent.name == "snapshots" and repository.name.startswith("models--"):
            name = repository.name.removeprefix("models--").replace("--", "/")
            return _cached_listing(name, revision=folder.name, cache_dir=repository.parent)
        return None


class HubFiles:
    """All files come from the cached revision, so a nightly refresh keeps its model.

    No request is made for a file that is cached, or that the cache knows the revision to lack.
    """

    absence_is_known = True

    def __init__(self, name: str, onnx_files: tuple[str, ...]) -> None:
        self.name = name
        self._has_fetched = False
        self._revision: str | None = None
        for file in (*onnx_files, *_USUAL):
            if path := self.present(file):
                self._revision = path.parents[file.count("/")].name
                break

    def present(self, file: str) -> Path | None:
        cached = self._cached(file)
        return Path(cached) if isinstance(cached, str) else None

    def find(self, file: str) -> Path | None:
        if not self._is_settled(file):
            try:
                self._fetch(file)
            except Exception as error:  # the hub's client raises those of its HTTP library too
                raise self._explain(error, file) from None
        return self.present(file)

    def config_folders(self) -> set[str] | None:
        listing = _cached_listing(self.name, revision=self._revision)
        return None if listing is None else _config_folders(listing)

    def _cached(self, file: str) -> object:
        """A path, the client's mark for a file that does not exist, or None if it does not know."""
        from huggingface_hub import try_to_load_from_cache

        try:
            return try_to_load_from_cache(self.name, file, revision=self._revision)
        except ValueError as error:
            raise self._explain(error, file) from None

    def _is_settled(self, file: str) -> bool:
        if self._cached(file) is not None:
            return True
        listing = _cached_listing(self.name, revision=self._revision)
        return listing is not None and file not in listing

    def _fetch(self, file: str) -> None:
        """Offline, `snapshot_download` may return half a folder, so only the file itself counts."""
        from huggingface_hub import errors, hf_hub_download, snapshot_download

        if not self._has_fetched:
            folder = snapshot_download(self.name, revision=self._revision, allow_patterns=[*_USUAL])
            self._revision, self._has_fetched = Path(folder).name, True
        if not self._is_settled(file):
            with suppress(errors.RemoteEntryNotFoundError):  # the hub says that there is none
                hf_hub_download(self.name, file, revision=self._revision)

    def _explain(self, error: Exception, file: str) -> CorpusmillError:
        from huggingface_hub import errors

        causes = (error, error.__cause__)
        is_refused = any(_status(cause) in (401, 403, 404) for cause in causes)
        if is_refused or any(isinstance(cause, errors.HFValidationError) for cause in causes):
            return InputError(
                f"embed.model: {self.name!r} is neither a folder nor a model that Hugging Face "
                "gives out. Check its spelling; for a private or gated one, set HF_TOKEN."
            )
        problem = f"cannot fetch {self.name} from Hugging Face ({type(error).__name__})."
        if self._revision:
            problem += f" The cached copy lacks {file}, and may be an unfinished download."
        return CorpusmillError(
            f"{problem} Check the network, or download it elsewhere and name its folder in "
            "embed.model."
        )


def _cached_listing(name: str, **where: Any) -> set[str] | None:
    """All files of a revision, if the hub's client has noted them. Its early releases do not."""
    import huggingface_hub

    if not hasattr(huggingface_hub, "get_cached_repo_tree"):
        return None
    try:
        return {file.path for file in huggingface_hub.get_cached_repo_tree(name, **where)}
    except huggingface_hub.errors.CachedRepoTreeNotFoundError:
        return None


def _config_folders(listing: set[str]) -> set[str]:
    return {file.removesuffix(f"/{CONFIG}") for file in listing if file.endswith(f"/{CONFIG}")}


def _status(error: Any) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)
