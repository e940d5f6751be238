"""Which failures of a store are transient, and trying again until they have passed."""

import logging
import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")

PATIENCE_SECONDS = 60.0
FIRST_WAIT_SECONDS = 0.1
LONGEST_WAIT_SECONDS = 8.0
_SILENT_SECONDS = 5.0

_TRANSIENT_CODES = ("InternalError", "NoSuchUpload", "RequestTimeout", "SlowDown")
"""These are transient with any status. An upload is gone if the answer to its end was lost."""
_REFUSAL_CODES = ("ExpiredToken", "InvalidToken", "TokenRefreshRequired")

log = logging.getLogger("corpusmill")


class TransientError(OSError):
    """The same request may succeed a little later."""


def is_transient_status(status: int) -> bool:
    """A 409 says that another request for the key was under way, and nothing of how that ended."""
    return status in (408, 409, 429) or (status >= 500 and status != 501)


@dataclass(frozen=True)
class Failure:
    """What an error of Rust's `object_store` tells, which it does only as text."""

    status: int | None
    code: str
    summary: str
    """It leaves out the rest of the store's answer, which may repeat a key or a token."""
    is_transient: bool

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        text = str(error)
        code, message = (_element(name, text) for name in ("Code", "Message"))
        if answer := re.search(r"non-2xx status code: (\d{3})([ \w]*)", text):
            status = int(answer[1])
            said = ": ".join(filter(None, [f"{status}{answer[2].rstrip()}", code, message]))
            is_transient = is_transient_status(status) or code in _TRANSIENT_CODES
            return cls(status, code, f"the store answered {said}", is_transient)
        summary = text.partition("\n")[0]
        if "HTTP error" not in text and "HttpError" not in text:
            return cls(None, code, summary, code in _TRANSIENT_CODES)
        if certificate := re.search(r"InvalidCertificate\(\s*(\w+)", text):
            advice = "For an authority of your own, set SSL_CERT_FILE"
            summary = f"the store's certificate fails ({certificate[1]}). {advice}"
            return cls(None, "", summary, is_transient=False)
        cause = re.search(r"dns error|Connection \w+( by peer)?|TimedOut", text)
        return cls(None, "", f"{summary} ({cause[0]})" if cause else summary, is_transient=True)

    @property
    def is_refusal(self) -> bool:
        return self.status in (401, 403) or self.code in _REFUSAL_CODES


def _element(name: str, xml: str) -> str:
    found = re.search(f"<{name}>([^<\n]*)</{name}>", xml)
    return found[1].rstrip(".") if found else ""


def retrying(attempt: Callable[[], Result], what: str) -> Result:
    """Repeat an attempt that raises TransientError, with waits that double and have jitter.

    The waits are Python's, so a signal ends them.
    """
    started, wait_seconds, has_warned = time.monotonic(), FIRST_WAIT_SECONDS, False
    first_failure: float | None = None
    while True:
        try:
            return attempt()
        except TransientError as error:
            now = time.monotonic()
            first_failure = first_failure or now
            if now - first_failure >= PATIENCE_SECONDS:
                raise OSError(f"{error} (tried for {now - started:.0f} s)") from None
            if now - started >= _SILENT_SECONDS and not has_warned:
                log.warning("%s: %s. Trying again.", what, error)
                has_warned = True
        time.sleep(wait_seconds * random.uniform(0.5, 1))
        wait_seconds = min(2 * wait_seconds, LONGEST_WAIT_SECONDS)
