"""Google's application default credentials, which include both kinds of workload identity."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import google.auth
from google.auth import compute_engine, exceptions
from google.auth.credentials import with_scopes_if_required
from google.auth.transport.requests import Request

from corpusmill.io.objects.retries import TransientError, is_transient_status

if TYPE_CHECKING:
    from corpusmill.io.objects.credentials import Secrets, Source

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_RENEWAL_SECONDS = 200
"""Any sooner, and a metadata server would hand out the same token again."""
_ANSWER_SECONDS = 20
_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"


class _Token:
    expires = is_renewed = True

    def __init__(self, name: str, found: Any) -> None:
        self.name, self._found = name, found

    def fetch(self) -> "Secrets":
        if not self._found.token or not self.lasts(_RENEWAL_SECONDS):
            with _failures_of_google_auth():
                self._found.refresh(_request_token)
        return {"token": self._found.token}

    def lasts(self, seconds: float) -> bool:
        expiry = self._found.expiry
        if expiry is None:
            return True
        return (expiry.replace(tzinfo=UTC) - datetime.now(UTC)).total_seconds() > seconds


def _request_token(*arguments: Any, **options: Any) -> Any:
    """The library's errors do not tell a service that is overloaded from one that refuses."""
    try:
        answer = Request()(*arguments, **options | {"timeout": _ANSWER_SECONDS})
    except exceptions.TransportError as error:
        raise TransientError(f"cannot get Google credentials: {error}") from None
    if is_transient_status(answer.status):
        raise TransientError(f"cannot get Google credentials: the service answered {answer.status}")
    return answer


def _look_for_metadata(*arguments: Any, **options: Any) -> Any:
    """Outside Google's cloud nothing answers, and the library would wait 3 s, three times."""
    if "GCE_METADATA_TIMEOUT" not in os.environ:
        options["timeout"] = 1
    return Request()(*arguments, **options)


def find_source() -> "Source | None":
    with _failures_of_google_auth(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of projects and quotas, which storage does not need
        try:
            # With scopes, it would also ask another of Google's services for a project.
            found, _ = google.auth.default(request=_look_for_metadata)  # type: ignore[arg-type]
        except exceptions.DefaultCredentialsError as error:
            if "default credentials were not found" not in str(error):
                raise
            return None
    name = _VARIABLE if os.environ.get(_VARIABLE) else "gcloud's application default login"
    if isinstance(found, compute_engine.Credentials):
        name = "the metadata server"
    return _Token(name, with_scopes_if_required(found, _SCOPES))


def places() -> str:
    return (
        f"Looked for: {_VARIABLE}, the file of `gcloud auth application-default login`, and the "
        "metadata server of GCE or GKE. The driver and every executor need one of these."
    )


@contextmanager
def _failures_of_google_auth() -> Iterator[None]:
    try:
        yield
    except TransientError:
        raise
    except Exception as error:  # it lets out whatever a file, a process or an answer causes
        cause = str(error.args[0] if error.args else error).partition("\n")[0]
        raise PermissionError(f"cannot get Google credentials: {cause}") from None
