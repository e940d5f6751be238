"""The requests that a bucket gets. Each is retried, and fails with an OSError."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from io import RawIOBase
from itertools import chain, compress, repeat
from typing import IO, Any, TypeVar

import pyarrow as pa

from corpusmill.errors import CorpusmillError
from corpusmill.io.objects import aws, retries
from corpusmill.io.objects.credentials import Credentials, credentials_for, forget_credentials
from corpusmill.io.objects.retries import Failure, TransientError, retrying
from corpusmill.io.read_ahead import read_ahead, threads_for

Result = TypeVar("Result")

PART_BYTES = 8 << 20
_MOST_PARTS = 10_000
_PARTS_AT_ONCE = 3
_QUICK_PUT_BYTES = 1 << 20
_GOOGLE = "https://storage.googleapis.com"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FROM_THE_CLIENT = "Error performing|HTTP error"
_ON_KEYS = "A key must have no control character, and no part that is empty, `.` or `..`."


@dataclass(frozen=True)
class _Policy:
    """How the client itself treats each of the requests that one call of it makes."""

    retries: int
    silence_seconds: float
    """The longest wait for the next byte of an answer, the sending of the request included."""


_SINGLE = _Policy(0, 20)
_LARGE_PUT = _Policy(0, 300)
# To start over at each failure, many pages or parts would never get through a throttled store.
_PAGES = _Policy(6, 20)
_PARTS = _Policy(1000, 300)


@dataclass(frozen=True)
class StoredObject:
    key: str
    size_bytes: int
    modified_ns: int


class PastTheEnd(OSError):
    """A range starts where the object has no more bytes."""


_ERRORS: dict[int | None, type[OSError]] = {
    304: FileExistsError,
    404: FileNotFoundError,
    412: FileExistsError,
    416: PastTheEnd,
}


@lru_cache(maxsize=32)
def open_bucket(scheme: str, name: str, endpoint: str | None) -> "Bucket":
    """A bucket without an endpoint is at Amazon or Google. No request is made yet."""
    return Bucket(scheme, name, endpoint)


class Bucket:
    def __init__(self, scheme: str, name: str, endpoint: str | None) -> None:
        self.scheme, self.name, self._endpoint = scheme, name, endpoint
        self.location = f"{scheme}://{name}"
        self._region: str | None = None

    def address(self) -> tuple[str, str | None]:
        """The endpoint, and on S3 the region. It may raise TransientError."""
        if self.scheme == "gs":
            return self._endpoint or _GOOGLE, None
        if self._endpoint:
            return self._endpoint, aws.configured_region()
        self._region = self._region or aws.region_of(self.name)
        return aws.regional_endpoint(self._region), self._region

    def head(self, key: str) -> StoredObject | None:
        if not key:  # the bucket itself
            return None
        try:
            return _stored(self._send(key, lambda client: client.head(key)))
        except FileNotFoundError:
            return None

    def get(self, key: str, span: tuple[int, int] | None = None) -> pa.Buffer:
        """An object, or its bytes from one offset up to another, in one request."""
        options = {"range": span} if span else {}
        try:
            return pa.py_buffer(self._send(key, lambda c: c.get(key, options=options).bytes()))
        except PastTheEnd:
            return pa.py_buffer(b"")

    def start_download(self, key: str, span: tuple[int, int]) -> Any:
        """One attempt at a GET, whose body is still to come. Read it within `failures`."""
        with self.failures():
            return self._client(_SINGLE).get(key, options={"range": span})

    def upload(self, key: str, source: IO[bytes] | RawIOBase) -> None:
        """Make the object appear whole, or not at all. A new attempt reads `source` again."""
        size_bytes = source.seek(0, os.SEEK_END)
        part_bytes = max(PART_BYTES, -(-size_bytes // _MOST_PARTS))

        def in_parts(client: Any) -> None:
            from obstore import open_writer

            source.seek(0)
            options: Any = {"buffer_size": part_bytes, "max_concurrency": _PARTS_AT_ONCE}
            with open_writer(client, key, **options) as writer:  # an exception aborts the upload
                shutil.copyfileobj(source, writer, 1 << 20)

        if size_bytes > PART_BYTES:
            self._send(key, in_parts, repeat(_PARTS))
        else:
            source.seek(0)
            self._put(key, source.read(), "overwrite")

    def put_if_absent(self, key: str, content: bytes) -> bool:
        """Create an object unless it exists, and say whether it did."""
        try:
            self._put(key, content, "create")
        except FileExistsError:
            # A put may have arrived although its answer did not, and its retry then finds it there.
            return self.get(key).to_pybytes() == content
        return True

    def _put(self, key: str, content: bytes, mode: str) -> None:
        policies = repeat(_SINGLE if len(content) <= _QUICK_PUT_BYTES else _LARGE_PUT)
        self._send(key, lambda c: c.put(key, content, mode=mode, use_multipart=False), policies)

    def delete(self, key: str) -> None:
        """The object need not exist: a retry may come after an attempt whose answer was lost."""
        with suppress(FileNotFoundError):
            self._send(key, lambda client: client.delete(key))

    def has_keys_below(self, prefix: str) -> bool:
        return bool(self._list(prefix, lambda c: next(iter(c.list(prefix, chunk_size=1)), None)))

    def children(self, prefix: str) -> tuple[list[StoredObject], list[str]]:
        """The objects directly below `prefix/`, and the prefixes that lead to deeper ones."""
        found = self._list(prefix, lambda client: client.list_with_delimiter(prefix))
        objects = [_stored(each) for each in found["objects"] if each["path"] != prefix]
        return objects, list(found["common_prefixes"])

    def objects_below(self, prefix: str) -> list[StoredObject]:
        """All below `prefix/`, without the markers that other tools leave for folders.

        The client drops the slash that ends a marker's key, so it looks like an object. One that
        is empty or has keys below it, but not both, is told apart by asking for it.
        """
        listed = self._list(prefix, lambda c: [_stored(each) for each in chain(*c.list(prefix))])
        folders = folders_above([each.key for each in listed], prefix)

        def is_object(each: StoredObject) -> bool:
            found = self.head(each.key)
            return found is not None and found.size_bytes == each.size_bytes

        plain, unclear = list[StoredObject](), list[StoredObject]()
        for each in listed:
            is_empty, has_keys_below = not each.size_bytes, each.key in folders
            if each.key == prefix or (is_empty and has_keys_below):
                continue
            if is_empty or has_keys_below:
                unclear.append(each)
            else:
                plain.append(each)
        answers = read_ahead(is_object, unclear, threads_for(self.location))
        return sorted([*plain, *compress(unclear, answers)], key=lambda each: each.key)

    def _list(self, prefix: str, request: Callable[[Any], Result]) -> Result:
        """The first attempt shares its connections with the reads that follow."""
        return self._send(prefix, request, chain([_SINGLE], repeat(_PAGES)))

    def _send(
        self, key: str, request: Callable[[Any], Result], policies: Iterator[_Policy] | None = None
    ) -> Result:
        def attempt() -> Result:
            with self.failures():
                return request(self._client(next(policies) if policies else _SINGLE))

        return retrying(attempt, f"{self.location}/{key}")

    def _client(self, policy: _Policy) -> Any:
        if _process_of_first_request() != os.getpid():
            raise CorpusmillError(
                "object storage cannot be reached from a process that was forked after its parent "
                "had used it. Start processes with multiprocessing's `spawn`, or fork first."
            )
        credentials = credentials_for(self.scheme)
        credentials.current()  # so that a failure is raised as it is, and not through the client
        return _new_client(self.scheme, self.name, *self.address(), credentials, policy)

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Turn the client's errors into OSErrors of the fitting kind."""
        from obstore import exceptions

        try:
            yield
        except (exceptions.InvalidPathError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise OSError(f"{cause}. {_ON_KEYS}" if "path" in cause.lower() else cause) from None
        except (exceptions.BaseError, OSError) as error:
            if isinstance(error, OSError) and not re.search(_FROM_THE_CLIENT, str(error)):
                raise
            raise self._error_for(Failure.of(error)) from None

    def _error_for(self, failure: Failure) -> OSError:
        if failure.is_transient:
            return TransientError(failure.summary)
        if failure.is_refusal:
            explanation = credentials_for(self.scheme).explanation()
            forget_credentials(self.scheme)
            return PermissionError(f"{failure.summary}. {explanation}")
        if failure.code == "NoSuchBucket":
            return FileNotFoundError(f"there is no bucket {self.name} at {self.address()[0]}")
        return _ERRORS.get(failure.status, OSError)(failure.summary)


@cache
def _process_of_first_request() -> int:
    """The client's threads start then. A fork does not copy them, and would wait for them."""
    return os.getpid()


def folders_above(keys: list[str], prefix: str) -> set[str]:
    """The prefixes of these keys that end before a slash, and are longer than `prefix`."""
    folders: set[str] = set()
    for key in keys:
        while len(key := key.rpartition("/")[0]) > len(prefix) and key not in folders:
            folders.add(key)
    return folders


def _stored(listed: Any) -> StoredObject:
    modified_us = (listed["last_modified"] - _EPOCH) // timedelta(microseconds=1)
    return StoredObject(listed["path"], listed["size"], modified_us * 1000)


class _Provider:
    """Gives the client new secrets whenever the last are due, even in the middle of an upload."""

    refresh_threshold = timedelta(0)

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    def __call__(self) -> Any:
        secrets, seconds = retrying(self._credentials.current, "credentials")
        return {**secrets, "expires_at": datetime.now(UTC) + timedelta(seconds=seconds)}


@lru_cache(maxsize=64)
def _new_client(
    scheme: str,
    bucket: str,
    endpoint: str,
    region: str | None,
    credentials: Credentials,
    policy: _Policy,
) -> Any:
    from obstore.store import GCSStore, S3Store

    options: dict[str, Any] = {
        # With a provider, the client looks for no credentials by rules of its own.
        "credential_provider": _Provider(credentials),
        "skip_signature": credentials.source is None,
        "client_options": {
            "allow_http": endpoint.startswith("http://"),
            "timeout": timedelta(days=1),  # a download lasts as long as its reader takes
            "read_timeout": timedelta(seconds=policy.silence_seconds),
        },
        "retry_config": {
            "max_retries": policy.retries,
            "retry_timeout": timedelta(seconds=retries.PATIENCE_SECONDS),
            "backoff": {
                "init_backoff": timedelta(seconds=retries.FIRST_WAIT_SECONDS),
                "max_backoff": timedelta(seconds=retries.LONGEST_WAIT_SECONDS),
                "base": 3,
            },
        },
    }
    if scheme == "gs":
        return GCSStore(bucket, base_url=endpoint, **options)
    options |= {"region": region, "virtual_hosted_style_request": False}
    # As plain `endpoint`, it would give way to AWS_ENDPOINT_URL_S3.
    return S3Store(bucket, aws_endpoint_url_s3=endpoint, disable_bulk_delete=True, **options)
