"""An open root: one snapshot, the settings of its queries, and the readers that they share."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from corpusmill.api.arguments import Location
from corpusmill.corpus.kept import FILTER_STAGE
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.index.reader import INDEX_STAGES
from corpusmill.ingest.root_status import require_text_for
from corpusmill.io.locations import absolute
from corpusmill.pipeline.catalog import require_plugins
from corpusmill.pipeline.dag import lineage
from corpusmill.pipeline.settings import Settings, endpoint_in
from corpusmill.registry import missing_plugins
from corpusmill.search.searcher import Searcher
from corpusmill.search.settings import SearchSettings
from corpusmill.store.blocklist import Blocklist, load_blocklist
from corpusmill.store.concurrency import at_once
from corpusmill.store.layout import MARKER
from corpusmill.store.records import read_record
from corpusmill.store.settings import StorageSettings
from corpusmill.store.snapshot import Snapshot, latest_snapshot, load_snapshot
from corpusmill.store.storage import Storage, storage_at

Reader = TypeVar("Reader")

_QUERY_SETTINGS = ("search.", "storage.", "spark.", "citations.max_degree")
_LOCAL_SECONDS, _REMOTE_SECONDS = 0.05, 1.0
"""How long answers rely on the blocks that were last looked up."""

log = logging.getLogger("corpusmill")


def storage_of(location: Location, settings: Mapping[str, Any] | None) -> Storage:
    return storage_at(absolute(location), endpoint_in(settings or {}))


class OpenRoot:
    """A root at one snapshot, whatever is published later. Only blocks take effect in it."""

    def __init__(
        self, root: Location, number: int | None = None, settings: Mapping[str, Any] | None = None
    ) -> None:
        storage = self.storage = storage_of(root, settings)
        load = latest_snapshot if number is None else partial(load_snapshot, number=number)
        stored, blocks = at_once(storage, [partial(load, storage), partial(_blocks_ahead, storage)])
        self.stored: Snapshot | None = stored
        """The snapshot as it is stored. None if no run has published yet."""
        if self.stored is None and read_record(storage, MARKER) is None:
            raise InputError(
                f"{storage.location} is not a corpusmill root. "
                f"Make one with: corpusmill build INPUT --out {root}"
            )
        self.remembered = Settings(self.stored.settings if self.stored else {})
        self.settings = self.remembered.changed(settings or {}).reaching(storage)
        self.endpoint = self.settings[StorageSettings].endpoint
        if settings:
            self._warn_of_build_settings()
        self.blocklist = Blocklist(storage)
        self._masked = self.stored
        self._valid_until = 0.0
        self._readers: dict[Callable[..., Any], Any] = {}
        if stored and blocks:
            self._follow(blocks)

    def published(self) -> Snapshot:
        """The snapshot as it is stored, which still shows what has been blocked since."""
        if self.stored is None:
            root = self.storage.location
            raise InputError(f"nothing is published in {root}. See why: corpusmill status {root}")
        return self.stored

    def snapshot(self, answering: str | None = None) -> Snapshot:
        """The snapshot without what is blocked. `answering` is the stage that will be asked."""
        published = self.published()
        if time.monotonic() >= self._valid_until:
            self._follow(load_blocklist(self.storage))
        if answering:
            require_text_for(published, answering)
            missing = missing_plugins({"tokenizers": published.plugins.get("tokenizers", {})})
            if missing and "tokenize" in lineage(answering):
                require_plugins(published, "tokenizers")
            published.warn_if_behind(answering)
        return self._masked or published

    def reader(self, make: Callable[["OpenRoot"], Reader]) -> Reader:
        """What `make` gives. It is kept with all that it has read, until the blocks change."""
        self.snapshot()
        readers = self._readers
        if make not in readers:
            readers[make] = make(self)
        return readers[make]

    @property
    def searcher(self) -> Searcher:
        return self.reader(_new_searcher)

    def _follow(self, blocklist: Blocklist) -> None:
        if blocklist != self.blocklist:
            from corpusmill.graph.masks import GraphMask  # a query starts faster without it

            self._masked, self._readers = GraphMask.over(self.published(), blocklist), {}
            self.blocklist = blocklist
        seconds = _LOCAL_SECONDS if self.storage.is_local else _REMOTE_SECONDS
        self._valid_until = time.monotonic() + seconds

    def _warn_of_build_settings(self) -> None:
        before = self.remembered.flat()
        for key, value in self.settings.flat().items():
            if value != before.get(key) and not key.startswith(_QUERY_SETTINGS):
                log.warning("%s takes effect only in a build, and is ignored here", key)


def _blocks_ahead(storage: Storage) -> Blocklist | None:
    """On object storage, blocks are read with the snapshot. The first answer reports a failure."""
    if not storage.is_local:
        with suppress(CorpusmillError):
            return load_blocklist(storage)
    return None


def _new_searcher(root: OpenRoot) -> Searcher:
    published = root.published()
    # One round for all that the checks and the reader then ask for in turn.
    published.manifests(published.stages.keys() & {*INDEX_STAGES, FILTER_STAGE})
    return Searcher(root.snapshot("idf"), root.settings[SearchSettings])


class Queries:
    """The base of each subject's part of `Corpus`."""

    _root: OpenRoot
