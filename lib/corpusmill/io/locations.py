"""Paths and URIs, and the file systems behind them. Credentials come from the environment only."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

import pyarrow as pa
from pyarrow import fs

from corpusmill.errors import CorpusmillError, InputError

if TYPE_CHECKING:  # a local query starts faster without `objects`
    from corpusmill.io.objects.bucket import Bucket

OBJECT_STORES = ("s3://", "gs://")
_ENDPOINT = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/[\w./~%-]*)?", re.ASCII)


def refuse_credentials(uri: str) -> None:
    """Locations are stored and logged, so the message does not repeat this one."""
    if re.match(r"\w+://([^/]*@|[^/:]+:(?!\d+(/|$)).*@)", uri):
        raise InputError(
            "a URI must not hold credentials. Give them in the environment, as in "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )


def absolute(location: str | os.PathLike[str]) -> str:
    """The spelling of a path or URI that means the same on every machine of a cluster."""
    text = re.sub(r"^s3[an]://", "s3://", os.fspath(location).removeprefix("file://"))
    if text.startswith("sc://"):  # it may hold a token
        raise InputError("an sc:// URL is no file or root. Give a Connect server as --remote URL.")
    refuse_credentials(text)
    if slip := re.match(r"(s3[an]?|gs):(/*$|/(?!/))", text):  # it would be a local folder
        raise InputError(f"{text} names no bucket. Write {slip[1]}://BUCKET/PATH.")
    return text.rstrip("/") if "://" in text else os.path.abspath(os.path.expanduser(text))


def locate(location: str, endpoint: str | None) -> tuple[fs.FileSystem, str]:
    """The file system of an absolute location, and the path within it."""
    if "://" not in location:
        return fs.LocalFileSystem(), location
    scheme, rest = location.split("://", 1)
    if location.startswith(OBJECT_STORES):
        from corpusmill.io.objects.file_system import BucketFileSystem

        return BucketFileSystem(bucket_and_key(location, endpoint)[0]), rest
    authority, slash, path = rest.partition("/")
    filesystem, base = _other_file_system(scheme, authority)
    return filesystem, base.rstrip("/") + slash + path


def bucket_and_key(location: str, endpoint: str | None) -> tuple["Bucket", str]:
    """Split a location in one of the `OBJECT_STORES`."""
    from corpusmill.io.objects.bucket import open_bucket

    scheme, rest = location.split("://", 1)
    name, _, key = rest.partition("/")
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise InputError(f"{location} names no bucket. Write {scheme}://BUCKET/PATH.")
    endpoint = endpoint or _endpoint_from_environment(scheme)
    if endpoint and not _ENDPOINT.fullmatch(endpoint):  # the client would panic
        raise InputError(
            "storage.endpoint, or else AWS_ENDPOINT_URL, is no URL such as https://HOST:PORT"
        )
    return open_bucket(scheme, name, endpoint and endpoint.rstrip("/")), key


def start_of(location: str, endpoint: str | None, most_bytes: int) -> bytes:
    """The first bytes of the file at an absolute location. On a store it is one request."""
    if location.startswith(OBJECT_STORES):
        bucket, key = bucket_and_key(location, endpoint)
        return bucket.get(key, (0, most_bytes)).to_pybytes()
    filesystem, path = locate(location, endpoint)
    is_local = isinstance(filesystem, fs.LocalFileSystem)  # Python opens a file sooner than Arrow
    with open(path, "rb") if is_local else filesystem.open_input_stream(path, None) as stream:
        return stream.read(most_bytes)


def unreadable(location: str, error: OSError) -> CorpusmillError:
    """A store that refuses a request is a failure of the run, and no fault of the arguments."""
    kind = CorpusmillError if "://" in location else InputError
    return kind(f"cannot read {location}: {error}")


@contextmanager
def failures_of_reading(location: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CorpusmillError(f"cannot read {location}: {error}") from None


def _endpoint_from_environment(scheme: str) -> str | None:
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if scheme != "s3" or not endpoint:
        return None
    endpoint = endpoint if "://" in endpoint else f"https://{endpoint}"
    refuse_credentials(endpoint)
    return endpoint


@lru_cache(maxsize=32)
def _other_file_system(scheme: str, authority: str) -> tuple[fs.FileSystem, str]:
    try:
        return fs.FileSystem.from_uri(f"{scheme}://{authority}")
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot open {scheme}://{authority}: {error}") from None
