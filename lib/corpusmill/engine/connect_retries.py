"""How long a session of our own waits for a Connect server that does not answer."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_FIRST_RETRIES = 4
"""These take some 4 s."""
_SECONDS_BETWEEN_NOTES = 60

log = logging.getLogger("corpusmill")


@contextmanager
def retrying_session(session: Any, address: str) -> Iterator[Callable[[], None]]:
    """Set how a session retries its calls, and release it on the server at the end.

    At first it gives up soon, since the address may be wrong. The block gets a function that allows
    Spark's own ten minutes, to ride out a break in the network. After an interrupt no call is
    repeated.
    """
    from pyspark.errors import PySparkException

    if not hasattr(session.client, "set_retry_policies"):  # before Spark 4
        yield lambda: None
        return
    from pyspark.sql.connect.client.retries import DefaultPolicy

    class Policy(DefaultPolicy):
        next_note = float("inf")

        def can_retry(self, error: BaseException) -> bool:
            if _follows_an_interrupt(error):
                self.max_retries = 0
            if self.max_retries == 0 or not super().can_retry(error):
                return False
            if time.monotonic() >= self.next_note:
                log.warning("%s does not answer. Trying again, for up to ten minutes.", address)
                self.next_note = time.monotonic() + _SECONDS_BETWEEN_NOTES
            return True

    def be_patient() -> None:
        policy.max_retries, policy.next_note = DefaultPolicy().max_retries, 0

    policy = Policy(max_retries=_FIRST_RETRIES)
    session.client.set_retry_policies([policy])
    try:
        yield be_patient
    finally:
        policy.max_retries = 0
        with suppress(PySparkException):
            session.client.release_session()


def _follows_an_interrupt(error: BaseException | None) -> bool:
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
