"""Finding credentials as each cloud's own library does, and renewing them before they expire."""

import threading
import time
from dataclasses import dataclass, field
from typing import Protocol

from corpusmill.io.objects.retries import TransientError

Secrets = dict[str, str | None]
"""By the names that obstore gives them."""

_LONGEST_USE_SECONDS = 60.0
_SHORTEST_USE_SECONDS = 0.25


class Source(Protocol):
    name: str
    """Where the credentials come from, in words."""
    expires: bool
    is_renewed: bool

    def fetch(self) -> Secrets:
        """The current secrets, renewed first if their end is near. A failure raises OSError."""

    def lasts(self, seconds: float) -> bool:
        """Whether the secrets last fetched will still hold so long from now."""


@dataclass(eq=False)
class Credentials:
    """One cloud's credentials, which all threads share. Without a source, requests go unsigned."""

    source: Source | None
    places: str
    """Where they were looked for."""
    _secrets: Secrets = field(default_factory=dict, repr=False)
    _due: float = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def current(self) -> tuple[Secrets, float]:
        """The secrets, and the seconds for which to use them: at most half of those left."""
        if self.source is None:
            return {}, _LONGEST_USE_SECONDS
        with self._lock:
            if time.time() >= self._due:
                try:
                    self._secrets = self.source.fetch()
                except TransientError:
                    if not self._secrets or not self.source.lasts(_SHORTEST_USE_SECONDS):
                        raise
                seconds = _LONGEST_USE_SECONDS
                while seconds > _SHORTEST_USE_SECONDS and not self.source.lasts(2 * seconds):
                    seconds /= 2
                self._due = time.time() + seconds
            return self._secrets, self._due - time.time()

    def explanation(self) -> str:
        """Say where the credentials came from, for a request that the store has refused."""
        if self.source is None:
            return f"No credentials were found, so the request was unsigned. {self.places}"
        return f"The credentials came from {self.source.name}."


_found: dict[str, Credentials] = {}
_finding = threading.Lock()


def credentials_for(scheme: str) -> Credentials:
    with _finding:
        if scheme not in _found:
            if scheme == "s3":
                from corpusmill.io.objects import aws

                _found[scheme] = Credentials(aws.find_source(), aws.places())
            else:
                from corpusmill.io.objects import google

                _found[scheme] = Credentials(google.find_source(), google.places())
        return _found[scheme]


def forget_credentials(scheme: str) -> None:
    """The next request looks for them anew, so a process that lives on sees them put right."""
    _found.pop(scheme, None)
