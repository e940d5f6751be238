"""Paths and URIs, and the file systems behind them. Credentials come from the environment only."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

import pyarrow as pa
from pyarrow import fs

from corpusmill.errors import CorpusmillError, InputError

OBJECT_STORES = ("s3://", "gs://")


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
    refuse_credentials(text)
    return text.rstrip("/") if "://" in text else os.path.abspath(os.path.expanduser(text))


def locate(location: str, endpoint: str | None) -> tuple[fs.FileSystem, str]:
    """The file system of an absolute location, and the path within it."""
    if "://" not in location:
        return fs.LocalFileSystem(), location
    scheme, rest = location.split("://", 1)
    authority, slash, path = rest.partition("/")
    filesystem, base = _remote(scheme, authority, endpoint or _endpoint_from_environment(scheme))
    return filesystem, base.rstrip("/") + slash + path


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
    refuse_credentials(endpoint)
    return endpoint


def client_options(location: str, endpoint: str | None) -> dict[str, str]:
    """For a library built on Rust's `object_store`, so that it reaches the same store."""
    scheme, _, rest = location.partition("://")
    endpoint = endpoint or _endpoint_from_environment(scheme)
    if scheme == "s3":
        options = {"aws_region": _remote(scheme, rest.partition("/")[0], endpoint)[0].region}
        return options | ({"aws_endpoint_url": endpoint, "allow_http": "true"} if endpoint else {})
    if scheme == "gs" and endpoint:
        return {"google_base_url": endpoint, "allow_http": "true"}
    return {}


def _region() -> str:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"


@lru_cache(maxsize=32)
def _remote(scheme: str, bucket: str, endpoint: str | None) -> tuple[fs.FileSystem, str]:
    try:
        if endpoint and scheme == "s3":
            return fs.S3FileSystem(endpoint_override=endpoint, region=_region()), bucket
        if endpoint and scheme == "gs":
            protocol, host = endpoint.split("://")
            return fs.GcsFileSystem(endpoint_override=host, scheme=protocol), bucket
        return fs.FileSystem.from_uri(f"{scheme}://{bucket}")
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot open {scheme}://{bucket}: {error}") from None


def put_if_absent(location: str, endpoint: str | None, content: bytes) -> bool:
    """Create an object unless it exists, and say whether it did. `pyarrow.fs` cannot do that."""
    from obstore.exceptions import BaseError

    filesystem, path = locate(location, endpoint)
    store, key = _store_and_key(location, endpoint)
    try:
        store.put(key, content, mode="create")
    except (BaseError, OSError) as error:
        # The put may have arrived although its answer did not, and a retry then finds it there.
        if not filesystem.get_file_info(path).is_file:
            raise OSError(str(error).partition("\n")[0]) from None
        with filesystem.open_input_file(path) as file:
            return file.read() == content
    return True


def is_read_directly(location: str) -> bool:
    """Whether `get` can reach it. Public buckets, and profiles without boto3, need PyArrow."""
    return location.startswith("s3://") and (_has_aws_keys() or _boto3_has_credentials())


@cache
def _boto3_has_credentials() -> bool:
    if not find_spec("boto3"):
        return False
    import boto3

    return boto3.Session().get_credentials() is not None


def get(location: str, endpoint: str | None, span: tuple[int, int] | None = None) -> pa.Buffer:
    """An object, or its bytes from one offset up to another, in one request. PyArrow takes two."""
    from obstore.exceptions import BaseError

    store, key = _store_and_key(location, endpoint)
    try:
        content = (
            store.get_range(key, start=span[0], end=span[1]) if span else store.get(key).bytes()
        )
    except BaseError as error:
        raise OSError(str(error).partition("\n")[0]) from None
    return pa.py_buffer(content)


def _has_aws_keys() -> bool:
    return "AWS_ACCESS_KEY_ID" in os.environ


def _store_and_key(location: str, endpoint: str | None) -> tuple[Any, str]:
    scheme, bucket, key = re.split("://|/", location, maxsplit=2)
    return _object_store(scheme, bucket, endpoint or _endpoint_from_environment(scheme)), key


@lru_cache(maxsize=32)
def _object_store(scheme: str, bucket: str, endpoint: str | None) -> Any:
    from obstore.store import GCSStore, S3Store

    options: dict[str, Any] = {
        "client_options": {"allow_http": bool(endpoint)},
        "retry_config": {"max_retries": 5, "retry_timeout": timedelta(seconds=60)},
    }
    if endpoint:  # as plain `endpoint`, it would give way to AWS_ENDPOINT_URL_S3
        options["base_url" if scheme == "gs" else "aws_endpoint_url_s3"] = endpoint
    if scheme == "gs":
        return GCSStore(bucket, **options)
    if not _has_aws_keys() and find_spec("boto3"):
        from obstore.auth.boto3 import Boto3CredentialProvider  # obstore reads no profiles

        # boto3 renews a token that has less than this left.
        options["credential_provider"] = Boto3CredentialProvider(ttl=timedelta(minutes=10))
    region = _remote(scheme, bucket, endpoint)[0].region
    return S3Store(bucket, region=region, **options)
