"""Amazon's credentials, and the region of a bucket."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from corpusmill.io.objects.retries import TransientError, is_transient_status

if TYPE_CHECKING:
    from corpusmill.io.objects.credentials import Secrets, Source

_ANSWER_SECONDS = 10
_SOURCES = {
    "assume-role": "a role that the profile assumes",
    "assume-role-with-web-identity": "a web identity",
    "container-role": "the container's role",
    "custom-process": "the profile's credential_process",
    "iam-role": "the instance's role",
    "shared-credentials-file": "the shared credentials file",
    "config-file": "the AWS config file",
    "sso": "the profile's single sign-on",
}
_SERVED_LOCALLY = re.compile(r"from (container-role|iam-role): (?!.*non 200 response \(?4(?!29))")
_THROTTLING_CODES = ("Throttling", "IDPCommunicationError")


class _Keys:
    """Credentials that nothing renews."""

    is_renewed = False

    def __init__(self, name: str, key_id: str, secret: str, token: str | None) -> None:
        self.name, self.expires = name, bool(token)
        self._secrets = _as_secrets(key_id, secret, token)

    def fetch(self) -> "Secrets":
        return self._secrets

    def lasts(self, seconds: float) -> bool:
        return True


class _Renewed:
    """Credentials that botocore renews when it is asked for them in their last minutes."""

    expires = is_renewed = True

    def __init__(self, name: str, found: Any) -> None:
        self.name, self._found = name, found

    def fetch(self) -> "Secrets":
        with _failures_of_botocore():
            keys = self._found.get_frozen_credentials()
        return _as_secrets(keys.access_key, keys.secret_key, keys.token)

    def lasts(self, seconds: float) -> bool:
        return not self._found.refresh_needed(seconds)


def _as_secrets(key_id: str, secret: str, token: str | None) -> "Secrets":
    """A secret that comes from a file often ends in a line break, on which the client panics."""
    key_id, secret, token = key_id.strip(), secret.strip(), (token or "").strip()
    if not (key_id + token).isprintable():
        raise PermissionError("the AWS key id or session token has a control character within it")
    return {"access_key_id": key_id, "secret_access_key": secret, "token": token or None}


def find_source() -> "Source | None":
    key_id, secret = os.environ.get("AWS_ACCESS_KEY_ID"), os.environ.get("AWS_SECRET_ACCESS_KEY")
    if key_id and secret:  # they come first for botocore too, which a query is quicker without
        return _Keys("the environment", key_id, secret, os.environ.get("AWS_SESSION_TOKEN"))
    from botocore.credentials import RefreshableCredentials
    from botocore.session import Session

    with _failures_of_botocore():
        session = Session()
        # To assume a role it needs a region, and it does not heed AWS_REGION.
        region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
        session.set_config_variable("region", region or configured_region())
        _retry_throttled_metadata(session)
        found = session.get_credentials()
    if found is None:
        return None
    name = _SOURCES.get(found.method, found.method)
    if isinstance(found, RefreshableCredentials):
        return _Renewed(name, found)
    return _Keys(name, found.access_key, found.secret_key, found.token)


def _retry_throttled_metadata(session: Any) -> None:
    """An instance throttles when many workers start. botocore takes it for one without a role."""
    provider = session.get_component("credential_provider").get_provider("iam-role")
    http = provider._role_fetcher._session
    send = http.send

    def send_or_raise(request: Any) -> Any:
        response = send(request)
        if is_transient_status(response.status_code):
            raise TransientError(f"the instance's metadata service answered {response.status_code}")
        return response

    http.send = send_or_raise


def places() -> str:
    profile = os.environ.get("AWS_PROFILE") or "default"
    files = (
        os.environ.get("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials",
        os.environ.get("AWS_CONFIG_FILE") or "~/.aws/config",
    )
    is_off = os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true"
    return (
        "Looked for: AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_WEB_IDENTITY_TOKEN_FILE, "
        f"the profile {profile} in {' and '.join(files)}, a container's role, and an instance's "
        f"role{' (which AWS_EC2_METADATA_DISABLED turns off)' if is_off else ''}. "
        "The driver and every executor need one of these."
    )


@contextmanager
def _failures_of_botocore() -> Iterator[None]:
    from botocore import exceptions

    try:
        yield
    except Exception as error:  # it lets out whatever a file, a process or an answer causes
        transient = TransientError, exceptions.ConnectionError, exceptions.HTTPClientError
        is_transient = isinstance(error, transient)
        if isinstance(error, exceptions.ClientError):
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            code = error.response.get("Error", {}).get("Code")
            is_transient = is_transient_status(status) or code in _THROTTLING_CODES
        elif isinstance(error, exceptions.CredentialRetrievalError):
            is_transient = bool(_SERVED_LOCALLY.search(str(error)))
        kind = TransientError if is_transient else PermissionError
        cause = str(error).partition("\n")[0]
        raise kind(f"cannot get AWS credentials: {cause}") from None


def configured_region() -> str:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"


def regional_endpoint(region: str) -> str:
    return f"https://s3.{region}.amazonaws.com{'.cn' if region.startswith('cn-') else ''}"


def region_of(bucket: str) -> str:
    """Any region's S3 names that of a bucket to anyone, even in a refusal or a redirection."""
    from http.client import HTTPException
    from ssl import SSLCertVerificationError
    from urllib.error import HTTPError
    from urllib.parse import quote
    from urllib.request import Request, urlopen

    url = f"{regional_endpoint(configured_region())}/{quote(bucket)}"
    try:
        answer = urlopen(Request(url, method="HEAD"), timeout=_ANSWER_SECONDS)
    except HTTPError as refusal:
        answer = refusal
    except (OSError, HTTPException) as error:
        is_lasting = isinstance(getattr(error, "reason", None), SSLCertVerificationError)
        kind = OSError if is_lasting else TransientError
        raise kind(f"cannot ask {url} for the bucket's region: {error}") from None
    with answer:
        if region := answer.headers.get("x-amz-bucket-region"):
            return region
        if is_transient_status(answer.status):
            raise TransientError(f"{url} answered {answer.status}")
    return configured_region()  # there is no such bucket, as the first request for a key will say
