"""A snapshot that stays open while blocks come and go."""

import time

from corpusmill.store.blocklist import Blocklist, load_blocklist
from corpusmill.store.snapshot import Snapshot

_LOCAL_SECONDS, _REMOTE_SECONDS = 0.05, 1.0
"""How long answers rely on the blocks that were last looked up."""


class UnderBlocks:
    def __init__(self, snapshot: Snapshot) -> None:
        self.as_stored = self._masked = snapshot
        self._blocklist, self._valid_until = Blocklist(snapshot.storage), float("-inf")

    def current(self) -> Snapshot:
        """The same object for as long as the blocks are the same."""
        if time.monotonic() >= self._valid_until:
            storage = self.as_stored.storage
            if (blocklist := load_blocklist(storage)) != self._blocklist:
                from corpusmill.takedown.masks import masked  # a query starts faster without it

                self._masked = (
                    masked(self.as_stored, blocklist) if blocklist.files else self.as_stored
                )
                self._blocklist = blocklist
            seconds = _LOCAL_SECONDS if storage.is_local else _REMOTE_SECONDS
            self._valid_until = time.monotonic() + seconds
        return self._masked
